#include "tests/support/secure/gss.h"

#include <gssapi/gssapi_krb5.h>
#include <string.h>

#include "tests/support/wire/basics.h"

#define BUFFER(xdr) (&(gss_buffer_desc){ (xdr).length, (xdr).bytes })

#define must_gss(function, ...) \
	do { \
		OM_uint32 gss_minor; \
		OM_uint32 gss_major = function(&gss_minor, __VA_ARGS__); \
		require(!GSS_ERROR(gss_major), #function " gave %#x, %d", gss_major, \
			(int)gss_minor); \
	} while (0)

/* A call that was sent. One xid can have several, and a reply says which it answers. */
struct gss_sent {
	uint32_t xid;
	uint32_t sequence;
	uint32_t service;
	bool destroys;
	struct gss_sent *older;
};

static struct xdr keep_buffer(gss_buffer_desc buffer)
{
	struct xdr kept = { 0 };

	put_bytes(&kept, buffer.value, buffer.length);
	must_gss(gss_release_buffer, &buffer);
	return kept;
}

static struct xdr word(uint32_t value)
{
	struct xdr xdr = { 0 };

	put_u32(&xdr, value);
	return xdr;
}

static struct xdr checksum_of(const struct gss_context *context, struct xdr bytes)
{
	gss_buffer_desc checksum;

	must_gss(gss_get_mic, context->id, GSS_C_QOP_DEFAULT, BUFFER(bytes), &checksum);
	return keep_buffer(checksum);
}

static bool is_checksum_of(const struct gss_context *context, struct xdr checksum, struct xdr bytes)
{
	OM_uint32 minor;

	return !GSS_ERROR(
		gss_verify_mic(&minor, context->id, BUFFER(bytes), BUFFER(checksum), NULL));
}

static void put_credential(struct xdr *message, const struct gss_context *context)
{
	struct xdr body = word(context->version);

	put_u32(&body, context->procedure);
	put_u32(&body, context->sequence);
	put_u32(&body, context->service);
	put_opaque(&body, context->handle.bytes, context->handle.length);
	put_u32(message, FLAVOR_RPCSEC_GSS);
	put_opaque(message, body.bytes, body.length);
}

static void put_damaged(struct xdr *message, struct xdr bytes, bool damaged)
{
	bytes.bytes[bytes.length - 1] ^= damaged;
	put_opaque(message, bytes.bytes, bytes.length);
}

/* RFC 2203, 5.3.2 */
static void put_arguments(struct xdr *message, const struct gss_context *context,
			  struct xdr arguments)
{
	struct xdr body = word(context->sequence + (context->damage == GSS_OTHER_INNER_SEQUENCE));
	bool damaged = context->damage == GSS_BAD_ARGUMENTS;
	gss_buffer_desc sealed;

	put_bytes(&body, arguments.bytes, arguments.length);
	if (context->service == KRB5I) {
		struct xdr checksum = checksum_of(context, body);

		put_damaged(message, body, damaged);
		put_opaque(message, checksum.bytes, checksum.length);
	} else if (context->service == KRB5P) {
		must_gss(gss_wrap, context->id, context->damage != GSS_NOT_ENCRYPTED,
			 GSS_C_QOP_DEFAULT, BUFFER(body), NULL, &sealed);
		put_damaged(message, keep_buffer(sealed), damaged);
	} else {
		put_bytes(message, arguments.bytes, arguments.length);
	}
}

static struct xdr encode(struct flavor *flavor, struct call call)
{
	struct gss_context *context = (struct gss_context *)flavor;
	struct gss_sent *sent = keep(sizeof(*sent));
	struct xdr message = rpc_begin_message(call);

	put_credential(&message, context);

	struct xdr checksum = checksum_of(context, message);

	put_u32(&message, FLAVOR_RPCSEC_GSS);
	put_damaged(&message, checksum, context->damage == GSS_BAD_HEADER_CHECKSUM);
	put_arguments(&message, context, call.arguments);
	*sent = (struct gss_sent){ call.xid, context->sequence++, context->service,
				   context->procedure == GSS_DESTROY, context->sent };
	context->sent = sent;
	context->damage = GSS_UNDAMAGED;
	return message;
}

static const struct gss_sent *call_answered_by(const struct gss_context *context,
					       const struct reply *reply)
{
	const struct gss_sent *sent = context->sent;

	require(reply->verifier_flavor == FLAVOR_RPCSEC_GSS, "the verifier has flavor %u",
		reply->verifier_flavor);
	while (sent && (sent->xid != reply->xid ||
			!is_checksum_of(context, reply->verifier, word(sent->sequence))))
		sent = sent->older;
	require(sent, "the verifier signs no sequence number that was sent with %#x", reply->xid);
	return sent;
}

static struct xdr open_body(const struct gss_context *context, uint32_t service,
			    struct xdr *message)
{
	struct xdr body = get_opaque(message);
	gss_buffer_desc opened;
	int was_encrypted;

	if (service == KRB5I) {
		require(is_checksum_of(context, get_opaque(message), body),
			"the results have a wrong checksum");
		return body;
	}
	must_gss(gss_unwrap, context->id, BUFFER(body), &opened, &was_encrypted, NULL);
	require(was_encrypted, "the results were not encrypted");
	return keep_buffer(opened);
}

/* Servers differ in whether they wrap the empty results of DESTROY. */
static bool is_wrapped(const struct gss_sent *sent, const struct reply *reply)
{
	bool empty = reply->message.position == reply->message.length;

	return reply->status == SUCCESS && sent->service != KRB5 && !(sent->destroys && empty);
}

static void unwrap(struct flavor *flavor, struct reply *reply)
{
	struct gss_context *context = (struct gss_context *)flavor;
	const struct gss_sent *sent = call_answered_by(context, reply);
	const uint32_t header[] = { reply->xid, REPLY, MSG_ACCEPTED, AUTH_NONE, 0, reply->status };
	struct xdr results = reply->message;

	context->answered = sent->sequence;
	if (is_wrapped(sent, reply)) {
		results = open_body(context, sent->service, &reply->message);
		get_end(&reply->message);
		require(get_u32(&results) == sent->sequence, "the results have another number");
	}
	reply->message = (struct xdr){ .position = sizeof(header) };
	for (int i = 0; i < COUNT_OF(header); i++)
		put_u32(&reply->message, header[i]);
	put_bytes(&reply->message, results.bytes + results.position,
		  results.length - results.position);
}

struct xdr gss_encode_control(const struct gss_context *context, struct xdr token)
{
	struct xdr message = rpc_begin_message(rpc_call(NFS_PROGRAM, NFS_V3, NFS3_NULL));

	put_credential(&message, context);
	put_u32(&message, AUTH_NONE);
	put_text(&message, "");
	put_opaque(&message, token.bytes, token.length);
	return message;
}

/* RPCSEC_GSS numbers its own messages, so GSS-API is asked to check no order (RFC 2203, 5.2.2). */
static struct xdr take_step(struct gss_context *context, struct xdr input)
{
	gss_buffer_desc output;

	must_gss(gss_init_sec_context, context->ticket.credential, &context->id, context->target,
		 gss_mech_krb5, GSS_C_MUTUAL_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG, 0,
		 GSS_C_NO_CHANNEL_BINDINGS, BUFFER(input), NULL, &output, NULL, NULL);
	return keep_buffer(output);
}

struct xdr gss_begin(struct gss_context **context, struct ticket ticket, enum gss_service service)
{
	struct gss_context *made = keep(sizeof(*made));
	gss_buffer_desc name = { strlen(ticket.service), (void *)ticket.service };

	*made = (struct gss_context){ .flavor = { encode, unwrap },
				      .ticket = ticket,
				      .version = 1,
				      .procedure = GSS_INIT,
				      .service = service };
	must_gss(gss_import_name, &name, GSS_KRB5_NT_PRINCIPAL_NAME, &made->target);
	*context = made;
	return gss_encode_control(made, take_step(made, (struct xdr){ 0 }));
}

void gss_finish(struct gss_context *context, struct reply reply)
{
	struct xdr results = rpc_results(reply);

	context->handle = get_opaque(&results);
	context->major = get_u32(&results);
	get_u32(&results); /* the minor status */
	context->window = get_u32(&results);

	struct xdr token = get_opaque(&results);

	get_end(&results);
	if (context->major != GSS_S_COMPLETE) {
		require(reply.verifier_flavor == AUTH_NONE, "a failed INIT has a verifier");
		return;
	}
	take_step(context, token);
	require(reply.verifier_flavor == FLAVOR_RPCSEC_GSS &&
			is_checksum_of(context, reply.verifier, word(context->window)),
		"the verifier of INIT does not sign the window");
	context->procedure = GSS_DATA;
	context->sequence = 1;
}

struct gss_context *gss_try_establish(const struct client *client, struct ticket ticket,
				      enum gss_service service)
{
	struct gss_context *context;
	struct reply reply;

	rpc_send_message(client, gss_begin(&context, ticket, service));
	require(rpc_try_receive_raw(client, &reply), "INIT got no reply");
	gss_finish(context, reply);
	return context;
}

struct gss_context *gss_establish(const struct client *client, struct ticket ticket,
				  enum gss_service service)
{
	struct gss_context *context = gss_try_establish(client, ticket, service);

	require(context->major == GSS_S_COMPLETE, "INIT gave %#x", context->major);
	return context;
}

struct identity gss_identity(struct gss_context *context)
{
	return (struct identity){ .flavor = &context->flavor };
}
