#include "server/admin/report.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/base/text.h"

struct section report_begin(struct report *report, bool for_prometheus)
{
	*report =
		(struct report){ must(json_object()), for_prometheus ? must(json_object()) : NULL };
	return (struct section){ .report = report, .object = report->figures, .name = "shardnfs" };
}

json_t *report_as_json(struct report *report)
{
	json_decref(report->metrics);
	return report->figures;
}

/* Prometheus needs a metric's lines to be adjacent, so they have been collected by metric name. */
char *report_as_metrics(struct report *report)
{
	const char *name;
	json_t *lines;
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	json_object_foreach (report->metrics, name, lines) {
		for (size_t i = 0; i < json_array_size(lines); i++)
			fprintf(out, "%s\n", json_string_value(json_array_get(lines, i)));
	}
	fclose(out);
	json_decref(report_as_json(report));
	return must(text);
}

static json_t *object_in(json_t *parent, const char *key)
{
	if (!json_object_get(parent, key))
		json_object_set_new(parent, key, json_object());
	return must(json_object_get(parent, key));
}

static void append(char name[METRIC_NAME_MAX], const char *word, size_t length)
{
	size_t used = strlen(name);

	snprintf(name + used, METRIC_NAME_MAX - used, "_%.*s", (int)length, word);
}

struct section report_group(const struct section *section, const char *key)
{
	struct section group = *section;

	group.object = object_in(section->object, key);
	append(group.name, key, strlen(key));
	return group;
}

struct section report_item(const struct section *section, const char *label, const char *value)
{
	struct section item = *section;
	char *text = text_escaped_reversibly(value);

	assert(item.label_count < METRIC_LABELS_MAX);
	item.object = object_in(section->object, text);
	item.labels[item.label_count].name = label;
	item.labels[item.label_count++].value =
		json_object_iter_key(json_object_iter_at(section->object, text));
	free(text);
	return item;
}

struct metric {
	const struct section *section;
	char name[METRIC_NAME_MAX];
	bool in_seconds;
	json_t *lines;
};

static void add_line(const struct metric *metric, char *line)
{
	json_array_append_new(metric->lines, json_string(line));
	free(line);
}

static struct metric declare(const struct section *section, const char *key, const char *type,
			     const char *help)
{
	struct metric metric = { .section = section };
	json_t *metrics = section->report->metrics;
	size_t length = strlen(key);
	bool in_ns = length > strlen("_ns") && strcmp(key + length - strlen("_ns"), "_ns") == 0;

	memcpy(metric.name, section->name, sizeof(metric.name));
	if (strcmp(key, "count") != 0)
		append(metric.name, key, length - (in_ns ? strlen("_ns") : 0));
	metric.in_seconds = in_ns || strcmp(type, "histogram") == 0;
	if (metric.in_seconds)
		append(metric.name, "seconds", strlen("seconds"));
	if (strcmp(type, "counter") == 0)
		append(metric.name, "total", strlen("total"));

	metric.lines = json_object_get(metrics, metric.name);
	if (!metric.lines) {
		metric.lines = must(json_array());
		json_object_set_new(metrics, metric.name, metric.lines);
		add_line(&metric, must_format("# HELP %s %s", metric.name, help));
		add_line(&metric, must_format("# TYPE %s %s", metric.name, type));
	}
	return metric;
}

static void write_label(FILE *out, bool first, const char *name, const char *value)
{
	fprintf(out, "%c%s=\"", first ? '{' : ',', name);
	for (; *value; value++)
		fprintf(out, *value == '"' || *value == '\\' ? "\\%c" : "%c", *value);
	fputc('"', out);
}

struct sample {
	const char *suffix;
	const char *label; /* NULL, or one beyond the section's */
	const char *label_value;
	uint64_t value;
	bool is_ns;
};

static void add_sample(const struct metric *metric, struct sample sample)
{
	const struct section *section = metric->section;
	char *line;
	size_t size;
	FILE *out = must(open_memstream(&line, &size));

	fprintf(out, "%s%s", metric->name, sample.suffix);
	for (unsigned i = 0; i < section->label_count; i++)
		write_label(out, i == 0, section->labels[i].name, section->labels[i].value);
	if (sample.label)
		write_label(out, !section->label_count, sample.label, sample.label_value);
	fputs(sample.label || section->label_count ? "} " : " ", out);
	if (sample.is_ns)
		fprintf(out, "%" PRIu64 ".%09" PRIu64, sample.value / NS_PER_SECOND,
			sample.value % NS_PER_SECOND);
	else
		fprintf(out, "%" PRIu64, sample.value);
	fclose(out);
	add_line(metric, must(line));
}

static void set_number(json_t *object, const char *key, uint64_t value)
{
	json_object_set_new(object, key, json_integer((json_int_t)value));
}

static void put_number(const struct section *section, const char *key, uint64_t value,
		       const char *type, const char *help)
{
	set_number(section->object, key, value);
	if (!section->report->metrics)
		return;

	struct metric metric = declare(section, key, type, help);

	add_sample(&metric, (struct sample){ "", .value = value, .is_ns = metric.in_seconds });
}

void report_counter(const struct section *section, const char *key, uint64_t value,
		    const char *help)
{
	put_number(section, key, value, "counter", help);
}

void report_gauge(const struct section *section, const char *key, uint64_t value, const char *help)
{
	put_number(section, key, value, "gauge", help);
}

/* Prometheus has only numeric values, so it gets a gauge of 1 with the word as a label. */
void report_word(const struct section *section, const char *key, const char *word, const char *help)
{
	json_object_set_new(section->object, key, json_string(word));
	if (!section->report->metrics)
		return;

	struct metric metric = declare(section, key, "gauge", help);

	add_sample(&metric, (struct sample){ "", key, word, .value = 1 });
}

/* In JSON and for Prometheus alike, each bound's count includes all shorter times. */
void report_latency(const struct section *section, const char *key, const struct latency *latency,
		    const char *help)
{
	bool for_prometheus = section->report->metrics != NULL;
	struct metric metric =
		for_prometheus ? declare(section, key, "histogram", help) : (struct metric){ 0 };
	json_t *object = object_in(section->object, key);
	json_t *bounds = object_in(object, "up_to_us");
	uint64_t count = 0;

	for (unsigned bin = 0; bin < LATENCY_BOUNDS; bin++) {
		char text[24];

		count += latency->bins[bin];
		snprintf(text, sizeof(text), "%" PRIu64, latency_bound_us(bin));
		set_number(bounds, text, count);
		snprintf(text, sizeof(text), "%.7g", (double)latency_bound_us(bin) / 1e6);
		if (for_prometheus)
			add_sample(&metric,
				   (struct sample){ "_bucket", "le", text, .value = count });
	}
	count += latency->bins[LATENCY_BOUNDS];
	set_number(object, "count", count);
	set_number(object, "sum_ns", latency->sum_ns);
	if (!for_prometheus)
		return;
	add_sample(&metric, (struct sample){ "_bucket", "le", "+Inf", .value = count });
	add_sample(&metric, (struct sample){ "_sum", .value = latency->sum_ns, .is_ns = true });
	add_sample(&metric, (struct sample){ "_count", .value = count });
}

void report_lock(const struct section *section, const struct lock_stats *lock)
{
	struct section group = report_group(section, "lock");

	report_counter(&group, "acquisitions", lock->acquisitions, "Times the lock was taken.");
	report_counter(&group, "contended", lock->contended, "Times that meant waiting.");
	report_counter(&group, "wait_ns", lock->wait_ns, "Time waited for the lock.");
	report_gauge(&group, "longest_wait_ns", lock->longest_wait_ns, "The longest such wait.");
}
