#include "server/rpc/flavor.h"

#include <sodium.h>
#include <string.h>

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

/* RFC 9289, 4.1. The network starts the handshake once the reply has left. */
static enum auth_stat accept_tls_probe(struct rpc_call *call)
{
	struct rpc_transport *transport = call->transport;

	if (call->header.procedure != NULLPROC || call->header.credential.body.length ||
	    transport->protection || !transport->may_start_tls)
		return AUTH_BADCRED;
	if (call->header.verifier.flavor != AUTH_NONE || call->header.verifier.body.length)
		return AUTH_BADVERF;
	return transport->may_start_tls(transport) ? AUTH_OK : AUTH_BADCRED;
}

static bool answer_tls_probe(const struct rpc_call *call, struct span body, XDR *reply)
{
	struct rpc_auth verifier = { AUTH_NONE, span_of(call->failed ? "" : "STARTTLS") };

	return xdr_rpc_auth(reply, &verifier) && xdr_opaque(reply, (char *)body.data, body.length);
}

/* No client may name a pseudo flavor. Only a call that the last daemon left unfinished has one. */
static enum auth_stat refuse(struct rpc_call *call)
{
	(void)call;
	return AUTH_BADCRED;
}

static const struct rpc_flavor built_in[] = {
	{ AUTH_SYS, .accept = accept_sys },
	{ AUTH_NONE, .accept = accept_none },
	{ RPC_AUTH_TLS, .accept = accept_tls_probe, .wrap = answer_tls_probe,
	  .overhead = sizeof("STARTTLS") },
	{ RPC_KRB5, .accept = refuse },
	{ RPC_KRB5I, .accept = refuse },
	{ RPC_KRB5P, .accept = refuse },
};

const struct rpc_flavor *rpc_flavor_built_in(uint32_t number)
{
	for (size_t i = 0; i < COUNT_OF(built_in); i++)
		if (built_in[i].number == number)
			return &built_in[i];
	return NULL;
}

uint64_t rpc_digest_of_name(const char *name)
{
	uint64_t digest[crypto_generichash_BYTES_MIN / sizeof(uint64_t)];

	crypto_generichash((uint8_t *)digest, sizeof(digest), (const uint8_t *)name, strlen(name),
			   NULL, 0);
	return digest[0] | 1;
}
