/* A range of IPv4 or IPv6 addresses that share a prefix. */
#pragma once

#include <net/if.h>
#include <stddef.h>

#include "server/base/address.h"

enum {
	NETWORK_BITS = 128,
	NETWORK_V4_OFFSET = 96, /* the bits before an IPv4 address in struct address */
};

struct network {
	struct address base; /* with no bit set beyond the prefix */
	struct in6_addr mask;
	unsigned bits; /* of all 128, also for IPv4 */
};

struct network_text {
	char text[INET6_ADDRSTRLEN + IF_NAMESIZE + sizeof("/128")];
};

struct network network_around(const struct address *address, unsigned bits);

/* Counts the bits of a netmask; false if its ones have gaps between them. */
bool network_mask_bits(const struct address *mask, unsigned *bits);

/* As ADDRESS/BITS. */
struct network_text network_show(const struct network *network);

/* An IPv6 network holds no IPv4 address, not even ::/0. */
static inline bool network_holds(const struct network *network, const struct address *address)
{
	uint32_t differences = 0;

	for (size_t i = 0; i < 4; i++)
		differences |= (address->ip.s6_addr32[i] & network->mask.s6_addr32[i]) ^
			       network->base.ip.s6_addr32[i];
	return !differences && (network->bits >= NETWORK_V4_OFFSET || !address_is_v4(address)) &&
	       (!network->base.scope || network->base.scope == address->scope);
}

/*
 * The networks of the interfaces that are up, loopback aside, for the caller to free. NULL, with
 * errno set, if the interfaces cannot be listed.
 */
struct network *network_list_attached(size_t *count);
