/*
 * Which connections to close, and when. A client loses nothing by it: it connects again and repeats
 * its calls, which the cache then answers.
 */
#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/net/connection.h"

/* Two ticks without progress, for a connection that holds memory for which others are waiting. */
#define SHORT_TIMEOUT (TICK_MS * NS_PER_MS * 3 / 2)

/*
 * An NFSv4 client repeats a discarded call only on a new connection. Its other calls go on till
 * then.
 */
#define DISCARD_TIMEOUT (5 * NS_PER_SECOND)

enum {
	CANDIDATES = 64,
	STRIDE = 32 * 1024,
};

/*
 * True if it has a partly received call or an unread reply. One that waits for memory counts too if
 * it holds a large part of a call, since two such connections could wait for each other for ever.
 */
static bool is_stalled(struct connection *connection)
{
	return connection->reserved > (connection->phase == WAITING ? SMALL_RECORD : 0) ||
	       (connection->outbox.calls && outbox_is_blocked(&connection->outbox));
}

/* Progress is a whole call or reply, or STRIDE bytes of one. A byte now and then is not enough. */
static bool has_progressed(struct connection *connection, unsigned unanswered)
{
	uint64_t progress = 2 * connection->calls_taken - unanswered;
	uint64_t bytes = connection->acknowledged + connection->reader.length;

	if (progress == connection->progress && bytes < connection->bytes_at_progress + STRIDE)
		return false;
	connection->progress = progress;
	connection->bytes_at_progress = bytes;
	return true;
}

static void give_up(struct connection *connection, enum counter counter, const char *reason)
{
	counter_add(counter);
	intake_reset_for(connection, reason);
}

void timeouts_check(struct connection *connection, uint64_t now)
{
	const struct net_limits *limits = &connection->quota.quotas->limits;
	unsigned unanswered = connection->outbox.calls;
	bool progressed = has_progressed(connection, unanswered);
	bool stalled = is_stalled(connection);

	if (progressed || unanswered || connection->reserved || connection->phase == WAITING)
		connection->last_active = now;
	if (progressed || !stalled)
		connection->last_unstalled = now;
	if (connection->outbox.broken)
		return;

	uint64_t stalled_for = now - connection->last_unstalled;

	if (stalled_for >= limits->stall_seconds * NS_PER_SECOND) {
		give_up(connection, COUNT_CLOSED_STALLED,
			"it has been stuck in a call or a reply for --stall-seconds");
	} else if (stalled && stalled_for >= SHORT_TIMEOUT &&
		   quota_blocks_others(connection->quota)) {
		give_up(connection, COUNT_CLOSED_FOR_MEMORY,
			"it holds memory for which others wait, and does not go on: see "
			"--max-buffered");
	} else if (connection->phase == READING &&
		   now - connection->last_active >= limits->idle_seconds * NS_PER_SECOND) {
		counter_add(COUNT_CLOSED_IDLE);
		intake_stop(connection);
	} else if (connection->discarded_at && now >= connection->discarded_at + DISCARD_TIMEOUT) {
		intake_stop(connection);
	}
}

/*
 * Orders connections for closing: first those of the address with more connections, then those that
 * have never made a call, then the one that has been idle for longer.
 */
static bool goes_before(const struct connection *one, const struct connection *other)
{
	unsigned connections_of_one = one->quota.own->connections;
	unsigned connections_of_other = other->quota.own->connections;

	if (one->quota.own != other->quota.own && connections_of_one != connections_of_other)
		return connections_of_one > connections_of_other;
	if (!one->calls_taken != !other->calls_taken)
		return !one->calls_taken;
	return one->last_active < other->last_active;
}

/* Examines only CANDIDATES connections and rotates the list, so that each search stays cheap. */
static struct connection *find_victim(struct loop *loop, struct quota arriving, bool only_own)
{
	struct connection *victim = NULL;

	for (int i = 0; i < CANDIDATES && !TAILQ_EMPTY(&loop->connections); i++) {
		struct connection *each = TAILQ_FIRST(&loop->connections);
		bool eligible =
			each->quota.own == arriving.own ||
			(!only_own && each->quota.own->connections > arriving.own->connections);

		TAILQ_REMOVE(&loop->connections, each, neighbours);
		TAILQ_INSERT_TAIL(&loop->connections, each, neighbours);
		/* One with calls still running would keep its descriptor until they end. */
		if (eligible && each->phase < DRAINING && (!victim || goes_before(each, victim)) &&
		    (!each->outbox.calls || outbox_is_blocked(&each->outbox)))
			victim = each;
	}
	return victim;
}

bool timeouts_make_room(struct loop *loop, struct quota arriving)
{
	const struct quotas *quotas = arriving.quotas;
	bool own_is_full =
		arriving.own->connections >= connections_for_one_address(&quotas->limits);

	if (!own_is_full && quotas->all.connections < quotas->limits.connections)
		return true;

	struct connection *victim = find_victim(loop, arriving, own_is_full);

	if (victim)
		give_up(victim, COUNT_CLOSED_FOR_ROOM,
			"it makes room for a new one: see --max-connections");
	return victim != NULL;
}
