#include "server/xdr/rpc.h"

static bool xdr_constant(XDR *xdr, uint32_t constant)
{
	uint32_t word = constant;

	return xdr_uint32_t(xdr, &word) && word == constant;
}

bool xdr_call_start(XDR *xdr, struct call_header *header)
{
	if (!xdr_uint32_t(xdr, &header->xid) || !xdr_constant(xdr, CALL) ||
	    !xdr_uint32_t(xdr, &header->rpc_version))
		return false;
	return header->rpc_version != RPC_MSG_VERSION ||
	       (xdr_uint32_t(xdr, &header->program) && xdr_uint32_t(xdr, &header->version) &&
		xdr_uint32_t(xdr, &header->procedure));
}

bool xdr_rpc_auth(XDR *xdr, struct rpc_auth *auth)
{
	return xdr_uint32_t(xdr, &auth->flavor) && xdr_span(xdr, &auth->body, MAX_AUTH_BYTES);
}

bool xdr_authsys(XDR *xdr, struct authsys *credential)
{
	return xdr_uint32_t(xdr, &credential->stamp) &&
	       xdr_span(xdr, &credential->machine, MAX_MACHINE_NAME) &&
	       xdr_uint32_t(xdr, &credential->uid) && xdr_uint32_t(xdr, &credential->gid) &&
	       xdr_words(xdr, credential->groups, &credential->group_count, RPC_GROUPS_MAX);
}

static bool xdr_range(XDR *xdr, struct reply_header *header)
{
	return xdr_uint32_t(xdr, &header->low) && xdr_uint32_t(xdr, &header->high);
}

bool xdr_reply_header(XDR *xdr, struct reply_header *header)
{
	struct rpc_auth verifier = { .flavor = AUTH_NONE };

	if (!xdr_uint32_t(xdr, &header->xid) || !xdr_constant(xdr, REPLY) ||
	    !xdr_uint32_t(xdr, &header->reply_stat))
		return false;
	if (header->reply_stat == MSG_ACCEPTED)
		return xdr_rpc_auth(xdr, &verifier) && xdr_uint32_t(xdr, &header->stat) &&
		       (header->stat != PROG_MISMATCH || xdr_range(xdr, header));
	return xdr_uint32_t(xdr, &header->stat) &&
	       (header->stat == RPC_MISMATCH ? xdr_range(xdr, header)
					     : xdr_uint32_t(xdr, &header->auth_stat));
}
