/*
 * One type for IPv4 and IPv6 addresses, so that a client compares equal on either kind of socket.
 */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

struct address {
	struct in6_addr ip; /* IPv4 as ::ffff:a.b.c.d */
	uint32_t scope; /* the interface of a link-local IPv6 address, else 0 */
	uint16_t port; /* in host order */
};

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct address_text {
	char text[INET6_ADDRSTRLEN];
};

/* `from` is of family AF_INET or AF_INET6. */
struct address address_from_socket(const struct sockaddr *from);
socklen_t address_to_socket(const struct address *address, union socket_address *to);

struct address address_loopback(bool v4, uint16_t port);
struct address address_any(bool v4, uint16_t port);

/* Parses a numeric address, with an optional %interface and no port. Resolves no name. */
bool address_parse(const char *text, struct address *address);

/* Parses ADDRESS:PORT, in which an IPv6 address is in square brackets. */
bool address_parse_with_port(const char *text, struct address *address);

/* Formats the address without its port. Use as address_show(&peer).text, within one expression. */
struct address_text address_show(const struct address *address);

bool address_is_v4(const struct address *address);
bool address_is_any(const struct address *address);
bool address_is_loopback(const struct address *address);
bool address_same_host(const struct address *a, const struct address *b);

/* Whether this machine can send from it now. */
bool address_is_own(const struct address *address);

static inline bool address_is_reserved_port(const struct address *address)
{
	return address->port < IPPORT_RESERVED;
}
