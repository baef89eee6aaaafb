#include "tools/ctl/load.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"

static struct load load_of(struct interval program, const char *program_name, const char *name)
{
	struct interval procedure = interval_in(program, name);
	struct load load = { program_name,
			     name,
			     false,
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

/* Appends those in the group that had calls, and returns the new count. */
static size_t add_loads(struct interval group, const char *program, struct load loads[LOADS_MAX],
			size_t count)
{
	const char *name;
	json_t *unused;

	json_object_foreach (group.after, name, unused) {
		struct load load = load_of(group, program, name);

		if (load.calls > 0 && count < LOADS_MAX)
			loads[count++] = load;
	}
	return count;
}

size_t load_by_procedure(struct interval interval, struct load loads[LOADS_MAX])
{
	struct interval all = interval_in(interval, "procedures");
	const char *program;
	json_t *unused;
	size_t count = 0;

	json_object_foreach (all.after, program, unused) {
		count = add_loads(interval_in(all, program), program, loads, count);
	}
	qsort(loads, count, sizeof(*loads), busiest_first);
	return count;
}

size_t load_by_operation(struct interval interval, struct load loads[LOADS_MAX])
{
	size_t count = add_loads(interval_in(interval_in(interval, "nfs4"), "operations"), "nfs4",
				 loads, 0);

	for (size_t i = 0; i < count; i++)
		loads[i].is_operation = true;
	qsort(loads, count, sizeof(*loads), busiest_first);
	return count;
}

bool load_is_compound(const struct load *load)
{
	return strcmp(load->program, "nfs4") == 0 && strcmp(load->procedure, "compound") == 0;
}

/* Nearly every COMPOUND has some of these, so they would always head the list. */
static bool only_frames_others(const struct load *operation)
{
	static const char *const names[] = { "sequence", "putfh",  "putrootfh", "putpubfh",
					     "getfh",    "savefh", "restorefh" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(operation->procedure, names[i]) == 0)
			return true;
	return false;
}

size_t load_by_work(struct interval interval, struct load loads[LOADS_MAX])
{
	struct load operations[LOADS_MAX];
	size_t operation_count = load_by_operation(interval, operations);
	size_t procedure_count = load_by_procedure(interval, loads);
	size_t count = 0;

	for (size_t i = 0; i < procedure_count; i++)
		if (!load_is_compound(&loads[i]))
			loads[count++] = loads[i];
	for (size_t i = 0; i < operation_count && count < LOADS_MAX; i++)
		if (!only_frames_others(&operations[i]))
			loads[count++] = operations[i];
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
