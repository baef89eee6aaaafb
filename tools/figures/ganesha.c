/* Compares our daemon with NFS-Ganesha, for docs/performance.md. It runs under with-ganesha. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tools/figures/commands.h"
#include "tools/figures/rounds.h"
#include "tools/figures/rows.h"

#define NOBODY 65534

enum {
	ROUNDS = 9,
	REST_SECONDS = 15, /* spare workers end after 10 */
	DECAY_SECONDS = 3, /* in which jemalloc gives free pages back */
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

static void open_testbeds(testbed_table testbeds, const char *program)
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
				figures_open_ganesha(testbed, &trial);
			else
				testbed_open(testbed, &trial, 1);
		}
	}
}

static void print_row(testbed_table testbeds, const struct row *row, uint64_t duration_ms)
{
	struct trial trial = rows_trial(row->settings);
	struct rounds rounds = { .count = ROUNDS };

	trial.duration_ms = duration_ms;
	for (enum server server = 0; server < SERVERS; server++)
		rounds.contenders[server] =
			(struct contender){ &testbeds[server][row->async], NFS_3 };
	rounds_measure(&rounds, trial);
	printf("| %s |", row->title);
	rounds_print_rate(&rounds, GANESHA);
	rounds_print_rate(&rounds, AS_ROOT);
	rounds_print_ratio(&rounds, AS_ROOT, GANESHA);
	printf(" %.2f | %.2f |", rounds_ratio(&rounds, FOR_A_USER, AS_ROOT).median,
	       rounds_ratio(&rounds, UNPRIVILEGED, AS_ROOT).median);
	rounds_end_row();
}

void ganesha_compare(const char *seconds)
{
	uint64_t duration_ms = figures_duration_ms(seconds, "0.3");

	/* Another user may not be able to reach the build directory. */
	char *program = must_format("/proc/self/fd/%d", open("shardnfsd", O_PATH));
	testbed_table testbeds;

	open_testbeds(testbeds, program);

	double idle = figures_resident_mib(testbeds[AS_ROOT]);

	puts("| Work | Ganesha, ops/s | CPU, µs/op | shardnfs, ops/s | CPU, µs/op | Ratio | "
	     "As a user | Unprivileged |\n|---|--:|--:|--:|--:|---|--:|--:|");
	for (const struct row *row = rows; row < rows + ROWS_COUNT; row++)
		print_row(testbeds, row, duration_ms);
	printf("\nResident memory: %.1f MiB at the start, %.1f MiB right after the table, ", idle,
	       figures_resident_mib(testbeds[AS_ROOT]));
	sleep(REST_SECONDS);
	printf("%.1f MiB %d s later, ", figures_resident_mib(testbeds[AS_ROOT]), REST_SECONDS);
	daemon_empty_cache(&testbeds[AS_ROOT][0].daemon);
	sleep(DECAY_SECONDS);
	printf("and %.1f MiB with the reply cache emptied.\n",
	       figures_resident_mib(testbeds[AS_ROOT]));
	for (size_t i = 0; i < 2 * (size_t)SERVERS; i++)
		testbed_close(&testbeds[i / 2][i % 2]);
	free(program);
}
