/*
 * Compares our NFSv4.2 with our NFSv3 and with NFS-Ganesha's 4.2, and measures the memory that open
 * files take, for docs/performance.md. It runs under with-ganesha.
 */
#include <stdio.h>

#include "tools/bench/testbed/measure.h"
#include "tools/ctl/snapshot.h"
#include "tools/figures/commands.h"
#include "tools/figures/open_files.h"
#include "tools/figures/rounds.h"
#include "tools/figures/rows.h"

enum {
	ROUNDS = 9
};

enum {
	OURS_4,
	OURS_3,
	GANESHA_4,
};

/* One daemon serves both of our versions, from the same file. */
static void print_row(const struct row *row, struct testbed *ganesha, uint64_t duration_ms)
{
	struct testbed ours = { .daemon.export_options = row->async ? "async" : NULL,
				.keeps_cache = true };
	struct rounds rounds = {
		ROUNDS, .contenders = { { &ours, NFS_4_2 }, { &ours, NFS_3 }, { ganesha, NFS_4_2 } }
	};
	struct trial trial = rows_trial(row->settings);

	trial.duration_ms = duration_ms;
	testbed_open(&ours, &trial, 1);
	rounds_measure(&rounds, trial);
	testbed_close(&ours);
	printf("| %s |", row->title);
	rounds_print_rate(&rounds, GANESHA_4);
	rounds_print_rate(&rounds, OURS_4);
	rounds_print_ratio(&rounds, OURS_4, GANESHA_4);
	printf(" %.2f |", rounds_ratio(&rounds, OURS_4, OURS_3).median);
	rounds_end_row();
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
	uint64_t duration_ms = figures_duration_ms(seconds, "0.3");
	struct trial trial = rows_trial("workload=rewrite nfs-version=4.2");
	struct testbed ganesha;

	figures_open_ganesha(&ganesha, &trial);
	puts("| Work | Ganesha, ops/s | CPU, µs/op | shardnfs, ops/s | CPU, µs/op | Ratio | Over "
	     "our version 3 |\n|---|--:|--:|--:|--:|---|--:|");
	for (const struct row *row = rows; row < rows + ROWS_COUNT; row++)
		print_row(row, &ganesha, duration_ms);
	testbed_close(&ganesha);
	print_memory_of_opens();
}
