/* Hosts and users that an owner names in a command. These ask the name service, and may block. */
#pragma once

#include "server/base/address.h"
#include "server/exports/clients/resolver.h"

enum {
	LOOKUP_ADDRESSES_MAX = EXPORT_HOST_ADDRESSES_MAX
};

/* Takes an address or a name, and returns how many addresses it has. */
size_t lookup_host(const char *text, struct address addresses[LOOKUP_ADDRESSES_MAX]);

struct local_user {
	uint32_t uid;
	uint32_t gid;
	uint32_t *groups; /* in ascending order, as Linux sends them */
	size_t group_count;
};

/* Takes a name or a number. A number that no user here has gets the same number as its only group.
 */
bool lookup_user(const char *text, struct local_user *user);
void local_user_clear(struct local_user *user);

/* These give the name, or else the number. The caller frees it. */
char *lookup_user_name(uint32_t uid);
char *lookup_group_name(uint32_t gid);
