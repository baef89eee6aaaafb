/* The groups of --manage-gids, from a name service that can be told to fail. */
#include "server/exports/clients/groups.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tests/support/suite.h"

enum {
	USER = 1001,
	GROUP = 2000,
	LIFETIME_SECONDS = 60,
};

static struct group_cache *cache;
static time_t seconds_since_boot = 1;
static int service_error;

__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;
__typeof__(getgrouplist) __wrap_getgrouplist;
__typeof__(getpwuid_r) __wrap_getpwuid_r;

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
	if (clock != CLOCK_BOOTTIME)
		return __real_clock_gettime(clock, now);
	*now = (struct timespec){ .tv_sec = seconds_since_boot };
	return 0;
}

int __wrap_getpwuid_r(uid_t uid, struct passwd *entry, char *text, size_t size,
		      struct passwd **user)
{
	snprintf(text, size, "user");
	*entry = (struct passwd){ .pw_name = text, .pw_uid = uid, .pw_gid = GROUP };
	*user = service_error ? NULL : entry;
	return service_error;
}

int __wrap_getgrouplist(const char *name, gid_t group, gid_t *groups, int *count)
{
	(void)name;
	groups[0] = group;
	return *count = 1;
}

static bool has_the_group(void)
{
	uint32_t count;
	uint32_t *groups = group_cache_get(cache, USER, false, &count);
	bool has = count == 1 && groups[0] == GROUP;

	free(groups);
	return has;
}

START_TEST(an_outage_is_not_remembered_as_having_no_groups)
{
	service_error = EIO;
	ck_assert(!has_the_group());
	service_error = 0;
	seconds_since_boot++;
	ck_assert(has_the_group());
}
END_TEST

START_TEST(groups_are_kept_in_an_outage_but_not_for_a_deleted_user)
{
	ck_assert(has_the_group());
	service_error = EIO;
	for (int i = 0; i < 2; i++) {
		seconds_since_boot += LIFETIME_SECONDS;
		ck_assert(has_the_group());
	}
	service_error = ENOENT;
	seconds_since_boot++;
	ck_assert(!has_the_group());
}
END_TEST

static void open_cache(void)
{
	cache = group_cache_new();
}

static void close_cache(void)
{
	group_cache_free(cache);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("exports groups");
	TCase *tests = test_case(suite, "groups");

	tcase_add_checked_fixture(tests, open_cache, close_cache);
	tcase_add_test(tests, an_outage_is_not_remembered_as_having_no_groups);
	tcase_add_test(tests, groups_are_kept_in_an_outage_but_not_for_a_deleted_user);
	return suite;
}
