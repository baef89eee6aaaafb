/* Decides whether a peer's address belongs to a client that an export names. */
#pragma once

#include "server/base/address.h"

struct export_client;

enum export_match {
	EXPORT_MATCH,
	EXPORT_NO_MATCH,
	EXPORT_MATCH_WOULD_BLOCK, /* a name must be looked up, and `may_block` was false */
};

/* Any thread may call it. Addresses and networks are matched without a lock or a look-up. */
enum export_match export_client_match(const struct export_client *client,
				      const struct address *peer, bool may_block);

/* For a client cert/NAME. Each of the certificate's `names` ends in a newline. */
bool export_client_has_certificate(const struct export_client *client, const char *names);
