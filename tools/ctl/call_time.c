#include "tools/ctl/call_time.h"

#include <math.h>

#include "tools/ctl/load.h"

/* The event loops search the cache before a call reaches the pool, so that time is left out. */
bool call_time_threads_mostly_wait(struct interval interval)
{
	return interval_delta(interval, "process.cpu_ns") -
		       interval_delta(interval, "drc.long_search_ns") <
	       interval_delta(interval, "threads.busy_ns") / 2;
}

/*
 * An event loop looks up its calls in the cache one after another. So a slow look-up also delays
 * the calls behind it, and their wait is divided among the things that the server spent its time
 * on.
 */
struct call_time call_time_in(struct interval interval)
{
	struct load load = load_total(interval);
	double for_thread = interval_delta(interval, "threads.queue_wait_ns");
	double for_locks = interval_delta(interval, "drc.lock.wait_ns");
	double in_chains = interval_delta(interval, "drc.long_search_ns");
	/* A call that is stuck has not been counted for its procedure yet, but for the pool. */
	double in_filesystem =
		fmax(load.filesystem_ns, interval_delta(interval, "threads.busy_ns"));
	double on_loops = fmax(load.queued_ns - for_thread, for_locks + in_chains);
	double work = for_locks + fmax(in_chains, interval_delta(interval, "process.cpu_ns"));
	double delay_per_work = fmax(1, ratio_or_zero(on_loops, work));
	double whole = on_loops + for_thread + in_filesystem;

	return (struct call_time){ share_of(for_thread, whole),
				   share_of(for_locks * delay_per_work, whole),
				   share_of(in_chains * delay_per_work, whole),
				   share_of(in_filesystem, whole) };
}
