/* Taking, testing and freeing ranges, against other clients and against local programs. */
#include <sys/file.h>
#include <sys/mount.h>
#include <unistd.h>

#include "tests/locks/suite.h"
#include "tests/support/box/filesystems.h"

#define GIB (UINT64_C(1) << 30)

enum {
	PAIRS = 200
};

static void expect_holder(struct answer answer, struct lock holder)
{
	ck_assert_uint_eq(answer.holder.offset, holder.offset);
	ck_assert_uint_eq(answer.holder.length, holder.length);
	ck_assert_int_eq(answer.holder.process, holder.process);
	ck_assert(answer.holder.shared == holder.shared);
}

static void contend(struct machine *machine, uint32_t form)
{
	answered(GRANTED, machine, NLM(NLM4_TEST + form, machine, 0, 0));
	answered(GRANTED, machine, NLM(NLM4_LOCK + form, machine, 2, 4, 7));
	ck_assert_str_eq(local_view(), "..wwww......");
	answered(GRANTED, machine, NLM(NLM4_TEST + form, machine, 0, 0, 7));
	expect_holder(answered(DENIED, machine, NLM(NLM4_TEST + form, machine, 5, 1, 8)),
		      (struct lock){ .offset = 2, 4, 7 });
	answered(DENIED, machine, NLM(NLM4_LOCK + form, machine, 5, 1, 8, .shared = true));
	answered(BLOCKED, machine, NLM(NLM4_LOCK + form, machine, 5, 1, 8, .wait = true));
	answered(GRANTED, machine, NLM(NLM4_CANCEL + form, machine, 5, 1, 8, .wait = true));
	answered(GRANTED, machine, NLM(NLM4_UNLOCK + form, machine, 0, 0, 7));
	ck_assert_str_eq(local_view(), "............");
	answered(DENIED, machine, NLM(NLM4_GRANT + form, machine, 0, 0));
}

START_TEST(every_version_transport_and_form_locks)
{
	static const uint32_t versions[] = { 1, 3, 4 };

	serve_locks(NULL, NULL);
	ann->client = dial((struct route){ .from = ANN, .to = "127.0.0.9", .udp = _i });
	for (int i = 0; i < COUNT_OF(versions); i++) {
		ann->version = versions[i];
		contend(ann, 0);
		contend(ann, TO_MESSAGE);
		rpc_ping(&ann->client);
	}
	ck_assert_int_eq(lock_statistic("holders"), 0);

	/* One descriptor may still be in the daemon's cache. */
	ck_assert_int_le(daemon_open_files(&server, SRV "/file"), 1);
}
END_TEST

START_TEST(ranges_split_join_and_change_their_type)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 4, .shared = true);
	asks(GRANTED, LOCK, ann, 4, 6, .shared = true);
	ck_assert_str_eq(locks_listed(), "held " ANN " ann 0 read 0-9 " SRV "/file\n");
	asks(GRANTED, LOCK, ben, 8, 0, .shared = true);
	asks(DENIED, LOCK, ann, 6, 3);
	ck_assert_str_eq(local_view(), "rrrrrrrrrrrr");
	asks(GRANTED, UNLOCK, ben, 0, 0);
	asks(GRANTED, LOCK, ann, 2, 5);
	asks(GRANTED, UNLOCK, ann, 4, 1);
	ck_assert_str_eq(local_view(), "rrww.wwrrr..");
	asks(GRANTED, LOCK, ann, 3, 3, .shared = true);
	ck_assert_str_eq(local_view(), "rrwrrrwrrr..");
	asks(GRANTED, TEST, ben, 3, 3, .shared = true);
	expect_holder(asks(DENIED, TEST, ben, 3, 0, .shared = true),
		      (struct lock){ .offset = 6, 1 });
	ck_assert_int_eq(lock_statistic("ranges"), 5);
}
END_TEST

START_TEST(an_owner_is_a_process_as_seen_through_one_mount)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2, -5);
	ben->name = "ann";
	asks(GRANTED, UNLOCK, ben, 0, 0, -5);
	asks(GRANTED, UNLOCK, ann, 0, 0, 5);
	ann->name = "another";
	asks(GRANTED, UNLOCK, ann, 0, 0, -5);
	expect_holder(asks(DENIED, TEST, ann, 0, 0, -5), (struct lock){ .offset = 0, 2, -5 });

	ann->name = "ann";
	ann->version = 3;
	asks(GRANTED, UNLOCK, ann, 0, 0, -5);
	ann = machine_new("ann", (struct route){ .from = ANN, .udp = true });
	asks(GRANTED, UNLOCK, ann, 0, 0, -5);
	ann = machine_new("ann", (struct route){ .from = ANN, .to = "127.0.0.9" });
	asks(GRANTED, UNLOCK, ann, 0, 0, -5);
	ck_assert_str_eq(local_view(), "ww..........");

	/* The source port is not part of a lock owner's identity. */
	ann = machine_new("ann", (struct route){ .from = ANN });
	asks(GRANTED, UNLOCK, ann, 0, 0, -5);
	ck_assert_str_eq(local_view(), "............");
}
END_TEST

START_TEST(locks_conflict_both_ways_with_local_fcntl_but_not_flock)
{
	serve_locks(NULL, NULL);
	must(flock(open("file", O_RDONLY | O_CLOEXEC), LOCK_EX));
	ck_assert(lock_locally(F_WRLCK, 0, 2) && lock_locally(F_RDLCK, 100, 0));
	asks(DENIED, LOCK, ann, 1, 1, .shared = true);
	asks(DENIED, LOCK, ann, 5 * GIB, 1);
	expect_holder(asks(DENIED, TEST, ann, 1, 1), (struct lock){ .offset = 0, 2, getpid() });
	asks(GRANTED, LOCK, ann, 2, 2);
	asks(GRANTED, LOCK, ann, 4, 0, .shared = true);
	expect_holder(asks(DENIED, TEST, ann, 2, 0),
		      (struct lock){ .offset = 100, 0, getpid(), .shared = true });
	ck_assert(!lock_locally(F_RDLCK, 3, 1) && !lock_locally(F_WRLCK, 4, 1));
	ck_assert(lock_locally(F_RDLCK, 4, 1));
}
END_TEST

START_TEST(no_range_is_wrapped)
{
	serve_locks(NULL, NULL);
	ben->version = 3;
	asks(FBIG, LOCK, ann, UINT64_C(1) << 63, 1);
	asks(FBIG, LOCK, ann, INT64_MAX, 2);
	asks(FBIG, LOCK, ann, 10, UINT64_MAX - 1);
	asks(GRANTED, LOCK, ann, INT64_MAX, 1);
	asks(GRANTED, LOCK, ann, 5 * GIB, UINT64_MAX);
	expect_holder(asks(DENIED, TEST, cat, 0, 0), (struct lock){ .offset = 5 * GIB });
	expect_holder(asks(DENIED, TEST, ben, 0, 0), (struct lock){ .offset = UINT32_MAX });
	asks(GRANTED, TEST, ben, 0, UINT32_MAX);
	asks(DENIED, LOCK, ben, UINT32_MAX, UINT32_MAX);
	asks(GRANTED, UNLOCK, ann, 0, UINT64_C(1) << 63);
	asks(GRANTED, LOCK, ann, 10, 4 * GIB + 1);
	expect_holder(asks(DENIED, TEST, ben, 0, 0), (struct lock){ .offset = 10 });
}
END_TEST

START_TEST(late_copies_of_calls_do_no_harm)
{
	uint32_t form = _i ? TO_MESSAGE : 0;

	serve_locks(NULL, NULL);
	ann->client = dial((struct route){ .from = ANN, .udp = true });

	struct call lock = NLM(NLM4_LOCK + form, ann, 0, 2);
	struct call unlock = NLM(NLM4_UNLOCK + form, ann, 0, 2);
	struct call wait = NLM(NLM4_LOCK + form, ann, 4, 2, .wait = true);
	struct call cancel = NLM(NLM4_CANCEL + form, ann, 4, 2, .wait = true);

	answered(GRANTED, ann, lock);
	answered(GRANTED, ann, unlock);
	answered(GRANTED, ann, lock);
	ck_assert_str_eq(local_view(), "............");
	asks(GRANTED, LOCK, ann, 0, 2);
	answered(GRANTED, ann, unlock);
	ck_assert_str_eq(local_view(), "ww..........");

	asks(GRANTED, LOCK, ben, 4, 2);
	answered(BLOCKED, ann, wait);
	answered(GRANTED, ann, cancel);
	answered(BLOCKED, ann, wait);
	ck_assert_int_eq(lock_statistic("waiters"), 0);
	waits(ann, 4, 2);
	answered(GRANTED, ann, cancel);
	ck_assert_int_eq(lock_statistic("waiters"), 1);
}
END_TEST

START_TEST(an_unlock_does_not_overtake_its_lock)
{
	serve_locks(NULL, NULL);
	for (int process = 1; process <= PAIRS; process++) {
		rpc_send(&ann->client, LOCK(ann, 0, 0, process, .shared = true));
		rpc_send(&ann->client, UNLOCK(ann, 0, 0, process));
	}
	for (int i = 0; i < 2 * PAIRS; i++)
		rpc_results(rpc_receive(&ann->client));
	ck_assert_str_eq(locks_listed(), "");
}
END_TEST

START_TEST(a_lock_stays_with_a_file_that_is_renamed_or_removed)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, LOCK, ann, 0, 2);
	succeeds(nfs3_rename(root, "file", root, "renamed"));
	file = handle_of("renamed");
	asks(DENIED, LOCK, ben, 0, 0);
	succeeds(nfs3_remove(root, "renamed"));
	ck_assert_str_eq(local_view(), "ww..........");
	asks(GRANTED, UNLOCK, ann, 0, 0);
	ck_assert_str_eq(local_view(), "............");
	ck_assert_str_eq(locks_listed(), "");
}
END_TEST

START_TEST(locks_conflict_through_two_exports_of_one_file)
{
	local_directory("inner", 0777);
	serve_locks(SRV TO_ALL SRV "/inner" TO_ALL, NULL);
	must(link("file", "inner/file"));
	asks(GRANTED, LOCK, ann, 0, 2);

	struct call unlock = UNLOCK(ann, 0, 0);

	enter(SRV "/inner");
	file = handle_of("file");

	struct call lock = waits(ben, 1, 2);

	answered(GRANTED, ann, unlock);
	take_grant(ben, lock, NLM4_GRANTED);
	ck_assert_str_eq(local_view(), ".ww.........");
}
END_TEST

/* The lock keeps the former mount alive, so the new one gets another device number. */
START_TEST(a_lock_can_be_given_up_after_its_filesystem_is_mounted_again)
{
	test_needs_filesystems();

	struct medium pool = mount_new(MERGERFS, SRV "/pool");

	serve_locks(SRV TO_ALL SRV "/pool" TO_ALL, NULL);
	enter(SRV "/pool");
	file = new_file("file", "", 0666);
	asks(GRANTED, LOCK, ann, 0, 0);
	must(chdir(SRV));
	must(umount2(SRV "/pool", MNT_DETACH));
	medium_mount(&pool, SRV "/pool");
	wait_until(daemon_statistic(&server, "descriptors.cached") == 0);
	succeeds(nfs3_getattr(file));
	asks(GRANTED, UNLOCK, ann, 0, 0);
	ck_assert_str_eq(locks_listed(), "");
}
END_TEST

START_TEST(a_read_lock_lets_a_program_run)
{
	serve_locks(NULL, NULL);
	program_run(WORDS("cp", "/bin/true", SRV "/program"));
	file = handle_of("program");
	asks(GRANTED, LOCK, ann, 0, 0, .shared = true);
	program_run(WORDS(SRV "/program"));
}
END_TEST

void add_range_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_version_transport_and_form_locks, 0, 2);
	tcase_add_test(tests, ranges_split_join_and_change_their_type);
	tcase_add_test(tests, an_owner_is_a_process_as_seen_through_one_mount);
	tcase_add_test(tests, locks_conflict_both_ways_with_local_fcntl_but_not_flock);
	tcase_add_test(tests, no_range_is_wrapped);
	tcase_add_loop_test(tests, late_copies_of_calls_do_no_harm, 0, 2);
	tcase_add_test(tests, an_unlock_does_not_overtake_its_lock);
	tcase_add_test(tests, a_lock_stays_with_a_file_that_is_renamed_or_removed);
	tcase_add_test(tests, locks_conflict_through_two_exports_of_one_file);
	tcase_add_test(tests, a_lock_can_be_given_up_after_its_filesystem_is_mounted_again);
	tcase_add_test(tests, a_read_lock_lets_a_program_run);
}
