/*
 * Compares our NFSv4.2 with our NFSv3 and with NFS-Ganesha's 4.2, and measures the memory that open
 * files take, for docs/performance.md. It runs under with-ganesha.
 */
#include <stdio.h>
#include <stdlib.h>

#include "server/base/memory.h"
#include "tools/bench/testbed/measure.h"
#include "tools/ctl/snapshot.h"
#include "tools/figures/commands.h"
#include "tools/figures/open_files.h"
#include "tools/figures/rows.h"

#define USUAL_SECONDS "0.25"

enum {
	ROUNDS = 13
};

enum contender {
	OURS_4,
	OURS_3,
	GANESHA_4,
	CONTENDERS,
};

/* One daemon serves both of our versions, from the same file. */
struct servers {
	struct testbed ours;
	struct testbed ganesha;
};

struct samples {
	double rates[CONTENDERS][ROUNDS];
	double cpu_us[CONTENDERS][ROUNDS];
};

static bool is_compared(const struct trial *trial)
{
	return trial->workload == GETATTR || workload_reads(trial) ||
	       (workload_writes(trial) && !trial->stable);
}

/* The last round overwrites the first, a warm-up. The contenders take turns to go first. */
static void measure(struct servers *servers, struct trial trial, struct samples *samples)
{
	for (unsigned turn = 0; turn < (ROUNDS + 1) * CONTENDERS; turn++) {
		unsigned round = turn / CONTENDERS;
		unsigned contender = (turn + round) % CONTENDERS;

		trial.version = contender == OURS_3 ? NFS_3 : NFS_4_2;

		struct result result = testbed_measure(
			contender == GANESHA_4 ? &servers->ganesha : &servers->ours, &trial);

		if (result.unsupported[0])
			fail("%s", result.unsupported);
		samples->rates[contender][round % ROUNDS] = result.metrics[OPS_PER_SECOND];
		samples->cpu_us[contender][round % ROUNDS] = result.metrics[CPU_US_PER_OP];
	}
}

static void print_row(const struct row *row, const struct samples *samples)
{
	printf("| %s |", row->title);
	for (enum contender contender = 0; contender < CONTENDERS; contender++)
		printf(" %.0f | %.1f |",
		       statistics_quartiles(samples->rates[contender], ROUNDS).median,
		       statistics_quartiles(samples->cpu_us[contender], ROUNDS).median);
	for (enum contender under = OURS_3; under < CONTENDERS; under++) {
		struct quartiles ratio = statistics_paired_ratio(samples->rates[OURS_4],
								 samples->rates[under], ROUNDS);

		printf(" **%.2f** (%.2f to %.2f) |", ratio.median, ratio.lower, ratio.upper);
	}
	putchar('\n');
	fflush(stdout);
}

static void print_table(struct servers *servers, uint64_t duration_ms)
{
	puts("| Work | 4.2, ops/s | CPU, µs/op | 3, ops/s | CPU, µs/op | Ganesha's 4.2, ops/s | "
	     "CPU, µs/op | 4.2 / 3 | 4.2 / Ganesha's |\n|---|--:|--:|--:|--:|--:|--:|---|---|");
	for (const struct row *row = rows; row < rows + ROWS_COUNT; row++) {
		struct trial trial = rows_trial(row->settings);
		struct samples samples;

		if (!is_compared(&trial))
			continue;
		trial.duration_ms = duration_ms;
		measure(servers, trial, &samples);
		print_row(row, &samples);
	}
}

/* A new daemon has no freed memory to use again. */
static void print_memory_of_opens(void)
{
	struct open_files held;

	open_files_mount(&held);

	double before = figures_resident_mib(&held.testbed);

	open_files_open(&held);

	double after = figures_resident_mib(&held.testbed);
	json_t *stats = measure_counters(&held.testbed);

	printf("\nWith %.0f files open over 4.2, %.0f of them with a descriptor, resident memory "
	       "grew by %.1f MiB, from %.1f to %.1f MiB.\n",
	       snapshot_number(stats, "nfs4.resources.opens.used"),
	       snapshot_number(stats, "nfs4.descriptors"), after - before, before, after);
	json_decref(stats);
	open_files_close(&held);
}

void versions_compare(const char *seconds)
{
	const char *export = getenv("GANESHA_EXPORT");
	const char *pid = getenv("GANESHA_PID");

	if (!export || !pid)
		fail_usage("run this with tools/measure versions");

	uint64_t duration_ms = parameter_read(&parameters[INDEX_OF(duration_ms)],
					      seconds ? seconds : USUAL_SECONDS);
	struct trial trial = rows_trial("workload=rewrite nfs-version=4.2");
	char *url = must_format("nfs://127.0.0.1%s", export);
	struct servers servers = { { .keeps_cache = true },
				   { .url = url, .server_pid = (pid_t)strtol(pid, NULL, 10) } };

	testbed_open(&servers.ours, &trial, 1);
	testbed_open(&servers.ganesha, &trial, 1);
	print_table(&servers, duration_ms);
	testbed_close(&servers.ganesha);
	testbed_close(&servers.ours);
	free(url);
	print_memory_of_opens();
}
