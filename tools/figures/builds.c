/* This build's daemon against another shardnfsd, to show whether a change made it slower. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/figures/commands.h"
#include "tools/figures/rows.h"

/* Runs are many and short, so that both builds see the same background load. */
enum {
	ROUNDS = 21,
	RUN_MS = 150,
	TITLE_MAX = 80,
};

enum build {
	THIS,
	OTHER,
	BUILDS,
};

struct samples {
	double rates[BUILDS][ROUNDS];
	double cpu_us[BUILDS][ROUNDS];
};

/* Every row gets new daemons, so that its result does not depend on the rows before it. */
static void measure(const struct row *row, enum nfs_version version, const char *other,
		    struct samples *samples)
{
	struct trial trial = rows_trial(row->settings);
	struct testbed testbeds[BUILDS];

	trial.duration_ms = RUN_MS;
	trial.version = version;
	for (enum build build = THIS; build < BUILDS; build++) {
		testbeds[build] = (struct testbed){
			.daemon = { build == OTHER ? other : NULL,
				    .export_options = row->async ? "async" : NULL },
			.keeps_cache = true,
		};
		testbed_open(&testbeds[build], &trial, 1);
	}
	/* The last round overwrites the first, a warm-up. The builds take turns to go first. */
	for (unsigned turn = 0; turn < (ROUNDS + 1) * BUILDS; turn++) {
		unsigned round = turn / BUILDS;
		unsigned build = (turn + round) % BUILDS;
		struct result result = testbed_measure(&testbeds[build], &trial);

		if (result.unsupported[0])
			fail("%s", result.unsupported);
		samples->rates[build][round % ROUNDS] = result.metrics[OPS_PER_SECOND];
		samples->cpu_us[build][round % ROUNDS] = result.metrics[CPU_US_PER_OP];
	}
	for (enum build build = THIS; build < BUILDS; build++)
		testbed_close(&testbeds[build]);
}

static void print_row(const char *title, const struct samples *samples)
{
	struct quartiles ratio =
		statistics_paired_ratio(samples->rates[THIS], samples->rates[OTHER], ROUNDS);

	printf("| %s |", title);
	for (enum build build = THIS; build < BUILDS; build++)
		printf(" %.0f | %.1f |", statistics_quartiles(samples->rates[build], ROUNDS).median,
		       statistics_quartiles(samples->cpu_us[build], ROUNDS).median);
	printf(" **%.2f** (%.2f to %.2f) |\n", ratio.median, ratio.lower, ratio.upper);
	fflush(stdout);
}

void builds_compare(const char *other, const char *word)
{
	size_t printed = 0;

	if (!strchr(other, '/') || access(other, X_OK) != 0)
		fail_usage("%s is not the path of a program, such as ../old/shardnfsd", other);
	for (size_t i = 0; i < (size_t)2 * ROWS_COUNT; i++) {
		enum nfs_version version = i < ROWS_COUNT ? NFS_3 : NFS_4_2;
		const struct row *row = &rows[i % ROWS_COUNT];
		struct samples samples;
		char title[TITLE_MAX];

		snprintf(title, sizeof(title), "%s, NFSv%s", row->title,
			 trial_version_name(version));
		if (!strstr(title, word))
			continue;
		measure(row, version, other, &samples);
		if (!printed++)
			puts("| Work | This, ops/s | CPU, µs/op | Other, ops/s | CPU, µs/op | "
			     "This / other |\n|---|--:|--:|--:|--:|---|");
		print_row(title, &samples);
	}
	if (!printed)
		fail_usage("no row has \"%s\" in its title", word);
}
