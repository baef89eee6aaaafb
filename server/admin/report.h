/*
 * Builds a report of statistics. One call adds a figure to both the JSON and the Prometheus output.
 *
 * In JSON a figure is nested under the keys of its groups and items. Its metric is named shardnfs_
 * and then the keys of its groups, with its items as labels. By Prometheus's conventions a
 * counter's name ends in _total, a key that ends in _ns becomes _seconds, and the key "count" is
 * left out.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "drc/counted_mutex.h"
#include "server/base/latency.h"

enum {
	METRIC_NAME_MAX = 96,
	METRIC_LABELS_MAX = 2,
};

struct report {
	json_t *figures;
	json_t *metrics; /* NULL unless a page for Prometheus is wanted */
};

/* A place in a report. It is only a value: there is nothing to free. */
struct section {
	struct report *report;
	json_t *object;
	char name[METRIC_NAME_MAX];
	unsigned label_count;
	struct {
		const char *name;
		const char *value;
	} labels[METRIC_LABELS_MAX];
};

struct section report_begin(struct report *report, bool for_prometheus);

/* Either of these ends the report. The caller frees the result. */
json_t *report_as_json(struct report *report);
char *report_as_metrics(struct report *report);

struct section report_group(const struct section *section, const char *key);

/* Returns the section for one member of a set, such as one client. `value` may be any text. */
struct section report_item(const struct section *section, const char *label, const char *value);

/* A counter only grows. */
void report_counter(const struct section *section, const char *key, uint64_t value,
		    const char *help);
void report_gauge(const struct section *section, const char *key, uint64_t value, const char *help);
void report_word(const struct section *section, const char *key, const char *word,
		 const char *help);
void report_latency(const struct section *section, const char *key, const struct latency *latency,
		    const char *help);

void report_lock(const struct section *section, const struct lock_stats *lock);
