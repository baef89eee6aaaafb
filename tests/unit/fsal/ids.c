/* An id names one file for as long as that exists, and nothing afterwards. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/fsal/fixture.h"

static struct fsal_id directory;
static struct fsal_id file;
static struct fsal_id neighbour;

static void serve_tree(int kind)
{
	serve(kind);
	put_directory("a", 0, 0755);
	put_directory("a/b", 0, 0755);
	put_directory("other", 0, 0755);
	put("a/b/file", "file", 0, 0644);
	put("a/b/neighbour", "neighbour", 0, 0644);
	directory = id_at("a/b");
	file = id_at("a/b/file");
	neighbour = id_at("a/b/neighbour");
}

static void move_locally(void)
{
	locally(rename("a/b/file", "other/moved"));
	locally(rename("a/b", "a/c"));
	locally(rename("a", "other/z"));
}

/* Every id is opened before a look-up could tell the back end where its file has gone. */
static void assert_ids_followed(void)
{
	succeeds(read_at(&bob, opened_by(neighbour), 0));
	ck_assert_str_eq(text_read, "neighbour");
	succeeds(read_at(&bob, opened_by(file), 0));
	ck_assert_str_eq(text_read, "file");
	assert_leads_to(directory, "other/z/c");
	assert_leads_to(file, "other/moved");
}

START_TEST(ids_outlive_a_restart)
{
	serve_tree(_i);

	struct fsal_id root = id_at("");

	restart();
	assert_leads_to(file, "a/b/file");
	assert_leads_to(directory, "a/b");
	ck_assert_uint_eq(opened_by(root)->attr.fileid, status_of(".").st_ino);
}
END_TEST

START_TEST(ids_follow_renames_by_callers)
{
	serve_tree(_i);
	succeeds(fsal_rename(&superuser, opened("a/b"), "file", opened("other"), "moved"));
	succeeds(fsal_rename(&superuser, opened("a"), "b", opened("a"), "c"));
	succeeds(fsal_rename(&superuser, opened(""), "a", opened("other"), "z"));
	restart();
	assert_ids_followed();
}
END_TEST

START_TEST(ids_follow_local_renames)
{
	char path[FSAL_PATH_MAX];

	serve_tree(_i);
	move_locally();
	succeeds(fsal_path(opened_by(directory), path));
	ck_assert_str_eq(path + strlen(served), "/other/z/c");
	assert_ids_followed();
}
END_TEST

START_TEST(ids_follow_renames_made_while_no_back_end_runs)
{
	serve_tree(_i);
	stop();
	move_locally();
	put_directory("a", 0, 0755);
	put_directory("a/b", 0, 0755);
	put("a/b/file", "impostor", 0, 0644);
	restart();
	assert_ids_followed();
}
END_TEST

START_TEST(ids_follow_their_volume_to_a_new_path)
{
	struct fsal_volume *again;

	serve_tree(_i);
	locally(rename("../served", "../renamed"));
	ck_assert_ptr_nonnull(getcwd(served, sizeof(served)));
	succeeds(attach(served, 1, &again));
	ck_assert_ptr_eq(again, volume);
	assert_leads_to(directory, "a/b");
	assert_leads_to(file, "a/b/file");
}
END_TEST

START_TEST(an_id_outlives_changes_to_its_file)
{
	serve_tree(_i);
	put("a/b/file", "longer than before", BOB, 0);
	restart();
	assert_leads_to(file, "a/b/file");
}
END_TEST

START_TEST(a_removed_file_is_stale_though_its_descriptor_is_cached)
{
	serve_tree(_i);
	succeeds(read_at(&bob, opened_by(file), 0));
	succeeds(read_at(&bob, opened_by(neighbour), 0));
	locally(unlink("a/b/file"));
	expect(FSAL_STALE, try_open(file));
	succeeds(try_open(neighbour));
	succeeds(fsal_remove(&superuser, opened_by(directory), "neighbour", false));
	expect(FSAL_STALE, try_open(neighbour));
	succeeds(try_open(directory));
	locally(rmdir("a/b"));
	expect(FSAL_STALE, try_open(directory));
}
END_TEST

START_TEST(a_replaced_file_is_stale)
{
	serve_tree(_i);
	succeeds(try_open(file));
	succeeds(fsal_rename(&superuser, opened("a/b"), "neighbour", opened("a/b"), "file"));
	expect(FSAL_STALE, try_open(file));
	assert_leads_to(neighbour, "a/b/file");
}
END_TEST

/* ext4 and XFS hand a freed number out again at once, mostly within one tick of the clock. */
START_TEST(a_reused_inode_number_is_stale)
{
	struct fsal_id ids[20];

	serve(_i);
	for (size_t i = 0; i < COUNT_OF(ids); i++) {
		if (i > 0)
			locally(unlink("file"));
		put("file", "", 0, 0644);
		ids[i] = id_at("file");
	}
	for (size_t i = 0; i + 1 < COUNT_OF(ids); i++)
		expect(FSAL_STALE, try_open(ids[i]));
	assert_leads_to(ids[COUNT_OF(ids) - 1], "file");
}
END_TEST

START_TEST(an_id_lasts_until_the_last_link_goes)
{
	serve_tree(_i);
	succeeds(fsal_link(&superuser, opened_by(file), opened("a"), "second"));
	locally(link("a/b/file", "other/third"));
	succeeds(fsal_remove(&superuser, opened("a"), "second", false));
	succeeds(fsal_remove(&superuser, opened("a/b"), "file", false));
	restart();
	assert_leads_to(file, "other/third");
	succeeds(fsal_remove(&superuser, opened("other"), "third", false));
	expect(FSAL_STALE, try_open(file));
}
END_TEST

START_TEST(an_id_of_no_file_opens_nothing)
{
	serve_tree(_i);
	memset(file.bytes, 0x7e, file.length);
	expect(FSAL_STALE, try_open(file));
	file.length = 0;
	ck_assert_int_ne(try_open(file), FSAL_OK);
}
END_TEST

START_TEST(ids_of_one_kind_stay_good_when_the_other_is_issued)
{
	serve_tree(_i);
	stop();
	start(_i == FSAL_ID_KERNEL ? FSAL_ID_MAPPED : FSAL_ID_KERNEL, "../state");
	succeeds(read_at(&bob, opened_by(file), 0));
	ck_assert_str_eq(text_read, "file");
	succeeds(look_up(&bob, opened_by(directory), "neighbour"));
	ck_assert_uint_eq(opened_by(found.id)->attr.fileid, status_of("a/b/neighbour").st_ino);
}
END_TEST

void add_id_tests(Suite *suite)
{
	TCase *tests = fsal_case(suite, "ids");

	add_for_both_kinds(tests, ids_outlive_a_restart);
	add_for_both_kinds(tests, ids_follow_renames_by_callers);
	add_for_both_kinds(tests, ids_follow_local_renames);
	add_for_both_kinds(tests, ids_follow_renames_made_while_no_back_end_runs);
	add_for_both_kinds(tests, ids_follow_their_volume_to_a_new_path);
	add_for_both_kinds(tests, an_id_outlives_changes_to_its_file);
	add_for_both_kinds(tests, a_removed_file_is_stale_though_its_descriptor_is_cached);
	add_for_both_kinds(tests, a_replaced_file_is_stale);
	add_for_both_kinds(tests, a_reused_inode_number_is_stale);
	add_for_both_kinds(tests, an_id_lasts_until_the_last_link_goes);
	add_for_both_kinds(tests, an_id_of_no_file_opens_nothing);
	add_for_both_kinds(tests, ids_of_one_kind_stay_good_when_the_other_is_issued);
}
