/* Checking and opening a call's arguments, and signing or sealing its result: RFC 2203, 5.3. */
#include <stdlib.h>
#include <string.h>

#include "server/base/counters.h"
#include "server/base/failures.h"
#include "server/rpc/kerberos/internal.h"

/* A token that comes out of order is only remarked on. RPC has its own window. */
bool context_has_signed(struct context *context, struct span message, struct span checksum)
{
	gss_buffer_desc text = buffer_of(message);
	gss_buffer_desc token = buffer_of(checksum);
	gss_ctx_id_t copy = context_borrow(context);
	OM_uint32 major = gss_verify_mic(&(OM_uint32){ 0 }, copy, &text, &token, NULL);

	context_give_back(context, copy);
	return !GSS_ERROR(major);
}

/* Encodes the message's checksum, or with `seals` the message itself in encrypted form. */
static bool put_token(struct context *context, struct span message, bool seals, XDR *reply)
{
	gss_buffer_desc text = buffer_of(message);
	gss_buffer_desc token = GSS_C_EMPTY_BUFFER;
	gss_ctx_id_t copy = context_borrow(context);
	OM_uint32 minor;
	OM_uint32 major =
		seals ? gss_wrap(&minor, copy, true, GSS_C_QOP_DEFAULT, &text, NULL, &token)
		      : gss_get_mic(&minor, copy, GSS_C_QOP_DEFAULT, &text, &token);

	context_give_back(context, copy);

	bool is_put = !GSS_ERROR(major) && xdr_put_span(reply, span_in(token));

	gss_release_buffer(&minor, &token);
	return is_put;
}

bool context_put_verifier(struct context *context, uint32_t number, XDR *reply)
{
	uint32_t encoded = htonl(number);

	return xdr_put32(reply, RPCSEC_GSS) &&
	       put_token(context, (struct span){ &encoded, sizeof(encoded) }, false, reply);
}

/* The plain text is shorter than the token, and takes its place. */
static bool unseal(struct context *context, struct span *sealed)
{
	gss_buffer_desc token = buffer_of(*sealed);
	gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
	gss_ctx_id_t copy = context_borrow(context);
	int was_encrypted = false;
	OM_uint32 minor;
	OM_uint32 major = gss_unwrap(&minor, copy, &token, &text, &was_encrypted, NULL);
	bool is_sound =
		!GSS_ERROR(major) && was_encrypted && text.length && text.length <= token.length;

	context_give_back(context, copy);
	if (is_sound) {
		memcpy(token.value, text.value, text.length);
		sealed->length = (uint32_t)text.length;
	}
	gss_release_buffer(&minor, &text);
	return is_sound;
}

/* The arguments begin with the credential's sequence number, which ties them to their header. */
static bool unwrap(struct rpc_call *call, struct span *args)
{
	struct span body = { 0 };
	struct span checksum;
	XDR xdr;

	if (call->is_for_flavor)
		return true;
	xdrmem_create(&xdr, (char *)args->data, args->length, XDR_DECODE);

	bool is_sound = xdr_span(&xdr, &body, UINT32_MAX) &&
			(call->flavor->number == RPC_KRB5P
				 ? unseal(call->flavor_state, &body)
				 : xdr_span(&xdr, &checksum, MAX_AUTH_BYTES) &&
					   context_has_signed(call->flavor_state, body, checksum));

	if (!is_sound || body.length < XDR_UNIT ||
	    ntohl(*(const uint32_t *)body.data) != call->flavor_sequence) {
		counter_add(COUNT_GSS_BAD_CHECKSUMS);
		failure_log(&call->peer, "the arguments of a Kerberos call are damaged or forged");
		return false;
	}
	*args = (struct span){ (const uint8_t *)body.data + XDR_UNIT, body.length - XDR_UNIT };
	return true;
}

/* Only a result is protected. The sequence number takes the place of the status before it. */
static bool wrap(const struct rpc_call *call, struct span body, XDR *reply)
{
	struct context *context = call->flavor_state;
	uint32_t *first_word = (uint32_t *)body.data;
	uint32_t sequence = context_latest_sequence(context, call);

	if (!context_put_verifier(context, sequence, reply))
		return false;
	if (call->flavor->number == RPC_KRB5 || ntohl(*first_word) != SUCCESS)
		return xdr_opaque(reply, (char *)body.data, body.length);
	*first_word = htonl(sequence);
	return xdr_put32(reply, SUCCESS) &&
	       (call->flavor->number == RPC_KRB5P || xdr_put_span(reply, body)) &&
	       put_token(context, body, call->flavor->number == RPC_KRB5P, reply);
}

void kerberos_release_call(struct rpc_call *call)
{
	context_release(call->flavor_state);
}

const struct rpc_flavor kerberos_services[] = {
	{ RPC_KRB5, WRAPPING_MAX, NULL, NULL, wrap, kerberos_release_call },
	{ RPC_KRB5I, WRAPPING_MAX, NULL, unwrap, wrap, kerberos_release_call },
	{ RPC_KRB5P, WRAPPING_MAX, NULL, unwrap, wrap, kerberos_release_call },
};
