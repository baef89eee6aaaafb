/* The interface to the name service. Any thread may call it, and every look-up may block. */
#pragma once

#include <stddef.h>

#include "server/base/address.h"

enum {
	EXPORT_NAME_MAX = 256,
	EXPORT_HOST_ADDRESSES_MAX = 64,
};

enum export_lookup {
	EXPORT_LOOKUP_FOUND,
	EXPORT_LOOKUP_ABSENT,
	EXPORT_LOOKUP_FAILED, /* no server answered, so an earlier answer may still be right */
};

struct export_host {
	size_t count;
	struct in6_addr addresses[EXPORT_HOST_ADDRESSES_MAX]; /* in the form of address.ip */
};

struct export_resolver {
	/* Adds the addresses to `host`, which starts empty. */
	enum export_lookup (*addresses_of)(const char *name, struct export_host *host);
	/* The reverse look-up. The address's owner controls it, so the caller must confirm it. */
	enum export_lookup (*name_of)(const struct address *address, char name[EXPORT_NAME_MAX]);
	bool (*netgroup_holds)(const char *group, const char *host);
	bool (*netgroup_has_members)(const char *group);
	/* The clock by which answers expire, in nanoseconds. Never blocks. */
	uint64_t (*now)(void);
};

/* Uses the C library, and so follows nsswitch.conf. */
extern const struct export_resolver export_system_resolver;
