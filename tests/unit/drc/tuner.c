#include "tests/unit/drc/tuner.h"

#include <semaphore.h>

enum {
	TICKS_BETWEEN_CHANGES = 256
};

static struct {
	pthread_t thread;
	sem_t due;
	sem_t done;
	enum tuner_changes changes;
	uint64_t seed;
	_Atomic unsigned ticks;
	_Atomic unsigned epoch; /* odd while the cache may be off */
	_Atomic bool stopping;
} tuner;

static void change_something(void)
{
	static const uint32_t sizes[] = { DRC_HASH_SIZE_AUTO, 20, 200, 1000, 4096 };
	static const uint64_t caps[] = { DRC_BYTES_MIN, 6000, 20000, LARGE_CAP / 8 };
	uint32_t size = sizes[random_below(&tuner.seed, COUNT_OF(sizes))];
	uint64_t cap = caps[random_below(&tuner.seed, COUNT_OF(caps))];
	enum drc_mode mode = random_below(&tuner.seed, tuner.changes == ALSO_OFF ? 3 : 2);

	if (mode == DRC_OFF && tuner.epoch % 2 == 0)
		tuner.epoch++;
	reconfigure(mode, size,
		    tuner.changes == MODE_AND_SIZE ? caps[COUNT_OF(caps) - 1] * 2 : cap);
	if (mode != DRC_OFF && tuner.epoch % 2 == 1)
		tuner.epoch++;
}

static bool no_counter_went_down(const struct drc_stats *was, const struct drc_stats *is)
{
	return is->hits >= was->hits && is->misses >= was->misses &&
	       is->in_progress_hits >= was->in_progress_hits && is->evictions >= was->evictions &&
	       is->early_evictions >= was->early_evictions && is->waits >= was->waits &&
	       is->lock.acquisitions >= was->lock.acquisitions &&
	       is->lock.contended >= was->lock.contended && is->lock.wait_ns >= was->lock.wait_ns;
}

static void *run(void *unused)
{
	struct drc_stats before = drc_stats(cache);

	while (sem_wait(&tuner.due) == 0 && !tuner.stopping) {
		change_something();
		drc_expire(cache, now);

		struct drc_stats after = drc_stats(cache);

		require(no_counter_went_down(&before, &after), "a counter went down");
		before = after;
		sem_post(&tuner.done);
	}
	return unused;
}

void tuner_start(enum tuner_changes changes, uint64_t seed)
{
	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, LARGE_CAP);
	tuner.changes = changes;
	tuner.seed = seed;
	sem_init(&tuner.due, 0, 0);
	sem_init(&tuner.done, 0, 1);
	ck_assert_int_eq(pthread_create(&tuner.thread, NULL, run, NULL), 0);
}

/* Relaxed, so that it adds no ordering that would hide a race from the thread sanitizer. */
void tuner_tick(void)
{
	if (atomic_fetch_add_explicit(&tuner.ticks, 1, memory_order_relaxed) %
	    TICKS_BETWEEN_CHANGES)
		return;
	sem_wait(&tuner.done);
	sem_post(&tuner.due);
}

void tuner_stop(void)
{
	sem_wait(&tuner.done);
	tuner.stopping = true;
	sem_post(&tuner.due);
	pthread_join(tuner.thread, NULL);
}

unsigned tuner_epoch(void)
{
	return tuner.epoch;
}

bool tuner_was_off(unsigned since)
{
	return since % 2 == 1 || tuner.epoch != since;
}
