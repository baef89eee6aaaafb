/* Checking a client's certificate, in the handshake and for as long as its connection lasts. */
#include <stdlib.h>
#include <string.h>

#include "server/base/failures.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/net/tls/internal.h"

#define PURPOSE_RPC_CLIENT "1.3.6.1.5.5.7.3.33" /* RFC 9289, 7.3 */

enum {
	CHAIN_MAX = 16
};

struct chain {
	gnutls_x509_crt_t items[CHAIN_MAX];
	unsigned count;
};

static bool import_chain(gnutls_session_t gnutls, struct chain *chain)
{
	unsigned count = 0;
	const gnutls_datum_t *shown = gnutls_certificate_get_peers(gnutls, &count);
	bool is_sound = count && count <= CHAIN_MAX;

	for (; is_sound && chain->count < count; chain->count++) {
		gnutls_x509_crt_t *item = &chain->items[chain->count];

		gnutls_x509_crt_init(item);
		is_sound = gnutls_x509_crt_import(must(*item), &shown[chain->count],
						  GNUTLS_X509_FMT_DER) == 0;
	}
	return is_sound;
}

/* Returns a mask of gnutls_certificate_status_t, which is 0 if all is well. */
static unsigned verify_for(const char *purpose, const struct tls_keys *keys, struct chain *chain)
{
	gnutls_typed_vdata_st use = { GNUTLS_DT_KEY_PURPOSE_OID, (unsigned char *)purpose, 0 };
	gnutls_x509_trust_list_t trusted;
	unsigned status = 0;

	if (!keys)
		return GNUTLS_CERT_SIGNER_NOT_FOUND;
	gnutls_certificate_get_trust_list(keys->credentials, &trusted);
	if (gnutls_x509_trust_list_verify_crt2(trusted, chain->items, chain->count, &use, 1, 0,
					       &status, NULL) < 0)
		return GNUTLS_CERT_INVALID;
	return status;
}

static char *describe_status(unsigned status, gnutls_x509_crt_t certificate)
{
	gnutls_datum_t general = { 0 };
	char *text;

	if (status & GNUTLS_CERT_REVOKED)
		return must_strdup("is revoked");
	if (status & (GNUTLS_CERT_SIGNER_NOT_FOUND | GNUTLS_CERT_SIGNATURE_FAILURE)) {
		char *issuer = certificate_show_issuer(certificate);

		text = must_format(
			"is from an unknown authority, \"%s\": give it one from `shardnfsctl tls "
			"issue`, or add that authority to --tls-ca",
			issuer);
		free(issuer);
		return text;
	}
	if (status & GNUTLS_CERT_EXPIRED) {
		time_t end = gnutls_x509_crt_get_expiration_time(certificate);

		return end > time(NULL)
			       ? must_strdup("is from an authority that has expired: renew that")
			       : must_format("expired on %s: issue another",
					     certificate_show_date(end).text);
	}
	if (status & GNUTLS_CERT_NOT_ACTIVATED)
		return must_strdup("is not valid yet: check this machine's clock");
	if (status & GNUTLS_CERT_PURPOSE_MISMATCH)
		return must_strdup("is not for clients: issue one with the purpose clientAuth");
	gnutls_certificate_verification_status_print(status, GNUTLS_CRT_X509, &general, 0);
	text = must_format("is refused: %s", general.data ? (const char *)general.data : "");
	gnutls_free(general.data);
	return text;
}

static bool check_chain(struct tls_session *session, const struct tls_keys *keys,
			struct chain *chain)
{
	unsigned status = verify_for(GNUTLS_KP_TLS_WWW_CLIENT, keys, chain);

	if (status & GNUTLS_CERT_PURPOSE_MISMATCH)
		status = verify_for(PURPOSE_RPC_CLIENT, keys, chain);
	if (!status) {
		if (!session->peer_names)
			session->peer_names = certificate_names(chain->items[0]);
		return true;
	}

	char *names = certificate_names(chain->items[0]);
	char *problem = describe_status(status, chain->items[0]);
	char *cause = must_format("its certificate for \"%.*s\" %s", (int)strcspn(names, "\n"),
				  names, problem);

	failure_note(&session->peer, names, cause);
	log_limited("%s: %s", address_show(&session->peer).text, cause);
	free(cause);
	free(problem);
	free(names);
	return false;
}

static bool check(struct tls_session *session, const struct tls_keys *keys)
{
	struct chain chain = { 0 };
	bool is_sound = import_chain(session->gnutls, &chain);
	bool is_valid = is_sound && check_chain(session, keys, &chain);

	if (!is_sound)
		failure_log(&session->peer,
			    "its certificate cannot be read, or has too long a chain");
	while (chain.count)
		gnutls_x509_crt_deinit(chain.items[--chain.count]);
	return is_valid;
}

/* A client need not show a certificate. The exports decide what it may do without one. */
int peer_verify(gnutls_session_t gnutls)
{
	struct tls_session *session = gnutls_transport_get_ptr(gnutls);
	unsigned count = 0;

	gnutls_certificate_get_peers(gnutls, &count);
	session->has_refused_peer = count && !check(session, session->keys);
	return session->has_refused_peer ? GNUTLS_E_CERTIFICATE_ERROR : 0;
}

const char *tls_peer_names(const struct tls_session *session)
{
	return session->peer_names;
}

bool tls_peer_is_valid(struct tls_session *session, const struct tls_keys *keys)
{
	pthread_mutex_lock(&session->lock);

	bool is_valid = check(session, keys);

	pthread_mutex_unlock(&session->lock);
	return is_valid;
}
