#include "tests/support/secure/tls.h"

#include <errno.h>
#include <sys/socket.h>

#include "tests/support/wire/stream.h"

struct tls_upgrade {
	struct upgrade upgrade;
	struct tls_options options;
};

struct tls_layer {
	struct stream_layer layer;
	gnutls_session_t session;
	gnutls_certificate_credentials_t credentials;
	bool established;
	unsigned late_messages;
	uint8_t peeked[16];
	size_t peeked_length;
};

static struct tls_layer *layer_of(const struct client *client)
{
	struct tls_layer *tls = (struct tls_layer *)stream_layer_of(client->socket);

	require(tls, "the connection has no TLS");
	return tls;
}

static ssize_t send_bytes(struct stream_layer *layer, const void *bytes, size_t length)
{
	const struct tls_layer *tls = (struct tls_layer *)layer;

	for (size_t done = 0; done < length;) {
		ssize_t sent =
			gnutls_record_send(tls->session, (const char *)bytes + done, length - done);

		if (sent < 0)
			return -1;
		done += (size_t)sent;
	}
	return (ssize_t)length;
}

/* GNUTLS_E_AGAIN is either the socket's timeout, or a record that held no data. */
static ssize_t decrypt(const struct tls_layer *tls, uint8_t *bytes, size_t length)
{
	size_t done = 0;

	while (done < length) {
		errno = 0;

		ssize_t got = gnutls_record_recv(tls->session, bytes + done, length - done);

		if (got > 0)
			done += (size_t)got;
		else if (errno)
			return -1;
		else if (got != GNUTLS_E_AGAIN)
			break;
	}
	return (ssize_t)done;
}

static ssize_t peek(struct tls_layer *tls, void *bytes, size_t length)
{
	require(length <= sizeof(tls->peeked) && !tls->peeked_length, "cannot peek so far");

	ssize_t got = decrypt(tls, tls->peeked, length);

	tls->peeked_length = got > 0 ? (size_t)got : 0;
	memcpy(bytes, tls->peeked, tls->peeked_length);
	return got;
}

static ssize_t receive_bytes(struct stream_layer *layer, void *bytes, size_t length, int flags)
{
	struct tls_layer *tls = (struct tls_layer *)layer;
	size_t known = length < tls->peeked_length ? length : tls->peeked_length;

	if (flags & MSG_PEEK)
		return peek(tls, bytes, length);
	memcpy(bytes, tls->peeked, known);
	tls->peeked_length -= known;
	memmove(tls->peeked, tls->peeked + known, tls->peeked_length);

	ssize_t got = decrypt(tls, (uint8_t *)bytes + known, length - known);

	return got < 0 ? got : got + (ssize_t)known;
}

static bool has_buffered(struct stream_layer *layer)
{
	const struct tls_layer *tls = (struct tls_layer *)layer;

	return tls->peeked_length || gnutls_record_check_pending(tls->session);
}

static void free_layer(struct stream_layer *layer)
{
	const struct tls_layer *tls = (struct tls_layer *)layer;

	gnutls_deinit(tls->session);
	gnutls_certificate_free_credentials(tls->credentials);
}

static int count_message(gnutls_session_t session, unsigned type, unsigned when, unsigned incoming,
			 const gnutls_datum_t *message)
{
	struct tls_layer *tls = gnutls_session_get_ptr(session);

	(void)type, (void)when, (void)message;
	tls->late_messages += incoming && tls->established;
	return 0;
}

static void set_credentials(struct tls_layer *tls, struct tls_options options)
{
	must_tls(gnutls_certificate_allocate_credentials(&tls->credentials));
	if (options.shown)
		must_tls(gnutls_certificate_set_x509_key_mem(
			tls->credentials, DATUM(options.shown->chain), DATUM(options.shown->key),
			GNUTLS_X509_FMT_PEM));
	if (options.trusted) {
		must_tls(gnutls_certificate_set_x509_trust_mem(
			tls->credentials, DATUM(options.trusted->pem), GNUTLS_X509_FMT_PEM));
		gnutls_session_set_verify_cert(tls->session, options.server_name, 0);
	}
	must_tls(gnutls_credentials_set(tls->session, GNUTLS_CRD_CERTIFICATE, tls->credentials));
}

static void offer_protocols(gnutls_session_t session, const char *const *names)
{
	gnutls_datum_t protocols[4];
	int count = 0;

	for (; names && names[count]; count++) {
		require(count < COUNT_OF(protocols), "too many names for ALPN");
		protocols[count] = *DATUM(names[count]);
	}
	if (count)
		must_tls(gnutls_alpn_set_protocols(session, protocols, (unsigned)count, 0));
}

int tls_handshake(const struct client *client, struct tls_options options)
{
	struct tls_layer *tls = keep(sizeof(*tls));

	tls->layer = (struct stream_layer){ send_bytes, receive_bytes, has_buffered, free_layer };
	must_tls(gnutls_init(&tls->session,
			     GNUTLS_CLIENT | GNUTLS_FORCE_CLIENT_CERT | GNUTLS_NO_SIGNAL));
	must_tls(gnutls_priority_set_direct(
		tls->session, options.priorities ? options.priorities : "NORMAL", NULL));
	if (options.record_max)
		must_tls(gnutls_record_set_max_recv_size(tls->session, options.record_max));
	set_credentials(tls, options);
	offer_protocols(tls->session, options.alpn);
	gnutls_session_set_ptr(tls->session, tls);
	gnutls_handshake_set_hook_function(tls->session, GNUTLS_HANDSHAKE_ANY, GNUTLS_HOOK_PRE,
					   count_message);
	gnutls_transport_set_int(tls->session, client->socket);
	stream_set_layer(client->socket, &tls->layer);

	int result = gnutls_handshake(tls->session);

	tls->established = result == 0;
	return result;
}

struct xdr tls_encode_probe(struct call call)
{
	struct xdr message = rpc_begin_message(call);

	put_u32(&message, FLAVOR_TLS);
	put_text(&message, "");
	put_u32(&message, AUTH_NONE);
	put_text(&message, "");
	put_bytes(&message, call.arguments.bytes, call.arguments.length);
	return message;
}

struct reply tls_probe(const struct client *client, struct call call)
{
	struct reply reply;

	rpc_send_message(client, tls_encode_probe(call));
	require(rpc_try_receive_raw(client, &reply) && reply.xid == call.xid,
		"the probe got no reply");
	return reply;
}

void tls_ask_to_start(const struct client *client)
{
	struct reply reply = tls_probe(client, rpc_call(NFS_PROGRAM, NFS_V3, NFS3_NULL));
	struct xdr results = rpc_results(reply);
	struct xdr expected = { 0 };

	put_bytes(&expected, "STARTTLS", strlen("STARTTLS"));
	require(reply.verifier_flavor == AUTH_NONE && same_bytes(reply.verifier, expected),
		"the verifier is not STARTTLS");
	get_end(&results);
}

bool tls_try(const struct client *client, struct tls_options options)
{
	struct xdr record = rpc_frame(
		client, rpc_encode(&client->identity, rpc_call(NFS_PROGRAM, NFS_V3, NFS3_NULL)));
	struct reply reply;

	tls_ask_to_start(client);
	if (tls_handshake(client, options) != 0)
		return false;

	/* If this fails, the server's alert is still to be read. */
	stream_send(client->socket, record.bytes, record.length);
	return rpc_try_receive(client, &reply);
}

static void start(const struct upgrade *upgrade, const struct client *client)
{
	tls_ask_to_start(client);
	must_tls(tls_handshake(client, ((const struct tls_upgrade *)upgrade)->options));
}

const struct upgrade *tls_upgrade(struct tls_options options)
{
	struct tls_upgrade *kept = keep(sizeof(*kept));

	*kept = (struct tls_upgrade){ { start }, options };
	return &kept->upgrade;
}

gnutls_session_t tls_session(const struct client *client)
{
	return layer_of(client)->session;
}

bool tls_server_showed(const struct client *client, const struct certificate *certificate)
{
	unsigned count;
	const gnutls_datum_t *shown = gnutls_certificate_get_peers(tls_session(client), &count);
	gnutls_datum_t expected;

	must_tls(gnutls_pem_base64_decode2("CERTIFICATE", DATUM(certificate->pem), &expected));

	bool same = shown && shown->size == expected.size &&
		    memcmp(shown->data, expected.data, expected.size) == 0;

	gnutls_free(expected.data);
	return same;
}

unsigned tls_late_messages(const struct client *client)
{
	return layer_of(client)->late_messages;
}
