/* The headers of ONC RPC: RFC 5531. libtirpc's own codecs for these would allocate. */
#pragma once

#include "server/xdr/common.h"

enum {
	RPC_GROUPS_MAX = 16,
	RPC_REPLY_HEADER_SIZE = 6 * XDR_UNIT, /* of a successful reply */
	RPC_ERROR_REPLY_MAX = 8 * XDR_UNIT,
};

struct rpc_auth {
	uint32_t flavor;
	struct span body;
};

/* The fields after `rpc_version` are valid only if it is RPC_MSG_VERSION. */
struct call_header {
	uint32_t xid;
	uint32_t rpc_version;
	uint32_t program;
	uint32_t version;
	uint32_t procedure;
	struct rpc_auth credential;
	struct rpc_auth verifier;
};

struct authsys {
	uint32_t stamp;
	struct span machine;
	uint32_t uid;
	uint32_t gid;
	uint32_t group_count;
	uint32_t groups[RPC_GROUPS_MAX];
};

struct reply_header {
	uint32_t xid;
	uint32_t reply_stat;
	uint32_t stat; /* an accept_stat or a reject_stat */
	uint32_t auth_stat; /* for AUTH_ERROR */
	uint32_t low; /* the supported versions, for PROG_MISMATCH and RPC_MISMATCH */
	uint32_t high;
};

/* The header up to the procedure number, which is enough to send an error reply. */
bool xdr_call_start(XDR *xdr, struct call_header *header);
bool xdr_rpc_auth(XDR *xdr, struct rpc_auth *auth);
bool xdr_authsys(XDR *xdr, struct authsys *credential);
bool xdr_reply_header(XDR *xdr, struct reply_header *header);
