#include "tests/soak/version4.h"

#include <unistd.h>

#include "tests/support/wire/translation.h"

enum {
	PUT_OFF_US = 10 * 1000
};

static struct client4 *self;
static bool is_registered;

static struct {
	struct handle directory;
	const char *name; /* NULL while nothing is held */
	struct open_file file;
} held;

/* A COMPOUND that has been answered. */
struct asked {
	struct answer answer;
	struct results results;
};

void version4_begin(uint32_t minor, const char *name)
{
	self = nfs4_new((struct client){ .socket = -1 }, minor, name);
}

static bool says_state_is_lost(uint32_t status)
{
	return status == NFS4ERR_BADSESSION || status == NFS4ERR_STALE_CLIENTID ||
	       status == NFS4ERR_STALE_STATEID;
}

static bool says_to_ask_anew(uint32_t status)
{
	return status == NFS4ERR_DELAY || status == NFS4ERR_GRACE ||
	       status == NFS4ERR_RETRY_UNCACHED_REP;
}

static struct asked exchange(struct call call, enum effect effect)
{
	struct answer answer = connection_ask(call, effect);

	return (struct asked){ answer, nfs4_decode(answer.reply) };
}

/* As with Linux, only the reply to a change has to be kept in its slot. */
static struct asked ask(struct ops ops, enum effect effect)
{
	self->slot.uncached = effect == LOOKS;

	struct asked asked = exchange(nfs4_call(self, ops), effect);

	for (int i = 0; i < asked.results.count; i++) {
		uint32_t number = asked.results.list[i].number;

		self->owner.seqid +=
			number == OP_OPEN || number == OP_OPEN_CONFIRM || number == OP_CLOSE;
	}
	if (asked.answer.status == NFS4ERR_RETRY_UNCACHED_REP && effect != LOOKS)
		scoreboard_report(WRONG_ANSWERS, "a slot has not kept the reply to a change");
	if (says_state_is_lost(asked.answer.status))
		is_registered = false;
	return asked;
}

/* False if the daemon has restarted. Any other error is reported. */
static bool has_succeeded(struct results results)
{
	if (results.status != NFS4_OK && !says_state_is_lost(results.status))
		scoreboard_report(WRONG_ANSWERS, "operation %u gave %u", results.last->number,
				  results.status);
	return results.status == NFS4_OK;
}

static void pause_before_retry(time_t began)
{
	require(time(NULL) - began < TIMEOUT_SECONDS, "a call is put off again and again");
	usleep(PUT_OFF_US);
}

/*
 * Opens. Each of these steps is false if the daemon has restarted.
 */

static bool take_stateid(struct open_file *file, struct op op)
{
	struct results results = ask(OPS(op_putfh(file->handle), op), UNSAVED).results;

	file->stateid = results.last->stateid;
	return has_succeeded(results);
}

static bool finish_opening(struct open_file *file, struct results results)
{
	if (!has_succeeded(results))
		return false;

	struct result4 opened = result_of(results, OP_OPEN);

	file->handle = result_of(results, OP_GETFH).handle;
	file->stateid = opened.stateid;
	return !(opened.flags & OPEN4_RESULT_CONFIRM) ||
	       take_stateid(file, op_open_confirm(&self->owner, file->stateid));
}

static bool open_held(struct handle at, struct opening opening)
{
	for (time_t began = time(NULL);; pause_before_retry(began)) {
		struct results results =
			ask(OPS(op_putfh(at), op_open(&self->owner, opening), op_getfh()), UNSAVED)
				.results;

		if (!says_to_ask_anew(results.status))
			return finish_opening(&held.file, results);
	}
}

/*
 * Registering
 */

/* A second EXCHANGE_ID has another reply, and no cache is meant to prevent that. */
static bool set_up_with(struct op op, struct result4 *result)
{
	struct results results =
		exchange(nfs4_compound(self->minor, OPS(op)), self->minor ? LOOKS : UNSAVED)
			.results;

	*result = *results.last;
	return has_succeeded(results);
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
	return true;
}

static bool reclaim(void)
{
	if (!held.name)
		return true;
	if (!open_held(held.file.handle, (struct opening){ .claim = CLAIM_PREVIOUS }))
		return false;
	scoreboard->tallies[OPENS_RECLAIMED]++;
	return true;
}

/* In 4.0, an ordinary OPEN is the only way to say so. */
static bool finish_reclaims(void)
{
	if (self->minor)
		return has_succeeded(
			ask(OPS(op_with_word(OP_RECLAIM_COMPLETE, false)), UNSAVED).results);
	return !held.name || open_held(held.directory, (struct opening){ .name = held.name });
}

static void register_if_need_be(void)
{
	for (time_t began = time(NULL); !is_registered;) {
		is_registered = introduce() && reclaim() && finish_reclaims();
		if (!is_registered)
			pause_before_retry(began);
	}
}

/*
 * The work
 */

struct answer version4_ask(struct call call, enum effect effect)
{
	bool opens = call.procedure == NFS3_CREATE;
	bool may_have_run = false;
	struct open_file made;
	struct asked asked;

	for (time_t began = time(NULL);; pause_before_retry(began)) {
		register_if_need_be();
		asked = ask(translate_call(self, call, held.file.stateid),
			    opens ? UNSAVED : effect);
		may_have_run |= asked.answer.may_be_second_run;
		if (is_registered && !says_to_ask_anew(asked.answer.status))
			break;
	}

	/* A restart closes the new file just as well. */
	if (opens && asked.answer.status == NFS4_OK && finish_opening(&made, asked.results))
		take_stateid(&made, op_close(&self->owner, made.stateid));
	asked.answer.may_be_second_run = may_have_run;
	return asked.answer;
}

void version4_hold_open(struct handle directory, const char *name)
{
	do
		register_if_need_be();
	while (!open_held(directory, (struct opening){ .name = name }));
	held.directory = directory;
	held.name = name;
}

void version4_close(void)
{
	take_stateid(&held.file, op_close(&self->owner, held.file.stateid));
	held.name = NULL;
}

void version4_renew(void)
{
	version4_ask(nfs3_read(held.file.handle, 0, 1), LOOKS);
}
