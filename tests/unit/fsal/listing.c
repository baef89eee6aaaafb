/* Listing a directory in pages. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/fsal/fixture.h"

enum {
	NAMES = 200,
	ENTRIES = NAMES + 2,
};

static struct page whole = { .room = PAGE_MAX };
static struct page page = { .room = 7 };

/* Hard links, as a listing must not tell names apart by their files. Names begin with a number. */
static void serve_many_names(int kind)
{
	char name[FSAL_NAME_MAX + 1];

	serve(kind);
	put("0", "", 0, 0644);
	for (int i = 1; i < NAMES; i++) {
		ck_assert_int_le(snprintf(name, sizeof(name), "%0*d", 56 + i, i), FSAL_NAME_MAX);
		locally(link("0", name));
	}
	succeeds(list_page(&bob, opened(""), 0, &whole));
	ck_assert(whole.at_end);
	ck_assert_uint_eq(whole.count, ENTRIES);
}

START_TEST(each_name_comes_once_with_its_file_id)
{
	bool seen[NAMES] = { false };

	serve_many_names(_i);
	for (size_t i = 0; i < whole.count; i++) {
		const char *name = whole.entries[i].name;

		ck_assert_uint_ne(whole.entries[i].cookie, 0);
		/* Nothing is told of the root's parent. */
		ck_assert_uint_eq(whole.entries[i].fileid,
				  status_of(name[0] == '.' ? "." : name).st_ino);
		if (name[0] != '.')
			seen[strtoul(name, NULL, 10)] = true;
	}
	ck_assert_ptr_null(memchr(seen, false, sizeof(seen)));
}
END_TEST

START_TEST(any_cookie_resumes_also_after_a_restart)
{
	serve_many_names(_i);
	restart();

	struct fsal_file *top = opened("");

	for (size_t next = ENTRIES; next > 0; next--) {
		size_t left = ENTRIES - next;

		succeeds(list_page(&bob, top, whole.entries[next - 1].cookie, &page));
		ck_assert_uint_eq(page.count, left < page.room ? left : page.room);
		ck_assert_int_eq(page.at_end, left <= page.room);
		for (size_t i = 0; i < page.count; i++)
			ck_assert_str_eq(page.entries[i].name, whole.entries[next + i].name);
	}
}
END_TEST

START_TEST(removing_each_page_leaves_the_directory_empty)
{
	uint64_t cookie = 0;

	serve_many_names(_i);

	struct fsal_file *top = opened("");

	do {
		succeeds(list_page(&bob, top, cookie, &page));
		for (size_t i = 0; i < page.count; i++) {
			cookie = page.entries[i].cookie;
			if (page.entries[i].name[0] != '.')
				succeeds(fsal_remove(&bob, top, page.entries[i].name, false));
		}
	} while (!page.at_end);
	succeeds(list_page(&bob, top, 0, &whole));
	ck_assert_uint_eq(whole.count, 2);
}
END_TEST

START_TEST(no_room_is_not_the_end_and_a_wild_cookie_is_refused)
{
	serve(_i);
	page.room = 0;
	succeeds(list_page(&bob, opened(""), 0, &page));
	ck_assert(!page.at_end);
	expect(FSAL_BAD_COOKIE, list_page(&bob, opened(""), UINT64_MAX, &page));
}
END_TEST

void add_listing_tests(Suite *suite)
{
	TCase *tests = fsal_case(suite, "listing");

	add_for_both_kinds(tests, each_name_comes_once_with_its_file_id);
	add_for_both_kinds(tests, any_cookie_resumes_also_after_a_restart);
	add_for_both_kinds(tests, removing_each_page_leaves_the_directory_empty);
	add_for_both_kinds(tests, no_room_is_not_the_end_and_a_wild_cookie_is_refused);
}
