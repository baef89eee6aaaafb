/* `stats`: totals like those of nfsstat, or rates like those of iostat. */
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/text.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/load.h"
#include "tools/ctl/nfs4.h"
#include "tools/ctl/query.h"
#include "tools/ctl/show.h"
#include "tools/ctl/traffic.h"

enum {
	VALUE_COLUMN = 44,
	LINES_BETWEEN_HEADINGS = 20,
};

static void print_procedures(struct interval all)
{
	struct load loads[LOADS_MAX];
	size_t count = load_by_procedure(all, loads);
	double total = load_total(all).calls;

	printf("%-24s %12s %5s %9s %7s %7s %7s %7s\n", "procedures", "calls", "share", "errors",
	       "queued", "in fs", "p50", "p99");
	for (const struct load *load = loads; load < loads + count; load++)
		printf("  %-8s %-13s %12.0f %4.0f%% %9.0f %7s %7s %7s %7s\n", load->program,
		       load->procedure, load->calls, 100 * load->calls / total, load->errors,
		       show_time(load->queued_ns / load->calls).text,
		       show_time(load->filesystem_ns / load->calls).text,
		       show_time(load_percentile(load, 0.5)).text,
		       show_time(load_percentile(load, 0.99)).text);
}

static void print_traffic(struct interval all, const char *table)
{
	struct traffic rows[TRAFFIC_ROWS_MAX];
	size_t count = traffic_by_row(all, table, rows);

	printf("%-24s %12s %9s %15s %15s\n", table, "calls", "retries", "bytes received",
	       "bytes sent");
	for (const struct traffic *traffic = rows; traffic < rows + count; traffic++)
		printf("  %-22s %12.0f %9.0f %15.0f %15.0f\n", traffic->name, traffic->calls,
		       traffic->retransmissions, traffic->received_bytes, traffic->sent_bytes);
}

static void print_value(const char *prefix, const char *key, const json_t *value)
{
	int width = VALUE_COLUMN - printf("  %s%s%s", prefix, prefix[0] ? " " : "", key);

	if (json_is_string(value))
		printf(" %*s\n", width, json_string_value(value));
	else if (json_is_integer(value))
		printf(" %*" JSON_INTEGER_FORMAT "\n", width, json_integer_value(value));
}

static void print_lock(const char *prefix, json_t *lock)
{
	const char *key;
	json_t *value;

	json_object_foreach (lock, key, value) {
		print_value(prefix, key, value);
	}
}

/* Leaves out the most contended buckets, which the `drc` command shows. */
static void print_group(json_t *group)
{
	const char *key;
	json_t *value;

	json_object_foreach (group, key, value) {
		if (!json_is_object(value))
			print_value("", key, value);
	}
	json_object_foreach (json_object_get(group, "chains"), key, value) {
		print_value("chains of", key, json_object_get(value, "buckets"));
	}
	print_lock("lock", json_object_get(group, "lock"));
}

static void print_disks(json_t *disks)
{
	const char *mount_point;
	json_t *disk;

	json_object_foreach (disks, mount_point, disk) {
		printf("disk %s\n", mount_point);
		print_group(disk);
	}
}

static void print_resources(json_t *resources)
{
	const char *name;
	json_t *resource;

	printf("%-24s %12s %9s %9s\n", "nfs4 resources", "used", "limit", "refused");
	json_object_foreach (resources, name, resource) {
		printf("  %-22s %12.0f %9.0f %9.0f\n", name, snapshot_number(resource, "used"),
		       snapshot_number(resource, "limit"), snapshot_number(resource, "refused"));
	}
}

static void print_operations(const struct load *loads, size_t count)
{
	double total = 0;

	for (size_t i = 0; i < count; i++)
		total += loads[i].calls;
	printf("%-24s %12s %5s %9s %7s %7s %7s\n", "nfs4 operations", "calls", "share", "errors",
	       "in fs", "p50", "p99");
	for (const struct load *load = loads; load < loads + count; load++)
		printf("  %-22s %12.0f %4.0f%% %9.0f %7s %7s %7s\n", load->procedure, load->calls,
		       100 * load->calls / total, load->errors,
		       show_time(load->filesystem_ns / load->calls).text,
		       show_time(load_percentile(load, 0.5)).text,
		       show_time(load_percentile(load, 0.99)).text);
}

/* A daemon that no client of version 4 has called has nothing to show here. */
static void print_nfs4_details(struct interval all)
{
	struct load loads[LOADS_MAX];
	size_t count = load_by_operation(all, loads);

	if (!count)
		return;
	print_lock("session_tables lock", nfs4_lock_of(all, "session_tables").after);
	print_lock("state_tables lock", nfs4_lock_of(all, "state_tables").after);
	print_resources(snapshot_find(all.after, "nfs4.resources"));
	print_operations(loads, count);
}

static void print_totals(json_t *stats)
{
	struct interval all = interval_between(NULL, stats);
	const char *key;
	json_t *group;

	json_object_foreach (stats, key, group) {
		if (strcmp(key, "procedures") == 0) {
			print_procedures(all);
		} else if (strcmp(key, "clients") == 0 || strcmp(key, "exports") == 0) {
			print_traffic(all, key);
		} else if (strcmp(key, "disks") == 0) {
			print_disks(group);
		} else {
			puts(key);
			print_group(group);
		}
		if (strcmp(key, "nfs4") == 0)
			print_nfs4_details(all);
	}
}

struct column {
	const char *heading;
	const char *key;
	double value;
	struct shown (*show)(double value);
};

static struct shown show_percent(double share)
{
	struct shown shown;

	snprintf(shown.text, sizeof(shown.text), "%.0f%%", 100 * share);
	return shown;
}

static void print_columns(const struct column *columns, size_t count, bool with_headings)
{
	for (size_t i = 0; with_headings && i < count; i++)
		printf("%*s%s", i ? 6 : 7, columns[i].heading, i + 1 < count ? " " : "\n");
	for (size_t i = 0; i < count; i++)
		printf("%*s%s", i ? 6 : 7, columns[i].show(columns[i].value).text,
		       i + 1 < count ? " " : "\n");
}

/* The totals are there too, so that a script can work out any other rate. */
static void print_json_line(json_t *stats, const struct column *columns, size_t count)
{
	json_t *rates = must(json_object());

	for (size_t i = 0; i < count; i++)
		json_object_set_new(rates, columns[i].key, json_real(columns[i].value));
	json_object_set_new(stats, "rates", rates);
	json_dumpf(stats, stdout, JSON_COMPACT | JSON_REAL_PRECISION(6));
	putchar('\n');
}

static void print_rates(struct interval interval, bool as_json, bool with_headings)
{
	struct load load = load_total(interval);
	struct traffic traffic = traffic_total(interval);
	const struct column columns[] = {
		{ "calls/s", "calls", load.calls / interval.seconds, show_count },
		{ "err/s", "errors", load.errors / interval.seconds, show_count },
		{ "retr/s", "retransmissions", traffic.retransmissions / interval.seconds,
		  show_count },
		{ "in/s", "received_bytes", traffic.received_bytes / interval.seconds, show_bytes },
		{ "out/s", "sent_bytes", traffic.sent_bytes / interval.seconds, show_bytes },
		{ "queued", "queued_ns", ratio_or_zero(load.queued_ns, load.calls), show_time },
		{ "in fs", "filesystem_ns", ratio_or_zero(load.filesystem_ns, load.calls),
		  show_time },
		{ "busy", "busy_threads", interval_rate(interval, "threads.busy_ns") / 1e9,
		  show_count },
		{ "contd", "drc_lock_contended_share", interval_contended_share(interval),
		  show_percent },
		{ "wait/s", "drc_lock_wait_ns", interval_rate(interval, "drc.lock.wait_ns"),
		  show_time },
		{ "cpu", "processors_used", interval_rate(interval, "process.cpu_ns") / 1e9,
		  show_percent },
	};

	if (as_json)
		print_json_line(interval.after, columns, COUNT_OF(columns));
	else
		print_columns(columns, COUNT_OF(columns), with_headings);
}

static int repeat(const struct invocation *invocation, double seconds, uint64_t count)
{
	json_t *before = query_stats_of_serving(invocation->state_dir);

	for (uint64_t line = 0; before && line < count && fflush(stdout) == 0; line++) {
		interval_sleep(seconds);

		json_t *after = query_stats(invocation->state_dir);

		if (after)
			print_rates(interval_between(before, after), invocation->json,
				    line % LINES_BETWEEN_HEADINGS == 0);
		json_decref(before);
		before = after;
	}

	int status = before ? EXIT_SUCCESS : EXIT_FAILURE;

	json_decref(before);
	return status;
}

int ctl_stats(const struct invocation *invocation)
{
	uint64_t count = UINT64_MAX;
	double seconds = 0;

	if (!invocation_seconds(invocation, 1, &seconds))
		return EXIT_USAGE;
	if (invocation->word_count > 2 && !text_to_number(invocation->words[2], &count)) {
		log_error("\"%s\" is no count of lines: give a whole number", invocation->words[2]);
		return EXIT_USAGE;
	}
	if (seconds > 0)
		return repeat(invocation, seconds, count);

	json_t *stats = query_stats(invocation->state_dir);

	if (!stats)
		return EXIT_FAILURE;
	if (invocation->json)
		show_json(stats);
	else
		print_totals(stats);
	json_decref(stats);
	return EXIT_SUCCESS;
}
