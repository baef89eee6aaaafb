#include "server/exports/clients/network.h"

#include <ifaddrs.h>
#include <limits.h>
#include <stdio.h>

#include "server/base/memory.h"

static uint8_t bit_in_byte(unsigned bit)
{
	return (uint8_t)(0x80U >> bit % CHAR_BIT);
}

struct network network_from_prefix(const struct address *address, unsigned bits)
{
	struct network network = { .bits = bits };

	for (unsigned bit = 0; bit < bits; bit++)
		network.mask.s6_addr[bit / CHAR_BIT] |= bit_in_byte(bit);
	for (size_t i = 0; i < sizeof(network.mask); i++)
		network.base.ip.s6_addr[i] = address->ip.s6_addr[i] & network.mask.s6_addr[i];
	if (IN6_IS_ADDR_LINKLOCAL(&network.base.ip))
		network.base.scope = address->scope;
	return network;
}

bool network_mask_bits(const struct address *mask, unsigned *bits)
{
	*bits = address_is_v4(mask) ? NETWORK_V4_OFFSET : 0;
	while (*bits < NETWORK_BITS && mask->ip.s6_addr[*bits / CHAR_BIT] & bit_in_byte(*bits))
		++*bits;

	struct network leading_ones = network_from_prefix(mask, *bits);

	return address_same_host(&leading_ones.base, mask);
}

struct network_text network_show(const struct network *network)
{
	unsigned hidden_bits = address_is_v4(&network->base) ? NETWORK_V4_OFFSET : 0;
	char interface[IF_NAMESIZE + 1] = "";
	struct network_text shown;

	if (network->base.scope && if_indextoname(network->base.scope, interface + 1))
		interface[0] = '%';
	snprintf(shown.text, sizeof(shown.text), "%s%s/%hhu", address_show(&network->base).text,
		 interface, (unsigned char)(network->bits - hidden_bits));
	return shown;
}

static bool network_of_interface(const struct ifaddrs *interface, struct network *network)
{
	const struct sockaddr *own = interface->ifa_addr;
	unsigned bits;

	if (!(interface->ifa_flags & IFF_UP) || !own || !interface->ifa_netmask ||
	    (own->sa_family != AF_INET && own->sa_family != AF_INET6))
		return false;

	struct address address = address_from_socket(own);
	struct address mask = address_from_socket(interface->ifa_netmask);

	if (address_is_loopback(&address) || !network_mask_bits(&mask, &bits))
		return false;
	/* Every interface has the same link-local network, so one entry covers them all. */
	address.scope = 0;
	/* A mask of all zeros would admit every address, so take only the interface's own. */
	*network = network_from_prefix(&address, address_is_any(&mask) ? NETWORK_BITS : bits);
	return true;
}

static bool is_listed(const struct network *network, const struct network *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (list[i].bits <= network->bits && network_contains(&list[i], &network->base))
			return true;
	return false;
}

struct network *network_list_attached(size_t *count)
{
	struct ifaddrs *interfaces;

	if (getifaddrs(&interfaces) != 0)
		return NULL;

	struct network *list = must_malloc(sizeof(*list));

	*count = 0;
	for (const struct ifaddrs *next = interfaces; next; next = next->ifa_next) {
		struct network network;

		if (!network_of_interface(next, &network) || is_listed(&network, list, *count))
			continue;
		list = must_resize(list, *count + 1, sizeof(*list));
		list[(*count)++] = network;
	}
	freeifaddrs(interfaces);
	return list;
}
