/* Compares our daemon with NFS-Ganesha, for docs/performance.md. It runs under with-ganesha. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tools/figures/commands.h"
#include "tools/figures/rows.h"

#define NOBODY 65534

enum {
	ROUNDS = 9,
	REST_SECONDS = 15, /* spare workers end after 10 */
};

enum server {
	GANESHA,
	AS_ROOT,
	FOR_A_USER, /* the daemon is root, and its callers are not */
	UNPRIVILEGED, /* neither is root, so file handles go through the handle map */
	SERVERS,
};

/* Each server's second testbed is exported `async`. */
typedef struct testbed testbed_table[SERVERS][2];

struct samples {
	double rates[SERVERS][ROUNDS];
	double cpu_us[SERVERS][ROUNDS];
};

static void open_testbeds(testbed_table testbeds, const char *url, pid_t pid, const char *program)
{
	struct trial trial = rows_trial("workload=rewrite");

	for (enum server server = 0; server < SERVERS; server++) {
		for (int async = 0; async < 2; async++) {
			struct testbed *testbed = &testbeds[server][async];

			*testbed = (struct testbed){
				.daemon = { program, .export_options = async ? "async" : NULL,
					    .owner = server >= FOR_A_USER ? NOBODY : 0,
					    .runs_as_owner = server == UNPRIVILEGED },
				.keeps_cache = true,
			};
			if (server == GANESHA)
				*testbed = (struct testbed){ .url = url, .server_pid = pid };
			testbed_open(testbed, &trial, 1);
		}
	}
}

/* The last round overwrites the first, a warm-up. The servers take turns to go first. */
static void measure(testbed_table testbeds, const struct row *row, struct samples *samples)
{
	struct trial trial = rows_trial(row->settings);

	for (unsigned turn = 0; turn < (ROUNDS + 1) * SERVERS; turn++) {
		unsigned round = turn / SERVERS;
		unsigned server = (turn + round) % SERVERS;
		struct result result = testbed_measure(&testbeds[server][row->async], &trial);

		if (result.unsupported[0])
			fail("%s", result.unsupported);
		samples->rates[server][round % ROUNDS] = result.metrics[OPS_PER_SECOND];
		samples->cpu_us[server][round % ROUNDS] = result.metrics[CPU_US_PER_OP];
	}
}

static struct quartiles ratio_of(const struct samples *samples, enum server over, enum server under)
{
	return statistics_paired_ratio(samples->rates[over], samples->rates[under], ROUNDS);
}

static void print_row(const struct row *row, const struct samples *samples)
{
	struct quartiles ratio = ratio_of(samples, AS_ROOT, GANESHA);

	printf("| %s |", row->title);
	for (enum server server = GANESHA; server <= AS_ROOT; server++)
		printf(" %.0f | %.1f |",
		       statistics_quartiles(samples->rates[server], ROUNDS).median,
		       statistics_quartiles(samples->cpu_us[server], ROUNDS).median);
	printf(" **%.2f** (%.2f to %.2f) |", ratio.median, ratio.lower, ratio.upper);
	printf(" %.2f | %.2f |\n", ratio_of(samples, FOR_A_USER, AS_ROOT).median,
	       ratio_of(samples, UNPRIVILEGED, AS_ROOT).median);
	fflush(stdout);
}

void ganesha_compare(const char *group)
{
	const char *export = getenv("GANESHA_EXPORT");
	const char *pid = getenv("GANESHA_PID");

	if (!export || !pid)
		fail_usage("run this with tools/measure %s", group);

	/* Another user may not be able to reach the build directory. */
	char *program = must_format("/proc/self/fd/%d", open("shardnfsd", O_PATH));
	char *url = must_format("nfs://127.0.0.1%s", export);
	testbed_table testbeds;

	open_testbeds(testbeds, url, (pid_t)strtol(pid, NULL, 10), program);

	double idle = figures_resident_mib(testbeds[AS_ROOT]);

	puts("| Work | Ganesha, ops/s | CPU, µs/op | shardnfs, ops/s | CPU, µs/op | Ratio | "
	     "As a user | Unprivileged |\n|---|--:|--:|--:|--:|---|--:|--:|");
	for (const struct row *row = rows; row < rows + ROWS_COUNT; row++) {
		struct samples samples;

		measure(testbeds, row, &samples);
		print_row(row, &samples);
	}
	printf("\nResident memory: %.1f MiB at the start, %.1f MiB right after the table, ", idle,
	       figures_resident_mib(testbeds[AS_ROOT]));
	sleep(REST_SECONDS);
	printf("and %.1f MiB %d s later.\n", figures_resident_mib(testbeds[AS_ROOT]), REST_SECONDS);
	for (size_t i = 0; i < 2 * (size_t)SERVERS; i++)
		testbed_close(&testbeds[i / 2][i % 2]);
	free(url);
	free(program);
}
