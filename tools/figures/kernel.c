/* Compares our daemon with the kernel's server, for docs/performance.md. It runs under in-guest. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/figures/commands.h"
#include "tools/figures/rounds.h"
#include "tools/figures/rows.h"

enum {
	ROUNDS = 5
};

enum {
	THEIRS,
	OURS,
};

/* An emulated guest takes long to lay out a large file. */
#define FILE_SIZE (UINT64_C(16) * 1024 * 1024)

static void print_row(const struct row *row, const char *exports, uint64_t duration_ms)
{
	char *url = must_format("nfs://127.0.0.1%s/%s", exports, row->async ? "async" : "sync");
	struct testbed theirs = { .url = url };
	struct testbed ours = { .daemon.export_options = row->async ? "async" : NULL,
				.keeps_cache = true };
	struct rounds rounds = { ROUNDS, .contenders = { { &theirs, NFS_3 }, { &ours, NFS_3 } } };
	struct trial trial = rows_trial(row->settings);

	trial.duration_ms = duration_ms;
	trial.file_size = FILE_SIZE;
	trial.names = 100;
	testbed_open(&theirs, &trial, 1);
	testbed_open(&ours, &trial, 1);
	rounds_measure(&rounds, trial);
	testbed_close(&ours);
	testbed_close(&theirs);
	free(url);
	printf("| %s | %.0f | %.0f |", row->title, rounds_median(&rounds, THEIRS, OPS_PER_SECOND),
	       rounds_median(&rounds, OURS, OPS_PER_SECOND));
	rounds_print_ratio(&rounds, OURS, THEIRS);
	rounds_end_row();
}

void kernel_compare(const char *seconds, const char *word)
{
	const char *exports = getenv("KERNEL_EXPORTS");
	uint64_t duration_ms = figures_duration_ms(seconds, "0.5");
	size_t printed = 0;

	if (!exports)
		fail_usage("run this with tools/measure, which starts the kernel's server");
	for (const struct row *row = rows; row < rows + ROWS_COUNT; row++) {
		if (!strstr(row->title, word))
			continue;
		if (!printed++)
			puts("| Work | The kernel's, ops/s | shardnfs, ops/s | Ratio "
			     "|\n|---|--:|--:|---|");
		print_row(row, exports, duration_ms);
	}
	if (!printed)
		fail_usage("no row has \"%s\" in its title", word);
}
