#include "tools/ctl/tls/issued.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "tools/ctl/tls/certificate.h"
#include "tools/ctl/tls/pem.h"

bool issued_add(const struct directory *directory, gnutls_x509_crt_t certificate)
{
	struct identifier serial = certificate_serial(certificate);
	char *file = must_format(TLS_ISSUED_DIRECTORY "/%s.pem", certificate_hex(&serial).text);
	bool added = directory_make(directory, TLS_ISSUED_DIRECTORY) &&
		     pem_write_certificate(directory, file, certificate);

	free(file);
	return added;
}

static bool read_one(const struct directory *directory, const char *entry, struct issued *issued)
{
	char *file = must_format(TLS_ISSUED_DIRECTORY "/%s", entry);
	gnutls_x509_crt_t certificate = pem_read_certificate(
		directory, file,
		"restore it from a backup or from the client; without it, that certificate "
		"cannot be revoked");

	free(file);
	if (!certificate)
		return false;

	struct text_list names = certificate_names(certificate);

	issued->items = must_resize(issued->items, issued->count + 1, sizeof(*issued->items));
	issued->items[issued->count++] =
		(struct issued_certificate){ must_strdup(names.count ? names.items[0] : ""),
					     certificate };
	text_list_clear(&names);
	return true;
}

static int is_certificate(const struct dirent *entry)
{
	return fnmatch("*.pem", entry->d_name, FNM_PERIOD) == 0;
}

static int by_name_and_age(const void *first, const void *second)
{
	const struct issued_certificate *a = first;
	const struct issued_certificate *b = second;
	time_t a_start = gnutls_x509_crt_get_activation_time(a->certificate);
	time_t b_start = gnutls_x509_crt_get_activation_time(b->certificate);
	int order = strcmp(a->name, b->name);

	return order ? order : (a_start > b_start) - (a_start < b_start);
}

bool issued_read(const struct directory *directory, struct issued *issued)
{
	struct dirent **entries;
	int count = scandirat(directory->state.fd, TLS_ISSUED_DIRECTORY, &entries, is_certificate,
			      alphasort);
	bool complete = count >= 0 || errno == ENOENT;

	*issued = (struct issued){ 0 };
	if (!complete)
		log_error("cannot read %s/" TLS_ISSUED_DIRECTORY ": %s", directory->state.path,
			  strerror(errno));
	if (count < 0)
		return complete;
	for (int i = 0; i < count; i++) {
		complete &= read_one(directory, entries[i]->d_name, issued);
		free(entries[i]);
	}
	free(entries);
	if (issued->count)
		qsort(issued->items, issued->count, sizeof(*issued->items), by_name_and_age);
	return complete;
}

void issued_clear(struct issued *issued)
{
	for (size_t i = 0; i < issued->count; i++) {
		free(issued->items[i].name);
		gnutls_x509_crt_deinit(issued->items[i].certificate);
	}
	free(issued->items);
}
