#include "tools/ctl/call_time.h"

#include <math.h>

#include "tools/ctl/load.h"
#include "tools/ctl/nfs4.h"

double call_time_threads_worked_ns(struct interval interval)
{
	return fmax(0, interval_delta(interval, "threads.busy_ns") -
			       interval_delta(interval, "drc.lock.wait_ns") -
			       nfs4_lock_wait_ns(interval));
}

/* The event loops search the cache before a call reaches the pool, so that time is left out. */
bool call_time_threads_mostly_wait(struct interval interval)
{
	return fmax(0, interval_delta(interval, "process.cpu_ns") -
			       interval_delta(interval, "drc.long_search_ns")) <
	       call_time_threads_worked_ns(interval) / 2;
}

/*
 * Calls queue behind those that are served before them. Unless the pool's threads are the cause,
 * that wait is divided among the things that the server spent its time on.
 */
struct call_time call_time_in(struct interval interval)
{
	struct load load = load_total(interval);
	double for_thread = interval_delta(interval, "threads.queue_wait_ns");
	double for_locks = interval_delta(interval, "drc.lock.wait_ns");
	double for_tables = nfs4_lock_wait_ns(interval);
	double in_chains = interval_delta(interval, "drc.long_search_ns");
	/* A call that is stuck has not been counted for its procedure yet, but for the pool. */
	double running = fmax(load.filesystem_ns, interval_delta(interval, "threads.busy_ns"));
	double queued = fmax(load.queued_ns, for_thread);
	double whole = fmax(queued + running, for_locks + for_tables + in_chains);
	double behind_others = queued - (call_time_threads_mostly_wait(interval) ? for_thread : 0);
	double work = for_locks + for_tables +
		      fmax(in_chains, interval_delta(interval, "process.cpu_ns"));
	double delay_per_work =
		fmax(1, ratio_or_zero(behind_others + fmin(running, for_locks + for_tables), work));

	return (struct call_time){ share_of(for_thread, whole),
				   share_of(for_locks * delay_per_work, whole),
				   share_of((in_chains + for_locks) * delay_per_work, whole),
				   share_of(fmax(0, running - for_locks - for_tables), whole),
				   share_of(for_tables * delay_per_work, whole) };
}
