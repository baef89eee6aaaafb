/* The remote quota protocol. Version 1 is Sun's, and version 2 is Linux's, which adds groups. */
#pragma once

#include "server/xdr/common.h"

enum rquota_procedure {
	RQUOTA_NULL,
	RQUOTA_GETQUOTA,
	RQUOTA_GETACTIVEQUOTA,
	RQUOTA_SETQUOTA,
	RQUOTA_SETACTIVEQUOTA,
};

enum rquota_type {
	RQUOTA_USER,
	RQUOTA_GROUP,
};

enum rquota_status {
	Q_OK = 1,
	Q_NOQUOTA,
	Q_EPERM,
};

enum {
	RQ_PATHLEN = 1024,
	GETQUOTA_RSLT_SIZE = 11 * XDR_UNIT,
};

struct getquota_args {
	struct span path;
	uint32_t type; /* only in version 2 */
	uint32_t id;
};

struct getquota_rslt {
	uint32_t status;
	uint32_t bsize;
	bool active;
	uint32_t bhardlimit;
	uint32_t bsoftlimit;
	uint32_t curblocks;
	uint32_t fhardlimit;
	uint32_t fsoftlimit;
	uint32_t curfiles;
	uint32_t btimeleft;
	uint32_t ftimeleft;
};

bool xdr_getquota_args(XDR *xdr, struct getquota_args *args);
bool xdr_ext_getquota_args(XDR *xdr, struct getquota_args *args);
bool xdr_getquota_rslt(XDR *xdr, struct getquota_rslt *res);
