#include "server/net/watchdog.h"

#include "server/base/counters.h"
#include "server/base/disks.h"
#include "server/base/wait.h"
#include "server/net/threads.h"

/*
 * Each check costs a wake-up, so the watchdog checks often only while loops run calls that may
 * block. A `nowait` call blocks only on a stalled disk. With no calls at all, the watchdog sleeps.
 */
#define FAST_TICK NS_PER_MS
#define SLOW_TICK (10 * NS_PER_MS)

/* How long a call may compute, or wait for a processor, before it counts as blocked. */
#define RUNNABLE_MAX (20 * NS_PER_MS)

/* A takeover stops a loop for up to two ticks, so a slow disk must not cause one after another. */
#define AVOID_PERIOD (100 * NS_PER_MS)

enum {
	NOWAIT_CALL = 1,
	BLOCKING_CALL = 2,
	FAST_TICKS_AFTER_CALL = 8,
};

static struct block_record *block_record_for(struct watchdog *watchdog, uint64_t filesystem,
					     bool nowait)
{
	return &(nowait ? watchdog->for_nowait
			: watchdog->for_blocking)[filesystem % BLOCK_RECORDS];
}

bool watchdog_allows(struct watchdog *watchdog, uint64_t filesystem, bool nowait)
{
	const struct block_record *record = block_record_for(watchdog, filesystem, nowait);

	return record->blocked_calls <= 0 && clock_now() >= record->avoid_until;
}

static void wake_if_awaited(struct watchdog *watchdog, unsigned kinds)
{
	if (watchdog->wake_for & kinds && atomic_exchange(&watchdog->wake_for, 0))
		sem_post(&watchdog->wake);
}

struct watched_call watchdog_begin(struct watchdog *watchdog, struct watched_loop *loop,
				   uint64_t filesystem, bool nowait)
{
	struct watched_call call = { loop, block_record_for(watchdog, filesystem, nowait),
				     ++loop->calls, nowait ? filesystem : 0 };
	unsigned kind = nowait ? NOWAIT_CALL : BLOCKING_CALL;

	atomic_store_explicit(&loop->record, call.record, memory_order_release);
	atomic_store_explicit(&loop->disk, call.disk, memory_order_release);
	loop->running = call.number;
	if (!(watchdog->kinds_begun & kind)) {
		watchdog->kinds_begun |= kind;
		wake_if_awaited(watchdog, kind);
	}
	return call;
}

/* The loop's thread and the watchdog both try to clear `running`, and the winner has the loop. */
bool watchdog_end(const struct watched_call *call)
{
	struct block_record *record = call->record;
	uint64_t number = call->number;

	if (atomic_compare_exchange_strong(&call->loop->running, &number, 0))
		return true;
	record->avoid_until = clock_now() + AVOID_PERIOD;
	record->blocked_calls--;
	disk_wait_end(call->disk);
	return false;
}

static void take_over(struct watchdog *watchdog, struct watched_loop *loop, uint64_t number)
{
	struct block_record *record = loop->record;
	uint64_t disk = loop->disk;

	/* This comes first, as the call may end the wait as soon as it has lost the loop. */
	disk_wait_begin(disk, loop->seen_since);
	if (!atomic_compare_exchange_strong(&loop->running, &number, 0)) {
		disk_wait_end(disk);
		return;
	}
	record->blocked_calls++;
	counter_add(COUNT_LOOP_TAKEOVERS);
	pool_start_resident(watchdog->pool, &loop->job);
}

/* True if the loop is in a call. */
static bool check(struct watchdog *watchdog, struct watched_loop *loop, uint64_t now)
{
	uint64_t running = loop->running;

	if (running != loop->seen_running) {
		loop->seen_running = running;
		loop->seen_since = now;
	} else if (running && now - loop->seen_since >= FAST_TICK &&
		   (now - loop->seen_since >= RUNNABLE_MAX || !thread_is_runnable(loop->thread))) {
		take_over(watchdog, loop, running);
	}
	return running;
}

/* Returns early when a call of one of the `kinds` begins. A `limit` of 0 means none. */
static void pause_until(struct watchdog *watchdog, unsigned kinds, uint64_t limit)
{
	struct timespec until = wait_deadline(CLOCK_MONOTONIC, limit);

	watchdog->wake_for = kinds;
	wake_if_awaited(watchdog, watchdog->kinds_begun);
	if (limit)
		sem_clockwait(&watchdog->wake, CLOCK_MONOTONIC, &until);
	else
		sem_wait(&watchdog->wake);
	watchdog->wake_for = 0;
}

static void *run(void *argument)
{
	struct watchdog *watchdog = argument;
	unsigned fast_ticks_left = 0;

	pthread_setname_np(pthread_self(), "watchdog");
	while (!watchdog->stopping) {
		unsigned begun = atomic_exchange(&watchdog->kinds_begun, 0);
		uint64_t now = clock_now();
		bool in_call = false;

		for (unsigned i = 0; i < watchdog->loop_count; i++)
			in_call |= check(watchdog, watchdog->loops[i], now);
		if (begun & BLOCKING_CALL)
			fast_ticks_left = FAST_TICKS_AFTER_CALL;
		if (fast_ticks_left) {
			fast_ticks_left--;
			pause_until(watchdog, 0, FAST_TICK);
		} else if (begun || in_call) {
			pause_until(watchdog, BLOCKING_CALL, SLOW_TICK);
		} else {
			pause_until(watchdog, NOWAIT_CALL | BLOCKING_CALL, 0);
		}
	}
	return NULL;
}

bool watchdog_start(struct watchdog *watchdog)
{
	sem_init(&watchdog->wake, 0, 0);
	watchdog->started = pthread_create(&watchdog->thread, NULL, run, watchdog) == 0;
	return watchdog->started;
}

void watchdog_stop(struct watchdog *watchdog)
{
	if (!watchdog->started)
		return;
	watchdog->started = false;
	watchdog->stopping = true;
	sem_post(&watchdog->wake);
	pthread_join(watchdog->thread, NULL);
}
