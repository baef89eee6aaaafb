/* Reading the daemon's statistics, and what has changed between two readings of them. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "server/base/latency.h"

/* What lies under keys joined by dots, as "drc.lock.wait_ns". NULL or 0 if nothing does. */
json_t *part_of(json_t *object, const char *path);
double figure_of(json_t *object, const char *path);

/* 0 if `whole` is. */
double share_of(double part, double whole);

/* Two readings, or the same part of each. Without `before`, it reaches back to the start. */
struct interval {
	json_t *before;
	json_t *after;
	double seconds;
};

/* Borrows both. A daemon that has restarted in between is taken from its start. */
struct interval interval_between(json_t *before, json_t *after);

/* `key` is taken whole, dots and all. */
struct interval interval_in(struct interval interval, const char *key);

double growth(struct interval interval, const char *path);
double rate(struct interval interval, const char *path);

/* Of one procedure, or of several together. */
struct load {
	const char *program;
	const char *procedure;
	double calls;
	double errors;
	double queued_ns;
	double filesystem_ns;
	double within[LATENCY_BOUNDS]; /* calls whose time in the filesystem was up to each bound */
};

enum {
	LOADS_MAX = 256
};

/* Those that had calls, the busiest first. Returns their number. */
size_t loads_by_procedure(struct interval interval, struct load loads[LOADS_MAX]);
struct load whole_load(struct interval interval);

/* The bound under which that share of calls lies, in nanoseconds. Infinite beyond the last. */
double load_percentile(const struct load *load, double share);

/* Of one client or export, or of all together. */
struct flow {
	const char *name;
	double calls;
	double retransmissions;
	double received_bytes;
	double sent_bytes;
};

enum {
	FLOWS_MAX = 512
};

/* `table` is "clients" or "exports". As for loads. */
size_t flows_in(struct interval interval, const char *table, struct flow flows[FLOWS_MAX]);
struct flow whole_flow(struct interval interval);

/* For people, in at most 6 characters. Use as show_count(x).text, within one expression. */
struct shown {
	char text[16];
};

struct shown show_count(double count);
struct shown show_bytes(double bytes);
struct shown show_time(double ns);
