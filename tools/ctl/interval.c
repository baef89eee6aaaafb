#include "tools/ctl/interval.h"

#include <math.h>
#include <time.h>

struct interval interval_between(json_t *before, json_t *after)
{
	double end = snapshot_number(after, "process.uptime_ns");

	if (snapshot_number(before, "process.uptime_ns") > end)
		before = NULL;
	return (struct interval){ before, after,
				  (end - snapshot_number(before, "process.uptime_ns")) / 1e9 };
}

struct interval interval_in(struct interval interval, const char *key)
{
	return (struct interval){ json_object_get(interval.before, key),
				  json_object_get(interval.after, key), interval.seconds };
}

/* A counter can fall: a client's row may have been evicted, and then started again from zero. */
double interval_delta(struct interval interval, const char *path)
{
	double before = snapshot_number(interval.before, path);
	double after = snapshot_number(interval.after, path);

	return after >= before ? after - before : after;
}

double interval_rate(struct interval interval, const char *path)
{
	return ratio_or_zero(interval_delta(interval, path), interval.seconds);
}

double interval_processor_share(struct interval interval)
{
	return share_of(interval_rate(interval, "process.cpu_ns") / 1e9,
			snapshot_number(interval.after, "process.processors"));
}

/* If the pool has just shrunk, more threads were busy than it has now. */
double interval_busy_threads(struct interval interval)
{
	return fmin(interval_rate(interval, "threads.busy_ns") / 1e9,
		    snapshot_number(interval.after, "threads.count"));
}

double interval_all_busy_share(struct interval interval)
{
	return share_of(interval_rate(interval, "threads.all_busy_ns"), 1e9);
}

double interval_contended_share(struct interval interval)
{
	return share_of(interval_delta(interval, "drc.lock.contended"),
			interval_delta(interval, "drc.lock.acquisitions"));
}

void interval_sleep(double seconds)
{
	time_t whole = (time_t)seconds;

	nanosleep(&(struct timespec){ whole, (long)((seconds - (double)whole) * 1e9) }, NULL);
}
