#include "tests/retry/proxy/faults.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/retry/proxy/calls.h"

enum fault {
	DUPLICATED,
	DUPLICATED_LATE,
	DELAYED,
	RESET_BEFORE_CALL,
	RESET_AFTER_CALL,
	REPLY_DROPPED_AND_RESET,
	REPLY_DROPPED,
	FAULTS
};

static const char *const fault_names[FAULTS] = {
	[DUPLICATED] = "duplicated",
	[DUPLICATED_LATE] = "duplicated-late",
	[DELAYED] = "delayed",
	[RESET_BEFORE_CALL] = "reset-before-call",
	[RESET_AFTER_CALL] = "reset-after-call",
	[REPLY_DROPPED_AND_RESET] = "reply-dropped-and-reset",
	[REPLY_DROPPED] = "reply-dropped",
};

enum {
	ODDS = 32, /* each kind of fault hits one call in this many */
	DELAY_MAX_MS = 10,
	CALLS_MAX = 1 << 16,
};

static unsigned short random_state[3];
static bool client_waits;
static enum fault faults_in_use;
static unsigned occurred[FAULTS];
static uint64_t distinct_calls[CALLS_MAX];
static unsigned distinct_count;

void faults_begin(unsigned seed, enum client_habit habit)
{
	random_state[1] = (unsigned short)seed;
	random_state[2] = (unsigned short)(seed >> 16);
	client_waits = habit == CLIENT_WAITS;
	faults_in_use = habit == CLIENT_RETRANSMITS ? FAULTS : REPLY_DROPPED;
}

static unsigned random_below(unsigned limit)
{
	return (unsigned)(erand48(random_state) * limit);
}

static void note_change(uint64_t change)
{
	for (unsigned i = 0; i < distinct_count; i++)
		if (distinct_calls[i] == change)
			return;
	if (distinct_count == CALLS_MAX)
		errx(EXIT_FAILURE, "there are too many calls");
	distinct_calls[distinct_count++] = change;
}

/*
 * Returns FAULTS for no fault. A client backs off for seconds if a connection ends before its first
 * reply.
 */
static enum fault draw_fault(const struct relay *relay)
{
	enum fault fault = random_below(ODDS);

	if (fault >= faults_in_use || (fault >= RESET_BEFORE_CALL && !relay->has_answered) ||
	    (fault >= REPLY_DROPPED_AND_RESET && relay->plan != PASS_REPLY))
		return FAULTS;
	return fault;
}

bool faults_pass_call(struct relay *relay, const struct record *call, uint64_t now)
{
	uint64_t change = change_made_by(call);
	enum fault fault = FAULTS;

	relay->awaits_reply = true;
	relay->latest_xid = record_word(call, AT_XID);
	if (change) {
		note_change(change);
		fault = draw_fault(relay);
	}
	if ((fault == DELAYED || fault == DUPLICATED_LATE) &&
	    !relay_hold(relay, call, now + 1 + random_below(DELAY_MAX_MS)))
		fault = FAULTS;
	if (fault != DELAYED && fault != RESET_BEFORE_CALL)
		side_write(&relay->server, call);
	if (fault == DUPLICATED)
		side_write(&relay->server, call);

	if (fault == REPLY_DROPPED || fault == REPLY_DROPPED_AND_RESET) {
		relay->plan = fault == REPLY_DROPPED ? DROP_REPLY : DROP_REPLY_AND_RESET;
		relay->planned_xid = relay->latest_xid;
	} else if (fault != FAULTS) {
		occurred[fault]++;
	}
	return fault != RESET_BEFORE_CALL && fault != RESET_AFTER_CALL;
}

bool faults_pass_reply(struct relay *relay, const struct record *reply)
{
	uint32_t xid = record_word(reply, AT_XID);

	/*
	 * libnfs 4.0 keeps a half-read record across a reconnection, and never finds its place
	 * again. Only the reply to a duplicate can be half read when a reset comes.
	 */
	if (client_waits && (!relay->awaits_reply || xid != relay->latest_xid))
		return true;
	if (relay->plan == PASS_REPLY || xid != relay->planned_xid) {
		side_write(&relay->client, reply);
		relay->awaits_reply = false;
		relay->has_answered = true;
		return true;
	}

	bool reset = relay->plan == DROP_REPLY_AND_RESET;

	occurred[reset ? REPLY_DROPPED_AND_RESET : REPLY_DROPPED]++;
	relay->plan = PASS_REPLY;
	return !reset;
}

void faults_report(void)
{
	printf("calls %u\n", distinct_count);
	for (enum fault fault = 0; fault < faults_in_use; fault++)
		printf("%s %u\n", fault_names[fault], occurred[fault]);
}
