/* The names and dates in a certificate, as text. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/net/tls/internal.h"
#include "server/rpc/transport.h"

enum {
	NAME_SIZE = 256
};

/* A NUL or a newline would make one name pass for another. */
static void add_name(struct text_list *names, const char *name, size_t length)
{
	if (length && strlen(name) == length && !strchr(name, '\n'))
		text_list_add(names, name);
}

static struct text_list list_names(gnutls_x509_crt_t certificate, bool with_addresses)
{
	struct text_list names = { 0 };
	bool has_dns_name = false;
	char name[NAME_SIZE];
	char address[INET6_ADDRSTRLEN];
	size_t length;
	int kind = 0;

	for (unsigned i = 0; kind >= 0 || kind == GNUTLS_E_SHORT_MEMORY_BUFFER; i++) {
		length = sizeof(name);
		kind = gnutls_x509_crt_get_subject_alt_name(certificate, i, name, &length, NULL);
		has_dns_name |= kind == GNUTLS_SAN_DNSNAME;
		if (kind == GNUTLS_SAN_DNSNAME)
			add_name(&names, name, length);
		else if (kind == GNUTLS_SAN_IPADDRESS && with_addresses &&
			 inet_ntop(length == sizeof(struct in_addr) ? AF_INET : AF_INET6, name,
				   address, sizeof(address)))
			text_list_add(&names, address);
	}
	length = sizeof(name);
	if (!has_dns_name && gnutls_x509_crt_get_dn_by_oid(certificate, GNUTLS_OID_X520_COMMON_NAME,
							   0, 0, name, &length) == 0)
		add_name(&names, name, length);
	return names;
}

/* Names beyond RPC_CERTIFICATE_MAX bytes are left out. This clears the list. */
static char *join(struct text_list names, const char *between, const char *after_each)
{
	char text[RPC_CERTIFICATE_MAX] = "";
	size_t used = 0;

	for (size_t i = 0; i < names.count; i++) {
		size_t room = sizeof(text) - used;
		size_t length = (size_t)snprintf(text + used, room, "%s%s%s", i ? between : "",
						 names.items[i], after_each);

		used += length < room ? length : 0;
		text[used] = '\0';
	}
	text_list_clear(&names);
	return must_strdup(text);
}

char *certificate_names(gnutls_x509_crt_t certificate)
{
	return join(list_names(certificate, false), "", "\n");
}

char *certificate_show_names(gnutls_x509_crt_t certificate)
{
	return join(list_names(certificate, true), ", ", "");
}

char *certificate_show_issuer(gnutls_x509_crt_t certificate)
{
	gnutls_datum_t name = { 0 };

	gnutls_x509_crt_get_issuer_dn3(certificate, &name, 0);

	char *text = must_strdup(name.data ? (const char *)name.data : "");

	gnutls_free(name.data);
	return text;
}

struct date_text certificate_show_date(time_t time)
{
	struct date_text date = { "" };
	struct tm parts;

	if (gmtime_r(&time, &parts))
		strftime(date.text, sizeof(date.text), "%F %R UTC", &parts);
	return date;
}
