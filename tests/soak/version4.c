#include "tests/soak/version4.h"

#include <unistd.h>

#include "tests/support/wire/translation.h"

enum {
	PUT_OFF_US = 10 * 1000
};

static struct client4 *self;
static struct open_file held;

static struct {
	struct owner owner;
	struct stateid stateid; /* its seqid is 0 until the first LOCK */
	bool is_held;
} lock;

/* A COMPOUND that has been answered. */
struct asked {
	struct answer answer;
	struct results results;
};

static bool says_state_is_lost(uint32_t status)
{
	return status == NFS4ERR_BADSESSION || status == NFS4ERR_STALE_CLIENTID ||
	       status == NFS4ERR_STALE_STATEID || status == NFS4ERR_BAD_STATEID ||
	       status == NFS4ERR_EXPIRED || status == NFS4ERR_ADMIN_REVOKED ||
	       status == NFS4ERR_BAD_SEQID || status == NFS4ERR_SEQ_MISORDERED ||
	       status == NFS4ERR_GRACE;
}

static bool says_to_ask_anew(uint32_t status)
{
	return status == NFS4ERR_DELAY || status == NFS4ERR_RETRY_UNCACHED_REP;
}

static struct asked exchange(struct call call, enum effect effect)
{
	struct answer answer = connection_ask(call, effect);

	return (struct asked){ answer, nfs4_decode(answer.reply) };
}

static void use_up_seqids(struct results results)
{
	for (int i = 0; i < results.count; i++) {
		uint32_t number = results.list[i].number;

		self->owner.seqid += number == OP_OPEN || number == OP_OPEN_CONFIRM ||
				     number == OP_CLOSE ||
				     (number == OP_LOCK && !lock.stateid.seqid);
		lock.owner.seqid += number == OP_LOCK || number == OP_LOCKU;
	}
}

/* As with Linux, only the reply to a change has to be kept in its slot. */
static struct asked ask(struct ops ops, enum effect effect)
{
	self->slot.uncached = effect == LOOKS;

	struct asked asked = exchange(nfs4_call(self, ops), effect);
	uint32_t status = asked.answer.status;

	use_up_seqids(asked.results);
	if (status == NFS4ERR_RETRY_UNCACHED_REP && effect != LOOKS)
		scoreboard_report(WRONG_ANSWERS, "a slot has not kept the reply to a change");
	if (says_state_is_lost(status))
		scoreboard_report(STATE_LOST, "operation %u gave %u", asked.results.last->number,
				  status);
	if (self->minor && asked.results.list->flags)
		scoreboard_report(STATE_LOST, "SEQUENCE has the flags %#x",
				  asked.results.list->flags);
	return asked;
}

static struct results expect(uint32_t status, struct results results)
{
	if (results.status != status)
		scoreboard_report(WRONG_ANSWERS, "operation %u gave %u instead of %u",
				  results.last->number, results.status, status);
	return results;
}

static void pause_before_retry(time_t began)
{
	require(time(NULL) - began < TIMEOUT_SECONDS, "a call is put off again and again");
	usleep(PUT_OFF_US);
}

/*
 * Registering
 */

/* A second EXCHANGE_ID has another reply and voids the first, and no cache is meant to stop that.
 */
static bool set_up_with(struct op op, struct result4 *result)
{
	struct results results =
		exchange(nfs4_compound(self->minor, OPS(op)), self->minor ? LOOKS : CHANGES_IN_SLOT)
			.results;

	if (results.status == NFS4ERR_STALE_CLIENTID)
		return false;
	*result = *expect(NFS4_OK, results).last;
	return true;
}

static bool introduce(void)
{
	struct result4 offer;
	struct result4 made;

	if (!set_up_with(self->minor ? op_exchange_id(self->name, self->verifier, 0)
				     : op_setclientid(self->name, self->verifier,
						      self->callback_address),
			 &offer) ||
	    !set_up_with(self->minor
				 ? op_create_session(offer.client_id, offer.sequence, 0, self->fore)
				 : op_setclientid_confirm(offer.client_id, offer.verifier),
			 &made))
		return false;
	self->slot = (struct slot){ .session = made.session, .seqid = 1 };
	self->owner = (struct owner){ .client_id = offer.client_id, .name = "opener" };
	lock.owner = (struct owner){ .client_id = offer.client_id, .name = "locker" };
	return true;
}

void version4_begin(uint32_t minor, const char *name)
{
	self = nfs4_new((struct client){ .socket = -1 }, minor, name);
	for (time_t began = time(NULL); !introduce();)
		pause_before_retry(began);
	if (minor)
		expect(NFS4_OK,
		       ask(OPS(op_with_word(OP_RECLAIM_COMPLETE, false)), CHANGES_IN_SLOT).results);
}

/*
 * Opens and locks
 */

static struct stateid change_state(struct handle file, struct op op)
{
	return expect(NFS4_OK, ask(OPS(op_putfh(file), op), CHANGES_IN_SLOT).results).last->stateid;
}

static struct open_file finish_opening(struct results results)
{
	struct result4 opened = result_of(expect(NFS4_OK, results), OP_OPEN);
	struct open_file file = { .handle = result_of(results, OP_GETFH).handle,
				  .stateid = opened.stateid };

	if (opened.flags & OPEN4_RESULT_CONFIRM)
		file.stateid =
			change_state(file.handle, op_open_confirm(&self->owner, file.stateid));
	return file;
}

static void close_file(struct open_file file)
{
	change_state(file.handle, op_close(&self->owner, file.stateid));
}

void version4_hold_open(struct handle directory, const char *name)
{
	struct op open = op_open(&self->owner, (struct opening){ .name = name });

	held = finish_opening(
		ask(OPS(op_putfh(directory), open, op_getfh()), CHANGES_IN_SLOT).results);
}

static void expect_lock_as_left(void)
{
	struct owner other = { .client_id = lock.owner.client_id, .name = "other" };
	struct op test = op_lockt(&other, (struct range){ 0 });
	struct results results;

	do
		results = ask(OPS(op_putfh(held.handle), test), LOOKS).results;
	while (results.status == NFS4ERR_RETRY_UNCACHED_REP);
	expect(lock.is_held ? NFS4ERR_DENIED : NFS4_OK, results);
}

void version4_lock_or_unlock(void)
{
	struct range all = { 0 };
	struct op op = lock.stateid.seqid
			       ? (lock.is_held ? op_locku : op_lock)(&lock.owner, lock.stateid, all)
			       : op_first_lock(&self->owner, held.stateid, &lock.owner, all);

	expect_lock_as_left();
	lock.stateid = change_state(held.handle, op);
	lock.is_held = !lock.is_held;
}

void version4_close(void)
{
	if (lock.is_held)
		version4_lock_or_unlock();
	close_file(held);
}

/*
 * The work
 */

struct answer version4_ask(struct call call, enum effect effect)
{
	bool opens = call.procedure == NFS3_CREATE;
	struct asked asked;

	for (time_t began = time(NULL);; pause_before_retry(began)) {
		asked = ask(translate_call(self, call, held.stateid),
			    opens ? CHANGES_IN_SLOT : effect);
		if (!says_to_ask_anew(asked.answer.status))
			break;
	}
	if (opens && asked.answer.status == NFS4_OK)
		close_file(finish_opening(asked.results));
	return asked.answer;
}
