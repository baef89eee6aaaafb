/* The duplicate-request cache alone: while it has room, and full, when every call also evicts. */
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
	CALLS_WHEN_FULL = 200000,
	CALLS_WITH_ROOM = 96000, /* nearly fill the default cap */
	ARGUMENTS_SIZE = 64,
	HEADER_SIZE = 36,
	REPLY_SIZE = 160, /* a WRITE's */
};

struct contender {
	struct drc *drc;
	struct drc_config config;
	unsigned threads;
	uint32_t calls; /* in each round */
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

	for (uint32_t i = 0; i < contender->calls / contender->threads; i++) {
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

static void empty(const struct contender *contender)
{
	struct drc_config off = contender->config;

	off.mode = DRC_OFF;
	if (!drc_configure(contender->drc, &off) ||
	    !drc_configure(contender->drc, &contender->config))
		give_up("cannot empty the cache");
}

static double measure(void *argument)
{
	struct contender *contender = argument;
	struct caller callers[THREADS_MAX];

	if (contender->calls == CALLS_WITH_ROOM)
		empty(contender);

	uint64_t start = clock_now();

	for (unsigned i = 0; i < contender->threads; i++) {
		callers[i] = (struct caller){ .contender = contender, .address[15] = (uint8_t)i };
		if (pthread_create(&callers[i].thread, NULL, make_calls, &callers[i]) != 0)
			give_up("cannot start a thread");
	}
	for (unsigned i = 0; i < contender->threads; i++)
		pthread_join(callers[i].thread, NULL);
	contender->next_xid += contender->calls;
	return contender->calls * 1e9 / (double)(clock_now() - start);
}

static struct contender contender_for(enum drc_mode mode, unsigned threads, uint64_t mebibytes,
				      uint32_t calls)
{
	struct drc_config config = { mode, DRC_HASH_SIZE_AUTO, mebibytes << 20 };

	return (struct contender){ must(drc_new(&config)), config, threads, calls, 0 };
}

static void compare(unsigned threads, uint64_t mebibytes, uint32_t calls)
{
	struct contender sharded = contender_for(DRC_SHARDED, threads, mebibytes, calls);
	struct contender single = contender_for(DRC_SINGLE, threads, mebibytes, calls);
	struct figure figures[2];

	run_rounds(measure, (void *[]){ &sharded, &single }, COUNT_OF(figures), figures);
	printf("The cache alone, %u thread%s, %s %" PRIu64 " MiB with %" PRIu64 " entries\n",
	       threads, threads == 1 ? "" : "s", calls == CALLS_WITH_ROOM ? "filling" : "full at",
	       mebibytes, drc_stats(sharded.drc).entries);
	print_figure("sharded", &figures[0]);
	print_figure("single", &figures[1]);
	print_ratio("sharded", &figures[0], "single", &figures[1]);
	drc_free(sharded.drc);
	drc_free(single.drc);
}

void bench_cache(void)
{
	for (unsigned threads = 1; threads <= THREADS_MAX; threads *= THREADS_MAX) {
		compare(threads, 32, CALLS_WITH_ROOM);
		compare(threads, 5, CALLS_WHEN_FULL);
		compare(threads, 32, CALLS_WHEN_FULL);
	}
}
