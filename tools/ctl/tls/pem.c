#include "tools/ctl/tls/pem.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"

void pem_must_succeed(int result, const char *call)
{
	if (result >= 0)
		return;
	log_error("%.*s has failed: %s", (int)strcspn(call, "("), call, gnutls_strerror(result));
	exit(EXIT_FAILURE);
}

typedef int import_function(void *object, const gnutls_datum_t *text);

static int import_key(void *key, const gnutls_datum_t *text)
{
	return gnutls_x509_privkey_import(key, text, GNUTLS_X509_FMT_PEM);
}

static int import_certificate(void *certificate, const gnutls_datum_t *text)
{
	return gnutls_x509_crt_import(certificate, text, GNUTLS_X509_FMT_PEM);
}

static int import_crl(void *crl, const gnutls_datum_t *text)
{
	return gnutls_x509_crl_import(crl, text, GNUTLS_X509_FMT_PEM);
}

static bool read_into(void *object, import_function *import, const struct directory *directory,
		      const char *name, const char *advice)
{
	char *text = directory_read(directory, name);

	if (!text)
		return false;

	int result = import(object, &(gnutls_datum_t){ (unsigned char *)text, strlen(text) });

	if (result < 0)
		log_error("%s/%s is damaged (%s): %s", directory->state.path, name,
			  gnutls_strerror(result), advice);
	free(text);
	return result >= 0;
}

gnutls_x509_privkey_t pem_read_key(const struct directory *directory, const char *name,
				   const char *advice)
{
	gnutls_x509_privkey_t key;

	MUST_SUCCEED(gnutls_x509_privkey_init(&key));
	if (read_into(key, import_key, directory, name, advice))
		return key;
	gnutls_x509_privkey_deinit(key);
	return NULL;
}

gnutls_x509_crt_t pem_read_certificate(const struct directory *directory, const char *name,
				       const char *advice)
{
	gnutls_x509_crt_t certificate;

	MUST_SUCCEED(gnutls_x509_crt_init(&certificate));
	if (read_into(certificate, import_certificate, directory, name, advice))
		return certificate;
	gnutls_x509_crt_deinit(certificate);
	return NULL;
}

gnutls_x509_crl_t pem_read_crl(const struct directory *directory, const char *name,
			       const char *advice)
{
	gnutls_x509_crl_t crl;

	MUST_SUCCEED(gnutls_x509_crl_init(&crl));
	if (read_into(crl, import_crl, directory, name, advice))
		return crl;
	gnutls_x509_crl_deinit(crl);
	return NULL;
}

/* GnuTLS ends what it exports as PEM with a NUL. */
static bool write_and_free(const struct directory *directory, const char *name,
			   gnutls_datum_t *text, unsigned mode)
{
	bool written = directory_write(directory, name, (const char *)text->data, mode);

	gnutls_free(text->data);
	return written;
}

bool pem_write_key(const struct directory *directory, const char *name, gnutls_x509_privkey_t key)
{
	gnutls_datum_t text;

	MUST_SUCCEED(gnutls_x509_privkey_export2_pkcs8(key, GNUTLS_X509_FMT_PEM, NULL,
						       GNUTLS_PKCS_PLAIN, &text));
	return write_and_free(directory, name, &text, MODE_OF_KEY);
}

bool pem_write_certificate(const struct directory *directory, const char *name,
			   gnutls_x509_crt_t certificate)
{
	gnutls_datum_t text;

	MUST_SUCCEED(gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, &text));
	return write_and_free(directory, name, &text, MODE_OF_CERTIFICATE);
}

bool pem_write_crl(const struct directory *directory, const char *name, gnutls_x509_crl_t crl)
{
	gnutls_datum_t text;

	MUST_SUCCEED(gnutls_x509_crl_export2(crl, GNUTLS_X509_FMT_PEM, &text));
	return write_and_free(directory, name, &text, MODE_OF_CERTIFICATE);
}
