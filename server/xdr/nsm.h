/* The network status monitor, version 1: X/Open's "Protocols for Interworking: XNFS". */
#pragma once

#include "server/xdr/common.h"

enum {
	NSM_VERSION = 1,
	SM_MAXSTRLEN = 1024,
	SM_STAT_RES_SIZE = 2 * XDR_UNIT,
};

enum nsm_procedure {
	SM_NULL,
	SM_STAT,
	SM_MON,
	SM_UNMON,
	SM_UNMON_ALL,
	SM_SIMU_CRASH,
	SM_NOTIFY,
};

enum sm_res {
	STAT_SUCC,
	STAT_FAIL,
};

/* The first field of the arguments of SM_STAT, SM_MON, SM_UNMON and SM_UNMON_ALL. */
struct sm_name {
	struct span name;
};

struct sm_stat_res {
	uint32_t result;
	uint32_t state;
};

/* SM_NOTIFY's arguments, and those of NLM's FREE_ALL. */
struct stat_chge {
	struct span name;
	uint32_t state;
};

bool xdr_sm_name(XDR *xdr, struct sm_name *args);
bool xdr_sm_stat_res(XDR *xdr, struct sm_stat_res *res);
bool xdr_stat_chge(XDR *xdr, struct stat_chge *args);
