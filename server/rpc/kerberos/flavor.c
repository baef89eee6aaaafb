/* The credential of RPCSEC_GSS, and which call it makes of the call: RFC 2203, 5. */
#include <stdlib.h>

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/base/failures.h"
#include "server/base/memory.h"
#include "server/rpc/kerberos/internal.h"

#define SEQUENCE_LIMIT UINT32_C(0x80000000)

enum {
	GSS_VERSION = 1,
	FIRST_SERVICE = 1,
};

enum control {
	CONTROL_DATA,
	CONTROL_INIT,
	CONTROL_CONTINUE_INIT,
	CONTROL_DESTROY,
};

struct credential {
	uint32_t version;
	uint32_t control;
	uint32_t sequence;
	uint32_t service;
	struct span handle;
};

static bool read_credential(struct span body, struct credential *credential)
{
	XDR xdr;

	xdrmem_create(&xdr, (char *)body.data, body.length, XDR_DECODE);
	return xdr_uint32_t(&xdr, &credential->version) && credential->version == GSS_VERSION &&
	       xdr_uint32_t(&xdr, &credential->control) && credential->control <= CONTROL_DESTROY &&
	       xdr_uint32_t(&xdr, &credential->sequence) &&
	       xdr_uint32_t(&xdr, &credential->service) &&
	       xdr_span(&xdr, &credential->handle, MAX_AUTH_BYTES);
}

static enum rpc_outcome destroy(struct rpc_call *call, const struct nothing *args,
				struct nothing *result)
{
	(void)args;
	(void)result;
	context_remove(call->flavor_state);
	return RPC_DONE;
}

static const struct rpc_procedure destroy_procedure = {
	RPC_PROCEDURE("null", nothing, destroy, nothing, 0), RPC_MAY_BLOCK
};

/* Told of either problem, a client establishes another context. */
static enum auth_stat check_header(const struct rpc_call *call, struct context *context,
				   uint32_t sequence)
{
	if (call->header.verifier.flavor != RPCSEC_GSS ||
	    !context_has_signed(context, call->signed_header, call->header.verifier.body)) {
		counter_add(COUNT_GSS_BAD_CHECKSUMS);
		failure_log(&call->peer, "the header of a Kerberos call is damaged or forged");
		return RPCSEC_GSS_CREDPROBLEM;
	}
	if (sequence >= SEQUENCE_LIMIT)
		return RPCSEC_GSS_CTXPROBLEM;
	if (!context_admit(context, sequence)) {
		counter_add(COUNT_GSS_DISCARDED);
		return AUTH_FAILED;
	}
	context->last_used = call->arrived;
	context->is_proved = true;
	return AUTH_OK;
}

static enum auth_stat accept_in_context(struct kerberos *kerberos, struct rpc_call *call,
					const struct credential *credential)
{
	if (credential->service - FIRST_SERVICE >= COUNT_OF(kerberos_services))
		return AUTH_BADCRED;

	struct context *context = context_find(kerberos, credential->handle);
	enum auth_stat verdict = context ? check_header(call, context, credential->sequence)
					 : RPCSEC_GSS_CREDPROBLEM;

	if (verdict != AUTH_OK) {
		context_release(context);
		return verdict;
	}
	call->flavor = &kerberos_services[credential->service - FIRST_SERVICE];
	call->flavor_state = context;
	call->flavor_sequence = credential->sequence;
	context_note_call(context, call);
	call->principal = context->facts.principal;
	if (call->arrived >= context->facts.expiry)
		call->denial_unless_retry = RPCSEC_GSS_CTXPROBLEM;
	call->caller.uid = context->facts.uid;
	call->caller.gid = context->facts.gid;
	if (credential->control == CONTROL_DESTROY)
		call->procedure = &destroy_procedure;
	return AUTH_OK;
}

static enum auth_stat accept_gss(struct rpc_call *call)
{
	struct kerberos *kerberos = CONTAINER_OF(call->flavor, struct kerberos, flavor);
	struct credential credential;

	if (!read_credential(call->header.credential.body, &credential) ||
	    (credential.control != CONTROL_DATA && call->header.procedure != NULLPROC))
		return AUTH_BADCRED;
	if (!kerberos->is_ready) {
		failure_log(&call->peer,
			    "it asks for Kerberos, which is not set up: put an nfs/ key into %s",
			    kerberos->config.keytab);
		return AUTH_BADCRED;
	}

	/* Kerberos takes one round, so a caller who has proved nothing leaves nothing behind. */
	if (credential.control == CONTROL_CONTINUE_INIT)
		return RPCSEC_GSS_CREDPROBLEM;
	if (credential.control != CONTROL_INIT)
		return accept_in_context(kerberos, call, &credential);
	if (credential.handle.length)
		return AUTH_BADCRED;
	call->procedure = &kerberos_init_procedure;
	return call->header.verifier.flavor == AUTH_NONE ? AUTH_OK : AUTH_BADVERF;
}

struct kerberos *kerberos_new(const struct kerberos_config *config)
{
	struct kerberos *kerberos = MUST_NEW_ALIGNED(struct kerberos);

	kerberos->flavor =
		(struct rpc_flavor){ RPCSEC_GSS, WRAPPING_MAX,       accept_gss,
				     NULL,       kerberos_wrap_init, kerberos_release_call };
	kerberos->config = *config;
	pthread_mutex_init(&kerberos->lock, NULL);
	return kerberos;
}

void kerberos_free(struct kerberos *kerberos)
{
	if (kerberos)
		contexts_clear(kerberos);
	free(kerberos);
}

void kerberos_offer(struct kerberos *kerberos, struct rpc_service *service)
{
	rpc_offer_flavor(service, &kerberos->flavor);
}

void kerberos_set_ready(struct kerberos *kerberos, bool is_ready)
{
	kerberos->is_ready = is_ready;
}
