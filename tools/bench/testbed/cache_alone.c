#include "tools/bench/testbed/cache_alone.h"

#include <stdlib.h>
#include <string.h>

#include "drc/drc.h"
#include "server/base/clock.h"
#include "server/base/memory.h"
#include "tools/bench/common/fail.h"

/* The sizes are those of a WRITE. */
enum {
	WRITE_ENTRY_SIZE = 320, /* in the cache */
	ARGUMENTS_SIZE = 64,
	HEADER_SIZE = 36,
	REPLY_SIZE = 160,
	CALLS_PER_CLOCK_READ = 64, /* so that the clock's cost is not measured */
};

struct caller {
	struct drc *drc;
	uint8_t address[16];
	uint32_t xid;
	uint64_t max;
	uint64_t deadline;
	uint64_t calls;
	pthread_t thread;
};

static void *make_calls(void *argument)
{
	static const uint8_t bytes[REPLY_SIZE];
	struct caller *caller = argument;
	struct caller own = *caller; /* a copy, to avoid false sharing */
	uint8_t replay[REPLY_SIZE];
	uint64_t now = clock_now();

	for (own.calls = 0; own.calls < own.max && (now < own.deadline || !own.calls);
	     own.calls++) {
		struct drc_call call = {
			.key = drc_identify(own.drc, own.address, own.xid++,
					    (struct drc_bytes){ bytes, HEADER_SIZE },
					    (struct drc_bytes){ bytes, ARGUMENTS_SIZE }),
			.reply_max = REPLY_SIZE,
		};

		now = own.calls % CALLS_PER_CLOCK_READ ? now + 1
		      : fail_is_interrupted()          ? own.deadline
						       : clock_now();
		while (drc_begin(own.drc, &call, replay, now) == DRC_WAIT)
			continue;
		drc_finish(own.drc, &call, (struct drc_bytes){ bytes, REPLY_SIZE }, now);
	}
	caller->calls = own.calls;
	caller->xid = own.xid;
	return NULL;
}

/* Returns the number of calls. */
static double call_from_all(struct caller *callers, size_t count, uint64_t max, uint64_t deadline)
{
	double calls = 0;

	for (size_t i = 0; i < count; i++) {
		callers[i].max = max / count + 1;
		callers[i].deadline = deadline;
		if (pthread_create(&callers[i].thread, NULL, make_calls, &callers[i]) != 0)
			fail("cannot start %zu threads", count);
	}
	for (size_t i = 0; i < count; i++) {
		pthread_join(callers[i].thread, NULL);
		calls += (double)callers[i].calls;
	}
	fail_if_interrupted();
	return calls;
}

/* A cache that was filled and emptied has its pages mapped, as in a long-running daemon. */
static void empty(struct drc *drc, struct drc_config config)
{
	if (!drc_configure(drc,
			   &(struct drc_config){ DRC_OFF, config.hash_size, config.max_bytes }) ||
	    !drc_configure(drc, &config))
		fail("cannot empty the cache");
}

struct result cache_alone_measure(const struct trial *trial)
{
	struct drc_config config = { (enum drc_mode)trial->drc,
				     trial->drc_hash_size == AUTO ? DRC_HASH_SIZE_AUTO
								  : (uint32_t)trial->drc_hash_size,
				     trial->drc_max_bytes };
	struct caller *callers = must_calloc(trial->connections, sizeof(*callers));
	struct drc *drc = must(drc_new(&config));
	uint64_t room = config.max_bytes / WRITE_ENTRY_SIZE;
	bool fills = trial->duration_ms == AUTO;
	struct result result = result_empty();

	for (size_t i = 0; i < trial->connections; i++) {
		callers[i].drc = drc;
		memcpy(callers[i].address, &i, sizeof(i));
	}
	call_from_all(callers, trial->connections, room + room / 4, INT64_MAX);
	if (fills)
		empty(drc, config);

	struct drc_stats before = drc_stats(drc);
	uint64_t start = clock_now();
	double calls =
		call_from_all(callers, trial->connections, fills ? room - room / 16 : INT64_MAX,
			      fills ? INT64_MAX : start + trial->duration_ms * NS_PER_MS);
	double seconds = (double)(clock_now() - start) / 1e9;
	struct drc_stats after = drc_stats(drc);

	result.metrics[OPS_PER_SECOND] = calls / seconds;
	result.metrics[LOCK_ACQUISITIONS] =
		(double)(after.lock.acquisitions - before.lock.acquisitions);
	result.metrics[LOCK_CONTENDED] = (double)(after.lock.contended - before.lock.contended);
	result.metrics[LOCK_WAIT_MS] = (double)(after.lock.wait_ns - before.lock.wait_ns) / 1e6;
	result.metrics[LOCK_WAIT_MS_PER_SECOND] = result.metrics[LOCK_WAIT_MS] / seconds;
	result.metrics[CHAIN_LENGTH] = (double)after.entries / after.hash_size;
	drc_free(drc);
	free(callers);
	return result;
}
