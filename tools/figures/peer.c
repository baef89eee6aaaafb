/* Our daemon and NFS-Ganesha in turn, under with-ganesha. Prints docs/performance.md's tables. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tools/figures/rows.h"

#define NOBODY 65534

enum {
	ROUNDS = 9,
	REST_SECONDS = 15, /* spare workers end after 10 */
};

enum runner {
	GANESHA,
	AS_ROOT,
	FOR_A_USER, /* the daemon is root, and its callers are not */
	UNPRIVILEGED, /* neither is, so handles go through the map */
	RUNNERS,
};

/* Each runner's second testbed is exported `async`. */
typedef struct testbed testbeds[RUNNERS][2];

struct outcome {
	double rates[RUNNERS][ROUNDS];
	double cpu_us[RUNNERS][ROUNDS];
};

static void open_testbeds(testbeds beds, const char *url, pid_t pid, const char *program)
{
	struct trial trial = rows_trial("workload=rewrite");

	for (enum runner runner = 0; runner < RUNNERS; runner++) {
		for (int async = 0; async < 2; async++) {
			struct testbed *bed = &beds[runner][async];

			*bed = (struct testbed){
				.daemon = { program, .export_options = async ? "async" : NULL,
					    .owner = runner >= FOR_A_USER ? NOBODY : 0,
					    .runs_as_owner = runner == UNPRIVILEGED },
				.keeps_cache = true,
			};
			if (runner == GANESHA)
				*bed = (struct testbed){ .url = url, .server_pid = pid };
			testbed_open(bed, &trial, 1);
		}
	}
}

/* One round more than is kept, to warm up. Each runner goes first in its turn. */
static void measure(testbeds beds, const struct row *row, struct outcome *outcome)
{
	struct trial trial = rows_trial(row->settings);

	for (unsigned turn = 0; turn < (ROUNDS + 1) * RUNNERS; turn++) {
		unsigned round = turn / RUNNERS;
		unsigned runner = (turn + round) % RUNNERS;
		struct result result = testbed_measure(&beds[runner][row->async], &trial);

		if (result.not_carried[0])
			fail("%s", result.not_carried);
		outcome->rates[runner][round % ROUNDS] = result.figures[OPS_PER_SECOND];
		outcome->cpu_us[runner][round % ROUNDS] = result.figures[CPU_US_PER_OP];
	}
}

/* Round by round, so that what slows the whole machine for a while cancels out. */
static struct spread ratio_of(const struct outcome *outcome, enum runner over, enum runner under)
{
	double ratios[ROUNDS];

	for (size_t round = 0; round < ROUNDS; round++)
		ratios[round] = outcome->rates[over][round] / outcome->rates[under][round];
	return spread_of(ratios, ROUNDS);
}

static void print_row(const struct row *row, const struct outcome *outcome)
{
	struct spread ratio = ratio_of(outcome, AS_ROOT, GANESHA);

	printf("| %s |", row->title);
	for (enum runner runner = GANESHA; runner <= AS_ROOT; runner++)
		printf(" %.0f | %.1f |", spread_of(outcome->rates[runner], ROUNDS).median,
		       spread_of(outcome->cpu_us[runner], ROUNDS).median);
	printf(" **%.2f** (%.2f to %.2f) |", ratio.median, ratio.lower, ratio.upper);
	printf(" %.2f | %.2f |\n", ratio_of(outcome, FOR_A_USER, AS_ROOT).median,
	       ratio_of(outcome, UNPRIVILEGED, AS_ROOT).median);
	fflush(stdout);
}

void race_ganesha(const char *group)
{
	const char *export = getenv("GANESHA_EXPORT");
	const char *pid = getenv("GANESHA_PID");

	if (!export || !pid)
		wrong_call("run this with tools/measure %s", group);

	/* Another user may not be able to reach the build directory. */
	char *program = must_format("/proc/self/fd/%d", open("shardnfsd", O_PATH));
	char *url = must_format("nfs://127.0.0.1%s", export);
	testbeds beds;

	open_testbeds(beds, url, (pid_t)strtol(pid, NULL, 10), program);

	double idle = resident_mib(beds[AS_ROOT]);

	puts("| Work | Ganesha, ops/s | CPU, µs/op | shardnfs, ops/s | CPU, µs/op | Ratio | "
	     "As a user | Unprivileged |\n|---|--:|--:|--:|--:|---|--:|--:|");
	for (const struct row *row = rows; row < rows + ROWS_COUNT; row++) {
		struct outcome outcome;

		measure(beds, row, &outcome);
		print_row(row, &outcome);
	}
	printf("\nResident memory: %.1f MiB at the start, %.1f MiB right after the table, ", idle,
	       resident_mib(beds[AS_ROOT]));
	sleep(REST_SECONDS);
	printf("and %.1f MiB %d s later.\n", resident_mib(beds[AS_ROOT]), REST_SECONDS);
	for (size_t i = 0; i < 2 * (size_t)RUNNERS; i++)
		testbed_close(&beds[i / 2][i % 2]);
	free(url);
	free(program);
}
