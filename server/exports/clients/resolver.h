/* Where names come from. Any of these may block, and any thread may call them. */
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
	/* `host` comes empty. */
	enum export_lookup (*addresses_of)(const char *name, struct export_host *host);
	/* What the address's owner claims; the caller confirms it. */
	enum export_lookup (*name_of)(const struct address *address, char name[EXPORT_NAME_MAX]);
	bool (*netgroup_holds)(const char *group, const char *host);
	bool (*netgroup_has_members)(const char *group);
	/* Nanoseconds, by which answers expire. Never blocks. */
	uint64_t (*now)(void);
};

/* The C library's, which follows nsswitch.conf. */
extern const struct export_resolver export_system_resolver;
