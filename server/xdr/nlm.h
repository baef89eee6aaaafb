/*
 * The network lock manager: versions 1 and 3 in X/Open's "Protocols for Interworking: XNFS", and 4
 * in RFC 1813, appendix II. Version 4 has 64-bit ranges and the others 32-bit ones, so all share
 * these types. The codecs with a 4 in their name are the 64-bit ones. Version 3 adds share
 * reservations to version 1.
 */
#pragma once

#include "server/xdr/common.h"

enum {
	NLM_STRING_MAX = 1024,
	NLM_NETOBJ_MAX = 1024,
};

/* TEST to GRANTED also have asynchronous forms, where a _RES call answers a _MSG call. */
enum nlm_procedure {
	NLM_NULL,
	NLM_TEST,
	NLM_LOCK,
	NLM_CANCEL,
	NLM_UNLOCK,
	NLM_GRANTED,
	NLM_TEST_MSG,
	NLM_LOCK_MSG,
	NLM_CANCEL_MSG,
	NLM_UNLOCK_MSG,
	NLM_GRANTED_MSG,
	NLM_TEST_RES,
	NLM_LOCK_RES,
	NLM_CANCEL_RES,
	NLM_UNLOCK_RES,
	NLM_GRANTED_RES,
	NLM_SHARE = 20,
	NLM_UNSHARE,
	NLM_NM_LOCK,
	NLM_FREE_ALL,
};

enum nlm_status {
	LCK_GRANTED,
	LCK_DENIED,
	LCK_DENIED_NOLOCKS,
	LCK_BLOCKED,
	LCK_DENIED_GRACE_PERIOD,
	/* The rest exist only in version 4. */
	NLM4_DEADLCK,
	NLM4_ROFS,
	NLM4_STALE_FH,
	NLM4_FBIG,
	NLM4_FAILED,
};

/* The largest encoded size of each result, not counting the bytes of its cookie. */
enum {
	NLM_RES_SIZE = 2 * XDR_UNIT,
	NLM_TESTRES_SIZE = 9 * XDR_UNIT, /* with an empty owner handle */
	NLM_SHARERES_SIZE = 3 * XDR_UNIT,
};

/* A length of 0 reaches to the end of the file, however it grows. */
struct nlm_range {
	uint64_t offset;
	uint64_t length;
};

/* The fields at the start of all arguments that name a file. */
struct nlm_subject {
	struct span cookie;
	struct span caller_name;
	struct span handle;
	struct span owner;
};

/* The arguments of TEST, LOCK, CANCEL, UNLOCK and GRANTED. Each uses only some of the fields. */
struct nlm_args {
	struct nlm_subject subject;
	int32_t svid;
	struct nlm_range range;
	bool block;
	bool exclusive;
	bool reclaim;
	uint32_t state;
};

/* `deny` and `access` are masks of NLM_SHARE_READ and NLM_SHARE_WRITE. */
struct nlm_shareargs {
	struct nlm_subject subject;
	uint32_t deny;
	uint32_t access;
	bool reclaim;
};

enum {
	NLM_SHARE_READ = 1,
	NLM_SHARE_WRITE = 2,
};

/* The result of every procedure. Only TEST returns a holder, and only with LCK_DENIED. */
struct nlm_res {
	struct span cookie;
	uint32_t status;
	struct {
		bool exclusive;
		int32_t svid;
		struct span owner;
		struct nlm_range range;
	} holder;
};

bool xdr_nlm_testargs(XDR *xdr, struct nlm_args *args);
bool xdr_nlm_lockargs(XDR *xdr, struct nlm_args *args);
bool xdr_nlm_cancargs(XDR *xdr, struct nlm_args *args);
bool xdr_nlm_unlockargs(XDR *xdr, struct nlm_args *args);
bool xdr_nlm_testres(XDR *xdr, struct nlm_res *res);

bool xdr_nlm4_testargs(XDR *xdr, struct nlm_args *args);
bool xdr_nlm4_lockargs(XDR *xdr, struct nlm_args *args);
bool xdr_nlm4_cancargs(XDR *xdr, struct nlm_args *args);
bool xdr_nlm4_unlockargs(XDR *xdr, struct nlm_args *args);
bool xdr_nlm4_testres(XDR *xdr, struct nlm_res *res);

bool xdr_nlm_res(XDR *xdr, struct nlm_res *res);
bool xdr_nlm_shareargs(XDR *xdr, struct nlm_shareargs *args);
bool xdr_nlm_shareres(XDR *xdr, struct nlm_res *res);
