/* What has changed between two snapshots of the daemon's statistics. */
#pragma once

#include "tools/ctl/snapshot.h"

/* Avoids a division by zero in an interval without calls. */
static inline double ratio_or_zero(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

/* From 0 to 1. Counters are not all read at one instant, so a part can seem to exceed its whole. */
static inline double share_of(double part, double whole)
{
	return part < whole ? part / whole : whole > 0;
}

/* Two snapshots, or the same part of each. If `before` is NULL, it begins at the daemon's start. */
struct interval {
	json_t *before;
	json_t *after;
	double seconds;
};

/* Borrows both. If the daemon has restarted in between, the interval begins at the restart. */
struct interval interval_between(json_t *before, json_t *after);

/* Narrows both snapshots to one key, which may contain dots, as an address does. */
struct interval interval_in(struct interval interval, const char *key);

/* By how much the counter at `path` has grown: in all, and in each second. */
double interval_delta(struct interval interval, const char *path);
double interval_rate(struct interval interval, const char *path);

/* The share that the daemon used of all the processors that it may use. */
double interval_processor_share(struct interval interval);

/* The mean number of busy threads, and the share of the time in which all were busy. */
double interval_busy_threads(struct interval interval);
double interval_all_busy_share(struct interval interval);

/* The share of acquisitions of the cache's locks that had to wait. */
double interval_contended_share(struct interval interval);

/* Waits between two snapshots. */
void interval_sleep(double seconds);
