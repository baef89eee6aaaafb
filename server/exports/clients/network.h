/* A range of IPv4 or IPv6 addresses that share a prefix. */
#pragma once

#include <net/if.h>
#include <stddef.h>

#include "server/base/address.h"

enum {
	NETWORK_BITS = 128,
	NETWORK_V4_OFFSET = 96, /* the bits that precede an IPv4 address in struct address */
};

struct network {
	struct address base; /* with no bit set beyond the prefix */
	struct in6_addr mask;
	unsigned bits; /* the prefix length; for IPv4 it includes NETWORK_V4_OFFSET */
};

struct network_text {
	char text[INET6_ADDRSTRLEN + IF_NAMESIZE + sizeof("/128")];
};

struct network network_from_prefix(const struct address *address, unsigned bits);

/* Converts a netmask to a prefix length. Returns false if its ones are not contiguous. */
bool network_mask_bits(const struct address *mask, unsigned *bits);

/* Formats the network as ADDRESS/BITS. */
struct network_text network_show(const struct network *network);

/* No IPv6 network, not even ::/0, contains an IPv4 address. */
static inline bool network_contains(const struct network *network, const struct address *address)
{
	uint32_t differences = 0;

	for (size_t i = 0; i < 4; i++)
		differences |= (address->ip.s6_addr32[i] & network->mask.s6_addr32[i]) ^
			       network->base.ip.s6_addr32[i];
	return !differences && (network->bits >= NETWORK_V4_OFFSET || !address_is_v4(address)) &&
	       (!network->base.scope || network->base.scope == address->scope);
}

/*
 * Returns the networks of the interfaces that are up, except loopback, for the caller to free.
 * Returns NULL and sets errno if the interfaces cannot be listed.
 */
struct network *network_list_attached(size_t *count);
