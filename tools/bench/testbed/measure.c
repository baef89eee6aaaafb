#include "tools/bench/testbed/measure.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "tools/bench/common/fail.h"
#include "tools/ctl/interval.h"
#include "tools/ctl/query.h"

static void name_file(char name[NAME_SIZE], bool fresh, unsigned connection)
{
	snprintf(name, NAME_SIZE, "%s-%u", fresh ? "fresh" : "data", connection);
}

/* Drops the file from the page cache, so that a workload reads the disk. */
static void drop_from_cache(const struct target *target, const char *name)
{
	char *path = must_format("%s/%s/%s", target->local_path, target->directory, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	free(path);
	if (fd < 0)
		return;
	fdatasync(fd);
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	close(fd);
}

/* A workload that needs no data gets an empty file. */
static void open_files(struct client *client, bool fresh, bool recreate)
{
	for (unsigned i = 0; i < client->trial->connections; i++) {
		char name[NAME_SIZE];

		name_file(name, fresh, i % (unsigned)workload_file_count(client->trial));
		client->operations->open(client, i, name,
					 recreate && i < workload_file_count(client->trial));
		if (workload_reads_from_disk(client->trial) && client->target->local_path)
			drop_from_cache(client->target, name);
	}
}

void measure_open_data(struct client *client)
{
	open_files(client, false, false);
}

/* Returns the nanoseconds that it took, without a background writer's last commit. */
static uint64_t run_workload(struct client *client, const struct trial *trial, uint64_t limit,
			     bool one_pass, struct iostats *stats)
{
	struct generator *generators = must_calloc(trial->connections, sizeof(*generators));
	uint64_t start = clock_now();

	for (unsigned i = 0; i < trial->connections; i++) {
		generators[i] = workload_generator(trial, i, limit == AUTO ? AUTO : start + limit,
						   one_pass);
		generators[i].first = generators;
	}
	client->operations->run(client, generators, stats);
	free(generators);
	return (trial->workload == READ_BESIDE_WRITE ? stats->last_ended : clock_now()) - start;
}

/* Creates the files or names that a trial needs, with the fastest settings known to work. */
static void lay_out(struct testbed *testbed, const struct trial *trial, enum workload workload)
{
	bool is_local = testbed_is_private(testbed)
				? !testbed->daemon.owner
				: testbed->makes_names_locally && workload == MAKE_NAMES;
	struct trial quick = *trial;
	struct iostats unused = { 0 };
	char why[REASON_SIZE];

	quick.workload = workload;
	quick.client = is_local ? LOCAL : trial->client;
	quick.connections = workload == MAKE_NAMES ? 1 : workload_file_count(trial);
	quick.in_flight = quick.client == BUILTIN ? 4 : 1;
	quick.size = quick.rsize = quick.wsize = AUTO;
	quick.block = TRANSFER_MAX;
	quick.attr_cache = true;
	quick.stable = quick.retransmit = 0;

	struct client *client = testbed_mount(testbed, &quick, why);

	if (!client)
		fail("%s", why);
	client->operations->enter_directory(client, false);
	if (workload == WRITE)
		open_files(client, false, true);
	run_workload(client, &quick, AUTO, true, &unused);
	client->operations->commit(client);
	client->operations->unmount(client);
}

static bool lacks_names(const struct testbed *testbed, const struct trial *trial)
{
	return workload_needs_names(trial) && trial->names > testbed->names;
}

static bool lacks_data(const struct testbed *testbed, const struct trial *trial)
{
	return workload_needs_data(trial) && (workload_file_count(trial) > testbed->data_files ||
					      trial->file_size > testbed->data_size);
}

static void prepare(struct testbed *testbed, const struct trial *trial)
{
	if (lacks_names(testbed, trial)) {
		lay_out(testbed, trial, MAKE_NAMES);
		testbed->names = trial->names;
	}
	if (lacks_data(testbed, trial)) {
		lay_out(testbed, trial, WRITE);
		testbed->data_files = workload_file_count(trial);
		testbed->data_size = trial->file_size;
	}
}

/*
 * The first mount shows that the trial can run at all. It does not stay while the files are laid
 * out, as a lease of NFSv4 would not last through that.
 */
static struct client *mount_prepared(struct testbed *testbed, const struct trial *trial,
				     char why[REASON_SIZE])
{
	struct client *client = testbed_mount(testbed, trial, why);

	if (!client || !(lacks_names(testbed, trial) || lacks_data(testbed, trial)))
		return client;
	client->operations->unmount(client);
	prepare(testbed, trial);
	return testbed_mount(testbed, trial, why);
}

/* Sums over the timed part of every pass. */
struct totals {
	struct iostats stats;
	uint64_t ns;
	double server[METRICS];
	double cpu_us;
};

/* NAN unless the server's process was named. */
static double cpu_us_of(const struct testbed *testbed)
{
	struct timespec used;
	clockid_t clock;

	if (!testbed->server_pid)
		return NAN;
	if (clock_getcpuclockid(testbed->server_pid, &clock) != 0 ||
	    clock_gettime(clock, &used) != 0)
		fail("there is no process %d, which --server-pid names", testbed->server_pid);
	return (double)used.tv_sec * 1e6 + (double)used.tv_nsec / 1e3;
}

json_t *measure_counters(const struct testbed *testbed)
{
	json_t *stats = query_stats(testbed->state_dir);

	fail_if_interrupted();
	if (!stats)
		fail("cannot read the daemon's counters");
	return stats;
}

static json_t *read_counters(const struct testbed *testbed, const struct trial *trial)
{
	if (!testbed->state_dir || (trial->client == LOCAL && testbed_is_private(testbed)))
		return NULL;
	return measure_counters(testbed);
}

static void add_counters(struct totals *totals, json_t *before, json_t *after)
{
	static const struct {
		enum metric metric;
		const char *path;
		double scale;
	} sources[] = {
		{ CPU_US_PER_OP, "process.cpu_ns", 1e-3 },
		{ CACHE_HITS, "drc.hits", 1 },
		{ CACHE_HITS, "drc.in_progress_hits", 1 },
		{ CACHE_MISSES, "drc.misses", 1 },
		{ EARLY_EVICTIONS, "drc.early_evictions", 1 },
		{ LOCK_ACQUISITIONS, "drc.lock.acquisitions", 1 },
		{ LOCK_CONTENDED, "drc.lock.contended", 1 },
		{ LOCK_WAIT_MS, "drc.lock.wait_ns", 1e-6 },
	};

	for (size_t i = 0; i < COUNT_OF(sources); i++)
		totals->server[sources[i].metric] +=
			after ? interval_delta(interval_between(before, after), sources[i].path) *
					sources[i].scale
			      : NAN;
	totals->server[CHAIN_LENGTH] = after ? snapshot_mean_chain(after) : NAN;
	json_decref(before);
	json_decref(after);
}

/* Some workloads need a new or uncached file for each pass. Preparing it is not timed. */
static void work(const struct testbed *testbed, struct client *client, struct totals *totals)
{
	const struct trial *trial = client->trial;
	uint64_t limit = trial->duration_ms == AUTO ? AUTO : trial->duration_ms * NS_PER_MS;
	bool by_passes =
		limit == AUTO || trial->workload == WRITE || workload_reads_from_disk(trial);

	do {
		open_files(client, !workload_needs_data(trial), !workload_needs_data(trial));
		if (trial->workload == REREAD)
			run_workload(client, trial, limit, true, &(struct iostats){ 0 });

		json_t *before = read_counters(testbed, trial);

		totals->cpu_us -= cpu_us_of(testbed);
		totals->ns += run_workload(client, trial, limit == AUTO ? AUTO : limit - totals->ns,
					   by_passes, &totals->stats);
		totals->cpu_us += cpu_us_of(testbed);
		add_counters(totals, before, read_counters(testbed, trial));
	} while (limit != AUTO && totals->ns < limit);
}

static void compute_metrics(const struct trial *trial, const struct totals *totals,
			    struct result *result)
{
	const struct iostats *stats = &totals->stats;
	double *metrics = result->metrics;

	metrics[OPS_PER_SECOND] = (double)stats->operations * 1e9 / (double)totals->ns;
	metrics[MB_PER_SECOND] =
		stats->bytes ? (double)stats->bytes * 1e3 / (double)totals->ns : NAN;
	metrics[P50_US] = iostats_percentile(stats, 0.5) / 1e3;
	metrics[P99_US] = iostats_percentile(stats, 0.99) / 1e3;
	metrics[WORST_US] = (double)stats->worst_ns / 1e3;
	metrics[RETRANSMISSIONS] = trial->client == BUILTIN ? (double)stats->retransmissions : NAN;
	for (int metric = CPU_US_PER_OP; metric < METRICS; metric++)
		metrics[metric] = totals->server[metric];
	metrics[LOCK_WAIT_MS_PER_SECOND] = metrics[LOCK_WAIT_MS] * 1e9 / (double)totals->ns;
	if (!isnan(totals->cpu_us))
		metrics[CPU_US_PER_OP] = totals->cpu_us;
	metrics[CPU_US_PER_OP] /= (double)stats->operations;
}

static double milliseconds_of(void (*step)(struct client *client), struct client *client)
{
	uint64_t start = clock_now();

	step(client);
	return (double)(clock_now() - start) / 1e6;
}

struct result measure_trial(struct testbed *testbed, const struct trial *trial, bool empties_cache)
{
	struct result result = result_empty();
	struct client *client = mount_prepared(testbed, trial, result.unsupported);
	struct totals totals = { 0 };

	if (!client)
		return result;
	if (empties_cache)
		daemon_empty_cache(&testbed->daemon);
	client->operations->enter_directory(client, false);
	work(testbed, client, &totals);
	compute_metrics(trial, &totals, &result);

	double commit = milliseconds_of(client->operations->commit, client);
	double unmount = milliseconds_of(client->operations->unmount, client);

	result.metrics[COMMIT_MS] = workload_writes(trial) ? commit : NAN;
	result.metrics[UNMOUNT_MS] = trial->client == LOCAL ? NAN : unmount;
	return result;
}
