/* The metrics from one run of a trial. All report formats take their names from one table. */
#pragma once

#include <math.h>

#include "tools/bench/common/trial.h"

enum metric {
	OPS_PER_SECOND,
	MB_PER_SECOND,
	P50_US,
	P99_US,
	WORST_US,
	RETRANSMISSIONS,
	COMMIT_MS,
	UNMOUNT_MS,
	/* The rest need a shardnfsd on this machine. CPU time also works with --server-pid. */
	CPU_US_PER_OP,
	CACHE_HITS,
	CACHE_MISSES,
	EARLY_EVICTIONS,
	LOCK_ACQUISITIONS,
	LOCK_CONTENDED,
	LOCK_WAIT_MS,
	LOCK_WAIT_MS_PER_SECOND,
	CHAIN_LENGTH,
	METRICS,
};

struct metric_name {
	const char *key;
	const char *heading;
};

extern const struct metric_name result_metric_names[METRICS];

struct result {
	double metrics[METRICS]; /* NAN if it was not measured */
	char unsupported[REASON_SIZE]; /* empty, or why the trial could not run */
};

struct result result_empty(void);
