/* A session's handshake, and why one has failed. */
#include <stdlib.h>

#include "server/base/failures.h"
#include "server/base/memory.h"
#include "server/net/tls/internal.h"

/* Linux's client cannot take a ticket or a key update once the handshake is over. */
#define SESSION_FLAGS (GNUTLS_SERVER | GNUTLS_NONBLOCK | GNUTLS_NO_TICKETS | GNUTLS_NO_AUTO_REKEY)

static int note_hello(gnutls_session_t gnutls)
{
	struct tls_session *session = gnutls_transport_get_ptr(gnutls);

	session->has_heard_peer = true;
	return 0;
}

struct tls_session *tls_session_new(struct tls_keys *keys, int fd, const struct address *peer)
{
	static const gnutls_datum_t protocol = { (unsigned char *)"sunrpc", sizeof("sunrpc") - 1 };
	struct tls_session *session = must_malloc(sizeof(*session));

	*session = (struct tls_session){ fd, *peer, tls_keys_hold(keys),
					 .lock = PTHREAD_MUTEX_INITIALIZER };
	gnutls_init(&session->gnutls, SESSION_FLAGS);

	gnutls_session_t gnutls = must(session->gnutls);

	gnutls_priority_set(gnutls, keys->priorities);
	gnutls_credentials_set(gnutls, GNUTLS_CRD_CERTIFICATE, keys->credentials);
	gnutls_certificate_server_set_request(gnutls, keys->has_authority ? GNUTLS_CERT_REQUEST
									  : GNUTLS_CERT_IGNORE);

	/*
	 * Told the authority's name, a client would keep another's certificate back, and hide the
	 * cause.
	 */
	gnutls_certificate_send_x509_rdn_sequence(gnutls, true);

	/* This refuses only a client that names other protocols. Linux names none. */
	gnutls_alpn_set_protocols(gnutls, &protocol, 1, GNUTLS_ALPN_MANDATORY);
	gnutls_handshake_set_timeout(gnutls, 0);
	gnutls_handshake_set_post_client_hello_function(gnutls, note_hello);
	gnutls_transport_set_ptr(gnutls, session);
	gnutls_transport_set_pull_function(gnutls, records_pull);
	gnutls_transport_set_push_function(gnutls, records_push);
	return session;
}

void tls_session_free(struct tls_session *session, bool is_orderly)
{
	if (!session)
		return;
	if (is_orderly && !session->output.bytes)
		gnutls_bye(session->gnutls, GNUTLS_SHUT_WR);
	gnutls_deinit(session->gnutls);
	tls_keys_release(session->keys);
	pthread_mutex_destroy(&session->lock);
	free(session->output.bytes);
	free(session->peer_names);
	free(session);
}

/*
 * A client that distrusts the server may send an alert, or hang up. OpenSSL leaves its alert
 * unencrypted.
 */
static void log_failure(const struct tls_session *session, int error)
{
	bool has_alerted = error == GNUTLS_E_FATAL_ALERT_RECEIVED;
	bool has_hung_up = error == GNUTLS_E_DECRYPTION_FAILED ||
			   error == GNUTLS_E_PREMATURE_TERMINATION ||
			   error == GNUTLS_E_PULL_ERROR || error == GNUTLS_E_PUSH_ERROR;
	const char *alert =
		has_alerted ? gnutls_alert_get_name(gnutls_alert_get(session->gnutls)) : NULL;
	const struct address *peer = &session->peer;

	if (has_hung_up && !session->has_heard_peer)
		failure_log(
			peer,
			"it asked for TLS, and hung up before the handshake: on Linux, check that "
			"tlshd runs there, and can read its files");
	else if ((has_alerted || has_hung_up) && time(NULL) > session->keys->own_expiry)
		failure_log(
			peer,
			"it has refused the server's certificate, which expired on %s: renew it",
			certificate_show_date(session->keys->own_expiry).text);
	else if (has_alerted || has_hung_up)
		failure_log(peer,
			    "it has refused the server's certificate (%s): either that is from an "
			    "unknown "
			    "authority, so put ca.pem into the client's trust store, or the mount "
			    "names "
			    "the server otherwise than as %s",
			    alert ? alert : "it hung up", session->keys->names);
	else if (error == GNUTLS_E_NO_APPLICATION_PROTOCOL)
		failure_log(peer, "its TLS handshake names other protocols than sunrpc (ALPN)");
	else if (error == GNUTLS_E_RECEIVED_DISALLOWED_NAME)
		failure_log(peer, "it names the server by an IPv6 address or another text that TLS "
				  "does not allow as a name: mount by a host name");
	else if (error == GNUTLS_E_UNSUPPORTED_VERSION_PACKET || error == GNUTLS_E_NO_CIPHER_SUITES)
		failure_log(peer,
			    "it does not offer TLS 1.3 with AES-GCM or ChaCha20, which RPC needs");
	else
		failure_log(peer, "its TLS handshake failed: %s", gnutls_strerror(error));
}

enum tls_progress tls_handshake(struct tls_session *session)
{
	int error = gnutls_handshake(session->gnutls);

	if (!error)
		return TLS_ESTABLISHED;
	if (error == GNUTLS_E_AGAIN || error == GNUTLS_E_INTERRUPTED)
		return gnutls_record_get_direction(session->gnutls) ? TLS_WANTS_TO_WRITE
								    : TLS_WANTS_TO_READ;
	if (!session->has_refused_peer)
		log_failure(session, error);
	gnutls_alert_send_appropriate(session->gnutls, error);
	return TLS_FAILED;
}
