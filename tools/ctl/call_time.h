/* Where the calls of an interval spent their time in the server. */
#pragma once

#include <stdbool.h>

#include "tools/ctl/interval.h"

/* Shares of the time from a call's arrival to its reply. What is left over is other work. */
struct call_time {
	double for_thread; /* waiting for a thread of the pool */
	double for_cache_locks;
	double in_long_chains; /* with the waits for the locks, which a search holds meanwhile */
	double in_filesystem;
	double for_nfs4_tables;
};

struct call_time call_time_in(struct interval interval);

/* The time for which the pool's threads were busy, but not waiting for the cache's locks. */
double call_time_threads_worked_ns(struct interval interval);

/* Whether they spent most of that time blocked, and not on a processor. */
bool call_time_threads_mostly_wait(struct interval interval);
