/* What has changed between two snapshots of the daemon's statistics. */
#pragma once

#include "tools/ctl/snapshot.h"

/* Avoids a division by zero in an interval without calls. */
static inline double ratio_or_zero(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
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

/* Waits between two snapshots. */
void interval_sleep(double seconds);
