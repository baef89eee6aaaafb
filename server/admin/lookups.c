#include "server/admin/lookups.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>

#include "server/base/memory.h"
#include "server/base/text.h"
#include "server/exports/clients/groups.h"
#include "server/exports/clients/names.h"

enum {
	ENTRY_TEXT_MAX = 64 * 1024
};

size_t lookup_host(const char *text, struct address addresses[LOOKUP_ADDRESSES_MAX])
{
	struct export_host host = { 0 };
	size_t count = 0;

	if (address_parse(text, addresses))
		return 1;
	export_names_resolver()->addresses_of(text, &host);
	for (size_t i = 0; i < host.count; i++) {
		size_t same = 0;

		addresses[count] = (struct address){ .ip = host.addresses[i] };
		while (!address_same_host(&addresses[same], &addresses[count]))
			same++;
		count += same == count;
	}
	return count;
}

static int ascending(const void *one, const void *other)
{
	uint32_t a = *(const uint32_t *)one;
	uint32_t b = *(const uint32_t *)other;

	return (a > b) - (a < b);
}

static void look_up_groups(struct local_user *user)
{
	struct group_cache *cache = group_cache_new();
	uint32_t count = 0;

	user->groups = group_cache_get(cache, user->uid, false, &count);
	user->group_count = count;
	qsort(user->groups, count, sizeof(*user->groups), ascending);
	group_cache_free(cache);
}

/* By `name`, unless that is NULL. The entry points into `room`. */
static bool find_user(const char *name, uint32_t uid, struct passwd *entry,
		      char room[ENTRY_TEXT_MAX])
{
	struct passwd *found = NULL;
	int error = name ? getpwnam_r(name, entry, room, ENTRY_TEXT_MAX, &found)
			 : getpwuid_r(uid, entry, room, ENTRY_TEXT_MAX, &found);

	return !error && found;
}

bool lookup_user(const char *text, struct local_user *user)
{
	char room[ENTRY_TEXT_MAX];
	struct passwd entry;
	uint64_t number = 0;
	bool is_number = text_to_number(text, &number) && number < UINT32_MAX;

	if (find_user(is_number ? NULL : text, (uint32_t)number, &entry, room))
		*user = (struct local_user){ .uid = entry.pw_uid, .gid = entry.pw_gid };
	else if (is_number)
		*user = (struct local_user){ .uid = (uint32_t)number, .gid = (uint32_t)number };
	else
		return false;
	look_up_groups(user);
	return true;
}

void local_user_clear(struct local_user *user)
{
	free(user->groups);
}

char *lookup_user_name(uint32_t uid)
{
	char room[ENTRY_TEXT_MAX];
	struct passwd entry;

	return find_user(NULL, uid, &entry, room) ? must_strdup(entry.pw_name)
						  : must_format("%u", uid);
}

char *lookup_group_name(uint32_t gid)
{
	char room[ENTRY_TEXT_MAX];
	struct group entry;
	struct group *found = NULL;

	return getgrgid_r(gid, &entry, room, sizeof(room), &found) == 0 && found
		       ? must_strdup(entry.gr_name)
		       : must_format("%u", gid);
}
