/* NLM and NSM, through a raw client. */
#include "tests/locks/suite.h"

#include <errno.h>
#include <sys/mount.h>
#include <unistd.h>

#include "tests/support/box/privilege.h"

enum {
	VIEW_SIZE = 12
};

struct machine *ann, *ben, *cat;
struct handle file;

/* It stays open, as closing any descriptor of the file would free the process's locks. */
static int local_descriptor;

static struct machine *listening(const char *name, const char *address)
{
	struct machine *machine = machine_new(name, (struct route){ .from = address });

	machine_listen(machine);
	return machine;
}

void serve_locks(const char *exports, const char *const *flags)
{
	local_descriptor = open("file", O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	must(local_descriptor);
	serve_exports(exports ? exports : SRV TO_ALL,
		      flags ? flags : WORDS("--grace-seconds", "1"));
	enter(SRV);
	file = handle_of("file");
	ann = listening("ann", ANN);
	ben = listening("ben", BEN);
	cat = listening("cat", CAT);
}

void start_with_flags(const char *const *flags)
{
	server.flags = flags;
	start_again();
	machine_reconnect(ann);
	machine_reconnect(ben);
	machine_reconnect(cat);
}

void start_with(const char *grace_seconds)
{
	start_with_flags(WORDS("--grace-seconds", grace_seconds));
}

void restart(bool by_kill, const char *grace_seconds)
{
	(by_kill ? daemon_kill : daemon_stop)(&server);
	daemon_lose_live_state(&server);
	start_with(grace_seconds);
}

int fill_state_directory(void)
{
	int ballast = 0;

	/* The daemon would remove this list, and so make room. */
	unlink(keep_text("%s/grace-files", server.state));
	must(mount(NULL, server.state, NULL, MS_REMOUNT, "nr_inodes=64"));
	while (mkdir(keep_text("%s/%d", server.state, ballast), 0700) == 0)
		ballast++;
	return ballast;
}

void make_room(int ballast)
{
	while (ballast > 0)
		must(rmdir(keep_text("%s/%d", server.state, --ballast)));
}

struct answer expect_answer(uint32_t status, struct machine *machine, struct call call, int line)
{
	struct answer answer = nlm_ask(machine, call);

	require(answer.status == status, "line %d: procedure %u gave %s instead of %s", line,
		call.procedure, nlmstat4_to_str((int)answer.status), nlmstat4_to_str((int)status));
	return answer;
}

struct call expect_blocked(struct machine *machine, struct call call, int line)
{
	expect_answer(NLM4_BLOCKED, machine, call, line);
	return call;
}

void take_grant(struct machine *machine, struct call lock, uint32_t status)
{
	struct grant grant = nlm_await_grant(machine, lock);

	nlm_answer_grant(machine, &grant, status);
}

void announce(const struct machine *sender, uint32_t program, const char *name, uint32_t state)
{
	struct xdr results =
		rpc_results(rpc_ask(&sender->client, restart_notice(program, name, state)));

	get_end(&results);
}

bool lock_locally(short type, off_t offset, off_t length)
{
	struct flock lock = { .l_type = type, .l_start = offset, .l_len = length };
	bool taken = fcntl(local_descriptor, F_SETLK, &lock) == 0;

	require(taken || errno == EAGAIN, "cannot lock: %s", last_error());
	return taken;
}

const char *local_view(void)
{
	char *view = keep_repeated('.', VIEW_SIZE);

	for (int i = 0; i < VIEW_SIZE; i++) {
		struct flock lock = { .l_type = F_WRLCK, .l_start = i, .l_len = 1 };

		must(fcntl(local_descriptor, F_GETLK, &lock));
		if (lock.l_type != F_UNLCK)
			view[i] = lock.l_type == F_WRLCK ? 'w' : 'r';
	}
	return view;
}

const char *locks_listed(void)
{
	struct outcome listing = daemon_control(&server, WORDS("locks"));

	ck_assert_int_eq(listing.status, 0);
	return listing.output;
}

int64_t lock_statistic(const char *name)
{
	return daemon_statistic(&server, keep_text("file_locks.%s", name));
}

/* The first lock of each host costs a sync. */
static void keep_state_in_memory(void)
{
	sandbox_mount_tmpfs(server.state, "mode=700");
}

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = box_suite("locks", &tests);

	test_needs_privileges();
	test_needs_program("ip");
	tcase_add_checked_fixture(tests, keep_state_in_memory, NULL);
	add_range_tests(tests);
	add_waiting_tests(tests);
	add_share_tests(tests);
	add_access_tests(tests);
	add_limit_tests(tests);
	add_notice_tests(tests);
	add_grace_tests(tests);
	add_grace_file_tests(tests);
	add_stall_tests(tests);
	return suite;
}
