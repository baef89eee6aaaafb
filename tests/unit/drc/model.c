/*
 * Many threads take seeded random steps, and a reference model checks each answer of the cache. A
 * step holds its client's lock, so the model sees each client's steps in order, while other clients
 * and the tuner race with it in the same buckets.
 */
#include "tests/unit/drc/reference.h"
#include "tests/unit/drc/tuner.h"

enum {
	THREADS = 8,
	CLIENTS = 8,
	SEEDS = 2,
	STEPS = 6000, /* of each thread */
	OPEN_XIDS = 3, /* that a client may be using at one time */
	UNANSWERED_MAX = 8,
	STEPS_PER_PAUSE = 500,
};

/* The wait for an acknowledgement spans many steps, and no reply expires during a test. */
#define STEP_TIME (DRC_ACK_TIMEOUT / 100)
#define PAUSE (6 * SECOND) /* after which a running call takes no more retries of one sender */

struct slot {
	struct pending pending;
	struct reference *reference; /* NULL if this slot is free */
	const struct pending *joined_to; /* NULL if it runs */
};

struct client {
	pthread_mutex_t lock;
	struct fake_link *links[REFERENCE_PORTS];
	uint32_t xids[OPEN_XIDS];
	struct reference references[OPEN_XIDS];
	struct slot slots[UNANSWERED_MAX];
	uint64_t verdicts[DRC_WAIT + 1];
};

static struct client clients[CLIENTS];
static enum tuner_changes changes;
static uint64_t test_seed;

static void check_verdict(struct slot *slot, enum drc_verdict verdict)
{
	const struct pending *pending = &slot->pending;

	if (verdict == DRC_RUN)
		reference_ran(slot->reference, pending);
	else if (verdict == DRC_REPLAY)
		reference_replayed(slot->reference, pending);
	else if (verdict == DRC_JOINED)
		slot->joined_to = reference_joined(slot->reference, pending);
	else if (verdict == DRC_SURPLUS)
		reference_dropped(slot->reference, pending);
	else
		require(changes != MODE_AND_SIZE ||
				reference_has_reply(slot->reference, pending->request),
			"a new call waits although there is room");
	if (verdict != DRC_RUN && verdict != DRC_JOINED)
		slot->reference = NULL;
}

/* One call in four has a large bound. Its reply may be short, long, or too long for a low cap. */
static struct request with_its_length(struct request request)
{
	static const uint32_t lengths[] = { REPLY_ROOM, DRC_RESERVED_REPLY_MAX + 20, 3000, 8000 };

	if (request.xid % 4)
		return request;
	return with_long_bound(request, lengths[request.xid / 4 % COUNT_OF(lengths)]);
}

static void make_call(struct client *client, struct slot *slot, uint64_t *seed)
{
	uint32_t which = random_below(seed, OPEN_XIDS);
	uint32_t port = random_below(seed, REFERENCE_PORTS);
	struct request request = {
		.client = (uint8_t)(client - clients),
		.xid = client->xids[which] * OPEN_XIDS + which,
		.port = (uint16_t)(PORT + port),
		.link = random_below(seed, 4) ? client->links[port] : NULL,
	};
	unsigned epoch = tuner_epoch();

	*slot = (struct slot){ .reference = &client->references[which] };

	enum drc_verdict verdict = begin(&slot->pending, with_its_length(request));

	if (verdict == DRC_RUN && !slot->pending.call.entry) {
		require(tuner_was_off(epoch), "a call bypassed a cache that was on");
		return;
	}
	client->verdicts[verdict]++;
	check_verdict(slot, verdict);
}

static void finish_call(struct client *client, struct slot *slot)
{
	unsigned epoch = tuner_epoch();
	struct pending *joined = finish(&slot->pending);

	reference_finished(slot->reference, &slot->pending, tuner_was_off(epoch));
	for (; joined; joined = next_joined(joined)) {
		struct slot *other = (struct slot *)joined;

		require(other->joined_to == &slot->pending, "a call was answered by the wrong run");
		reference_sent(slot->reference, joined);
		other->joined_to = NULL;
		other->reference = NULL;
	}
	for (int i = 0; i < UNANSWERED_MAX; i++)
		require(client->slots[i].joined_to != &slot->pending, "a joined call got no reply");
	reference_sent(slot->reference, &slot->pending);
	slot->reference = NULL;
}

static bool is_in_use(const struct client *client, const void *link_or_reference)
{
	for (const struct slot *slot = client->slots; slot < client->slots + UNANSWERED_MAX; slot++)
		if (slot->reference && (slot->reference == link_or_reference ||
					slot->pending.request.link == link_or_reference))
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

static void use_next_xid(struct client *client, uint32_t which)
{
	if (is_in_use(client, &client->references[which]))
		return;
	client->xids[which]++;
	reference_reuse(&client->references[which]);
}

static void step(struct client *client, uint64_t *seed)
{
	struct slot *slot = &client->slots[random_below(seed, UNANSWERED_MAX)];
	uint32_t choice = random_below(seed, 20);

	now += random_below(seed, STEPS_PER_PAUSE) ? STEP_TIME : PAUSE;
	if (choice == 0)
		use_next_xid(client, random_below(seed, OPEN_XIDS));
	else if (choice < 8)
		disturb_link(client, seed);
	else if (slot->reference && !slot->joined_to)
		finish_call(client, slot);
	else if (!slot->reference && choice < 14)
		make_call(client, slot, seed);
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

static void finish_client(struct client *client, struct totals *totals)
{
	for (struct slot *slot = client->slots; slot < client->slots + UNANSWERED_MAX; slot++)
		if (slot->reference && !slot->joined_to)
			finish_call(client, slot);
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
	changes = (enum tuner_changes)(_i % TUNER_CHANGE_KINDS);
	tuner_start(changes, test_seed);
	for (struct client *client = clients; client < clients + CLIENTS; client++) {
		pthread_mutex_init(&client->lock, NULL);
		for (int port = 0; port < REFERENCE_PORTS; port++)
			client->links[port] = link_open();
	}
	on_threads(THREADS, take_steps);
	tuner_stop();
	for (int i = 0; i < CLIENTS; i++)
		finish_client(&clients[i], &totals);

	struct drc_stats stats = drc_stats(cache);

	for (int i = 0; i <= DRC_WAIT; i++)
		ck_assert_uint_gt(totals.verdicts[i], 0);
	ck_assert_uint_eq(stats.misses, totals.verdicts[DRC_RUN]);
	ck_assert_uint_eq(stats.hits, totals.verdicts[DRC_REPLAY]);
	ck_assert_uint_eq(stats.in_progress_hits,
			  totals.verdicts[DRC_JOINED] + totals.verdicts[DRC_SURPLUS]);
	ck_assert_uint_eq(stats.waits, totals.verdicts[DRC_WAIT]);
	ck_assert_uint_le(stats.bytes, stats.max_bytes);
	ck_assert_uint_le(totals.lost, stats.evictions);
	ck_assert_uint_le(totals.lost_datagrams, stats.early_evictions);
	ck_assert_int_eq(stats.evictions > 0, changes != MODE_AND_SIZE);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("model");

	tcase_add_loop_test(cache_case(suite, "model"),
			    the_cache_does_only_what_the_reference_allows, 0,
			    SEEDS * TUNER_CHANGE_KINDS);
	return suite;
}
