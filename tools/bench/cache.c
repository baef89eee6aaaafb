/* The duplicate-request cache alone, kept full, so that every call also pays for an eviction. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "drc/drc.h"
#include "server/base/clock.h"
#include "server/base/memory.h"
#include "tools/bench/benchmarks.h"
#include "tools/bench/rounds.h"

enum {
	THREADS_MAX = 8,
	CALLS_PER_ROUND = 800000,
	ARGUMENTS_SIZE = 64,
	HEADER_SIZE = 36,
	REPLY_SIZE = 160, /* a WRITE's */
};

struct contender {
	struct drc *drc;
	unsigned threads;
	uint32_t next_xid;
};

struct caller {
	const struct contender *contender;
	uint8_t address[16];
	pthread_t thread;
};

static void *make_calls(void *argument)
{
	static const uint8_t bytes[REPLY_SIZE];
	const struct caller *caller = argument;
	const struct contender *contender = caller->contender;
	struct drc *drc = contender->drc;
	uint8_t replay[REPLY_SIZE];
	uint64_t now = 0;

	for (uint32_t i = 0; i < CALLS_PER_ROUND / contender->threads; i++) {
		struct drc_call call = {
			.key = drc_identify(drc, caller->address, contender->next_xid + i,
					    (struct drc_bytes){ bytes, HEADER_SIZE },
					    (struct drc_bytes){ bytes, ARGUMENTS_SIZE }),
			.reply_max = REPLY_SIZE,
		};

		/* The clock is the caller's cost, not the cache's. */
		now = i % 64 ? now + 1 : clock_now();
		while (drc_begin(drc, &call, replay, now) == DRC_WAIT)
			continue;
		drc_finish(drc, &call, (struct drc_bytes){ bytes, REPLY_SIZE }, now);
	}
	return NULL;
}

static double measure(void *argument)
{
	struct contender *contender = argument;
	struct caller callers[THREADS_MAX];
	uint64_t start = clock_now();

	for (unsigned i = 0; i < contender->threads; i++) {
		callers[i] = (struct caller){ .contender = contender, .address[15] = (uint8_t)i };
		if (pthread_create(&callers[i].thread, NULL, make_calls, &callers[i]) != 0)
			give_up("cannot start a thread");
	}
	for (unsigned i = 0; i < contender->threads; i++)
		pthread_join(callers[i].thread, NULL);
	contender->next_xid += CALLS_PER_ROUND;
	return CALLS_PER_ROUND * 1e9 / (double)(clock_now() - start);
}

static void compare(unsigned threads, uint64_t mebibytes)
{
	struct contender sharded = { must(drc_new(&(struct drc_config){
					     DRC_SHARDED, DRC_HASH_SIZE_AUTO, mebibytes << 20 })),
				     threads, 0 };
	struct contender single = { must(drc_new(&(struct drc_config){
					    DRC_SINGLE, DRC_HASH_SIZE_AUTO, mebibytes << 20 })),
				    threads, 0 };
	struct figure figures[2];

	run_rounds(measure, (void *[]){ &sharded, &single }, COUNT_OF(figures), figures);
	printf("The cache alone, %u thread%s, full at %" PRIu64 " MiB with %" PRIu64 " entries\n",
	       threads, threads == 1 ? "" : "s", mebibytes, drc_stats(sharded.drc).entries);
	print_figure("sharded", &figures[0]);
	print_figure("single", &figures[1]);
	printf("  sharded / single: %.2f\n", figures[0].median / figures[1].median);
	drc_free(sharded.drc);
	drc_free(single.drc);
}

void bench_cache(void)
{
	static const uint64_t caps[] = { 5, 32 };

	for (size_t i = 0; i < COUNT_OF(caps); i++) {
		compare(1, caps[i]);
		compare(THREADS_MAX, caps[i]);
	}
}
