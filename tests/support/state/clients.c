#include "tests/support/state/clients.h"

struct handle file;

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
