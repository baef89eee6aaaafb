/* shardnfsctl tls list: the authority, and the certificates that it has signed. */
#include <stdio.h>
#include <stdlib.h>

#include "server/base/memory.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/show.h"
#include "tools/ctl/tls/authority.h"
#include "tools/ctl/tls/issued.h"
#include "tools/ctl/tls/pem.h"

#define ROW_FORMAT "%-9s  %-10s  %-8s  %-32s"

static const char *status_of(const struct authority *authority, gnutls_x509_crt_t certificate)
{
	time_t left = gnutls_x509_crt_get_expiration_time(certificate) - time(NULL);

	if (authority_has_revoked(authority, certificate))
		return "revoked";
	if (left < 0)
		return "expired";
	return left < (time_t)TLS_WARNING_DAYS * DAY_SECONDS ? "expiring" : "valid";
}

static void add_row(json_t *rows, const struct authority *authority, const char *role,
		    gnutls_x509_crt_t certificate)
{
	struct identifier serial = certificate_serial(certificate);
	struct text_list names = certificate_names(certificate);
	json_t *listed = must(json_array());

	for (size_t i = 0; i < names.count; i++)
		json_array_append_new(listed, json_string(names.items[i]));
	json_array_append_new(
		rows, must(json_pack("{s:s, s:o, s:s, s:s, s:s}", "role", role, "names", listed,
				     "expires", certificate_last_day(certificate).text, "status",
				     status_of(authority, certificate), "serial",
				     certificate_hex(&serial).text)));
	text_list_clear(&names);
}

static bool add_server(json_t *rows, const struct authority *authority)
{
	if (!directory_has(&authority->directory, TLS_CERT_FILE))
		return true;

	gnutls_x509_crt_t certificate = pem_read_certificate(&authority->directory, TLS_CERT_FILE,
							     "run `shardnfsctl tls init`");

	if (!certificate)
		return false;
	add_row(rows, authority, "server", certificate);
	gnutls_x509_crt_deinit(certificate);
	return true;
}

static const char *text_at(const json_t *row, const char *key)
{
	return json_string_value(json_object_get(row, key));
}

static void print_table(const json_t *rows)
{
	printf(ROW_FORMAT "  NAMES\n", "ROLE", "EXPIRES", "STATUS", "SERIAL");
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		const json_t *names = json_object_get(row, "names");

		printf(ROW_FORMAT, text_at(row, "role"), text_at(row, "expires"),
		       text_at(row, "status"), text_at(row, "serial"));
		for (size_t n = 0; n < json_array_size(names); n++)
			printf("%s%s", n ? " " : "  ", json_string_value(json_array_get(names, n)));
		putchar('\n');
	}
}

static bool list(const struct authority *authority, bool as_json)
{
	json_t *rows = must(json_array());
	struct issued issued;
	bool complete = issued_read(&authority->directory, &issued);

	add_row(rows, authority, "authority", authority->signer.certificate);
	complete &= add_server(rows, authority);
	for (size_t i = 0; i < issued.count; i++)
		add_row(rows, authority, "client", issued.items[i].certificate);
	if (as_json)
		show_json(rows);
	else
		print_table(rows);
	issued_clear(&issued);
	json_decref(rows);
	return complete;
}

int ctl_tls_list(const struct invocation *invocation)
{
	struct authority authority;
	bool listed = authority_open(&authority, invocation->state_dir, false) &&
		      list(&authority, invocation->json);

	authority_close(&authority);
	return listed ? EXIT_SUCCESS : EXIT_FAILURE;
}
