/* READDIR and READDIRPLUS. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/wire/wire.h"

enum {
	NAMES = 600,
	DATAGRAM_MAX = 65507,
};

static const struct cursor start;

/* A number, with a tail whose length varies. */
static const char *name_of(int number)
{
	return keep_text("%d%s", number, keep_repeated('-', (size_t)number % 40));
}

/* Every third name is a hard link to the one before. */
static void serve_names(void)
{
	serve(WORDS("-o", "rw,no_root_squash,insecure,async"));
	for (int i = 0; i < NAMES; i++)
		if (i % 3 == 2)
			must(link(name_of(i - 1), name_of(i)));
		else
			local_file(name_of(i), "", 0644);
}

static bool is_dot(const struct entry *entry)
{
	return strcmp(entry->name, ".") == 0 || strcmp(entry->name, "..") == 0;
}

static int number_of(const struct entry *entry)
{
	long number = strtol(entry->name, NULL, 10);

	require(number >= 0 && number < NAMES && strcmp(entry->name, name_of((int)number)) == 0,
		"%s was never made", entry->name);
	return (int)number;
}

static struct call page_call(bool plus, struct cursor cursor, uint32_t count)
{
	return plus ? nfs3_readdirplus(root, cursor, count, count)
		    : nfs3_readdir(root, cursor, count);
}

static struct result page_at(bool plus, struct cursor cursor, uint32_t count)
{
	struct result page = succeeds(page_call(plus, cursor, count));

	require(page.size <= count, "%zu bytes came for a count of %u", page.size, count);
	require(page.entries || page.eof, "an empty page is not the last");
	return page;
}

static void expect_each_once(const int seen[NAMES])
{
	for (int i = 0; i < NAMES; i++)
		require(seen[i] == 1, "name %d came %d times", i, seen[i]);
}

START_TEST(entries_describe_their_files)
{
	int count = 0;

	serve(NULL);

	struct handle directory = new_directory("directory", 0755);

	must(chdir("directory"));
	local_file("file", "text", 0640);
	local_directory("inner", 0700);
	must(symlink("file", "link"));

	struct result page = succeeds(nfs3_readdirplus(directory, start, 4096, 4096));

	ck_assert(page.eof);
	expect_attributes(page.attributes, ".");
	for (const struct entry *entry = page.entries; entry; entry = entry->next) {
		ck_assert_uint_eq(entry->fileid, local_status(entry->name).st_ino);
		if (is_dot(entry))
			continue;
		expect_attributes(entry->attributes, entry->name);
		ck_assert(same_handle(entry->handle,
				      succeeds(nfs3_lookup(directory, entry->name)).handle));
		count++;
	}
	ck_assert_int_eq(count, 3);
	fails(nfs3_readdir(handle_of("directory/file"), start, 4096), NFS3ERR_NOTDIR);
	fails(nfs3_readdirplus(handle_of("directory/file"), start, 4096, 4096), NFS3ERR_NOTDIR);
}
END_TEST

START_TEST(the_top_listing_holds_no_way_out)
{
	serve(NULL);
	for (const struct entry *entry = page_at(true, start, 4096).entries; entry;
	     entry = entry->next) {
		ck_assert(is_dot(entry));
		ck_assert(!entry->handle.length || same_handle(entry->handle, root));
		if (entry->attributes.present)
			expect_attributes(entry->attributes, ".");
	}
}
END_TEST

/* The scratch directory's cookies are often hashes of 64 bits; those of tmpfs are small numbers. */
START_TEST(mixed_pages_resumed_in_their_middle_give_each_name_once)
{
	int seen[NAMES] = { 0 };
	struct cursor cursor = start;

	if (_i)
		sandbox_mount_tmpfs(server.directory, NULL);
	serve_names();
	for (uint32_t turn = 0;; turn++) {
		struct result page = page_at(turn % 2, cursor, 400 + turn * 52 % 3000);
		const struct entry *entry = page.entries;

		for (uint32_t taken = 0; entry && taken <= turn % 7; taken++, entry = entry->next) {
			if (!is_dot(entry))
				seen[number_of(entry)]++;
			cursor = entry->cursor;
		}
		if (page.eof && !entry)
			break;
	}
	expect_each_once(seen);
}
END_TEST

START_TEST(any_cookie_leads_to_the_next_name_even_after_a_restart)
{
	serve_names();

	struct result all = page_at(false, start, MIB);

	ck_assert_ptr_nonnull(all.entries);
	crash_and_restart();
	for (const struct entry *entry = all.entries; entry->next; entry = entry->next)
		ck_assert_str_eq(page_at(entry->fileid % 2, entry->cursor, 512).entries->name,
				 entry->next->name);
}
END_TEST

START_TEST(removing_each_page_leaves_the_directory_empty)
{
	struct result page = { 0 };

	if (_i)
		sandbox_mount_tmpfs(server.directory, NULL);
	serve_names();
	while (!page.eof) {
		page = page_at(false, page.cursor, 1024);
		for (const struct entry *entry = page.entries; entry; entry = entry->next)
			if (!is_dot(entry))
				succeeds(nfs3_remove(root, entry->name));
	}
	for (int i = 0; i < NAMES; i++)
		require(!local_exists(name_of(i)), "name %d was never listed", i);
}
END_TEST

START_TEST(names_added_in_mid_listing_disturb_no_others)
{
	int seen[NAMES] = { 0 };
	struct result page = { 0 };

	serve_names();
	for (int turn = 0; !page.eof; turn++) {
		page = page_at(true, page.cursor, 4096);
		for (const struct entry *entry = page.entries; entry; entry = entry->next)
			if (!is_dot(entry) && entry->name[0] != '+')
				seen[number_of(entry)]++;
		local_file(keep_text("+%d", turn), "", 0644);
	}
	expect_each_once(seen);
}
END_TEST

START_TEST(a_reply_fits_every_count_or_is_too_small)
{
	uint32_t least = 0;

	serve_names();
	while (least < 400 &&
	       nfs3_ask(&client, page_call(_i, start, least)).status == NFS3ERR_TOOSMALL)
		least++;
	/* The directory's attributes, the verifier, the shortest entry and the terminator. */
	ck_assert_uint_ge(least, 88 + 8 + 28 + 8);
	ck_assert_uint_lt(least, 400);
	for (uint32_t count = least; count < 1200; count++)
		require(!page_at(_i, start, count).eof, "%u bytes hold the whole directory", count);
}
END_TEST

START_TEST(a_page_fits_a_datagram_whatever_the_count)
{
	serve_names();

	struct client udp = dial((struct route){ .udp = true });
	struct reply reply = rpc_ask(&udp, page_call(true, start, UINT32_MAX));
	struct result page = nfs3_decode(NFS3_READDIRPLUS, reply);

	ck_assert_uint_le(reply.message.length, DATAGRAM_MAX);
	ck_assert_ptr_nonnull(page.entries);
	ck_assert(!page.eof);
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("listings", &tests);

	tcase_add_test(tests, entries_describe_their_files);
	tcase_add_test(tests, the_top_listing_holds_no_way_out);
	tcase_add_loop_test(tests, mixed_pages_resumed_in_their_middle_give_each_name_once, 0, 2);
	tcase_add_test(tests, any_cookie_leads_to_the_next_name_even_after_a_restart);
	tcase_add_loop_test(tests, removing_each_page_leaves_the_directory_empty, 0, 2);
	tcase_add_test(tests, names_added_in_mid_listing_disturb_no_others);
	tcase_add_loop_test(tests, a_reply_fits_every_count_or_is_too_small, 0, 2);
	tcase_add_test(tests, a_page_fits_a_datagram_whatever_the_count);
	return suite;
}
