#include "tools/ctl/load.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static struct load load_of(struct interval program, const char *program_name, const char *name)
{
	struct interval procedure = interval_in(program, name);
	struct load load = { program_name,
			     name,
			     interval_delta(procedure, "calls"),
			     interval_delta(procedure, "errors"),
			     interval_delta(procedure, "queued.sum_ns"),
			     interval_delta(procedure, "filesystem.sum_ns"),
			     { 0 } };

	for (unsigned bin = 0; bin < LATENCY_BOUNDS; bin++) {
		char path[48];

		snprintf(path, sizeof(path), "filesystem.up_to_us.%" PRIu64, latency_bound_us(bin));
		load.within[bin] = interval_delta(procedure, path);
	}
	return load;
}

static int busiest_first(const void *a, const void *b)
{
	double first = ((const struct load *)a)->calls;
	double second = ((const struct load *)b)->calls;

	return (first < second) - (first > second);
}

size_t load_by_procedure(struct interval interval, struct load loads[LOADS_MAX])
{
	struct interval all = interval_in(interval, "procedures");
	const char *program;
	const char *name;
	json_t *procedures;
	json_t *unused;
	size_t count = 0;

	json_object_foreach (all.after, program, procedures) {
		json_object_foreach (procedures, name, unused) {
			struct load load = load_of(interval_in(all, program), program, name);

			if (load.calls > 0 && count < LOADS_MAX)
				loads[count++] = load;
		}
	}
	qsort(loads, count, sizeof(*loads), busiest_first);
	return count;
}

struct load load_total(struct interval interval)
{
	struct load loads[LOADS_MAX] = { 0 };
	struct load whole = { 0 };

	for (size_t i = load_by_procedure(interval, loads); i-- > 0;) {
		whole.calls += loads[i].calls;
		whole.errors += loads[i].errors;
		whole.queued_ns += loads[i].queued_ns;
		whole.filesystem_ns += loads[i].filesystem_ns;
		for (unsigned bin = 0; bin < LATENCY_BOUNDS; bin++)
			whole.within[bin] += loads[i].within[bin];
	}
	return whole;
}

double load_percentile(const struct load *load, double share)
{
	if (load->calls <= 0)
		return 0;
	for (unsigned bin = 0; bin < LATENCY_BOUNDS; bin++)
		if (load->within[bin] >= share * load->calls)
			return (double)latency_bound_us(bin) * NS_PER_US;
	return INFINITY;
}
