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

bool lookup_user(const char *text, struct local_user *user)
{
	char *room = must_malloc(ENTRY_TEXT_MAX);
	struct passwd entry;
	struct passwd *found = NULL;
	uint64_t number;
	bool is_number = text_to_number(text, &number) && number < UINT32_MAX;

	if (is_number)
		getpwuid_r((uid_t)number, &entry, room, ENTRY_TEXT_MAX, &found);
	else
		getpwnam_r(text, &entry, room, ENTRY_TEXT_MAX, &found);
	if (found)
		*user = (struct local_user){ .uid = found->pw_uid, .gid = found->pw_gid };
	else if (is_number)
		*user = (struct local_user){ .uid = (uint32_t)number, .gid = (uint32_t)number };
	free(room);
	if (found || is_number)
		look_up_groups(user);
	return found || is_number;
}

void local_user_clear(struct local_user *user)
{
	free(user->groups);
}

char *lookup_user_name(uint32_t uid)
{
	char *room = must_malloc(ENTRY_TEXT_MAX);
	struct passwd entry;
	struct passwd *found = NULL;

	getpwuid_r(uid, &entry, room, ENTRY_TEXT_MAX, &found);

	char *name = found ? must_strdup(found->pw_name) : must_format("%u", uid);

	free(room);
	return name;
}

char *lookup_group_name(uint32_t gid)
{
	char *room = must_malloc(ENTRY_TEXT_MAX);
	struct group entry;
	struct group *found = NULL;

	getgrgid_r(gid, &entry, room, ENTRY_TEXT_MAX, &found);

	char *name = found ? must_strdup(found->gr_name) : must_format("%u", gid);

	free(room);
	return name;
}
