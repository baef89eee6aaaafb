#include "tools/ctl/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "drc/drc.h"
#include "server/base/memory.h"
#include "tools/ctl/call_time.h"
#include "tools/ctl/disks.h"
#include "tools/ctl/load.h"
#include "tools/ctl/nfs4.h"
#include "tools/ctl/show.h"

#define MIB (1024.0 * 1024.0)

#define LOSSY_SHARE 0.01
#define WANTED_RETENTION_SECONDS 120 /* Linux retries a call over TCP after 60 */
#define ADVISED_CAP_MAX (1024 * MIB)
#define CAP_MAX (64 * 1024 * MIB)
#define LOCK_WAIT_SHARE 0.05
#define ALL_BUSY_SHARE 0.5
#define SLOW_CALL_NS 5e5

/* Frees `evidence` and `setting`. Each rule below returns such a finding, or NULL. */
static json_t *finding(const char *limit, char *evidence, char *setting, const char *remark)
{
	char *command = setting ? must_format("shardnfsctl set %s", setting) : NULL;
	json_t *object = must(json_pack("{s:s,s:s,s:s?,s:s?,s:n}", "limit", limit, "evidence",
					evidence, "command", command, "remark", remark, "share"));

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

	if (waited < LOCK_WAIT_SHARE * 1e9 ||
	    (!single && snapshot_mean_chain(interval.after) >= DRC_LONG_CHAIN))
		return NULL;
	return finding(
		"cache locks",
		must_format("threads waited %s a second for %s, and %.1f%% of acquisitions were "
			    "contended",
			    show_time(waited).text,
			    single ? "the cache's one lock" : "buckets' locks",
			    100 * interval_contended_share(interval)),
		single ? must_strdup("drc sharded") : larger_table(interval), NULL);
}

static json_t *long_chains(struct interval interval)
{
	if (snapshot_mean_chain(interval.after) < DRC_LONG_CHAIN ||
	    interval_delta(interval, "drc.misses") <= 0)
		return NULL;
	return finding(
		"long chains",
		must_format("each of %s new calls a second searches a chain of about %.0f entries; "
			    "the longest has %.0f",
			    show_count(interval_rate(interval, "drc.misses")).text,
			    snapshot_mean_chain(interval.after),
			    snapshot_number(interval.after, "drc.longest_chain")),
		larger_table(interval), NULL);
}

static json_t *nfs4_tables(struct interval interval)
{
	struct interval sessions = nfs4_lock_of(interval, "session_tables");
	struct interval state = nfs4_lock_of(interval, "state_tables");

	if (ratio_or_zero(nfs4_lock_wait_ns(interval), interval.seconds) < LOCK_WAIT_SHARE * 1e9)
		return NULL;
	return finding(
		"NFSv4 tables",
		must_format("threads waited %s a second for the locks of the session tables, "
			    "and %s for those of the state tables",
			    show_time(interval_rate(sessions, "wait_ns")).text,
			    show_time(interval_rate(state, "wait_ns")).text),
		NULL,
		"Calls of one session, or on one file, share a lock. The waits grow when "
		"there are too few processors for the threads that hold them.");
}

/* A client that gets fewer slots, or no delegation, does not have to wait. */
static json_t *nfs4_limit(struct interval interval)
{
	struct interval resources = interval_in(interval_in(interval, "nfs4"), "resources");
	const char *name;
	json_t *resource;

	json_object_foreach (resources.after, name, resource) {
		double refused = interval_delta(interval_in(resources, name), "refused");

		if (refused <= 0 || strcmp(name, "slots") == 0 || strcmp(name, "delegations") == 0)
			continue;
		return finding(
			"NFSv4 limit",
			must_format("%.0f calls were put off for want of %s: %.0f of %.0f are "
				    "in use",
				    refused, name, snapshot_number(resource, "used"),
				    snapshot_number(resource, "limit")),
			NULL,
			"One address may have three quarters. `shardnfsctl clients` shows who "
			"has them.");
	}
	return NULL;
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

/* More threads help only if those in the pool are blocked, or if processors are left idle. */
static json_t *too_few_threads(struct interval interval)
{
	double count = snapshot_number(interval.after, "threads.count");
	double all_busy = interval_all_busy_share(interval);
	double waiting = interval_rate(interval, "threads.queue_wait_ns") / 1e9;
	bool may_grow = count < snapshot_number(interval.after, "threads.most");
	bool idle_processors = count < snapshot_number(interval.after, "process.processors");

	if (may_grow || all_busy < ALL_BUSY_SHARE || waiting < 0.5 ||
	    !(call_time_threads_mostly_wait(interval) || idle_processors))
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

/* COMPOUND says nothing of the work, so an operation stands for it if it took much of that time. */
static struct load costliest_work(struct interval interval)
{
	struct load loads[LOADS_MAX] = { 0 };
	const struct load *found = costliest(loads, load_by_procedure(interval, loads));
	struct load procedure = found ? *found : (struct load){ 0 };

	if (!found || !load_is_compound(found))
		return procedure;
	found = costliest(loads, load_by_operation(interval, loads));
	return found && found->filesystem_ns >= procedure.filesystem_ns / 4 ? *found : procedure;
}

/* A stuck call is not yet in any procedure's statistics, but it keeps its worker busy. */
static json_t *slow_disk(struct interval interval)
{
	struct load worst = costliest_work(interval);
	double worked = call_time_threads_worked_ns(interval);
	double busy = fmin(ratio_or_zero(worked / 1e9, interval.seconds),
			   interval_busy_threads(interval));
	bool stuck = load_total(interval).filesystem_ns < worked / 4;

	if (busy < 0.5 || !call_time_threads_mostly_wait(interval))
		return NULL;
	/* A lock wait is counted only once it ends, so many of them leave a false remainder. */
	if (worked < interval_delta(interval, "drc.lock.wait_ns") + nfs4_lock_wait_ns(interval))
		return NULL;
	if (stuck || worst.calls <= 0)
		return finding(
			"disk",
			must_format("%.1f threads were held by calls that did not finish", busy),
			NULL, "A disk is spinning up, failing or frozen.");
	if (worst.filesystem_ns < SLOW_CALL_NS * worst.calls &&
	    interval_rate(interval, "process.cpu_ns") > 0.5e9)
		return NULL;
	return finding(
		"disk",
		must_format("%.1f threads waited for it on average; %s %s took %s in the "
			    "filesystem, and 1 in 100 up to %s",
			    busy, worst.program, worst.procedure,
			    show_time(worst.filesystem_ns / worst.calls).text,
			    show_time(load_percentile(&worst, 0.99)).text),
		NULL,
		"A faster disk would help, or more calls in flight. So would the export option "
		"async, at the price of losing changes in a crash.");
}

static json_t *no_limit(struct interval interval)
{
	struct load load = load_total(interval);

	if (load.calls <= 0)
		return finding("nothing", must_strdup("no call was answered"), NULL,
			       "Run this while the server is under the load that matters.");
	return finding(
		"nothing",
		must_format("%s calls a second waited %s and ran for %s each, on %.0f%% of %.0f "
			    "processors",
			    show_count(load.calls / interval.seconds).text,
			    show_time(load.queued_ns / load.calls).text,
			    show_time(load.filesystem_ns / load.calls).text,
			    100 * interval_processor_share(interval),
			    snapshot_number(interval.after, "process.processors")),
		NULL,
		"No setting would help: the pace is that of the clients, the network or the "
		"processors.");
}

/* In whole percent, so that limits which cost about the same keep the order of their rules. */
static void add_ranked(json_t *findings, json_t *found, double share)
{
	double rounded = round(100 * share) / 100;
	size_t place = 0;

	if (!found)
		return;
	while (place < json_array_size(findings) &&
	       snapshot_number(json_array_get(findings, place), "share") >= rounded)
		place++;
	json_object_set_new(found, "share", json_real(rounded));
	json_array_insert_new(findings, place, found);
}

static void add_last(json_t *findings, json_t *found)
{
	if (found)
		json_array_append_new(findings, found);
}

/* Returns true if any disk hangs. Its calls hold threads, and more would only be held too. */
static bool add_waiting_disks(json_t *findings, json_t *snapshot)
{
	const char *mount_point;
	bool any_hangs = false;
	json_t *disk;

	json_object_foreach (json_object_get(snapshot, "disks"), mount_point, disk) {
		char *trouble = disk_trouble(mount_point, disk);
		bool absent = disk_is_absent(disk);

		if (!trouble)
			continue;
		any_hangs |= !absent;
		add_last(findings, absent ? finding("absent disk", trouble, NULL,
						    "Mount it. If it is gone for good, run "
						    "`shardnfsctl forget` "
						    "with its mount point.")
					  : finding("hung disk", trouble, NULL,
						    "No setting helps it, and the other disks are "
						    "served. Check "
						    "dmesg, and whether it is frozen or its FUSE "
						    "daemon has stopped."));
	}
	return any_hangs;
}

json_t *limits_find(struct interval interval)
{
	struct call_time time = call_time_in(interval);
	json_t *findings = must(json_array());
	json_t *disks = must(json_array());
	bool any_hangs = add_waiting_disks(disks, interval.after);

	add_ranked(findings, long_chains(interval), time.in_long_chains);
	add_ranked(findings, cache_locks(interval), time.for_cache_locks);
	add_ranked(findings, nfs4_tables(interval), time.for_nfs4_tables);
	if (!any_hangs) {
		add_ranked(findings, too_few_threads(interval), time.for_thread);
		add_ranked(findings, slow_disk(interval), time.in_filesystem);
	}
	for (size_t i = 0; i < json_array_size(disks); i++)
		json_array_insert(findings, 0, json_array_get(disks, i));
	json_decref(disks);
	add_last(findings, nfs4_limit(interval));
	add_last(findings, lossy_udp(interval));
	add_last(findings, early_evictions(interval));
	if (!json_array_size(findings))
		add_last(findings, no_limit(interval));
	return findings;
}
