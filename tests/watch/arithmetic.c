/* What `advise` and `top` work out, from made-up statistics of a daemon that has run for 1 s. */
#include <string.h>

#include "tests/support/unit/common.h"
#include "tools/ctl/history.h"
#include "tools/ctl/limits.h"
#include "tools/ctl/load.h"

/* All times are in seconds, added up over the calls. */
struct second {
	double calls;
	double queued;
	double filesystem;
	double for_thread;
	double for_locks;
	double in_chains;
	double cpu;
	double early_evictions;
	double busy; /* of the threads, beyond the time in the filesystem */
};

/* It has 4 threads, 2 processors, and one mutex for 200 long chains. */
static json_t *snapshot_of(struct second second)
{
	return must(json_pack(
		"{s:{s:f,s:f,s:i},s:{s:{s:{s:f,s:{s:f},s:{s:f}}}},s:{s:i,s:i,s:f,s:f,s:f},"
		"s:{s:s,s:i,s:i,s:i,s:f,s:f,s:f,s:{s:f}}}",
		"process", "uptime_ns", 1e9, "cpu_ns", 1e9 * second.cpu, "processors", 2,
		"procedures", "nfs3", "write", "calls", second.calls, "queued", "sum_ns",
		1e9 * second.queued, "filesystem", "sum_ns", 1e9 * second.filesystem, "threads",
		"count", 4, "most", 4, "busy_ns", 1e9 * (second.filesystem + second.busy),
		"all_busy_ns", 1e9 * (second.filesystem + second.busy) / 4, "queue_wait_ns",
		1e9 * second.for_thread, "drc", "mode", "single", "hash_size", 200, "entries",
		100000, "max_bytes", 32 << 20, "misses", second.calls, "early_evictions",
		second.early_evictions, "long_search_ns", 1e9 * second.in_chains, "lock", "wait_ns",
		1e9 * second.for_locks));
}

static const struct {
	struct second second;
	const char *limits;
} loads[] = {
	/* Calls wait 88 ms for a thread, and 20 us of each go to the long chains. */
	{ { 700, .queued = 61.62, .filesystem = 4, .for_thread = 61.6, .in_chains = 0.014,
	    .cpu = 0.1 },
	  "threads 94, disk 6, long chains 0" },
	{ { 5000, .queued = 60, .filesystem = 0.05, .for_locks = 0.3, .in_chains = 0.9,
	    .cpu = 1.2 },
	  "long chains 80, cache locks 20" },
	{ { 5000, .queued = 60, .filesystem = 0.05, .for_locks = 6, .in_chains = 0.9, .cpu = 1.2 },
	  "long chains 96, cache locks 83" },
	/* The threads are busy waiting for the lock, which is no sign of a stuck disk. */
	{ { 1000, .queued = 20, .filesystem = 0.02, .busy = 3.9, .for_thread = 15, .for_locks = 4.5,
	    .in_chains = 0.95, .cpu = 1 },
	  "long chains 99, cache locks 82" },
	/* Nor is the little that is left of their busy time, once the counted waits are taken off.
	 */
	{ { 600, .queued = 60, .filesystem = 0.02, .busy = 7.1, .for_locks = 6, .in_chains = 0.95,
	    .cpu = 1 },
	  "long chains 98, cache locks 84" },
	/* The searches use more processor time than the threads do, and the threads still wait. */
	{ { 5000, .queued = 36, .filesystem = 3, .for_thread = 33, .in_chains = 1.6, .cpu = 1.8 },
	  "threads 85, disk 8, long chains 7" },
	{ { 5000, .queued = 0.1, .filesystem = 1.9, .in_chains = 0.1, .cpu = 0.2,
	    .early_evictions = 9 },
	  "disk 95, long chains 5, early evictions -" },
};

/* Frees the snapshot. */
static void expect_limits(json_t *snapshot, const char *limits)
{
	json_t *findings = limits_find(interval_between(NULL, snapshot));
	char text[256] = "";
	FILE *out = must(fmemopen(text, sizeof(text), "w"));

	for (size_t i = 0; i < json_array_size(findings); i++) {
		json_t *found = json_array_get(findings, i);
		const char *remark = json_string_value(json_object_get(found, "remark"));

		fprintf(out, "%s%s ", i ? ", " : "",
			json_string_value(json_object_get(found, "limit")));
		if (json_is_null(json_object_get(found, "share")))
			fputc('-', out);
		else
			fprintf(out, "%.0f", 100 * snapshot_number(found, "share"));
		ck_assert(!remark || !strstr(remark, "No setting"));
	}
	fclose(out);
	ck_assert_str_eq(text, limits);
	json_decref(findings);
	json_decref(snapshot);
}

START_TEST(limits_are_ranked_by_their_share_of_a_calls_time)
{
	expect_limits(snapshot_of(loads[_i].second), loads[_i].limits);
}
END_TEST

/* The calls become COMPOUNDs, the cache is empty, and `nfs4` is the JSON of that group. */
static json_t *version_4_snapshot(struct second second, const char *nfs4)
{
	json_t *snapshot = snapshot_of(second);

	json_object_set_new(snapshot, "procedures",
			    json_pack("{s:{s:O}}", "nfs4", "compound",
				      snapshot_find(snapshot, "procedures.nfs3.write")));
	json_object_del(snapshot_find(snapshot, "drc"), "entries");
	json_object_set_new(snapshot, "nfs4", must(json_loads(nfs4, 0, NULL)));
	return snapshot;
}

START_TEST(a_compound_counts_once_and_is_listed_by_the_operations_that_do_its_work)
{
	json_t *snapshot = version_4_snapshot(
		(struct second){ 100, .filesystem = 0.1 },
		"{\"operations\": {\"sequence\": {\"calls\": 100}, \"putfh\": {\"calls\": 100},"
		"\"write\": {\"calls\": 40}, \"getattr\": {\"calls\": 90}}}");
	struct interval interval = interval_between(NULL, snapshot);
	struct load work[LOADS_MAX];

	ck_assert_double_eq(load_total(interval).calls, 100);
	ck_assert_uint_eq(load_by_work(interval, work), 2);
	ck_assert_str_eq(work[0].procedure, "getattr");
	ck_assert_str_eq(work[1].procedure, "write");
	json_decref(snapshot);
}
END_TEST

START_TEST(threads_that_wait_for_version_4s_tables_are_no_sign_of_a_slow_disk)
{
	struct second second = { 1000, .filesystem = 2, .cpu = 0.1 };

	expect_limits(version_4_snapshot(second, "{}"), "disk 100");
	expect_limits(
		version_4_snapshot(second, "{\"state_tables\": {\"lock\": {\"wait_ns\": 1.9e9}}}"),
		"NFSv4 tables 95");
}
END_TEST

START_TEST(a_limit_of_version_4_is_named_if_clients_wait_at_it)
{
	json_t *snapshot = version_4_snapshot(
		(struct second){ 100, .filesystem = 0.01, .cpu = 0.01 },
		"{\"resources\": {\"slots\": {\"refused\": 5}, \"sessions\": {\"refused\": 0},"
		"\"opens\": {\"refused\": 7, \"used\": 30, \"limit\": 40}}}");
	json_t *findings = limits_find(interval_between(NULL, snapshot));

	ck_assert_str_eq(
		json_string_value(json_object_get(json_array_get(findings, 0), "evidence")),
		"7 calls were put off for want of opens: 30 of 40 are in use");
	json_decref(findings);
	expect_limits(snapshot, "NFSv4 limit -");
}
END_TEST

START_TEST(nothing_is_more_than_all)
{
	json_t *snapshot = snapshot_of((struct second){ 100, .filesystem = 4.08, .cpu = 2.1 });
	struct interval interval = interval_between(NULL, snapshot);

	ck_assert_double_eq(interval_all_busy_share(interval), 1);
	ck_assert_double_eq(interval_busy_threads(interval), 4);
	ck_assert_double_eq(interval_processor_share(interval), 1);
	ck_assert_double_eq(share_of(1, 0), 0);
	json_decref(snapshot);
}
END_TEST

static struct history history;

static void add_seconds(int count, double calls, double latency)
{
	json_t *snapshot = snapshot_of((struct second){ calls, .queued = calls * latency / 4,
							.filesystem = calls * latency * 3 / 4 });

	while (count--)
		history_add(&history, interval_between(NULL, snapshot));
	json_decref(snapshot);
}

static bool change_threads(const char *from, const char *to)
{
	json_t *before = json_pack("{s:s,s:s}", "drc", "single", "threads", from);
	json_t *after = json_pack("{s:s,s:s}", "drc", "single", "threads", to);
	bool changed = history_note_change(&history, before, after);

	json_decref(before);
	json_decref(after);
	return changed;
}

START_TEST(a_change_is_judged_by_the_samples_next_to_it)
{
	add_seconds(HISTORY_SAMPLES, 7, 1);
	add_seconds(HISTORY_SAMPLES_COMPARED, 100, 0.004);
	ck_assert(!change_threads("4", "4") && change_threads("4", "8"));
	add_seconds(1, 100, 0.002);
	add_seconds(1, 300, 0.001);
	ck_assert_str_eq(history.change, "threads 4 -> 8");
	ck_assert(history.samples[1].follows_change && !history.samples[0].follows_change);
	ck_assert_double_eq(sample_rate(&history.before), 100);
	ck_assert_double_eq(sample_rate(&history.after), 200);
	ck_assert_double_eq_tol(sample_latency(&history.before), 4e6, 1);
	ck_assert_double_eq_tol(sample_latency(&history.after), 1.25e6, 1);

	change_threads("8", "16");
	add_seconds(HISTORY_SAMPLES_COMPARED, 500, 0.001);
	add_seconds(1, 7, 1);
	ck_assert_double_eq(sample_rate(&history.before), 200);
	ck_assert_double_eq(sample_rate(&history.after), 500);

	change_threads("16", "32");
	change_threads("32", "64");
	ck_assert_double_eq(history.before.seconds, 0);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("watch");
	TCase *tests = test_case(suite, "arithmetic");

	add_for_each(tests, limits_are_ranked_by_their_share_of_a_calls_time, loads);
	tcase_add_test(tests,
		       a_compound_counts_once_and_is_listed_by_the_operations_that_do_its_work);
	tcase_add_test(tests, threads_that_wait_for_version_4s_tables_are_no_sign_of_a_slow_disk);
	tcase_add_test(tests, a_limit_of_version_4_is_named_if_clients_wait_at_it);
	tcase_add_test(tests, nothing_is_more_than_all);
	tcase_add_test(tests, a_change_is_judged_by_the_samples_next_to_it);
	return suite;
}
