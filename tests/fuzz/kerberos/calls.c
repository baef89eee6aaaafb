/*
 * An input is as for the target `calls`, but each call with AUTH_SYS is sent with RPCSEC_GSS, so
 * that it gets past the checksums. Its stamp is a struct choices, and its uid says whether the
 * principal is root. Any other call is sent as it is.
 */
#include "tests/fuzz/calls.h"

#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/kerberos/ticket.h"

enum procedure {
	DATA,
	INIT, /* its arguments are changes to a valid token: two bytes of offset, and one to XOR */
	CONTINUE_INIT,
	DESTROY,
};

enum {
	PLAIN = 1,
	INTEGRITY,
	PRIVACY,

	LEAVES_ARGUMENTS = 1 << 0, /* the input has its own wrapping */
	CUTS_ARGUMENTS = 1 << 1, /* the wrapping has no sequence number */
	STAYS_AUTH_SYS = 1 << 2,
	JUMPS = 1 << 3, /* the step is in units of 2^24 */

	HANDLE_SIZE = 16,
	HEADER_SIZE = 6 * XDR_UNIT,
	ROOM = 4096, /* more than any wrapping adds */
};

/* All zero is the next call under krb5p. */
struct choices {
	uint8_t flags;
	int8_t step; /* added to the sequence number */
	uint8_t procedure;
	uint8_t service; /* subtracted from PRIVACY */
};

static struct user {
	gss_ctx_id_t context;
	uint8_t handle[HANDLE_SIZE];
	uint32_t sequence;
} users[2];

/* The latest call, if it was wrapped. */
static struct {
	struct user *user;
	uint32_t procedure;
	uint32_t service;
	uint32_t sequence;
	gss_ctx_id_t offered; /* by INIT */
} latest;

static bool served[PRIVACY + 1];
static bool ticket_refused;
static bool arguments_refused;
static bool destroyed;
static bool discarded;

static void delete_context(gss_ctx_id_t *context)
{
	gss_delete_sec_context(&(OM_uint32){ 0 }, context, GSS_C_NO_BUFFER);
}

static void put_and_release(XDR *xdr, gss_buffer_desc token)
{
	ensure(xdr_put_span(xdr, (struct span){ token.value, (uint32_t)token.length }));
	gss_release_buffer(&(OM_uint32){ 0 }, &token);
}

static gss_buffer_desc checksum_of(gss_buffer_desc text)
{
	gss_buffer_desc token;

	ensure(!gss_get_mic(&(OM_uint32){ 0 }, latest.user->context, 0, &text, &token));
	return token;
}

static void put_credential(XDR *xdr)
{
	uint32_t handle_size = latest.procedure == INIT ? 0 : HANDLE_SIZE;
	const uint32_t words[] = {
		RPCSEC_GSS,    5 * XDR_UNIT + handle_size, 1, latest.procedure, latest.sequence,
		latest.service
	};

	for (size_t i = 0; i < COUNT_OF(words); i++)
		ensure(xdr_put32(xdr, words[i]));
	ensure(xdr_put_span(xdr, (struct span){ latest.user->handle, handle_size }));
}

static void put_ticket(XDR *xdr, struct input changes)
{
	gss_buffer_desc token = ticket_begin_context(latest.user == &users[true], &latest.offered);

	while (changes.size) {
		size_t offset = (size_t)take_byte(&changes) << 8;

		offset |= take_byte(&changes);
		((uint8_t *)token.value)[offset % token.length] ^= take_byte(&changes);
	}
	ensure(xdr_put32(xdr, AUTH_NONE) && xdr_put32(xdr, 0));
	put_and_release(xdr, token);
}

static void put_arguments(XDR *xdr, struct input arguments, unsigned flags)
{
	if (flags & LEAVES_ARGUMENTS ||
	    (latest.service != INTEGRITY && latest.service != PRIVACY)) {
		ensure(xdr_opaque(xdr, (char *)arguments.bytes, (unsigned)arguments.size));
		return;
	}

	size_t start = flags & CUTS_ARGUMENTS ? 0 : XDR_UNIT;
	gss_buffer_desc body = { start + arguments.size, must_malloc(XDR_UNIT + arguments.size) };
	gss_buffer_desc sealed;

	*(uint32_t *)body.value = htonl(latest.sequence);
	memcpy((uint8_t *)body.value + start, arguments.bytes, arguments.size);
	if (latest.service == INTEGRITY) {
		ensure(xdr_put_span(xdr, (struct span){ body.value, (uint32_t)body.length }));
		put_and_release(xdr, checksum_of(body));
	} else {
		ensure(!gss_wrap(&(OM_uint32){ 0 }, latest.user->context, true, 0, &body, NULL,
				 &sealed));
		put_and_release(xdr, sealed);
	}
	free(body.value);
}

/* Returns false if the call is to be sent as it is. */
static bool choose(XDR *call, struct choices *choices)
{
	struct rpc_auth credential;
	struct rpc_auth verifier;
	struct span machine;
	uint32_t uid;
	XDR body;

	if (!xdr_setpos(call, HEADER_SIZE) || !xdr_rpc_auth(call, &credential) ||
	    !xdr_rpc_auth(call, &verifier) || credential.flavor != AUTH_SYS)
		return false;
	xdrmem_create(&body, (char *)credential.body.data, credential.body.length, XDR_DECODE);
	if (!xdr_opaque(&body, (char *)choices, sizeof(*choices)) ||
	    !xdr_span(&body, &machine, MAX_AUTH_BYTES) || !xdr_uint32_t(&body, &uid) ||
	    choices->flags & STAYS_AUTH_SYS ||
	    (choices->procedure != INIT && !users[uid == 0].context))
		return false;
	latest.user = &users[uid == 0];
	latest.procedure = choices->procedure;
	latest.service = PRIVACY - (uint32_t)choices->service;
	latest.user->sequence += 1 + ((uint32_t)choices->step << (choices->flags & JUMPS ? 24 : 0));
	latest.sequence = latest.user->sequence;
	return true;
}

static void *wrap(void *record, size_t *length)
{
	struct choices choices;
	XDR xdr;

	delete_context(&latest.offered);
	latest.user = NULL;
	xdrmem_create(&xdr, record, (unsigned)*length, XDR_DECODE);
	if (!choose(&xdr, &choices))
		return record;

	struct input arguments = { (uint8_t *)record + xdr_getpos(&xdr),
				   *length - xdr_getpos(&xdr) };
	char *wrapped = must_malloc(*length + ROOM);

	xdrmem_create(&xdr, wrapped, (unsigned)*length + ROOM, XDR_ENCODE);
	ensure(xdr_opaque(&xdr, record, HEADER_SIZE));
	put_credential(&xdr);
	if (latest.procedure == INIT) {
		put_ticket(&xdr, arguments);
	} else {
		gss_buffer_desc checksum =
			checksum_of((gss_buffer_desc){ xdr_getpos(&xdr), wrapped });

		ensure(xdr_put32(&xdr, RPCSEC_GSS));
		put_and_release(&xdr, checksum);
		put_arguments(&xdr, arguments, choices.flags);
	}
	free(record);
	*length = xdr_getpos(&xdr);
	return must_resize(wrapped, *length, 1); /* so that a sanitizer sees a read past its end */
}

static bool is_checksum_of(gss_buffer_desc text, struct span checksum)
{
	gss_buffer_desc token = { checksum.length, (void *)checksum.data };

	return !GSS_ERROR(
		gss_verify_mic(&(OM_uint32){ 0 }, latest.user->context, &text, &token, NULL));
}

static void take_context(XDR *results)
{
	struct span handle;

	ensure(xdr_span(results, &handle, HANDLE_SIZE));
	ticket_refused |= !handle.length;
	if (!handle.length)
		return;
	delete_context(&latest.user->context);
	*latest.user = (struct user){ .context = latest.offered };
	latest.offered = GSS_C_NO_CONTEXT;
	memcpy(latest.user->handle, handle.data, handle.length);
}

/* The plain results take the place of the wrapped ones. */
static struct span open_results(XDR *reply)
{
	struct span body;
	struct span checksum;

	ensure(xdr_span(reply, &body, UINT32_MAX));

	gss_buffer_desc token = { body.length, (void *)body.data };
	gss_buffer_desc text;

	if (latest.service == INTEGRITY) {
		ensure(xdr_span(reply, &checksum, MAX_AUTH_BYTES) &&
		       is_checksum_of(token, checksum));
	} else {
		ensure(!GSS_ERROR(gss_unwrap(&(OM_uint32){ 0 }, latest.user->context, &token, &text,
					     NULL, NULL)));
		memcpy(token.value, text.value, text.length);
		body.length = (uint32_t)text.length;
		gss_release_buffer(&(OM_uint32){ 0 }, &text);
	}
	ensure(body.length >= XDR_UNIT && ntohl(*(const uint32_t *)body.data) == latest.sequence);
	return (struct span){ (const uint8_t *)body.data + XDR_UNIT, body.length - XDR_UNIT };
}

static void unwrap(struct rpc_call *call)
{
	uint32_t *words = (uint32_t *)call->reply;
	uint32_t sequence = htonl(latest.sequence);
	struct rpc_auth verifier;
	uint32_t status;
	XDR xdr;

	discarded |= latest.user && !call->reply_length;
	if (!latest.user || !call->reply_length || ntohl(words[2]) != MSG_ACCEPTED)
		return;
	xdrmem_create(&xdr, (char *)call->reply, call->reply_length, XDR_DECODE);
	ensure(xdr_setpos(&xdr, 3 * XDR_UNIT) && xdr_rpc_auth(&xdr, &verifier) &&
	       xdr_uint32_t(&xdr, &status));

	struct span results = { call->reply + xdr_getpos(&xdr),
				call->reply_length - xdr_getpos(&xdr) };

	if (latest.procedure != INIT) {
		ensure(is_checksum_of((gss_buffer_desc){ sizeof(sequence), &sequence },
				      verifier.body));
		if (status == SUCCESS && latest.service != PLAIN)
			results = open_results(&xdr);
		served[latest.service] |=
			status == SUCCESS && call->header.procedure && !call->failed;
		destroyed |= status == SUCCESS && latest.procedure == DESTROY;
		arguments_refused |= status == GARBAGE_ARGS;
	} else if (status == SUCCESS) {
		take_context(&xdr);
	}
	memmove(call->reply + RPC_REPLY_HEADER_SIZE, results.data, results.length);
	call->reply_length = RPC_REPLY_HEADER_SIZE + results.length;
	words[3] = words[4] = 0;
	words[5] = htonl(status);
}

static void run(struct input input)
{
	calls_run(input, &(const struct call_wrapping){ wrap, unwrap });
	for (size_t i = 0; i < COUNT_OF(users); i++) {
		delete_context(&users[i].context);
		users[i] = (struct user){ 0 };
	}
}

static const char *unreached(void)
{
	return !served[PLAIN]       ? "a call under krb5"
	       : !served[INTEGRITY] ? "a call under krb5i"
	       : !served[PRIVACY]   ? "a call under krb5p"
	       : !ticket_refused    ? "a refused ticket"
	       : !arguments_refused ? "refused arguments"
	       : !discarded         ? "a number outside the window"
	       : !destroyed         ? "DESTROY"
				    : NULL;
}

const struct fuzz_target kerberos_target = { "kerberos", ticket_prepare, run, unreached };
