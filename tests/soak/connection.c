#include "tests/soak/connection.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/wire/chance.h"
#include "tests/support/wire/nfs4_results.h"

#define NO_FAULT TALLIES

enum {
	ODDS = 64, /* each kind of fault hits one transmission in this many */
	RECENT = 8,
	UDP_TIMEOUT_MS = 50,
};

/* A change, and the first reply to it. Both outlast keep_release(). */
struct exchange {
	uint32_t xid;
	uint32_t procedure;
	bool is_version4;
	enum effect effect;
	uint64_t kills; /* before the first reply */
	struct xdr call;
	struct xdr reply;
};

static struct route own_route;
static struct identity own_identity;
static struct client wire = { .socket = -1 };
static uint64_t outages_before; /* those that had ended when `wire` was connected */
static struct exchange recent[RECENT];
static unsigned changes_made;

void connection_open(struct route route, struct identity identity)
{
	own_route = route;
	own_identity = identity;
}

static void cut(void)
{
	if (wire.socket >= 0)
		rpc_reset(&wire);
}

static bool try_to_connect(void)
{
	if (wire.socket >= 0)
		return true;
	outages_before = scoreboard->outages_ended;
	return rpc_try_connect(own_route, &wire);
}

/* Only an outage may end a connection. UDP is refused until the next daemon is there. */
static void recover_from_error(void)
{
	if (own_route.udp) {
		usleep(2000);
		return;
	}
	if (scoreboard->outages_begun == outages_before)
		scoreboard_report(WRONG_ANSWERS, "the daemon has ended the connection");
	cut();
}

/* An error shows when the reply is awaited. */
static void transmit(struct xdr message, bool whole)
{
	struct xdr record = rpc_frame(&wire, message);

	send(wire.socket, record.bytes, whole ? record.length : chance_below(record.length),
	     MSG_NOSIGNAL);
}

static bool await_input(void)
{
	struct pollfd input = { .fd = wire.socket, .events = POLLIN };
	bool came = poll(&input, 1, own_route.udp ? UDP_TIMEOUT_MS : TIMEOUT_SECONDS * 1000) > 0;

	require(came || own_route.udp, "a call over TCP got no reply");
	return came;
}

static void store(struct xdr *copy, struct xdr bytes)
{
	free(copy->bytes);
	*copy = (struct xdr){ .bytes = malloc(bytes.length), .length = bytes.length };
	require(copy->bytes, "no memory for %zu bytes", bytes.length);
	memcpy(copy->bytes, bytes.bytes, bytes.length);
}

static uint32_t status_of(struct reply reply)
{
	struct xdr results = rpc_results(reply);

	return get_u32(&results);
}

/* In version 4, these say that the call has not run, and are no reply for the daemon to keep. */
static bool is_refusal(struct reply reply)
{
	uint32_t status = status_of(reply);

	return status == NFS4ERR_SEQ_MISORDERED || status == NFS4ERR_DELAY;
}

/* Another copy of the call is running on the slot, so it is to be sent again just as it is. */
static bool has_met_busy_slot(struct call call, struct reply reply)
{
	return call.version == NFS_V4 && status_of(reply) == NFS4ERR_DELAY &&
	       nfs4_decode(reply).last->number == OP_SEQUENCE;
}

static void compare_with_first(struct reply reply)
{
	for (struct exchange *known = recent; known < recent + RECENT; known++) {
		if (known->xid != reply.xid)
			continue;

		bool refused = known->is_version4 && is_refusal(reply);

		if (!known->reply.length) {
			store(&known->reply, reply.message);
			known->reply.length = refused ? 0 : known->reply.length;
			known->kills = scoreboard->tallies[KILLS];
			return;
		}

		/* A slot keeps only its last reply. Changes of names are also in the cache. */
		if (refused && known->effect == CHANGES_IN_SLOT)
			return;
		scoreboard->tallies[REPLIES_COMPARED]++;
		if (!same_bytes(known->reply, reply.message))
			scoreboard_report(
				RAN_TWICE,
				"call %#x of procedure %u ran twice: another reply came, with "
				"status %u, and the first was after %ju kills",
				reply.xid, known->procedure, status_of(reply),
				(uintmax_t)known->kills);
	}
}

static bool receive(uint32_t xid, struct reply *reply)
{
	while (await_input()) {
		if (!rpc_try_receive(&wire, reply)) {
			recover_from_error();
			break;
		}
		compare_with_first(*reply);
		if (reply->xid == xid)
			return true;
	}
	return false;
}

/*
 * docs/drc.md promises nothing to a client that retries on the same connection and then changes
 * port.
 */
static enum tally draw_fault(void)
{
	enum tally fault = REPLY_LOST + chance_below(ODDS);

	if (fault > CUT_AFTER_REPLY)
		return NO_FAULT;
	if (fault >= CUT_IN_CALL)
		return own_route.udp ? NO_FAULT : fault;
	return own_route.from_port ? fault : NO_FAULT;
}

static bool duplicate_earlier_change(void)
{
	const struct exchange *earlier = &one_of(recent);

	if (earlier->reply.length)
		transmit(earlier->call, true);
	return earlier->reply.length > 0;
}

static bool attempt(uint32_t xid, struct xdr message, struct reply *reply)
{
	enum tally fault = draw_fault();

	if (fault == DUPLICATED_LATE && !duplicate_earlier_change())
		fault = NO_FAULT;
	transmit(message, fault != CUT_IN_CALL);
	if (fault == DUPLICATED)
		transmit(message, true);

	if (fault == CUT_IN_REPLY)
		await_input();
	else if (fault != CUT_IN_CALL && fault != CUT_AFTER_CALL && !receive(xid, reply))
		return false;
	if (fault == NO_FAULT)
		return true;
	scoreboard->tallies[fault]++;
	if (fault >= CUT_IN_CALL)
		cut();
	return fault == DUPLICATED || fault == DUPLICATED_LATE;
}

static void remember(struct call call, struct xdr message, enum effect effect)
{
	struct exchange *exchange = &recent[changes_made++ % RECENT];

	exchange->xid = call.xid;
	exchange->procedure = call.procedure;
	exchange->is_version4 = call.version == NFS_V4;
	exchange->effect = effect;
	exchange->reply.length = 0;
	store(&exchange->call, message);
	scoreboard->tallies[CHANGES]++;
}

struct answer connection_ask(struct call call, enum effect effect)
{
	struct xdr message = rpc_encode(&own_identity, call);
	struct answer answer = { 0 };

	if (effect != LOOKS)
		remember(call, message, effect);
	wait_until(try_to_connect());

	uint64_t kills = scoreboard->tallies[KILLS];
	time_t began = time(NULL);

	while (!attempt(call.xid, message, &answer.reply) ||
	       has_met_busy_slot(call, answer.reply)) {
		require(time(NULL) - began < TIMEOUT_SECONDS, "a call's retries got no reply");
		wait_until(try_to_connect());
	}
	scoreboard->tallies[CALLS]++;
	if (effect != LOOKS && scoreboard->tallies[KILLS] != kills)
		scoreboard->tallies[IN_FLIGHT_AT_KILL]++;
	answer.status = status_of(answer.reply);
	return answer;
}
