/*
 * Random steps on many threads, each judged by the reference. A step holds its client's lock, which
 * gives the reference an order, while other clients and the tuner race it in the same buckets.
 */
#include "tests/unit/drc/reference.h"
#include "tests/unit/drc/tuner.h"

enum {
	THREADS = 8,
	CLIENTS = 8,
	SEEDS = 2,
	STEPS = 6000, /* of each thread */
	OPEN_XIDS = 3, /* that a client may be asking about */
	UNANSWERED_MAX = 8,
};

/* Many steps fit into the wait for an acknowledgement, and all of them into a reply's life. */
#define STEP_TIME (DRC_ACK_PATIENCE / 100)

struct ask {
	struct pending pending;
	struct reference *reference; /* NULL if this place is free */
	const struct pending *joined_to; /* NULL if it runs */
};

struct client {
	pthread_mutex_t lock;
	struct fake_link *links[REFERENCE_PORTS];
	uint32_t xids[OPEN_XIDS];
	struct reference references[OPEN_XIDS];
	struct ask asks[UNANSWERED_MAX];
	uint64_t verdicts[DRC_WAIT + 1];
};

static struct client clients[CLIENTS];
static enum mischief mischief;
static uint64_t test_seed;

static void judge(struct ask *ask, enum drc_verdict verdict)
{
	const struct pending *pending = &ask->pending;

	if (verdict == DRC_RUN)
		reference_ran(ask->reference, pending);
	else if (verdict == DRC_REPLAY)
		reference_replayed(ask->reference, pending);
	else if (verdict == DRC_JOINED)
		ask->joined_to = reference_joined(ask->reference, pending);
	else
		require(mischief != RESHAPING ||
				reference_has_reply(ask->reference, pending->request),
			"a new call waits although there is room");
	if (verdict == DRC_REPLAY || verdict == DRC_WAIT)
		ask->reference = NULL;
}

/* One call in four has a large bound. Its reply may be short, long, or too long for a low cap. */
static struct request with_its_length(struct request request)
{
	static const uint32_t lengths[] = { REPLY_ROOM, DRC_RESERVED_REPLY_MAX + 20, 3000, 8000 };

	if (request.xid % 4)
		return request;
	return with_long_bound(request, lengths[request.xid / 4 % COUNT_OF(lengths)]);
}

static void make_call(struct client *client, struct ask *ask, uint64_t *seed)
{
	uint32_t which = random_below(seed, OPEN_XIDS);
	uint32_t port = random_below(seed, REFERENCE_PORTS);
	struct request request = {
		.client = (uint8_t)(client - clients),
		.xid = client->xids[which] * OPEN_XIDS + which,
		.port = (uint16_t)(PORT + port),
		.link = random_below(seed, 4) ? client->links[port] : NULL,
	};
	unsigned moment = tuner_moment();

	*ask = (struct ask){ .reference = &client->references[which] };

	enum drc_verdict verdict = begin(&ask->pending, with_its_length(request));

	if (verdict == DRC_RUN && !ask->pending.call.entry) {
		require(tuner_was_off(moment), "a call bypassed a cache that was on");
		return;
	}
	client->verdicts[verdict]++;
	judge(ask, verdict);
}

static void finish_call(struct client *client, struct ask *ask)
{
	unsigned moment = tuner_moment();
	struct pending *joined = finish(&ask->pending);

	reference_finished(ask->reference, &ask->pending, tuner_was_off(moment));
	for (; joined; joined = next_joined(joined)) {
		struct ask *other = (struct ask *)joined;

		require(other->joined_to == &ask->pending, "a call was answered by the wrong run");
		reference_sent(ask->reference, joined);
		other->joined_to = NULL;
		other->reference = NULL;
	}
	for (int i = 0; i < UNANSWERED_MAX; i++)
		require(client->asks[i].joined_to != &ask->pending, "a joined call got no reply");
	reference_sent(ask->reference, &ask->pending);
	ask->reference = NULL;
}

static bool is_in_use(const struct client *client, const void *link_or_reference)
{
	for (const struct ask *ask = client->asks; ask < client->asks + UNANSWERED_MAX; ask++)
		if (ask->reference && (ask->reference == link_or_reference ||
				       ask->pending.request.link == link_or_reference))
			return true;
	return false;
}

static void disturb_link(struct client *client, uint64_t *seed)
{
	struct fake_link **link = &client->links[random_below(seed, REFERENCE_PORTS)];
	uint32_t choice = random_below(seed, 11);

	if (choice < 7) {
		link_acknowledge(*link);
	} else if (choice == 7) {
		(*link)->broken = true;
		drc_link_refresh((*link)->link);
	} else if (choice == 8) {
		(*link)->closed = true;
	} else if (!is_in_use(client, *link)) {
		link_close(*link);
		*link = link_open();
	}
}

static void move_on(struct client *client, uint32_t which)
{
	if (is_in_use(client, &client->references[which]))
		return;
	client->xids[which]++;
	reference_reuse(&client->references[which]);
}

static void step(struct client *client, uint64_t *seed)
{
	struct ask *ask = &client->asks[random_below(seed, UNANSWERED_MAX)];
	uint32_t choice = random_below(seed, 20);

	now += STEP_TIME;
	if (choice == 0)
		move_on(client, random_below(seed, OPEN_XIDS));
	else if (choice < 8)
		disturb_link(client, seed);
	else if (ask->reference && !ask->joined_to)
		finish_call(client, ask);
	else if (!ask->reference && choice < 14)
		make_call(client, ask, seed);
}

static void take_steps(int thread)
{
	uint64_t seed = test_seed * THREADS + (uint64_t)thread;

	for (int i = 0; i < STEPS; i++) {
		struct client *client = &clients[random_below(&seed, CLIENTS)];

		tuner_tick();
		pthread_mutex_lock(&client->lock);
		step(client, &seed);
		pthread_mutex_unlock(&client->lock);
	}
}

struct totals {
	uint64_t verdicts[DRC_WAIT + 1];
	uint64_t lost;
	uint64_t lost_datagrams;
};

static void wind_up(struct client *client, struct totals *totals)
{
	for (struct ask *ask = client->asks; ask < client->asks + UNANSWERED_MAX; ask++)
		if (ask->reference && !ask->joined_to)
			finish_call(client, ask);
	for (int i = 0; i <= DRC_WAIT; i++)
		totals->verdicts[i] += client->verdicts[i];
	for (int i = 0; i < OPEN_XIDS; i++) {
		totals->lost += client->references[i].lost;
		totals->lost_datagrams += client->references[i].lost_datagrams;
	}
}

START_TEST(the_cache_does_only_what_the_reference_allows)
{
	struct totals totals = { 0 };

	test_seed = (uint64_t)_i + 1;
	mischief = (enum mischief)(_i % MISCHIEFS);
	tuner_start(mischief, test_seed);
	for (struct client *client = clients; client < clients + CLIENTS; client++) {
		pthread_mutex_init(&client->lock, NULL);
		for (int port = 0; port < REFERENCE_PORTS; port++)
			client->links[port] = link_open();
	}
	on_threads(THREADS, take_steps);
	tuner_stop();
	for (int i = 0; i < CLIENTS; i++)
		wind_up(&clients[i], &totals);

	struct drc_stats stats = drc_stats(cache);

	for (int i = 0; i <= DRC_WAIT; i++)
		ck_assert_uint_gt(totals.verdicts[i], 0);
	ck_assert_uint_eq(stats.misses, totals.verdicts[DRC_RUN]);
	ck_assert_uint_eq(stats.hits, totals.verdicts[DRC_REPLAY]);
	ck_assert_uint_eq(stats.in_progress_hits, totals.verdicts[DRC_JOINED]);
	ck_assert_uint_eq(stats.waits, totals.verdicts[DRC_WAIT]);
	ck_assert_uint_le(stats.bytes, stats.max_bytes);
	ck_assert_uint_le(totals.lost, stats.evictions);
	ck_assert_uint_le(totals.lost_datagrams, stats.early_evictions);
	ck_assert_int_eq(stats.evictions > 0, mischief != RESHAPING);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("model");

	tcase_add_loop_test(cache_case(suite, "model"),
			    the_cache_does_only_what_the_reference_allows, 0, SEEDS * MISCHIEFS);
	return suite;
}
