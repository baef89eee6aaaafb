#include "server/rpc/flavor.h"

#include "server/base/memory.h"
#include "server/rpc/call.h"

static enum auth_stat accept_none(struct rpc_call *call)
{
	(void)call;
	return AUTH_OK;
}

static enum auth_stat accept_sys(struct rpc_call *call)
{
	struct span body = call->header.credential.body;
	XDR xdr;

	xdrmem_create(&xdr, (char *)body.data, body.length, XDR_DECODE);
	return xdr_authsys(&xdr, &call->caller) ? AUTH_OK : AUTH_BADCRED;
}

static const struct rpc_flavor built_in[] = {
	[AUTH_NONE] = { AUTH_NONE, .accept = accept_none },
	[AUTH_SYS] = { AUTH_SYS, .accept = accept_sys },
};

const struct rpc_flavor *rpc_flavor_built_in(uint32_t number)
{
	return number < COUNT_OF(built_in) ? &built_in[number] : NULL;
}
