/* READDIR, with cookies of 32 bits for positions of 64. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/nfs2/suite.h"

enum {
	LINKS_PER_FILE = 50000,
	RESUMPTIONS = 200,
	DOTS = 2,
};

struct listing {
	struct name2 *names;
	int count;
};

static struct handle directory;
static int directory_size;

/* Links are quicker to make than files, and take no inode. */
static void serve_directory(enum filesystem type, int size)
{
	mount_new(type, DISK);
	serve2(DISK, NULL, NULL);
	local_directory("directory", 0777);
	directory = look_up("directory");
	directory_size = size;
	must(chdir("directory"));

	const char *file = NULL;

	for (int i = 0; i < size; i++) {
		const char *name = keep_text("%d", i);

		if (i % LINKS_PER_FILE == 0)
			local_file(file = name, "", 0644);
		else
			must(link(file, name));
	}
}

static bool is_dots(const char *name)
{
	return name[0] == '.';
}

/* Asserts that each name comes once. */
static struct listing list_all(bool removing)
{
	struct listing all = { keep(sizeof(*all.names) * (directory_size + DOTS)), 0 };
	bool *seen = keep(directory_size + DOTS);

	for (struct result2 page = { 0 }; !page.eof;) {
		uint32_t cookie = all.count ? all.names[all.count - 1].cookie : 0;

		page = works(nfs2_readdir(directory, cookie, DATA_MAX));
		for (const struct name2 *each = page.names; each; each = each->next) {
			long number = is_dots(each->name)
					      ? directory_size + (long)strlen(each->name) - 1
					      : strtol(each->name, NULL, 10);

			require(!seen[number], "%s came twice", each->name);
			require(each->cookie && each->cookie <= INT32_MAX, "%s has the cookie %#x",
				each->name, each->cookie);
			seen[number] = true;
			all.names[all.count++] = *each;
			if (removing && !is_dots(each->name))
				must(unlink(each->name));
		}
	}
	ck_assert_int_eq(all.count, directory_size + DOTS);
	return all;
}

static int compare_cookies(const void *one, const void *other)
{
	return memcmp(one, other, sizeof(uint32_t));
}

static int repeated_cookies(struct listing all)
{
	uint32_t *cookies = keep(sizeof(*cookies) * all.count);
	int repeated = 0;

	for (int i = 0; i < all.count; i++)
		cookies[i] = all.names[i].cookie;
	qsort(cookies, all.count, sizeof(*cookies), compare_cookies);
	for (int i = 1; i < all.count; i++)
		repeated += cookies[i] == cookies[i - 1];
	return repeated;
}

static void expect_resumption(struct listing all, int last_seen)
{
	struct result2 page = works(nfs2_readdir(directory, all.names[last_seen].cookie, 200));
	int next = last_seen + 1;

	for (const struct name2 *each = page.names; each; each = each->next, next++)
		require(next < all.count && strcmp(each->name, all.names[next].name) == 0 &&
				each->cookie == all.names[next].cookie,
			"after the cookie %#x, %s is out of place", all.names[last_seen].cookie,
			each->name);
	require(page.eof ? next == all.count : page.names != NULL, "the page ends wrongly");
}

/* At both ends, all over, and wherever the kind of cookie in the top bits changes. */
static void expect_resumptions(struct listing all)
{
	for (int i = 0; i < all.count; i++)
		if (i <= DOTS || i >= all.count - DOTS || i % (all.count / RESUMPTIONS + 1) == 0 ||
		    all.names[i].cookie >> 29 != all.names[i - 1].cookie >> 29)
			expect_resumption(all, i);
}

START_TEST(a_large_ext4_directory_lists_each_name_once_and_resumes_anywhere)
{
	serve_directory(EXT4, 100000);

	struct listing all = list_all(false);

	ck_assert_int_eq(repeated_cookies(all), 0);
	expect_resumptions(all);
	crash_and_restart();
	expect_resumptions(all);
	use_udp(true);
	list_all(true);
}
END_TEST

START_TEST(every_filesystem_lists_each_name_once_and_resumes_anywhere)
{
	serve_directory(_i, 600);

	struct listing all = list_all(false);

	crash_and_restart();
	expect_resumptions(all);
	list_all(true);
}
END_TEST

START_TEST(a_hashed_position_that_is_gone_and_forgotten_starts_the_directory_again)
{
	serve_directory(TMPFS, 200000);

	struct listing all = list_all(false);
	int last = DOTS;

	/* A position is hashed if its first bits are those of the one before, as some here are. */
	while (all.names[last].cookie >> 29 != 1)
		require(++last < all.count - 1, "no position is hashed");

	uint32_t cookie = all.names[last].cookie;

	must(unlink(all.names[last].name));
	must(unlink(all.names[last + 1].name));
	crash_and_restart();
	ck_assert_str_eq(works(nfs2_readdir(directory, cookie, 200)).names->name,
			 all.names[0].name);
}
END_TEST

START_TEST(a_page_keeps_to_its_count)
{
	serve_directory(EXT4, 1000);
	for (uint32_t count = 28; count < 100; count++) {
		struct result2 page = works(nfs2_readdir(directory, 0, count));

		require(page.names && page.size <= count, "%zu bytes for %u", page.size, count);
	}
	ends_in(INVAL, nfs2_readdir(directory, 0, 27));
	ends_in(INVAL, nfs2_readdir(directory, 0, 0));
	ck_assert_uint_le(works(nfs2_readdir(directory, 0, UNSET)).size, DATA_MAX);
	ends_in(INVAL, nfs2_readdir(directory, 0x80000000, DATA_MAX));
	ends_in(INVAL, nfs2_readdir(directory, UNSET, DATA_MAX));
	ends_in(NOTDIR,
		nfs2_readdir(works(nfs2_at(NFS2_LOOKUP, directory, "0")).handle, 0, DATA_MAX));
}
END_TEST

void add_listing_tests(TCase *tests)
{
	tcase_add_test(tests, a_large_ext4_directory_lists_each_name_once_and_resumes_anywhere);
	tcase_add_loop_test(tests, every_filesystem_lists_each_name_once_and_resumes_anywhere, XFS,
			    FILESYSTEMS);
	tcase_add_test(tests,
		       a_hashed_position_that_is_gone_and_forgotten_starts_the_directory_again);
	tcase_add_test(tests, a_page_keeps_to_its_count);
}
