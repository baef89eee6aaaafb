#include "tools/ctl/tls/names.h"

#include <ctype.h>
#include <errno.h>
#include <ifaddrs.h>
#include <limits.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/address.h"
#include "server/base/log.h"
#include "server/base/memory.h"

enum {
	LABEL_MAX = 63,
	DNS_NAME_MAX = 253,
	COMMON_NAME_MAX = 64, /* RFC 5280, appendix A.1 */
};

/* The last label may not be a number, or the name would be taken for an address. */
static bool is_host_name(const char *name)
{
	for (const char *label = name;;) {
		size_t length = strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-_");

		if (length == 0 || length > LABEL_MAX || label[0] == '-' ||
		    label[length - 1] == '-')
			return false;
		if (label[length] != '.')
			return !label[length] && strspn(label, "0123456789") < length &&
			       strlen(name) <= DNS_NAME_MAX;
		label += length + 1;
	}
}

/* Returns it in lower case and without a final dot, or NULL. */
static char *tidy_host_name(const char *text)
{
	char *name = must_strdup(text);

	for (char *next = name; *next; next++)
		*next = (char)(*next == '.' && !next[1] ? '\0' : tolower((unsigned char)*next));
	if (is_host_name(name))
		return name;
	free(name);
	return NULL;
}

char *names_of_client(const char *text)
{
	char *name = tidy_host_name(text);

	if (name && strlen(name) <= COMMON_NAME_MAX)
		return name;
	free(name);
	log_error("\"%s\" cannot be a client's name: write it like a host name, such as laptop or "
		  "pi-2.lab, with up to %d ASCII letters, digits, hyphens and dots",
		  text, COMMON_NAME_MAX);
	return NULL;
}

static void add_once(struct text_list *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (strcmp(names->items[i], name) == 0)
			return;
	text_list_add(names, name);
}

bool names_add(struct text_list *names, const char *text)
{
	struct address address;

	if (address_parse(text, &address)) {
		add_once(names, address_show(&address).text);
		return true;
	}

	char *name = tidy_host_name(text);

	if (!name)
		return false;
	add_once(names, name);
	free(name);
	return true;
}

/* A link-local address is mounted as ADDRESS%INTERFACE, which no certificate can match. */
static void add_addresses(struct text_list *names, const struct ifaddrs *interfaces, int family,
			  bool loopback)
{
	for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
		if (!each->ifa_addr || each->ifa_addr->sa_family != family)
			continue;

		struct address address = address_from_socket(each->ifa_addr);

		if (address_is_loopback(&address) == loopback &&
		    !IN6_IS_ADDR_LINKLOCAL(&address.ip))
			add_once(names, address_show(&address).text);
	}
}

static void add_host_names(struct text_list *names)
{
	const struct addrinfo hints = { .ai_flags = AI_CANONNAME };
	struct addrinfo *found;
	char host[HOST_NAME_MAX + 1] = "";

	if (gethostname(host, sizeof(host)) != 0 || !names_add(names, host)) {
		log_warning("the host name \"%s\" cannot go into a certificate, and is left out",
			    host);
		return;
	}
	if (getaddrinfo(host, NULL, &hints, &found) == 0) {
		if (found->ai_canonname)
			names_add(names, found->ai_canonname);
		freeaddrinfo(found);
	}
	host[strcspn(host, ".")] = '\0';
	names_add(names, host);

	char *multicast_name = must_format("%s.local", host);

	names_add(names, multicast_name);
	free(multicast_name);
}

bool names_add_local(struct text_list *names)
{
	struct ifaddrs *interfaces;

	if (getifaddrs(&interfaces) != 0) {
		log_error("cannot list this machine's addresses: %s", strerror(errno));
		return false;
	}
	add_addresses(names, interfaces, AF_INET, false);
	add_host_names(names);
	add_addresses(names, interfaces, AF_INET6, false);
	add_once(names, "localhost");
	add_addresses(names, interfaces, AF_INET, true);
	add_addresses(names, interfaces, AF_INET6, true);
	freeifaddrs(interfaces);
	return true;
}
