/* One trial on an open testbed: laying out its files, running it, and working out its figures. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "tools/bench/cache.h"
#include "tools/bench/fail.h"
#include "tools/bench/testbed.h"
#include "tools/ctl/ask.h"
#include "tools/ctl/figures.h"

static void name_file(char name[NAME_SIZE], bool fresh, unsigned connection)
{
	snprintf(name, NAME_SIZE, "%s-%u", fresh ? "fresh" : "data", connection);
}

/* Only then does a first read come from the disk. */
static void drop_from_cache(const struct site *site, const char *name)
{
	char *path = must_format("%s/%s/%s", site->local_path, site->directory, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	free(path);
	if (fd < 0)
		return;
	fdatasync(fd);
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	close(fd);
}

/* A workload that needs no data has an empty file to ask about. */
static void open_files(struct client *client, bool fresh, bool afresh)
{
	for (unsigned i = 0; i < client->trial->connections; i++) {
		char name[NAME_SIZE];

		name_file(name, fresh, i % (unsigned)file_count(client->trial));
		client->operations->open(client, i, name, afresh && i < file_count(client->trial));
		if (client->trial->workload == READ && client->site->local_path)
			drop_from_cache(client->site, name);
	}
}

/* Returns the time that it took. */
static uint64_t run_streams(struct client *client, const struct trial *trial, uint64_t limit,
			    bool one_pass, struct tally *tally)
{
	struct stream *streams = must_calloc(trial->connections, sizeof(*streams));
	uint64_t start = clock_now();

	for (unsigned i = 0; i < trial->connections; i++)
		streams[i] = stream_new(trial, i, limit == AUTO ? AUTO : start + limit, one_pass);
	client->operations->run(client, streams, tally);
	free(streams);
	return clock_now() - start;
}

/* In the quickest way that is known to reach the site. */
static void lay_out(struct testbed *testbed, const struct trial *trial, enum workload workload)
{
	struct trial quick = *trial;
	struct tally unused = { 0 };
	char why[REASON_SIZE];

	quick.workload = workload;
	quick.client =
		testbed_is_private(testbed) && !testbed->daemon.owner ? LOCAL : trial->client;
	quick.connections = workload == MAKE_NAMES ? 1 : file_count(trial);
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
	run_streams(client, &quick, AUTO, true, &unused);
	client->operations->commit(client);
	client->operations->unmount(client);
}

static void prepare(struct testbed *testbed, const struct trial *trial)
{
	if (needs_names(trial) && trial->names > testbed->names) {
		lay_out(testbed, trial, MAKE_NAMES);
		testbed->names = trial->names;
	}
	if (needs_data(trial) &&
	    (file_count(trial) > testbed->data_files || trial->file_size > testbed->data_size)) {
		lay_out(testbed, trial, WRITE);
		testbed->data_files = file_count(trial);
		testbed->data_size = trial->file_size;
	}
}

/* What is spent while the clock runs, over all passes. */
struct effort {
	struct tally tally;
	uint64_t ns;
	double server[FIGURES];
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

static json_t *read_counters(const struct testbed *testbed, const struct trial *trial)
{
	if (!testbed->state_dir || (trial->client == LOCAL && testbed_is_private(testbed)))
		return NULL;

	json_t *stats = ask_for_stats(testbed->state_dir);

	check_interrupt();
	if (!stats)
		fail("cannot read the daemon's counters");
	return stats;
}

static void add_counters(struct effort *effort, json_t *before, json_t *after)
{
	static const struct {
		enum figure figure;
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
		effort->server[sources[i].figure] +=
			after ? growth(interval_between(before, after), sources[i].path) *
					sources[i].scale
			      : NAN;
	json_decref(before);
	json_decref(after);
}

/* A first write or read can be made only once for each pass, so between passes the clock stops. */
static void work(const struct testbed *testbed, struct client *client, struct effort *effort)
{
	const struct trial *trial = client->trial;
	uint64_t limit = trial->duration_ms == AUTO ? AUTO : trial->duration_ms * NS_PER_MS;
	bool by_passes = limit == AUTO || trial->workload == WRITE || trial->workload == READ;

	do {
		open_files(client, !needs_data(trial), !needs_data(trial));
		if (trial->workload == REREAD)
			run_streams(client, trial, limit, true, &(struct tally){ 0 });

		json_t *before = read_counters(testbed, trial);

		effort->cpu_us -= cpu_us_of(testbed);
		effort->ns += run_streams(client, trial, limit == AUTO ? AUTO : limit - effort->ns,
					  by_passes, &effort->tally);
		effort->cpu_us += cpu_us_of(testbed);
		add_counters(effort, before, read_counters(testbed, trial));
	} while (limit != AUTO && effort->ns < limit);
}

static void describe_effort(const struct trial *trial, const struct effort *effort,
			    struct result *result)
{
	const struct tally *tally = &effort->tally;
	double *figures = result->figures;

	figures[OPS_PER_SECOND] = (double)tally->operations * 1e9 / (double)effort->ns;
	figures[MB_PER_SECOND] =
		tally->bytes ? (double)tally->bytes * 1e3 / (double)effort->ns : NAN;
	figures[P50_US] = tally_percentile(tally, 0.5) / 1e3;
	figures[P99_US] = tally_percentile(tally, 0.99) / 1e3;
	figures[WORST_US] = (double)tally->worst_ns / 1e3;
	figures[RETRANSMISSIONS] = trial->client == BUILTIN ? (double)tally->retransmissions : NAN;
	for (int figure = CPU_US_PER_OP; figure < FIGURES; figure++)
		figures[figure] = effort->server[figure];
	if (!isnan(effort->cpu_us))
		figures[CPU_US_PER_OP] = effort->cpu_us;
	figures[CPU_US_PER_OP] /= (double)tally->operations;
}

static double milliseconds_of(void (*step)(struct client *client), struct client *client)
{
	uint64_t start = clock_now();

	step(client);
	return (double)(clock_now() - start) / 1e6;
}

struct result testbed_measure(struct testbed *testbed, const struct trial *trial)
{
	if (trial->workload == CACHE_ALONE)
		return measure_cache(trial);

	struct result result = result_empty();
	struct client *client = testbed_mount(testbed, trial, result.not_carried);
	struct effort effort = { 0 };

	if (!client)
		return result;
	prepare(testbed, trial);
	if (testbed_is_private(testbed) && !testbed->keeps_cache)
		daemon_empty_cache(&testbed->daemon);
	client->operations->enter_directory(client, false);
	work(testbed, client, &effort);
	describe_effort(trial, &effort, &result);

	double commit = milliseconds_of(client->operations->commit, client);
	double unmount = milliseconds_of(client->operations->unmount, client);

	result.figures[COMMIT_MS] = workload_writes(trial) ? commit : NAN;
	result.figures[UNMOUNT_MS] = trial->client == LOCAL ? NAN : unmount;
	return result;
}
