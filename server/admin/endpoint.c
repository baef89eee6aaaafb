#include "server/admin/endpoint.h"

#include "server/base/memory.h"

/* The default addresses are one of each family, and the machine may lack IPv4. */
static struct address first_bound(const struct net_port *port)
{
	const struct address *address = port->addresses;

	while (address_is_v4(address) && !port->has_v4)
		address++;
	return address_is_any(address) ? address_loopback(address_is_v4(address), 0) : *address;
}

static int highest_version(const struct settings *settings)
{
	if (serves_nfs_version(settings, 4))
		return 4;
	return serves_nfs_version(settings, 3) ? 3 : 2;
}

json_t *endpoint_describe(const struct daemon *daemon)
{
	const struct net_port *port = &daemon->port;
	struct address address = first_bound(port);

	return must(json_pack("{s:s, s:I, s:i, s:s, s:i}", "address", address_show(&address).text,
			      "scope", (json_int_t)address.scope, "port", port->number, "transport",
			      port->tcp ? "tcp" : "udp", "version",
			      highest_version(&daemon->settings)));
}
