/* The figures of one measurement. One table serves every kind of report. */
#pragma once

#include <math.h>

#include "tools/bench/site.h"

enum figure {
	OPS_PER_SECOND,
	MB_PER_SECOND,
	P50_US,
	P99_US,
	WORST_US,
	RETRANSMISSIONS,
	COMMIT_MS,
	UNMOUNT_MS,
	/* Of a shardnfsd on this machine; the first also of a server that --server-pid names. */
	CPU_US_PER_OP,
	CACHE_HITS,
	CACHE_MISSES,
	EARLY_EVICTIONS,
	LOCK_ACQUISITIONS,
	LOCK_CONTENDED,
	LOCK_WAIT_MS,
	FIGURES,
};

struct figure_name {
	const char *key;
	const char *heading;
};

extern const struct figure_name figure_names[FIGURES];

struct result {
	double figures[FIGURES]; /* NAN where there is none */
	char not_carried[REASON_SIZE]; /* empty, or why there are none */
};

struct result result_empty(void);

void sort_numbers(double *numbers, size_t count);

/* Of one figure over several results. */
struct summary {
	double median;
	double mean;
	double least;
	double most;
	size_t count;
};

struct summary summarise(const struct result *results, size_t count, enum figure figure);

/* Whether two sets of runs tell apart what they measured: by 3%, and with no overlap. */
bool is_beyond_noise(struct summary a, struct summary b);
