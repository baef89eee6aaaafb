/* Stable storage, on a disk that can be told to lose a write. */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "fsal/posix/objects.h"
#include "tests/support/fsal/fixture.h"

static atomic_bool next_fsync_fails;
static atomic_uint fsyncs;

/* Takes the place of the C library's in this program. Like the kernel, it tells of a loss once. */
int fsync(int fd)
{
	fsyncs++;
	if (!atomic_exchange(&next_fsync_fails, false))
		return (int)syscall(SYS_fsync, fd);
	errno = EIO;
	return -1;
}

START_TEST(syncing_needs_no_rights)
{
	serve(_i);
	put("file", "", ALICE, 0);
	put_directory("directory", ALICE, 0);

	struct fsal_file *file = opened("file");
	struct fsal_file *directory = opened("directory");

	expect(FSAL_ACCES, read_at(&bob, file, 0));
	succeeds(fsal_sync(file, NULL));
	expect(FSAL_ACCES, look_up(&bob, directory, "x"));
	succeeds(fsal_sync(directory, NULL));
	ck_assert_uint_eq(fsyncs, 2);
	ck_assert_uint_eq(fsal_sync_failures(backend), 0);
}
END_TEST

START_TEST(a_loss_fails_every_call_that_was_writing)
{
	serve(_i);
	put("file", "", ALICE, 0644);

	struct fsal_file *one = opened("file");
	struct fsal_file *another = opened("file");

	succeeds(write_at(&alice, one, 0, "a"));
	succeeds(write_at(&alice, another, 1, "b"));
	next_fsync_fails = true;
	expect(FSAL_IO, fsal_sync(one, NULL));
	expect(FSAL_IO, fsal_sync(another, NULL));
	ck_assert_uint_eq(fsal_sync_failures(backend), 1);
	succeeds(fsal_sync(opened("file"), NULL));
}
END_TEST

/* The loop index says whether the sync fails. */
START_TEST(a_deferred_sync_counts_only_one_that_began_after_it)
{
	serve(FSAL_ID_KERNEL);
	put("file", "", ALICE, 0644);

	struct fsal_file *files[] = { opened("file"), opened("file"), opened("file") };

	for (int i = 0; i < 2; i++) {
		succeeds(write_at(&alice, files[i], 0, "a"));
		fsal_defer_sync(files[i]);
	}
	next_fsync_fails = _i;
	expect(_i ? FSAL_IO : FSAL_OK, fsal_sync(files[0], NULL));
	succeeds(write_at(&alice, files[2], 0, "b"));
	fsal_defer_sync(files[2]);
	expect(_i ? FSAL_IO : FSAL_OK, fsal_sync(files[1], NULL));
	ck_assert_uint_eq(fsyncs, 1);
	fsal_sync(files[2], NULL);
	ck_assert_uint_eq(fsyncs, 2);

	/* It holds for one sync alone. */
	fsal_sync(files[1], NULL);
	ck_assert_uint_eq(fsyncs, 3);
}
END_TEST

START_TEST(a_loss_is_counted_though_the_descriptor_is_pushed_out)
{
	char name[16];

	serve(_i);
	put("file", "", ALICE, 0644);
	next_fsync_fails = true;
	succeeds(write_at(&alice, opened("file"), 0, "a"));
	close_opened();
	for (int i = 0; i < 10 * DESCRIPTOR_LIMIT && !fsyncs; i++) {
		snprintf(name, sizeof(name), "%d", i);
		put(name, "", ALICE, 0644);
		succeeds(write_at(&alice, opened(name), 0, "a"));
	}
	wait_until(fsal_sync_failures(backend) == 1);
}
END_TEST

START_TEST(writes_that_waive_durability_cost_no_fsync)
{
	struct fsal_context carefree = { ALICE, ALICE, .waives_durability = true };

	serve(_i);
	put("file", "", ALICE, 0644);
	succeeds(write_at(&carefree, opened("file"), 0, "a"));
	restart();
	ck_assert_uint_eq(fsyncs, 0);
	succeeds(write_at(&alice, opened("file"), 0, "b"));
	restart();
	ck_assert_uint_eq(fsyncs, 1);
}
END_TEST

/* The loop index chooses the call, and whether the filesystem is taken for one like FUSE. */
START_TEST(a_refused_removal_does_not_hide_the_loss_of_writes)
{
	static struct filesystem pretended;

	serve(FSAL_ID_KERNEL);
	pretended = *((struct posix_volume *)volume)->filesystem;
	pretended.local = _i / 2;
	((struct posix_volume *)volume)->filesystem = &pretended;
	put_directory("closed", 0, 0755);
	put("closed/file", "", ALICE, 0644);
	put("other", "", ALICE, 0644);
	next_fsync_fails = true;
	succeeds(write_at(&alice, opened("closed/file"), 0, "a"));
	close_opened();
	if (_i % 2)
		expect(FSAL_ACCES, fsal_remove(&alice, opened("closed"), "file", false));
	else
		expect(FSAL_ACCES,
		       fsal_rename(&alice, opened(""), "other", opened("closed"), "file"));
	close_opened();
	descriptor_cache_close_idle(((struct posix_backend *)backend)->descriptors, volume);
	wait_until(fsal_sync_failures(backend) == 1);
}
END_TEST

void add_sync_tests(Suite *suite)
{
	TCase *tests = fsal_case(suite, "sync");

	add_for_both_kinds(tests, syncing_needs_no_rights);
	add_for_both_kinds(tests, a_loss_fails_every_call_that_was_writing);
	add_for_both_kinds(tests, a_loss_is_counted_though_the_descriptor_is_pushed_out);
	add_for_both_kinds(tests, writes_that_waive_durability_cost_no_fsync);
	tcase_add_loop_test(tests, a_deferred_sync_counts_only_one_that_began_after_it, 0, 2);
	tcase_add_loop_test(tests, a_refused_removal_does_not_hide_the_loss_of_writes, 0, 4);
}
