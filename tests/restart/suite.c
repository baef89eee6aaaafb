/* What outlives a restart of the daemon, through raw clients. */
#include "tests/restart/suite.h"

#include "tests/support/box/privilege.h"

enum {
	FOLLOWED_MAX = 32
};

static struct client *followed[FOLLOWED_MAX];
static int followed_count;

void write_settings(const char *text)
{
	local_file("/etc/shardnfs.conf", text, 0644);
}

void serve_with(const char *settings)
{
	write_settings(settings);
	local_file("file", "text", 0666);
	serve_exports(SRV TO_ALL, server.flags);
	follow(&client);
	enter(SRV);
	file = handle_of("file");
}

void follow(struct client *connection)
{
	require(followed_count < FOLLOWED_MAX, "too many clients for one test");
	followed[followed_count++] = connection;
}

struct client4 *member(const char *address, uint32_t minor)
{
	struct client4 *self = join(address, minor);

	follow(&self->rpc);
	return self;
}

struct client4 *caller(const char *address, uint32_t minor)
{
	struct client4 *self = join_with_callbacks(address, minor);

	follow(&self->rpc);
	return self;
}

struct machine *host(const char *name, const char *address)
{
	struct machine *machine = nlm_machine(address);

	machine->name = name;
	follow(&machine->client);
	return machine;
}

void reconnect_all(void)
{
	for (int i = 0; i < followed_count; i++) {
		rpc_reset(followed[i]);
		*followed[i] = rpc_connect(followed[i]->route);
	}
}

void go_down(enum way way)
{
	(way == BY_KILL ? daemon_kill : daemon_stop)(&server);
}

void come_up(void)
{
	daemon_start(&server, server.flags);
	reconnect_all();
}

static void restart_once(enum way way)
{
	if (way == BY_COMMAND) {
		daemon_restart(&server);
		return;
	}
	go_down(way);
	daemon_start(&server, server.flags);
}

void restart(enum way way)
{
	if (way == BY_ALL_IN_A_ROW)
		for (enum way each = 0; each < SINGLE_WAYS; each++)
			restart_once(each);
	restart_once(way == BY_ALL_IN_A_ROW ? BY_KILL : way);
	reconnect_all();
}

void reboot_daemon(void)
{
	go_down(BY_KILL);
	daemon_lose_live_state(&server);
	come_up();
}

void expect_no_grace(void)
{
	static const char address[] = "127.0.0.99";
	struct machine *machine = machine_new("newcomer", (struct route){ .from = address });
	struct client4 *newcomer = join(address, 1);
	struct open_file open = nfs4_try_open(
		newcomer, root,
		(struct opening){ .name = "file", .access = READING, .deny = DENY_BOTH });

	ck_assert_uint_ne(open.status, NFS4ERR_GRACE);
	if (open.status == NFS4_OK)
		nfs4_close(&open);
	ck_assert_uint_ne(nlm_ask(machine, NLM(TEST, machine, 0, .shared = true)).status,
			  NLM4_DENIED_GRACE_PERIOD);
	ck_assert_int_eq(daemon_statistic(&server, "file_locks.grace_seconds_left"), 0);
	ck_assert_int_eq(times_logged("reclaim"), 0);
}

void bind_back_channel(struct client4 *self)
{
	struct op binding = op_bind_conn_to_session(self->slot.session, CDFC4_BACK_OR_BOTH);

	if (self->minor)
		ck_assert_uint_eq(nfs4_ask_bare(self, OPS(binding)).status, NFS4_OK);
}

struct locker *lock_new_file(struct client4 *self, const char *name)
{
	struct locker *locker = new_locker(nfs4_create(self, root, name), name);

	locks(NFS4_OK, locker, 0);
	return locker;
}

uint32_t take_notice(struct machine *machine)
{
	uint32_t state = 0;

	for (int i = 0; i < 2; i++) {
		struct callback notice = machine_await(machine, NSM_PROGRAM, NSM1_NOTIFY);

		get_text(&notice.call.arguments);
		state = get_u32(&notice.call.arguments);
		callback_reply(&notice, (struct xdr){ 0 });
	}
	return state;
}

int64_t recovery(const char *name)
{
	return daemon_statistic(&server, keep_text("recovery.%s", name));
}

/* The first open or lock of each client costs a sync, as does each start. */
static void keep_state_in_memory(void)
{
	sandbox_mount_tmpfs(server.state, "mode=700");
}

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = box_suite("restart", &tests);

	test_needs_privileges();
	tcase_add_checked_fixture(tests, keep_state_in_memory, NULL);
	add_session_tests(tests);
	add_holding_tests(tests);
	add_nlm_tests(tests);
	add_callback_tests(tests);
	add_lease_tests(tests);
	add_loss_tests(tests);
	add_volume_tests(tests);
	add_model_tests(tests);
	add_in_place_tests(tests);
	add_refusal_tests(tests);
	add_store_tests(tests);
	return suite;
}
