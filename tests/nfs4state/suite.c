/* NFSv4's clients, sessions, opens, locks and delegations, through a raw client. */
#include "tests/nfs4state/suite.h"

struct handle file;

static const char *const *flags_for(const char *lease_seconds, const char *delegations)
{
	const char **flags = keep(5 * sizeof(*flags));

	flags[0] = "--lease-seconds";
	flags[1] = lease_seconds;
	if (delegations) {
		flags[2] = "--delegations";
		flags[3] = delegations;
	}
	return flags;
}

void serve_with(const char *lease_seconds, const char *delegations)
{
	local_file("file", "text", 0666);
	serve_exports(SRV TO_ALL, flags_for(lease_seconds, delegations));
	enter(SRV);
	file = handle_of("file");
}

void serve_state(void)
{
	serve_with(LONG_LEASE, "off");
}

void restart_with(bool by_kill, const char *lease_seconds)
{
	(by_kill ? daemon_kill : daemon_stop)(&server);
	server.flags = flags_for(lease_seconds, "off");
	start_again();
}

struct client4 *new_client(const char *address, uint32_t minor)
{
	return nfs4_new(dial((struct route){ .from = address }), minor, address);
}

struct client4 *join(const char *address, uint32_t minor)
{
	return nfs4_start(dial((struct route){ .from = address }), minor, address);
}

struct client4 *join_with_callbacks(const char *address, uint32_t minor)
{
	struct client4 *self = new_client(address, minor);

	nfs4_accept_callbacks(self);
	nfs4_register(self);
	nfs4_finish_reclaims(self);
	return self;
}

void come_back(struct client4 *self)
{
	nfs4_reconnect(self);
	nfs4_register(self);
}

uint32_t renew(struct client4 *self)
{
	if (self->minor)
		return nfs4_ask(self, (struct ops){ 0 }).status;
	return nfs4_ask(self, OPS(op_with_client(OP_RENEW, self->id))).status;
}

uint32_t status_when_ended(const struct client4 *self)
{
	return self->minor ? NFS4ERR_BADSESSION : NFS4ERR_EXPIRED;
}

struct open_file expect_open(uint32_t status, struct client4 *self, struct handle at,
			     struct opening opening, int line)
{
	struct open_file open = nfs4_try_open(self, at, opening);

	require(open.status == status, "line %d: in 4.%u, OPEN gave %u instead of %u", line,
		self->minor, open.status, status);
	return open;
}

struct locker *new_locker(struct open_file open, const char *name)
{
	struct locker *locker = keep(sizeof(*locker));

	*locker = (struct locker){ .open = open, .owner = nfs4_new_owner(open.client, name) };
	return locker;
}

struct locker *locker_of(struct client4 *self)
{
	return new_locker(opens(NFS4_OK, self), "locker");
}

struct result4 try_lock(struct locker *locker, struct range range)
{
	const struct open_file *open = &locker->open;
	struct result4 result;

	if (locker->has_stateid) {
		result = nfs4_ask_as(open->client, locker->owner, open->handle,
				     op_lock(locker->owner, locker->stateid, range));
	} else {
		result = nfs4_ask_as(
			open->client, open->owner, open->handle,
			op_first_lock(open->owner, open->stateid, locker->owner, range));
		locker->owner->seqid++;
	}
	if (result.status == NFS4_OK) {
		locker->has_stateid = true;
		locker->stateid = result.stateid;
	}
	return result;
}

struct result4 expect_result(uint32_t status, struct result4 result, int line)
{
	require(result.status == status, "line %d: operation %u gave %u instead of %u", line,
		result.number, result.status, status);
	return result;
}

void unlock(struct locker *locker, struct range range)
{
	struct result4 result = nfs4_ask_as(locker->open.client, locker->owner, locker->open.handle,
					    op_locku(locker->owner, locker->stateid, range));

	ck_assert_uint_eq(result.status, NFS4_OK);
	locker->stateid = result.stateid;
}

struct machine *nlm_machine(const char *address)
{
	struct machine *machine = machine_new("old", (struct route){ .from = address });

	machine_listen(machine);
	return machine;
}

struct callback4 take_callback(struct client4 *self, uint32_t operation)
{
	struct callback4 callback = inbox_await(&self->inbox, &self->rpc);

	ck_assert_uint_eq(callback.operation, operation);
	ck_assert_uint_eq(callback.minor, self->minor);
	ck_assert(inbox_answer(&self->inbox, &callback, NFS4_OK));
	return callback;
}

uint32_t tested(struct client4 *self, struct stateid stateid)
{
	return succeeds4(self, op_test_stateid(stateid)).last->words[0];
}

int64_t nfs4_statistic(const char *name)
{
	return daemon_statistic(&server, keep_text("nfs4.%s", name));
}

void await_lapsed_clients(int count)
{
	wait_until(nfs4_statistic("lapsed_clients") >= count);
}

const char *control(const char *const *words)
{
	struct outcome outcome = daemon_control(&server, words);

	require(outcome.status == 0, "%s failed: %.1000s", words[0], outcome.errors);
	return outcome.output;
}

/* The first open of each client costs a sync. */
static void keep_state_in_memory(void)
{
	sandbox_mount_tmpfs(server.state, "mode=700");
}

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = box_suite("nfs4state", &tests);

	tcase_add_checked_fixture(tests, keep_state_in_memory, NULL);
	add_slot_tests(tests);
	add_retry_tests(tests);
	add_open_tests(tests);
	add_stateid_tests(tests);
	add_lock_tests(tests);
	add_lease_tests(tests);
	add_grace_tests(tests);
	add_delegation_tests(tests);
	add_recall_tests(tests);
	add_back_channel_tests(tests);
	add_kernel_tests(tests);
	add_race_tests(tests);
	add_limit_tests(tests);
	add_admin_tests(tests);
	return suite;
}
