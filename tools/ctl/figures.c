#include "tools/ctl/figures.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *part_of(json_t *object, const char *path)
{
	for (;;) {
		size_t length = strcspn(path, ".");

		object = json_object_getn(object, path, length);
		if (!path[length])
			return object;
		path += length + 1;
	}
}

double figure_of(json_t *object, const char *path)
{
	return json_number_value(part_of(object, path));
}

double share_of(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

struct interval interval_between(json_t *before, json_t *after)
{
	double end = figure_of(after, "process.uptime_ns");

	if (figure_of(before, "process.uptime_ns") > end)
		before = NULL;
	return (struct interval){ before, after,
				  (end - figure_of(before, "process.uptime_ns")) / 1e9 };
}

struct interval interval_in(struct interval interval, const char *key)
{
	return (struct interval){ json_object_get(interval.before, key),
				  json_object_get(interval.after, key), interval.seconds };
}

/* A client's row may have been given away and begun afresh. */
double growth(struct interval interval, const char *path)
{
	double before = figure_of(interval.before, path);
	double after = figure_of(interval.after, path);

	return after >= before ? after - before : after;
}

double rate(struct interval interval, const char *path)
{
	return share_of(growth(interval, path), interval.seconds);
}

static struct load load_of(struct interval program, const char *program_name, const char *name)
{
	struct interval procedure = interval_in(program, name);
	struct load load = { program_name,
			     name,
			     growth(procedure, "calls"),
			     growth(procedure, "errors"),
			     growth(procedure, "queued.sum_ns"),
			     growth(procedure, "filesystem.sum_ns"),
			     { 0 } };

	for (unsigned bin = 0; bin < LATENCY_BOUNDS; bin++) {
		char path[48];

		snprintf(path, sizeof(path), "filesystem.up_to_us.%" PRIu64, latency_bound_us(bin));
		load.within[bin] = growth(procedure, path);
	}
	return load;
}

static int descending(double a, double b)
{
	return (a < b) - (a > b);
}

static int busiest_load_first(const void *a, const void *b)
{
	return descending(((const struct load *)a)->calls, ((const struct load *)b)->calls);
}

size_t loads_by_procedure(struct interval interval, struct load loads[LOADS_MAX])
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
	qsort(loads, count, sizeof(*loads), busiest_load_first);
	return count;
}

struct load whole_load(struct interval interval)
{
	struct load loads[LOADS_MAX] = { 0 };
	struct load whole = { 0 };

	for (size_t i = loads_by_procedure(interval, loads); i-- > 0;) {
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

static int busiest_flow_first(const void *a, const void *b)
{
	return descending(((const struct flow *)a)->calls, ((const struct flow *)b)->calls);
}

size_t flows_in(struct interval interval, const char *table, struct flow flows[FLOWS_MAX])
{
	struct interval all = interval_in(interval, table);
	const char *name;
	json_t *unused;
	size_t count = 0;

	json_object_foreach (all.after, name, unused) {
		struct interval row = interval_in(all, name);
		struct flow flow = { name, growth(row, "calls"), growth(row, "retransmissions"),
				     growth(row, "received_bytes"), growth(row, "sent_bytes") };

		if (flow.calls > 0 && count < FLOWS_MAX)
			flows[count++] = flow;
	}
	qsort(flows, count, sizeof(*flows), busiest_flow_first);
	return count;
}

static struct flow sum_of_clients(json_t *stats)
{
	struct flow flows[FLOWS_MAX] = { 0 };
	struct flow sum = { 0 };

	for (size_t i = flows_in((struct interval){ .after = stats }, "clients", flows); i-- > 0;) {
		sum.calls += flows[i].calls;
		sum.retransmissions += flows[i].retransmissions;
		sum.received_bytes += flows[i].received_bytes;
		sum.sent_bytes += flows[i].sent_bytes;
	}
	return sum;
}

/* From the sums, as counts may move from one row to another. */
struct flow whole_flow(struct interval interval)
{
	struct flow before = sum_of_clients(interval.before);
	struct flow after = sum_of_clients(interval.after);

	return (struct flow){ NULL, after.calls - before.calls,
			      after.retransmissions - before.retransmissions,
			      after.received_bytes - before.received_bytes,
			      after.sent_bytes - before.sent_bytes };
}

static struct shown scaled(double value, double step, const char *const *units)
{
	struct shown shown;

	for (; value >= 999.5 && units[1]; units++)
		value /= step;
	snprintf(shown.text, sizeof(shown.text),
		 value > 0 && value < 99.95 && value != floor(value) ? "%.1f%s" : "%.0f%s", value,
		 *units);
	return shown;
}

struct shown show_count(double count)
{
	return scaled(count, 1000, (const char *const[]){ "", "k", "M", "G", "T", NULL });
}

struct shown show_bytes(double bytes)
{
	return scaled(round(bytes), 1024,
		      (const char *const[]){ "", "K", "M", "G", "T", "P", NULL });
}

struct shown show_time(double ns)
{
	if (isinf(ns))
		return (struct shown){ ">8s" };
	if (ns < 0.5)
		return (struct shown){ "0" };
	return scaled(round(ns), 1000, (const char *const[]){ "ns", "us", "ms", "s", NULL });
}
