/* A listing gives each name that is not touched exactly once, whatever happens to the others. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/box/disks/suite.h"

enum {
	NAMES = 400,
	PAGE_SIZE = 1024,
};

enum disturbance {
	REMOVE_WHAT_WAS_LISTED,
	ADD_AND_RESTART,
	DISTURBANCES,
};

static void disturb(enum disturbance kind, const struct entry *listed, int page)
{
	if (kind == ADD_AND_RESTART) {
		local_file(keep_text("added%d", page), "", 0666);
		if (page % 5 == 2)
			crash_and_restart();
		return;
	}
	for (; listed; listed = listed->next)
		if (listed->name[0] != '.')
			succeeds(nfs3_remove(root, listed->name));
}

START_TEST(no_name_is_lost_or_repeated)
{
	int times_listed[NAMES] = { 0 };
	struct result page = { 0 };

	mount_new(_i / DISTURBANCES, DISK);
	serve_disk(AS_ROOT);
	for (int i = 0; i < NAMES; i++)
		local_file(keep_text("%d", i), "", 0666);
	for (int number = 0; !page.eof; number++) {
		require(number < NAMES, "the listing does not end");
		page = succeeds(nfs3_readdir(root, page.cursor, PAGE_SIZE));
		for (const struct entry *entry = page.entries; entry; entry = entry->next)
			if (entry->name[0] != '.' && entry->name[0] != 'a')
				times_listed[strtol(entry->name, NULL, 10)]++;
		disturb(_i % DISTURBANCES, page.entries, number);
	}
	for (int i = 0; i < NAMES; i++)
		require(times_listed[i] == 1, "%d was listed %d times", i, times_listed[i]);
}
END_TEST

START_TEST(a_new_listing_shows_what_has_changed_since_the_last)
{
	mount_new(_i, DISK);
	serve_disk(AS_ROOT);
	for (int i = 0; i < 30; i++)
		local_file(keep_text("old%02d", i), "", 0666);
	ck_assert(!succeeds(nfs3_readdir(root, (struct cursor){ 0 }, 300)).eof);
	for (int i = 1; i < 30; i++)
		must(unlink(keep_text("old%02d", i)));
	local_file("new", "", 0666);
	ck_assert_str_eq(names_in(root), "new old00 ");
}
END_TEST

void add_listing_tests(TCase *tests)
{
	tcase_add_loop_test(tests, no_name_is_lost_or_repeated, 0, ALL_FILESYSTEMS * DISTURBANCES);
	tcase_add_loop_test(tests, a_new_listing_shows_what_has_changed_since_the_last, 0,
			    ALL_FILESYSTEMS);
}
