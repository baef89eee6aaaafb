/* A call that is cut off while another client is at the same file, or that meets a hung disk. */

#include "tests/faults/settling/suite.h"

static struct client dial_rival(void)
{
	return dial((struct route){ .from = "127.0.0.2", .from_port = RESERVED_PORT });
}

/* Its reply may come or not, since the daemon may hold it up behind a call that hangs. */
static void let_rival_run(const struct client *rival, struct call call, size_t operation)
{
	enum {
		PATIENCE_MS = 100
	};
	uint64_t calls = faulty_calls(operation);

	rpc_send(rival, call);
	wait_until(faulty_calls(operation) > calls);
	poll(&(struct pollfd){ .fd = rival->socket, .events = POLLIN }, 1, PATIENCE_MS);
}

static void kill_and_resume(struct client *rival)
{
	bury_daemon();
	rpc_reset(rival);
	faulty_forget_rules();
	scene_resume();
	*rival = dial_rival();
}

/* The loop index chooses whether the first has made its system call, and who retries first. */
START_TEST(of_two_clients_that_make_one_directory_just_one_succeeds)
{
	serve(WORDS("-n", "4"));

	struct client rival = dial_rival();
	const struct client *callers[] = { &client, &rival };
	struct call calls[] = { nfs3_mkdir(root, "new", with_mode(0755)),
				nfs3_mkdir(root, "new", with_mode(0755)) };
	const struct fault *stall =
		faulty_arm((struct faulty_rule){ _i & 1 ? FAULTY_OP(make) : FAULTY_ANNOUNCEMENT,
						 FAULTY_HANG, .after = _i & 1, .times = 1 });
	int first = _i >> 1;

	rpc_send(&client, calls[0]);
	faulty_await_hanging(stall, 1);
	let_rival_run(&rival, calls[1], FAULTY_OP(find));
	kill_and_resume(&rival);

	uint32_t one = nfs3_ask(callers[first], calls[first]).status;
	uint32_t other = nfs3_ask(callers[!first], calls[!first]).status;

	ck_assert_msg((one == NFS3_OK && other == NFS3ERR_EXIST) ||
			      (one == NFS3ERR_EXIST && other == NFS3_OK),
		      "they got %u and %u", one, other);
	ck_assert(local_exists("new"));
}
END_TEST

/* The rival has read the first call's data, so there is no doubt about which is the later one. */
START_TEST(a_retried_write_does_not_undo_a_later_one)
{
	serve(WORDS("-n", "4"));

	struct client rival = dial_rival();
	struct handle file = new_file("file", ".....", 0644);
	struct call first = nfs3_write_text(file, 0, "first");
	struct call later = nfs3_write_text(file, 0, "later");
	const struct fault *stall = _i ? FAULTY_ARM(write, FAULTY_HANG, .after = true, .times = 1)
				       : FAULTY_ARM(sync, FAULTY_HANG, .times = 1);

	rpc_send(&client, first);
	faulty_await_hanging(stall, 1);
	ck_assert_str_eq(local_contents("file", NULL), "first");
	let_rival_run(&rival, later, FAULTY_OP(find));
	kill_and_resume(&rival);
	ck_assert_uint_eq(nfs3_ask(&rival, later).status, NFS3_OK);
	succeeds(first);
	ck_assert_str_eq(local_contents("file", NULL), "later");
}
END_TEST

static const enum version hung_versions[] = { V3, V4_0, V4_2 };

/* A session's slot is waited for only so long, and then the client has to ask again. */
static uint32_t await_status(struct call call)
{
	uint32_t status = status_of(call, rpc_receive(&client));

	if (status == NFS4ERR_DELAY)
		wait_until((status = status_of(call, rpc_ask(&client, call))) != NFS4ERR_DELAY);
	return status;
}

START_TEST(settling_on_a_hung_disk_holds_up_only_the_retry)
{
	char other[PATH_MAX];

	scratch_directory(other);
	sandbox_mount_tmpfs(other, NULL);
	serve(WORDS("-n", "4", other));
	scene_set(hung_versions[_i]);

	struct call call = kind_named("REMOVE")->build();

	FAULTY_ARM(remove, FAULTY_KILL, .after = true, .times = 1);
	get_killed_by(call);

	struct fault *stall =
		FAULTY_ARM(lookup, FAULTY_HANG, .volume = server.directory, .times = 1);

	start_after_death();
	faulty_await_hanging(stall, 1);
	rpc_send(&client, call);

	struct client rival = dial_rival();
	struct call elsewhere = nfs3_mkdir(mount3(&rival, other), "new", with_mode(0755));

	ck_assert_uint_eq(nfs3_ask(&rival, elsewhere).status, NFS3_OK);
	ck_assert_int_eq(recovery("finished_calls"), 0);
	faulty_disarm(stall);
	ck_assert_uint_eq(await_status(call), NFS3_OK);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(remove)), 1);
	wait_until(recovery("finished_calls") == 1);
}
END_TEST

/* The call's export is not there yet when the daemon begins to serve. */
START_TEST(a_change_on_a_disk_that_hangs_through_the_start_is_not_made_twice)
{
	char other[PATH_MAX];

	scratch_directory(other);
	sandbox_mount_tmpfs(other, NULL);
	serve(WORDS("-n", "4", other));
	scene_set(V3);

	struct call call = kind_named("REMOVE")->build();

	FAULTY_ARM(remove, FAULTY_KILL, .after = true, .times = 1);
	get_killed_by(call);

	struct fault *stall = faulty_arm(
		(struct faulty_rule){ FAULTY_ANY, FAULTY_HANG, .volume = server.directory });

	start_after_death();
	mount3(&client, other);
	faulty_disarm(stall);
	ck_assert_uint_eq(status_of(call, scene_ask(call)), NFS3_OK);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(remove)), 1);
}
END_TEST

void add_race_tests(TCase *tests)
{
	tcase_add_loop_test(tests, of_two_clients_that_make_one_directory_just_one_succeeds, 0, 4);
	tcase_add_loop_test(tests, a_retried_write_does_not_undo_a_later_one, 0, 2);
	tcase_add_loop_test(tests, settling_on_a_hung_disk_holds_up_only_the_retry, 0,
			    COUNT_OF(hung_versions));
	tcase_add_test(tests, a_change_on_a_disk_that_hangs_through_the_start_is_not_made_twice);
}
