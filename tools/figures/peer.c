/* Our daemon and NFS-Ganesha in turn, under with-ganesha. Prints docs/performance.md's tables. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tools/figures/figures.h"

#define USUAL "files=shared file-size=64M seconds=0.4"
#define MANY "connections=4 in-flight=16 "
#define NOBODY 65534

enum {
	ROUNDS = 9,
	REST_SECONDS = 15, /* spare workers end after 10 */
};

static const struct row {
	const char *title;
	const char *settings;
	double wanted; /* over Ganesha */
	bool async;
} rows[] = {
	{ "GETATTR 1x1", "workload=getattr in-flight=1", 1.1, false },
	{ "GETATTR 4x16", MANY "workload=getattr", 3, false },
	{ "LOOKUP 4x16", MANY "workload=lookup", 2.5, false },
	{ "READ 8 KiB 1x1", "workload=reread in-flight=1", 1.3, false },
	{ "READ 8 KiB 4x16", MANY "workload=random-read", 2.2, false },
	{ "READ 1 MiB 1x4", "workload=reread size=1M in-flight=4", 2, false },
	{ "WRITE 8 KiB unstable 4x16", MANY "workload=random-write", 2, false },
	{ "WRITE 1 MiB unstable 1x4", "workload=rewrite size=1M in-flight=4", 1.1, false },
	{ "WRITE 8 KiB FILE_SYNC 1x1", "workload=rewrite writes=stable in-flight=1", 1, false },
	{ "WRITE 8 KiB FILE_SYNC 1x32", "workload=rewrite writes=stable in-flight=32", 1.25,
	  false },
	{ "CREATE and REMOVE 16x1, `async`", "workload=create-remove connections=16 in-flight=1", 2,
	  true },
	{ "CREATE and REMOVE 16x1, `sync`", "workload=create-remove connections=16 in-flight=1",
	  NAN, false },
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
	struct trial trial = trial_from("workload=rewrite", USUAL);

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
	struct trial trial = trial_from(row->settings, USUAL);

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
	printf(isnan(row->wanted) ? " |" : " %g |", row->wanted);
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

	puts("| Work | Ganesha, ops/s | CPU, µs/op | shardnfs, ops/s | CPU, µs/op | Ratio | Goal | "
	     "As a user | Unprivileged |\n|---|--:|--:|--:|--:|---|--:|--:|--:|");
	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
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
