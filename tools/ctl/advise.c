/* `advise`: names what limits the server, by docs/tuning.md's rules and a few seconds of data. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "drc/drc.h"
#include "server/base/memory.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/load.h"
#include "tools/ctl/query.h"
#include "tools/ctl/show.h"

#define DEFAULT_SECONDS 3
#define MIB (1024.0 * 1024.0)

#define LOSSY_SHARE 0.01
#define WANTED_RETENTION_SECONDS 120 /* Linux retries a call over TCP after 60 */
#define ADVISED_CAP_MAX (1024 * MIB)
#define CAP_MAX (64 * 1024 * MIB)
#define LOCK_WAIT_SHARE 0.05
#define LONG_CHAIN 64
#define ALL_BUSY_SHARE 0.5
#define SLOW_CALL_NS 5e5

/* A rule returns a finding, or NULL. finding() frees its `evidence` and `setting`. */
typedef json_t *rule(struct interval interval);

static json_t *finding(const char *limit, char *evidence, char *setting, const char *remark)
{
	char *command = setting ? must_format("shardnfsctl set %s", setting) : NULL;
	json_t *object = must(json_pack("{s:s,s:s,s:s?,s:s?}", "limit", limit, "evidence", evidence,
					"command", command, "remark", remark));

	free(command);
	free(evidence);
	free(setting);
	return object;
}

static bool has_mode(struct interval interval, const char *mode)
{
	const char *now = json_string_value(snapshot_find(interval.after, "drc.mode"));

	return now && strcmp(now, mode) == 0;
}

static json_t *lossy_udp(struct interval interval)
{
	double overflows = interval_delta(interval, "udp.overflows");
	double datagrams = interval_delta(interval, "udp.received") + overflows;
	double dropped = interval_delta(interval, "udp.dropped") + overflows;
	double retries = interval_delta(interval, "udp.retransmissions");

	if (dropped + retries < 3 || dropped + retries < LOSSY_SHARE * datagrams)
		return NULL;
	return finding(
		"lossy UDP",
		must_format("of %.0f datagrams, %.0f were dropped here and %.0f were retries",
			    datagrams, dropped, retries),
		must_strdup("drc-scope all"),
		"That only saves running a read twice. The cure is to mount with proto=tcp.");
}

static json_t *early_evictions(struct interval interval)
{
	double kept_for = ratio_or_zero(snapshot_number(interval.after, "drc.entries"),
					interval_rate(interval, "drc.misses"));
	double cap = snapshot_number(interval.after, "drc.max_bytes");
	double wanted = MIB;

	if (interval_delta(interval, "drc.early_evictions") <= 0 ||
	    kept_for >= WANTED_RETENTION_SECONDS)
		return NULL;
	while (wanted <= cap ||
	       (wanted * kept_for < cap * WANTED_RETENTION_SECONDS && wanted < ADVISED_CAP_MAX))
		wanted *= 2;
	return finding(
		"early evictions",
		must_format("%.0f replies were evicted before their clients had acknowledged "
			    "them; the cache of %s keeps a reply for about %s",
			    interval_delta(interval, "drc.early_evictions"), show_bytes(cap).text,
			    show_time(kept_for * 1e9).text),
		wanted <= CAP_MAX ? must_format("drc-max-bytes %.0fM", wanted / MIB) : NULL,
		"A retry that comes later than that runs twice.");
}

static double mean_chain(struct interval interval)
{
	return ratio_or_zero(snapshot_number(interval.after, "drc.entries"),
			     snapshot_number(interval.after, "drc.hash_size"));
}

static char *larger_table(struct interval interval)
{
	/* As many as `auto` would give. */
	double automatic =
		fmin(snapshot_number(interval.after, "drc.max_bytes") / 1024, DRC_HASH_SIZE_MAX);
	double twice = 2 * snapshot_number(interval.after, "drc.hash_size");

	if (twice <= automatic)
		return must_strdup("drc-hash-size auto");
	return twice <= DRC_HASH_SIZE_MAX ? must_format("drc-hash-size %.0f", twice) : NULL;
}

/* With a lock for each bucket, it is the length of the chains that makes threads wait. */
static json_t *cache_locks(struct interval interval)
{
	double waited = interval_rate(interval, "drc.lock.wait_ns");
	bool single = has_mode(interval, "single");

	if (waited < LOCK_WAIT_SHARE * 1e9 || (!single && mean_chain(interval) >= LONG_CHAIN))
		return NULL;
	return finding(
		"cache locks",
		must_format("threads waited %s a second for %s, and %.1f%% of acquisitions were "
			    "contended",
			    show_time(waited).text,
			    single ? "the cache's one lock" : "buckets' locks",
			    100 * ratio_or_zero(interval_delta(interval, "drc.lock.contended"),
						interval_delta(interval, "drc.lock.acquisitions"))),
		single ? must_strdup("drc sharded") : larger_table(interval), NULL);
}

static json_t *long_chains(struct interval interval)
{
	if (mean_chain(interval) < LONG_CHAIN || interval_delta(interval, "drc.misses") <= 0)
		return NULL;
	return finding(
		"long chains",
		must_format("each of %s new calls a second searches a chain of about %.0f entries; "
			    "the longest has %.0f",
			    show_count(interval_rate(interval, "drc.misses")).text,
			    mean_chain(interval),
			    snapshot_number(interval.after, "drc.longest_chain")),
		larger_table(interval), NULL);
}

/* More threads help only if the workers spend their time blocked, and not on a CPU. */
static bool workers_mostly_wait(struct interval interval)
{
	return interval_delta(interval, "process.cpu_ns") <
	       interval_delta(interval, "threads.busy_ns") / 2;
}

static char *threads_evidence(double count, double all_busy, double waiting, struct load load)
{
	char *calls = load.calls > 0 ? must_format("a call waited %s for a thread, and ran for %s",
						   show_time(load.queued_ns / load.calls).text,
						   show_time(load.filesystem_ns / load.calls).text)
				     : must_strdup("no call was answered");
	char *evidence =
		must_format("all %.0f were busy %.0f%% of the time, with %.0f calls waiting: %s",
			    count, 100 * all_busy, waiting, calls);

	free(calls);
	return evidence;
}

static json_t *too_few_threads(struct interval interval)
{
	double count = snapshot_number(interval.after, "threads.count");
	double all_busy = interval_rate(interval, "threads.all_busy_ns") / 1e9;
	double waiting = interval_rate(interval, "threads.queue_wait_ns") / 1e9;
	bool may_grow = count < snapshot_number(interval.after, "threads.most");
	bool idle_processors = count < snapshot_number(interval.after, "process.processors");

	if (may_grow || all_busy < ALL_BUSY_SHARE || waiting < 0.5 ||
	    !(workers_mostly_wait(interval) || idle_processors))
		return NULL;
	return finding("threads", threads_evidence(count, all_busy, waiting, load_total(interval)),
		       count < 256    ? must_strdup("threads auto")
		       : count < 1024 ? must_strdup("threads 1024")
				      : NULL,
		       NULL);
}

static const struct load *costliest(const struct load *loads, size_t count)
{
	const struct load *found = NULL;

	for (size_t i = 0; i < count; i++)
		if (!found || loads[i].filesystem_ns > found->filesystem_ns)
			found = &loads[i];
	return found;
}

/* A stuck call is not yet in any procedure's statistics, but it keeps its worker busy. */
static json_t *slow_disk(struct interval interval)
{
	struct load loads[LOADS_MAX] = { 0 };
	const struct load *worst = costliest(loads, load_by_procedure(interval, loads));
	double busy = interval_rate(interval, "threads.busy_ns") / 1e9;
	bool stuck = load_total(interval).filesystem_ns <
		     interval_delta(interval, "threads.busy_ns") / 4;

	if (busy < 0.5 || !workers_mostly_wait(interval))
		return NULL;
	if (stuck || !worst)
		return finding(
			"disk",
			must_format("%.1f threads were held by calls that did not finish", busy),
			NULL, "A disk is spinning up, failing or frozen.");
	if (worst->filesystem_ns < SLOW_CALL_NS * worst->calls &&
	    interval_rate(interval, "process.cpu_ns") > 0.5e9)
		return NULL;
	return finding(
		"disk",
		must_format("%.1f threads waited for it on average; %s %s took %s in the "
			    "filesystem, and 1 in 100 up to %s",
			    busy, worst->program, worst->procedure,
			    show_time(worst->filesystem_ns / worst->calls).text,
			    show_time(load_percentile(worst, 0.99)).text),
		NULL,
		"No setting helps. A faster disk does, or more calls in flight; so does the export "
		"option async, at the price of losing changes in a crash.");
}

static json_t *no_limit(struct interval interval)
{
	struct load load = load_total(interval);

	if (load.calls <= 0)
		return finding("nothing", must_strdup("no call was answered"), NULL,
			       "Run this while the server is under the load that matters.");
	return finding(
		"nothing",
		must_format(
			"%s calls a second waited %s and ran for %s each, on %.0f%% of %.0f "
			"processors",
			show_count(load.calls / interval.seconds).text,
			show_time(load.queued_ns / load.calls).text,
			show_time(load.filesystem_ns / load.calls).text,
			100 * ratio_or_zero(interval_rate(interval, "process.cpu_ns") / 1e9,
					    snapshot_number(interval.after, "process.processors")),
			snapshot_number(interval.after, "process.processors")),
		NULL,
		"No setting would help: the pace is that of the clients, the network or the "
		"processors.");
}

/* Findings that put data at risk come first, and a cause comes before its effects. */
static json_t *findings_in(struct interval interval)
{
	static rule *const rules[] = { lossy_udp,   early_evictions, cache_locks,
				       long_chains, too_few_threads, slow_disk };
	json_t *findings = must(json_array());

	for (size_t i = 0; i < COUNT_OF(rules); i++) {
		json_t *found = rules[i](interval);

		if (found)
			json_array_append_new(findings, found);
	}
	if (!json_array_size(findings))
		json_array_append_new(findings, no_limit(interval));
	return findings;
}

static void print_finding(json_t *found, bool first)
{
	const char *command = json_string_value(snapshot_find(found, "command"));
	const char *remark = json_string_value(snapshot_find(found, "remark"));

	printf("%s %s\n  evidence: %s\n",
	       first ? "limit:" : "\nalso:", json_string_value(snapshot_find(found, "limit")),
	       json_string_value(snapshot_find(found, "evidence")));
	if (command)
		printf("  try: %s\n", command);
	if (remark)
		printf("  %s\n", remark);
}

static void print_findings(json_t *findings, bool as_json)
{
	for (size_t i = 0; !as_json && i < json_array_size(findings); i++)
		print_finding(json_array_get(findings, i), i == 0);
	if (as_json)
		show_json(findings);
	json_decref(findings);
}

int ctl_advise(const struct invocation *invocation)
{
	double seconds = DEFAULT_SECONDS;

	if (!invocation_seconds(invocation, 1, &seconds))
		return EXIT_USAGE;

	json_t *before = query_stats(invocation->state_dir);

	if (!before)
		return EXIT_FAILURE;
	interval_sleep(seconds);

	json_t *after = query_stats(invocation->state_dir);
	int status = after ? EXIT_SUCCESS : EXIT_FAILURE;

	if (after)
		print_findings(findings_in(interval_between(before, after)), invocation->json);
	json_decref(before);
	json_decref(after);
	return status;
}
