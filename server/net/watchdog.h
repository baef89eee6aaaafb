/*
 * A loop's thread runs many calls itself, and any of them may block after all. The watchdog notices
 * that, and gives the loop to another thread of the pool. The first thread finishes its call, and
 * is then an ordinary worker.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "server/net/pool.h"

enum {
	LOOPS_MAX = 8,
	BLOCK_RECORDS = 64,
};

/* Whether calls on a filesystem have blocked a loop. Several filesystems may share one of these. */
struct block_record {
	_Atomic int blocked_calls;
	_Atomic uint64_t avoid_until;
};

/* What the watchdog knows of one loop. */
struct watched_loop {
	struct job job; /* runs the loop */
	_Atomic pid_t thread;
	uint64_t calls; /* only for the loop's thread */
	_Atomic uint64_t running; /* the number of the call that it is in, or 0 */
	struct block_record *_Atomic record; /* for that call */
	_Atomic uint64_t disk; /* and its filesystem, unless the pool knows of the call */

	/* Only the watchdog's thread uses these. */
	uint64_t seen_running;
	uint64_t seen_since;
};

/* Set the first three members, and leave the rest zero. */
struct watchdog {
	struct pool *pool;
	struct watched_loop *loops[LOOPS_MAX];
	unsigned loop_count;

	pthread_t thread;
	bool started;
	sem_t wake;
	_Atomic unsigned kinds_begun; /* the kinds of call begun since the last check */
	_Atomic unsigned wake_for; /* the kinds for which a loop must wake it */
	_Atomic bool stopping;

	/* These are separate because a frozen filesystem blocks changes but not cached reads. */
	struct block_record for_nowait[BLOCK_RECORDS];
	struct block_record for_blocking[BLOCK_RECORDS];
};

bool watchdog_start(struct watchdog *watchdog);
void watchdog_stop(struct watchdog *watchdog);

/* One call's time on a loop. */
struct watched_call {
	struct watched_loop *loop;
	struct block_record *record;
	uint64_t number;
	uint64_t disk;
};

/* False if such calls have lately blocked a loop, and this one should go to a worker. */
bool watchdog_allows(struct watchdog *watchdog, uint64_t filesystem, bool nowait);

/* Between these two, the thread must not touch the loop, which may be given away at any moment. */
struct watched_call watchdog_begin(struct watchdog *watchdog, struct watched_loop *loop,
				   uint64_t filesystem, bool nowait);

/* False if the loop has been given away. */
bool watchdog_end(const struct watched_call *call);
