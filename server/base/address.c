#include "server/base/address.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "server/base/text.h"

/* An IPv4 address is stored in the last of the four 32-bit words. */
enum {
	V4_WORD = 3
};

static struct address from_v4(struct in_addr ip, uint16_t port)
{
	return (struct address){ .ip.s6_addr32 = { 0, 0, htonl(0xffff), ip.s_addr }, .port = port };
}

struct address address_from_socket(const struct sockaddr *from)
{
	if (from->sa_family == AF_INET) {
		const struct sockaddr_in *v4 = (const struct sockaddr_in *)from;

		return from_v4(v4->sin_addr, ntohs(v4->sin_port));
	}

	const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)from;

	return (struct address){ v6->sin6_addr, v6->sin6_scope_id, ntohs(v6->sin6_port) };
}

socklen_t address_to_socket(const struct address *address, union socket_address *to)
{
	if (address_is_v4(address)) {
		to->v4 = (struct sockaddr_in){ .sin_family = AF_INET,
					       .sin_port = htons(address->port),
					       .sin_addr.s_addr = address->ip.s6_addr32[V4_WORD] };
		return sizeof(to->v4);
	}
	to->v6 = (struct sockaddr_in6){ .sin6_family = AF_INET6,
					.sin6_port = htons(address->port),
					.sin6_addr = address->ip,
					.sin6_scope_id = address->scope };
	return sizeof(to->v6);
}

struct address address_loopback(bool v4, uint16_t port)
{
	if (v4)
		return from_v4((struct in_addr){ htonl(INADDR_LOOPBACK) }, port);
	return (struct address){ .ip = in6addr_loopback, .port = port };
}

struct address address_any(bool v4, uint16_t port)
{
	if (v4)
		return from_v4((struct in_addr){ htonl(INADDR_ANY) }, port);
	return (struct address){ .ip = in6addr_any, .port = port };
}

bool address_parse(const char *text, struct address *address)
{
	const char *interface = strchrnul(text, '%');
	char digits[INET6_ADDRSTRLEN];
	struct in_addr v4;

	if (inet_pton(AF_INET, text, &v4) == 1) {
		*address = from_v4(v4, 0);
		return true;
	}
	if (interface - text >= INET6_ADDRSTRLEN)
		return false;
	snprintf(digits, sizeof(digits), "%.*s", (int)(interface - text), text);
	*address = (struct address){ .scope = *interface ? if_nametoindex(interface + 1) : 0 };
	return inet_pton(AF_INET6, digits, &address->ip) == 1 && (!*interface || address->scope);
}

bool address_parse_with_port(const char *text, struct address *address)
{
	const char *colon = strrchr(text, ':');
	char host[INET6_ADDRSTRLEN + IF_NAMESIZE + 1];
	uint64_t port;

	if (!colon || colon == text || colon - text >= (ptrdiff_t)sizeof(host) ||
	    !text_to_number(colon + 1, &port) || port > UINT16_MAX)
		return false;

	int bracket = text[0] == '[' && colon[-1] == ']';

	snprintf(host, sizeof(host), "%.*s", (int)(colon - text) - 2 * bracket, text + bracket);
	if (!address_parse(host, address) || (strchr(host, ':') != NULL) != bracket)
		return false;
	address->port = (uint16_t)port;
	return true;
}

struct address_text address_show(const struct address *address)
{
	struct address_text shown;

	if (address_is_v4(address))
		inet_ntop(AF_INET, &address->ip.s6_addr32[V4_WORD], shown.text, sizeof(shown.text));
	else
		inet_ntop(AF_INET6, &address->ip, shown.text, sizeof(shown.text));
	return shown;
}

bool address_is_v4(const struct address *address)
{
	return IN6_IS_ADDR_V4MAPPED(&address->ip);
}

bool address_is_any(const struct address *address)
{
	if (address_is_v4(address))
		return address->ip.s6_addr32[V4_WORD] == INADDR_ANY;
	return IN6_IS_ADDR_UNSPECIFIED(&address->ip);
}

bool address_is_loopback(const struct address *address)
{
	if (address_is_v4(address))
		return ntohl(address->ip.s6_addr32[V4_WORD]) >> 24 == IN_LOOPBACKNET;
	return IN6_IS_ADDR_LOOPBACK(&address->ip);
}

bool address_same_host(const struct address *a, const struct address *b)
{
	return IN6_ARE_ADDR_EQUAL(&a->ip, &b->ip);
}

bool address_is_own(const struct address *address)
{
	struct address any_port = *address;
	union socket_address name;

	any_port.port = 0;

	socklen_t length = address_to_socket(&any_port, &name);
	int fd = socket(name.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool is_own = fd >= 0 && bind(fd, &name.any, length) == 0;

	if (fd >= 0)
		close(fd);
	return is_own;
}
