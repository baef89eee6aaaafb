/* Volumes, attributes and data. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/fsal/fixture.h"

#define assert_same_time(a, b) ck_assert((a).tv_sec == (b).tv_sec && (a).tv_nsec == (b).tv_nsec)

static const struct timespec long_ago[] = { { 1000, 1 }, { 2000, 999999999 } };

START_TEST(a_probe_describes_a_directory_or_says_why_not)
{
	struct fsal_probe probe;
	char path[PATH_MAX];

	serve(_i);
	succeeds(fsal_probe(backend, served, &probe));
	ck_assert_uint_eq(probe.root_fileid, status_of(".").st_ino);
	ck_assert(!probe.is_mount_point);
	ck_assert(probe.identity[0] && !strpbrk(probe.identity, " \t\n"));

	put("file", "", 0, 0644);
	ck_assert_ptr_nonnull(realpath("file", path));
	expect(FSAL_NOTDIR, fsal_probe(backend, path, &probe));
	locally(unlink("file"));
	expect(FSAL_NOENT, fsal_probe(backend, path, &probe));
}
END_TEST

START_TEST(a_volume_is_known_by_number_and_identity)
{
	struct fsal_volume_config other_disk = { served, "another", 3, 3 };
	struct fsal_volume *again;

	serve(_i);
	succeeds(attach(served, 1, &again));
	ck_assert_ptr_eq(again, volume);
	succeeds(attach(served, 2, &again));
	ck_assert_ptr_ne(again, volume);
	expect(FSAL_STALE, fsal_attach(backend, &other_disk, &again));
}
END_TEST

START_TEST(attributes_are_those_of_the_file)
{
	serve(_i);
	put("file", "12345", ALICE, 0640);
	locally(chown("file", ALICE, STAFF));
	locally(chmod("file", 07640));
	locally(link("file", "twin"));
	locally(utimensat(AT_FDCWD, "file", long_ago, 0));

	struct fsal_attr attr = opened("file")->attr;
	struct stat status = status_of("file");

	ck_assert_int_eq(attr.type, FSAL_REGULAR);
	ck_assert_uint_eq(attr.mode, 07640);
	ck_assert_uint_eq(attr.nlink, 2);
	ck_assert_uint_eq(attr.uid, ALICE);
	ck_assert_uint_eq(attr.gid, STAFF);
	ck_assert_uint_eq(attr.size, 5);
	ck_assert_uint_eq(attr.used, status.st_blocks * 512);
	ck_assert_uint_eq(attr.fsid, 101);
	ck_assert_uint_eq(attr.fileid, status.st_ino);
	assert_same_time(attr.atime, long_ago[0]);
	assert_same_time(attr.mtime, long_ago[1]);
	assert_same_time(attr.ctime, status.st_ctim);
}
END_TEST

START_TEST(the_next_call_sees_a_local_change)
{
	serve(_i);
	put("file", "old", 0, 0644);

	struct fsal_file *file = opened("file");

	succeeds(read_at(&bob, file, 0));
	expect(FSAL_NOENT, look_up(&bob, opened(""), "later"));
	put("file", "newer", 0, 0644);
	put("later", "", 0, 0644);
	succeeds(read_at(&bob, opened_by(file->id), 0));
	ck_assert_str_eq(text_read, "newer");
	succeeds(look_up(&bob, opened(""), "later"));
	succeeds(fsal_refresh(file));
	ck_assert_uint_eq(file->attr.size, 5);
}
END_TEST

START_TEST(a_read_is_short_only_at_the_end)
{
	static const uint64_t beyond[] = { 10, 11, INT64_MAX, (uint64_t)INT64_MAX + 1, UINT64_MAX };
	size_t length = 3;
	char part[3];

	serve(_i);
	put("file", "0123456789", 0, 0644);
	succeeds(read_data(&bob, opened("file"), 2, part, &length));
	ck_assert_uint_eq(length, 3);
	ck_assert_mem_eq(part, "234", 3);
	succeeds(read_at(&bob, opened("file"), 7));
	ck_assert_str_eq(text_read, "789");
	for (size_t i = 0; i < COUNT_OF(beyond); i++) {
		succeeds(read_at(&bob, opened("file"), beyond[i]));
		ck_assert_str_eq(text_read, "");
	}
}
END_TEST

START_TEST(a_file_may_shrink_under_a_read)
{
	serve(_i);
	put("file", "0123456789", 0, 0644);

	struct fsal_file *file = opened("file");

	locally(truncate("file", 4));
	succeeds(read_at(&bob, file, 1));
	ck_assert_str_eq(text_read, "123");
	succeeds(fsal_refresh(file));
	ck_assert_uint_eq(file->attr.size, 4);
}
END_TEST

START_TEST(writes_land_where_they_are_aimed)
{
	const uint64_t far = UINT64_C(5) << 30;

	serve(_i);
	put("file", "0123456789", ALICE, 0644);
	succeeds(write_at(&alice, opened("file"), 8, "abcd"));
	succeeds(write_at(&alice, opened("file"), 100, ""));
	ck_assert_str_eq(text_in("file"), "01234567abcd");
	ck_assert_int_eq(status_of("file").st_size, 12);

	succeeds(write_at(&alice, opened("file"), far, "end"));
	succeeds(read_at(&alice, opened("file"), far));
	ck_assert_str_eq(text_read, "end");

	expect(FSAL_FBIG, write_at(&alice, opened("file"), INT64_MAX, "x"));
	expect(FSAL_FBIG, write_at(&alice, opened("file"), UINT64_MAX, "x"));
	expect(FSAL_FBIG, resize(&alice, opened("file"), UINT64_MAX));
	ck_assert_uint_eq(status_of("file").st_size, far + 3);
}
END_TEST

START_TEST(all_attributes_can_be_set_at_once)
{
	const unsigned all = FSAL_SET_MODE | FSAL_SET_UID | FSAL_SET_GID | FSAL_SET_SIZE |
			     FSAL_SET_ATIME | FSAL_SET_MTIME;
	struct fsal_new_attr attr = { all, 06755, BOB, STAFF, 2, long_ago[0], long_ago[1] };

	serve(_i);
	put("file", "12345", ALICE, 0600);
	succeeds(fsal_setattr(&superuser, opened("file"), &attr));

	struct stat status = status_of("file");

	ck_assert_uint_eq(mode_of("file"), 06755);
	ck_assert_uint_eq(status.st_uid, BOB);
	ck_assert_uint_eq(status.st_gid, STAFF);
	ck_assert_int_eq(status.st_size, 2);
	assert_same_time(status.st_atim, long_ago[0]);
	assert_same_time(status.st_mtim, long_ago[1]);
}
END_TEST

START_TEST(only_the_fields_named_are_set)
{
	static const unsigned ways_to_touch[] = { FSAL_TOUCH_MTIME,
						  FSAL_TOUCH_MTIME | FSAL_SET_SIZE };

	serve(_i);
	put("file", "12345", ALICE, 0640);
	for (size_t i = 0; i < COUNT_OF(ways_to_touch); i++) {
		struct fsal_new_attr attr = { ways_to_touch[i], 0777, BOB, BOB, .size = 5 };

		locally(utimensat(AT_FDCWD, "file", long_ago, 0));
		succeeds(fsal_setattr(&alice, opened("file"), &attr));

		struct stat status = status_of("file");

		ck_assert_int_gt(status.st_mtim.tv_sec, long_ago[1].tv_sec);
		assert_same_time(status.st_atim, long_ago[0]);
		ck_assert(status.st_uid == ALICE && status.st_gid == ALICE);
		ck_assert_uint_eq(mode_of("file"), 0640);
	}
}
END_TEST

START_TEST(operations_refuse_the_wrong_type)
{
	static struct page page = { .room = 1 };
	char path[FSAL_PATH_MAX];
	size_t length;

	serve(_i);
	put("file", "", 0, 0777);

	struct fsal_file *file = opened("file");
	struct fsal_file *directory = opened("");

	expect(FSAL_ISDIR, read_at(&superuser, directory, 0));
	expect(FSAL_ISDIR, write_at(&superuser, directory, 0, "x"));
	expect(FSAL_ISDIR, resize(&superuser, directory, 0));
	expect(FSAL_INVAL, fsal_readlink(file, path, &length));
	expect(FSAL_NOTDIR, look_up(&superuser, file, "x"));
	expect(FSAL_NOTDIR, make(&superuser, file, "x", FSAL_REGULAR, 0));
	expect(FSAL_NOTDIR, fsal_remove(&superuser, file, "x", false));
	expect(FSAL_NOTDIR, fsal_rename(&superuser, file, "x", directory, "y"));
	expect(FSAL_NOTDIR, fsal_rename(&superuser, directory, "file", file, "y"));
	expect(FSAL_NOTDIR, fsal_link(&superuser, file, file, "x"));
	expect(FSAL_NOTDIR, list_page(&superuser, file, 0, &page));
}
END_TEST

START_TEST(closing_twice_does_nothing)
{
	struct fsal_file never_opened = { 0 };

	serve(_i);
	put("file", "kept", 0, 0644);

	struct fsal_file *kept = opened("file");
	struct fsal_file *closed = opened("file");

	fsal_release(&never_opened);
	fsal_release(closed);
	fsal_release(closed);
	succeeds(fsal_remove(&superuser, opened(""), "file", false));
	succeeds(fsal_refresh(kept));
	ck_assert_uint_eq(kept->attr.nlink, 0);
}
END_TEST

void add_operation_tests(Suite *suite)
{
	TCase *tests = fsal_case(suite, "operations");

	add_for_both_kinds(tests, a_probe_describes_a_directory_or_says_why_not);
	add_for_both_kinds(tests, a_volume_is_known_by_number_and_identity);
	add_for_both_kinds(tests, attributes_are_those_of_the_file);
	add_for_both_kinds(tests, the_next_call_sees_a_local_change);
	add_for_both_kinds(tests, a_read_is_short_only_at_the_end);
	add_for_both_kinds(tests, a_file_may_shrink_under_a_read);
	add_for_both_kinds(tests, writes_land_where_they_are_aimed);
	add_for_both_kinds(tests, all_attributes_can_be_set_at_once);
	add_for_both_kinds(tests, only_the_fields_named_are_set);
	add_for_both_kinds(tests, operations_refuse_the_wrong_type);
	add_for_both_kinds(tests, closing_twice_does_nothing);
}
