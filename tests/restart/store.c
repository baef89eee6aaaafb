/* systemd's descriptor store, which keeps locks, removed files and ports through a crash. */
#include <unistd.h>

#include "tests/restart/manager.h"

enum {
	ROOMY = 64,
	LONG_QUEUE = 512, /* as systemd sets it */
	SHORT_QUEUE = 16,
};

/* With a port of the kernel's choice, the next start would have other flags than the first. */
static void serve_managed(int store_size, int queue_length)
{
	manager_begin(store_size, queue_length);
	server.port = 2049;
	serve_with(LONG_TIMES);

	/* The daemon answers this only after it has offered its sockets to the store. */
	ck_assert_int_eq(recovery("saving"), 1);
}

static void crash_and_recover(void)
{
	go_down(BY_KILL);
	manager_start();
}

START_TEST(a_lock_is_never_free_to_a_local_program_however_the_daemon_ends)
{
	serve_managed(ROOMY, LONG_QUEUE);

	struct locker *ann = lock_new_file(member(ANN, 1), "other");
	struct machine *old = host("old", CAT);

	nlm_gives(GRANTED, LOCK, old, 0);

	const _Atomic bool *has_other = local_waiter("other");
	const _Atomic bool *has_file = local_waiter("file");

	for (int round = 0; round < 2; round++) {
		if (_i == BY_COMMAND)
			restart(BY_COMMAND);
		go_down(_i == BY_STOP ? BY_STOP : BY_KILL);
		ck_assert(!is_locally_free("file") && !is_locally_free("other"));
		manager_start();
		ck_assert(!*has_file && !*has_other);
	}
	ck_assert_int_eq(recovery("lost_locks"), 0);
	unlocks(ann, 0);
	nlm_gives(GRANTED, UNLOCK, old, 0);
	wait_until(*has_file && *has_other);
}
END_TEST

START_TEST(a_stop_keeps_the_locks_of_a_pair_whose_standby_is_not_there)
{
	serve_managed(ROOMY, LONG_QUEUE);
	write_settings(LONG_TIMES "standby = yes\n");
	restart(BY_COMMAND);

	struct machine *old = host("old", CAT);

	nlm_gives(GRANTED, LOCK, old, 0);
	go_down(BY_STOP);
	ck_assert(!is_locally_free("file"));
}
END_TEST

static void launch_standby(void)
{
	daemon_launch(&server, WORDS("--standby", "--state-dir", "/run/unmounted/state"));
}

START_TEST(a_standby_does_not_take_its_stored_port_for_another_servers)
{
	serve_managed(ROOMY, LONG_QUEUE);
	go_down(BY_KILL);
	manager_start_by(launch_standby);
	wait_until(strstr(daemon_log(&server), "standing by"));
	daemon_stop(&server);
	ck_assert_ptr_null(strstr(daemon_log(&server), "a takeover needs"));
}
END_TEST

START_TEST(a_read_lock_that_became_a_write_lock_is_kept_and_then_freed_whole)
{
	serve_managed(ROOMY, LONG_QUEUE);

	struct machine *old = host("old", CAT);

	nlm_gives(GRANTED, LOCK, old, 0, 4, .shared = true);
	nlm_gives(GRANTED, LOCK, old, 2, 4);
	nlm_gives(GRANTED, UNLOCK, old, 0, 1);
	go_down(BY_KILL);
	ck_assert_str_eq(local_view("file"), ".rwwww......");
	manager_start();
	ck_assert_str_eq(local_view("file"), ".rwwww......");
	nlm_gives(GRANTED, UNLOCK, old, 0);
	ck_assert(is_locally_free("file"));
}
END_TEST

static void remove_in_some_way(int choice)
{
	if (choice == 0) {
		succeeds(nfs3_remove(root, "file"));
	} else if (choice == 1) {
		local_file("successor", "", 0666);
		succeeds(nfs3_rename(root, "successor", root, "file"));
	} else {
		wait_until(manager_count(SRV "/file"));
		must(unlink("file"));
	}
}

START_TEST(a_removed_file_stays_usable_through_crashes_until_it_is_closed)
{
	serve_managed(ROOMY, LONG_QUEUE);

	struct open_file open = opens(NFS4_OK, member(ANN, (uint32_t)_i));

	remove_in_some_way(_i);
	crash_and_recover();
	nfs4_write(&open, 0, "next");
	crash_and_recover();
	ck_assert_str_eq(nfs4_read(&open), "next");
	nfs4_close(&open);
	wait_until(manager_count(SRV) == 0);
}
END_TEST

START_TEST(calls_that_arrive_after_a_crash_are_answered_by_the_next_daemon)
{
	struct client early[2];

	serve_managed(ROOMY, LONG_QUEUE);

	int sockets = manager_count("socket:");

	go_down(BY_KILL);
	for (int i = 0; i < COUNT_OF(early); i++) {
		early[i] = dial((struct route){ .udp = i });
		rpc_send(&early[i], nfs3_getattr(file));
	}
	manager_start();
	for (int i = 0; i < COUNT_OF(early); i++) {
		ck_assert_uint_eq(nfs3_decode(NFS3_GETATTR, rpc_receive(&early[i])).status,
				  NFS3_OK);
		rpc_ping(&early[i]);
	}
	ck_assert_int_eq(recovery("saving"), 1);
	ck_assert_int_eq(manager_count("socket:"), sockets);
}
END_TEST

/* The queue is full long before the end, so that some requests to remove cannot be sent. */
START_TEST(an_unlock_frees_the_lock_at_once_while_the_manager_does_not_read)
{
	serve_managed(ROOMY, SHORT_QUEUE + _i);

	struct machine *old = host("old", CAT);

	for (int round = 0; round < 2 * SHORT_QUEUE; round++) {
		nlm_gives(GRANTED, LOCK, old, 0);
		ck_assert(!is_locally_free("file"));
		nlm_gives(GRANTED, UNLOCK, old, 0);
		ck_assert(is_locally_free("file"));
	}
	wait_until(manager_count(SRV) == 0);
}
END_TEST

START_TEST(a_lock_that_a_full_queue_kept_out_of_the_store_gets_there_later)
{
	serve_managed(ROOMY, SHORT_QUEUE);

	struct machine *old = host("old", CAT);

	for (int i = 0; i < 2 * SHORT_QUEUE; i++)
		nlm_gives(GRANTED, LOCK, old, i, 1, .process = i);
	wait_until(manager_count(SRV "/file") == 2 * SHORT_QUEUE);
}
END_TEST

/* The manager fails the test if it gets more than the store takes. */
START_TEST(a_small_store_is_not_overfilled_and_what_it_lacks_is_locked_again)
{
	enum {
		SMALL = 12,
		FILES = 2 * SMALL,
	};
	struct locker *lockers[FILES];

	serve_managed(SMALL, LONG_QUEUE);

	struct client4 *ann = member(ANN, 1);

	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < FILES; i++)
			lockers[i] = lock_new_file(ann, keep_text("%d", i));
		ck_assert_int_eq(manager_count(""), SMALL);
		if (round == 1)
			restart(BY_COMMAND);
		else
			crash_and_recover();
		for (int i = 0; i < FILES; i++) {
			ck_assert(!is_locally_free(keep_text("%d", i)));
			nfs4_close(&lockers[i]->open);
			ck_assert(is_locally_free(keep_text("%d", i)));
		}
		wait_until(manager_count(SRV) == 0);
	}
}
END_TEST

START_TEST(the_descriptors_of_a_damaged_live_state_are_released_for_the_reclaims)
{
	serve_managed(ROOMY, LONG_QUEUE);

	struct client4 *ann = member(ANN, 1);

	locks(NFS4_OK, locker_of(ann), 0);
	go_down(BY_KILL);
	if (_i)
		daemon_lose_live_state(&server);
	else
		local_file(keep_text("%s/live-state", server.state), "damaged", 0600);
	ck_assert(!is_locally_free("file"));
	manager_start();
	ck_assert(is_locally_free("file"));
	wait_until(manager_count(SRV) == 0);
	nfs4_register(ann);
	locks(NFS4_OK, new_locker(reclaims(NFS4_OK, ann), "locker"), 0, .reclaim = true);
}
END_TEST

START_TEST(nothing_is_sent_to_a_manager_that_has_no_store)
{
	serve_managed(0, LONG_QUEUE);
	locks(NFS4_OK, locker_of(member(ANN, 1)), 0);
	succeeds(nfs3_remove(root, "file"));
	restart(BY_COMMAND);
	go_down(BY_STOP);
	ck_assert_int_eq(manager_count(""), 0);
}
END_TEST

void add_store_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_lock_is_never_free_to_a_local_program_however_the_daemon_ends,
			    0, SINGLE_WAYS);
	tcase_add_test(tests, a_stop_keeps_the_locks_of_a_pair_whose_standby_is_not_there);
	tcase_add_test(tests, a_standby_does_not_take_its_stored_port_for_another_servers);
	tcase_add_test(tests, a_read_lock_that_became_a_write_lock_is_kept_and_then_freed_whole);
	tcase_add_loop_test(tests, a_removed_file_stays_usable_through_crashes_until_it_is_closed,
			    0, 3);
	tcase_add_test(tests, calls_that_arrive_after_a_crash_are_answered_by_the_next_daemon);
	tcase_add_loop_test(tests, an_unlock_frees_the_lock_at_once_while_the_manager_does_not_read,
			    0, 2);
	tcase_add_test(tests, a_lock_that_a_full_queue_kept_out_of_the_store_gets_there_later);
	tcase_add_test(tests, a_small_store_is_not_overfilled_and_what_it_lacks_is_locked_again);
	tcase_add_loop_test(
		tests, the_descriptors_of_a_damaged_live_state_are_released_for_the_reclaims, 0, 2);
	tcase_add_test(tests, nothing_is_sent_to_a_manager_that_has_no_store);
}
