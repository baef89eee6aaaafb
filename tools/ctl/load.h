/* The calls and latencies of each procedure during an interval. */
#pragma once

#include <stdbool.h>

#include "server/base/latency.h"
#include "tools/ctl/interval.h"

/* The load of one procedure, or the sum of several. */
struct load {
	const char *program;
	const char *procedure;
	bool is_operation;
	double calls;
	double errors;
	double queued_ns;
	double filesystem_ns;
	double within[LATENCY_BOUNDS]; /* cumulative histogram of the time in the filesystem */
};

enum {
	LOADS_MAX = 256
};

/* Lists the procedures that had calls, the busiest first. Returns their number. */
size_t load_by_procedure(struct interval interval, struct load loads[LOADS_MAX]);
struct load load_total(struct interval interval);

/*
 * The same for the operations of NFSv4. They ran within the calls of the procedure COMPOUND, so
 * they are no part of the total, and have no time in a queue of their own.
 */
size_t load_by_operation(struct interval interval, struct load loads[LOADS_MAX]);
bool load_is_compound(const struct load *load);

/* The procedures, and in place of COMPOUND those of its operations that tell what clients do. */
size_t load_by_work(struct interval interval, struct load loads[LOADS_MAX]);

/* The histogram bound, in ns, under which that share of calls lies. INFINITY beyond the last. */
double load_percentile(const struct load *load, double share);
