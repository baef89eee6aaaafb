#include "tests/support/secure/certificates.h"

#include <gnutls/x509.h>

#include "tests/support/secure/gnutls.h"

static const char *keep_datum(gnutls_datum_t datum)
{
	const char *text = keep_text("%.*s", (int)datum.size, (const char *)datum.data);

	gnutls_free(datum.data);
	return text;
}

static gnutls_x509_crt_t import_certificate(const char *pem)
{
	gnutls_x509_crt_t certificate;

	must_tls(gnutls_x509_crt_init(&certificate));
	must_tls(gnutls_x509_crt_import(certificate, DATUM(pem), GNUTLS_X509_FMT_PEM));
	return certificate;
}

static gnutls_x509_privkey_t import_key(const char *pem)
{
	gnutls_x509_privkey_t key;

	must_tls(gnutls_x509_privkey_init(&key));
	must_tls(gnutls_x509_privkey_import(key, DATUM(pem), GNUTLS_X509_FMT_PEM));
	return key;
}

static const char *new_key(void)
{
	gnutls_x509_privkey_t key;
	gnutls_datum_t pem;

	must_tls(gnutls_x509_privkey_init(&key));
	must_tls(gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA,
					      GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0));
	must_tls(gnutls_x509_privkey_export2_pkcs8(key, GNUTLS_X509_FMT_PEM, NULL,
						   GNUTLS_PKCS_PLAIN, &pem));
	gnutls_x509_privkey_deinit(key);
	return keep_datum(pem);
}

static void set_names(gnutls_x509_crt_t made, struct subject subject)
{
	must_tls(gnutls_x509_crt_set_dn_by_oid(made, GNUTLS_OID_X520_COMMON_NAME, 0,
					       subject.common_name, strlen(subject.common_name)));
	for (const char *const *name = subject.dns_names; name && *name; name++)
		must_tls(gnutls_x509_crt_set_subject_alt_name(made, GNUTLS_SAN_DNSNAME, *name,
							      strlen(*name), GNUTLS_FSAN_APPEND));
}

static void set_purpose(gnutls_x509_crt_t made, enum purpose purpose)
{
	bool signs = purpose == FOR_SIGNING;

	must_tls(gnutls_x509_crt_set_basic_constraints(made, signs, -1));
	must_tls(gnutls_x509_crt_set_key_usage(made, signs ? GNUTLS_KEY_KEY_CERT_SIGN |
								     GNUTLS_KEY_CRL_SIGN
							   : GNUTLS_KEY_DIGITAL_SIGNATURE));
	if (!signs)
		must_tls(gnutls_x509_crt_set_key_purpose_oid(made,
							     purpose == FOR_SERVERS
								     ? GNUTLS_KP_TLS_WWW_SERVER
								     : GNUTLS_KP_TLS_WWW_CLIENT,
							     false));
}

static gnutls_x509_crt_t new_unsigned(struct subject subject, const char *key_pem)
{
	static uint8_t serial[2] = { 1 };
	gnutls_x509_privkey_t key = import_key(key_pem);
	gnutls_x509_crt_t made;
	time_t now = time(NULL);

	serial[1]++;
	must_tls(gnutls_x509_crt_init(&made));
	must_tls(gnutls_x509_crt_set_version(made, 3));
	must_tls(gnutls_x509_crt_set_serial(made, serial, sizeof(serial)));
	must_tls(gnutls_x509_crt_set_key(made, key));
	must_tls(gnutls_x509_crt_set_activation_time(
		made, now + (subject.begins ? subject.begins : -100L * DAY)));
	must_tls(gnutls_x509_crt_set_expiration_time(
		made, now + (subject.ends ? subject.ends : 365L * DAY)));
	set_names(made, subject);
	set_purpose(made, subject.purpose);
	gnutls_x509_privkey_deinit(key);
	return made;
}

const struct certificate *certify(const struct certificate *issuer, struct subject subject)
{
	struct certificate *kept = keep(sizeof(*kept));

	kept->key = new_key();

	gnutls_x509_crt_t made = new_unsigned(subject, kept->key);
	gnutls_x509_crt_t signer = issuer ? import_certificate(issuer->pem) : made;
	gnutls_x509_privkey_t key = import_key(issuer ? issuer->key : kept->key);
	gnutls_datum_t pem;

	must_tls(gnutls_x509_crt_sign2(made, signer, key, GNUTLS_DIG_SHA256, 0));
	must_tls(gnutls_x509_crt_export2(made, GNUTLS_X509_FMT_PEM, &pem));
	kept->pem = keep_datum(pem);
	kept->chain = keep_text("%s%s", kept->pem, issuer && !issuer->is_root ? issuer->chain : "");
	kept->is_root = !issuer;
	gnutls_x509_privkey_deinit(key);
	if (issuer)
		gnutls_x509_crt_deinit(signer);
	gnutls_x509_crt_deinit(made);
	return kept;
}

static const char *list_until(time_t next, const struct certificate *issuer,
			      const struct certificate *revoked)
{
	gnutls_x509_crt_t signer = import_certificate(issuer->pem);
	gnutls_x509_privkey_t key = import_key(issuer->key);
	gnutls_x509_crl_t list;
	gnutls_datum_t pem;
	time_t now = time(NULL);

	must_tls(gnutls_x509_crl_init(&list));
	must_tls(gnutls_x509_crl_set_version(list, 2));
	must_tls(gnutls_x509_crl_set_this_update(list, now - 2L * DAY));
	must_tls(gnutls_x509_crl_set_next_update(list, now + next));
	if (revoked) {
		gnutls_x509_crt_t listed = import_certificate(revoked->pem);

		must_tls(gnutls_x509_crl_set_crt(list, listed, now - DAY));
		gnutls_x509_crt_deinit(listed);
	}
	must_tls(gnutls_x509_crl_sign2(list, signer, key, GNUTLS_DIG_SHA256, 0));
	must_tls(gnutls_x509_crl_export2(list, GNUTLS_X509_FMT_PEM, &pem));
	gnutls_x509_crl_deinit(list);
	gnutls_x509_privkey_deinit(key);
	gnutls_x509_crt_deinit(signer);
	return keep_datum(pem);
}

const char *revocation_list(const struct certificate *issuer, const struct certificate *revoked)
{
	return list_until(365L * DAY, issuer, revoked);
}

const char *overdue_list(const struct certificate *issuer, const struct certificate *revoked)
{
	return list_until(-DAY, issuer, revoked);
}

const char *encrypted_key(const struct certificate *certificate)
{
	gnutls_x509_privkey_t key = import_key(certificate->key);
	gnutls_datum_t pem;

	must_tls(gnutls_x509_privkey_export2_pkcs8(key, GNUTLS_X509_FMT_PEM, "passphrase",
						   GNUTLS_PKCS_PBES2_AES_128, &pem));
	gnutls_x509_privkey_deinit(key);
	return keep_datum(pem);
}
