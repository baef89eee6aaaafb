/* Universal addresses (RFC 5665): an IP address, and then the port as two more dotted numbers. */
#pragma once

#include <stddef.h>

#include "server/base/address.h"

struct universal_text {
	char text[INET6_ADDRSTRLEN + sizeof(".255.255")];
};

struct universal_text universal_show(const struct address *host, uint16_t port);
bool universal_parse(const char *text, size_t length, struct address *address);
