/* Many threads ask for the same few calls at once, and the test itself takes no lock. */
#include <sched.h>
#include <stdlib.h>

#include "tests/unit/drc/tuner.h"

enum {
	THREADS = 8,
	STEPS = 5000, /* of each thread */
	ASKS_FOR_EACH = 8,
	WINDOW = 16, /* calls that are being asked for at one time */
	CALLS = THREADS * STEPS / ASKS_FOR_EACH + WINDOW,
};

static struct {
	_Atomic unsigned runs;
	_Atomic bool running;
} calls[CALLS];

static _Atomic unsigned asked;
static _Atomic unsigned unanswered;

static unsigned add_relaxed(_Atomic unsigned *counter, int amount)
{
	return atomic_fetch_add_explicit(counter, (unsigned)amount, memory_order_relaxed);
}

static void run(struct pending *pending)
{
	uint32_t xid = pending->request.xid;

	require(!atomic_exchange_explicit(&calls[xid].running, true, memory_order_relaxed),
		"call %u runs twice at once", xid);
	add_relaxed(&calls[xid].runs, 1);
	if (xid % 16 == 0)
		sched_yield();
	atomic_store_explicit(&calls[xid].running, false, memory_order_relaxed);

	for (struct pending *joined = finish(pending), *next; joined; joined = next) {
		next = next_joined(joined);
		free(joined);
		add_relaxed(&unanswered, -1);
	}
}

/* No reply is ever acknowledged, so whatever its port, each of these is a retry. */
static void ask_at_random(int thread)
{
	struct fake_link *link = link_open();
	uint64_t seed = (uint64_t)thread + 1;

	link->broken = thread % 2;
	for (int i = 0; i < STEPS; i++) {
		uint32_t xid = add_relaxed(&asked, 1) / ASKS_FOR_EACH + random_below(&seed, WINDOW);
		struct request request = via(datagram(xid % 3, xid), PORT + thread, link);
		struct pending *pending = malloc(sizeof(*pending));

		if (xid % 8 == 0)
			request = with_long_bound(request, 3000);
		tuner_tick();
		now += DRC_ACK_TIMEOUT / 20;

		enum drc_verdict verdict = begin(pending, request);

		if (verdict == DRC_RUN)
			run(pending);
		if (verdict == DRC_JOINED)
			add_relaxed(&unanswered, 1);
		else
			free(pending);
	}
}

START_TEST(a_call_runs_again_only_after_an_eviction)
{
	uint64_t repeats = 0;

	tuner_start((enum tuner_changes)_i, 1);
	on_threads(THREADS, ask_at_random);
	tuner_stop();
	for (int i = 0; i < CALLS; i++)
		repeats += calls[i].runs > 1 ? calls[i].runs - 1 : 0;

	struct drc_stats stats = drc_stats(cache);

	ck_assert_uint_eq(unanswered, 0);
	ck_assert_uint_gt(stats.hits, 0);
	ck_assert_uint_le(repeats, stats.early_evictions);
	ck_assert_int_eq(stats.evictions > 0, _i == ALSO_LOW_CAPS);
	ck_assert_uint_eq(stats.entries + stats.evictions, stats.misses);

	/* Every byte that was charged has been refunded. */
	reconfigure(DRC_OFF, DRC_HASH_SIZE_AUTO, MIB);
	ck_assert_uint_eq(drc_stats(cache).bytes, 0);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("storm");

	tcase_add_loop_test(cache_case(suite, "storm"), a_call_runs_again_only_after_an_eviction,
			    MODE_AND_SIZE, ALSO_OFF);
	return suite;
}
