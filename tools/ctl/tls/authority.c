#include "tools/ctl/tls/authority.h"

#include <endian.h>
#include <string.h>

#include "server/base/log.h"
#include "tools/ctl/tls/pem.h"

#define BEGIN_AGAIN "or move the tls directory away and run `shardnfsctl tls init` to begin again"

enum {
	RENEWAL_SECONDS = 365 * DAY_SECONDS /* before the authority's certificate expires */
};

/* Other files without the key are the owner's own, or belong to an authority that is lost. */
static bool create_key(struct authority *authority, bool create)
{
	const struct directory *directory = &authority->directory;

	if (directory_has(directory, TLS_CA_FILE) || directory_has(directory, TLS_CERT_FILE) ||
	    directory_has(directory, TLS_CRL_FILE)) {
		log_error("%s/" TLS_CA_KEY_FILE
			  " is missing, so the certificates beside it are not "
			  "this command's to manage: restore it, " BEGIN_AGAIN,
			  directory->state.path);
		return false;
	}
	if (!create) {
		log_error("%s has no authority: run `shardnfsctl tls init`", directory->state.path);
		return false;
	}
	authority->origin = AUTHORITY_CREATED;
	authority->signer.key = certificate_new_key();
	return pem_write_key(directory, TLS_CA_KEY_FILE, authority->signer.key);
}

static bool load_key(struct authority *authority, bool create)
{
	if (!directory_has(&authority->directory, TLS_CA_KEY_FILE))
		return create_key(authority, create);
	authority->signer.key = pem_read_key(&authority->directory, TLS_CA_KEY_FILE,
					     "restore it from a backup, " BEGIN_AGAIN);
	return authority->signer.key;
}

/* An authority that was made elsewhere has another subject, and is left as it is. */
static bool make_certificate(struct authority *authority)
{
	struct signer *signer = &authority->signer;
	gnutls_x509_crt_t made = certificate_for_authority(signer->key);

	if (signer->certificate && !certificate_same_subject(made, signer->certificate)) {
		gnutls_x509_crt_deinit(made);
		return true;
	}
	if (authority->origin == AUTHORITY_KEPT)
		authority->origin = AUTHORITY_RENEWED;
	gnutls_x509_crt_deinit(signer->certificate);
	signer->certificate = made;
	return pem_write_certificate(&authority->directory, TLS_CA_FILE, made);
}

static bool load_certificate(struct authority *authority, bool create)
{
	const struct directory *directory = &authority->directory;
	struct signer *signer = &authority->signer;
	const char *advice =
		"remove it, and `shardnfsctl tls init` will make it again from the key";

	if (!directory_has(directory, TLS_CA_FILE)) {
		if (!create)
			log_error("%s/" TLS_CA_FILE " is missing: run `shardnfsctl tls init`",
				  directory->state.path);
		return create && make_certificate(authority);
	}
	signer->certificate = pem_read_certificate(directory, TLS_CA_FILE, advice);
	if (!signer->certificate)
		return false;
	if (!certificate_has_key(signer->certificate, signer->key)) {
		log_error("%s/" TLS_CA_FILE " is not the certificate of the key beside it: %s",
			  directory->state.path, advice);
		return false;
	}

	time_t expiry = gnutls_x509_crt_get_expiration_time(signer->certificate);

	return !create || expiry > time(NULL) + RENEWAL_SECONDS || make_certificate(authority);
}

static bool load_crl(struct authority *authority)
{
	if (!directory_has(&authority->directory, TLS_CRL_FILE))
		return true;
	authority->crl = pem_read_crl(
		&authority->directory, TLS_CRL_FILE,
		"restore it from a backup, or remove it and revoke the same names again");
	return authority->crl;
}

bool authority_open(struct authority *authority, const char *state_dir, bool create)
{
	*authority = (struct authority){ 0 };
	return directory_open(&authority->directory, state_dir, create) &&
	       load_key(authority, create) && load_certificate(authority, create) &&
	       load_crl(authority);
}

void authority_close(struct authority *authority)
{
	gnutls_x509_crl_deinit(authority->crl);
	gnutls_x509_crt_deinit(authority->signer.certificate);
	gnutls_x509_privkey_deinit(authority->signer.key);
	directory_close(&authority->directory);
}

bool authority_can_sign(const struct authority *authority)
{
	if (gnutls_x509_crt_get_expiration_time(authority->signer.certificate) > time(NULL))
		return true;
	log_error("the authority %s/" TLS_CA_FILE " expired on %s: check the clock, and renew it; "
		  "`shardnfsctl tls init` renews one that it has made",
		  authority->directory.state.path,
		  certificate_last_day(authority->signer.certificate).text);
	return false;
}

bool authority_has_revoked(const struct authority *authority, gnutls_x509_crt_t certificate)
{
	struct identifier wanted = certificate_serial(certificate);
	int count = authority->crl ? gnutls_x509_crl_get_crt_count(authority->crl) : 0;

	for (int i = 0; i < count; i++) {
		struct identifier found = { .size = sizeof(found.bytes) };

		MUST_SUCCEED(gnutls_x509_crl_get_crt_serial(authority->crl, (unsigned)i,
							    found.bytes, &found.size, NULL));
		if (found.size == wanted.size && memcmp(found.bytes, wanted.bytes, found.size) == 0)
			return true;
	}
	return false;
}

void authority_revoke(struct authority *authority, gnutls_x509_crt_t certificate)
{
	if (!authority->crl)
		MUST_SUCCEED(gnutls_x509_crl_init(&authority->crl));
	MUST_SUCCEED(gnutls_x509_crl_set_crt(authority->crl, certificate, time(NULL)));
}

/* GnuTLS cannot change every date in a list that it has read, so each list is made anew. */
static gnutls_x509_crl_t copy_entries(gnutls_x509_crl_t from)
{
	int count = gnutls_x509_crl_get_crt_count(from);
	gnutls_x509_crl_t crl;

	MUST_SUCCEED(gnutls_x509_crl_init(&crl));
	for (int i = 0; i < count; i++) {
		struct identifier serial = { .size = sizeof(serial.bytes) };
		library_time when;

		MUST_SUCCEED(gnutls_x509_crl_get_crt_serial(from, (unsigned)i, serial.bytes,
							    &serial.size, &when));
		MUST_SUCCEED(gnutls_x509_crl_set_crt_serial(crl, serial.bytes, serial.size, when));
	}
	return crl;
}

/* RFC 5280, section 5.2.3: each list has a higher number than the one before. */
static uint64_t next_number(gnutls_x509_crl_t crl)
{
	struct identifier last = { .size = sizeof(last.bytes) };
	uint64_t number = 0;

	if (gnutls_x509_crl_get_number(crl, last.bytes, &last.size, NULL) >= 0)
		for (size_t i = 0; i < last.size; i++)
			number = number << 8 | last.bytes[i];
	return number + 1;
}

/* The list lasts as long as the authority, since nothing would renew it in time. */
bool authority_write_crl(const struct authority *authority)
{
	const struct signer *signer = &authority->signer;
	struct identifier id = certificate_key_id(signer->certificate);
	uint64_t number = htobe64(next_number(authority->crl));
	gnutls_x509_crl_t crl = copy_entries(authority->crl);

	MUST_SUCCEED(gnutls_x509_crl_set_version(crl, 2));
	MUST_SUCCEED(gnutls_x509_crl_set_this_update(crl, time(NULL) - BACKDATING_SECONDS));
	MUST_SUCCEED(gnutls_x509_crl_set_next_update(
		crl, gnutls_x509_crt_get_expiration_time(signer->certificate)));
	MUST_SUCCEED(gnutls_x509_crl_set_number(crl, &number, sizeof(number)));
	if (id.size)
		MUST_SUCCEED(gnutls_x509_crl_set_authority_key_id(crl, id.bytes, id.size));
	MUST_SUCCEED(
		gnutls_x509_crl_sign2(crl, signer->certificate, signer->key, GNUTLS_DIG_SHA256, 0));

	bool written = pem_write_crl(&authority->directory, TLS_CRL_FILE, crl);

	gnutls_x509_crl_deinit(crl);
	return written;
}
