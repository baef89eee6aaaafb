/* Finding the held files again: below a mount, without privilege, and on a disk that hangs. */
#include <sys/mount.h>

#include "tests/restart/suite.h"
#include "tests/support/box/privilege.h"
#include "tests/support/faulty/faulty.h"

#define SLOW "/run/slow"

static struct locker *lock_in(struct client4 *self, const char *directory)
{
	struct locker *locker = new_locker(nfs4_create(self, nfs4_walk(self, directory), "held"),
					   keep_text("%s", directory));

	locks(NFS4_OK, locker, 0, 2);
	return locker;
}

static void expect_to_go_on(struct locker *locker, const char *path)
{
	ck_assert_str_eq(local_view(path), "ww..........");
	ck_assert_int_eq(recovery("lost_locks"), 0);
	nfs4_write(&locker->open, 0, "next");
	ck_assert_str_eq(local_contents(path, NULL), "next");
	unlocks(locker, 0);
	ck_assert(is_locally_free(path));
}

static void add_disk(const char *path)
{
	make_directories(WORDS(path));
	sandbox_mount_tmpfs(path, "mode=777");
}

START_TEST(a_lock_below_a_submount_is_taken_again_before_any_call)
{
	add_disk(SRV "/inner");
	add_disk(SRV "/inner/most");
	serve_with(LONG_TIMES);
	reload_with(SRV " 127.0.0.0/8(rw,no_root_squash,insecure,crossmnt)\n");

	struct locker *ann = lock_in(member(ANN, 1), SRV "/inner/most");

	restart(WAY);
	expect_to_go_on(ann, "inner/most/held");
}
END_TEST

/* Such a daemon cannot open a file by its handle, and so needs its map of handles. */
START_TEST(a_daemon_without_privilege_finds_its_locked_files_again)
{
	make_directories(WORDS("deep", "deep/down"));
	run_daemon(_i < WAYS ? AS_USER : AS_LIMITED_ROOT);
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, 1);

	ann->rpc.identity = (struct identity){ .uid = ALICE, .gid = ALICE };

	struct locker *locker = lock_in(ann, SRV "/deep/down");

	succeeds4(ann, op_putfh(root), op_plain(OP_SAVEFH), op_rename("deep", "moved"));
	restart(WAY);
	expect_to_go_on(locker, "moved/down/held");
}
END_TEST

static struct locker *lock_on_second_disk(void)
{
	add_disk(SLOW);
	serve_with(LONG_TIMES);
	reload_with(SRV TO_ALL SLOW TO_ALL);
	return lock_in(member(ANN, 1), SLOW);
}

START_TEST(a_disk_that_hangs_at_the_start_delays_only_its_own_locks)
{
	enum {
		OTHERS = 20 /* so that some come after the slow file in any order */
	};

	faulty_use(&server);

	struct locker *slow = lock_on_second_disk();
	struct locker *quick = lock_in(slow->open.client, SRV);

	for (int i = 0; i < OTHERS; i++)
		lock_new_file(slow->open.client, keep_text("%d", i));
	go_down(BY_KILL);

	struct fault *stall = _i ? FAULTY_ARM(lock, FAULTY_HANG, .volume = SLOW)
				 : FAULTY_ARM(find, FAULTY_HANG, .volume = SLOW);

	come_up();
	for (int i = 0; i < OTHERS; i++)
		ck_assert(!is_locally_free(keep_text("%d", i)));
	faulty_await_hanging(stall, 1);
	expect_to_go_on(quick, "held");
	expect_in(control(WORDS("locks")), "write 0-1 " SLOW);
	faulty_disarm(stall);
	wait_until(local_view(SLOW "/held")[0] == 'w');
	expect_to_go_on(slow, SLOW "/held");
}
END_TEST

START_TEST(an_absent_disk_is_not_looked_for_once_for_each_of_its_files)
{
	enum {
		FILES = 500
	};

	faulty_use(&server);

	struct locker *ann = lock_on_second_disk();
	struct handle directory = nfs4_walk(ann->open.client, SLOW);

	for (int i = 0; i < FILES; i++)
		nfs4_create(ann->open.client, directory, keep_text("%d", i));
	go_down(BY_KILL);

	struct fault *absence = FAULTY_ARM(probe, FAULTY_FAIL, .error = FSAL_TRY_LATER);

	come_up();
	ck_assert(is_locally_free(SLOW "/held"));
	ck_assert_uint_lt(absence->hits, FILES);
	faulty_disarm(absence);
	wait_until(local_view(SLOW "/held")[0] == 'w');
	expect_to_go_on(ann, SLOW "/held");
}
END_TEST

START_TEST(a_lock_on_an_export_that_was_withdrawn_in_the_gap_is_reported_as_lost)
{
	struct locker *ann = lock_on_second_disk();

	write_exports(SRV TO_ALL);
	restart(WAY);
	wait_until(is_locally_free(SLOW "/held"));
	ck_assert_int_eq(recovery("lost_locks"), 1);
	ck_assert_uint_eq(tested(ann->open.client, ann->stateid), NFS4ERR_ADMIN_REVOKED);
	wait_until(umount(SLOW) == 0);
}
END_TEST

void add_volume_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_lock_below_a_submount_is_taken_again_before_any_call, 0, WAYS);
	tcase_add_loop_test(tests, a_daemon_without_privilege_finds_its_locked_files_again, 0,
			    2 * WAYS);
	tcase_add_loop_test(tests, a_disk_that_hangs_at_the_start_delays_only_its_own_locks, 0, 2);
	tcase_add_test(tests, an_absent_disk_is_not_looked_for_once_for_each_of_its_files);
	tcase_add_loop_test(tests,
			    a_lock_on_an_export_that_was_withdrawn_in_the_gap_is_reported_as_lost,
			    0, SINGLE_WAYS);
}
