/* This build's daemon against another shardnfsd, to show whether a change made it slower. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/figures/commands.h"
#include "tools/figures/rounds.h"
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

/* Every row gets new daemons, so that its result does not depend on the rows before it. */
static void measure(const struct row *row, enum nfs_version version, const char *other,
		    struct rounds *rounds)
{
	struct trial trial = rows_trial(row->settings);
	struct testbed testbeds[BUILDS];

	trial.duration_ms = RUN_MS;
	trial.version = version;
	*rounds = (struct rounds){ .count = ROUNDS };
	for (enum build build = THIS; build < BUILDS; build++) {
		testbeds[build] = (struct testbed){
			.daemon = { build == OTHER ? other : NULL,
				    .export_options = row->async ? "async" : NULL },
			.keeps_cache = true,
		};
		testbed_open(&testbeds[build], &trial, 1);
		rounds->contenders[build] = (struct contender){ &testbeds[build], version };
	}
	rounds_measure(rounds, trial);
	for (enum build build = THIS; build < BUILDS; build++)
		testbed_close(&testbeds[build]);
}

static void print_row(const char *title, const struct rounds *rounds)
{
	printf("| %s |", title);
	rounds_print_rate(rounds, THIS);
	rounds_print_rate(rounds, OTHER);
	rounds_print_ratio(rounds, THIS, OTHER);
	rounds_end_row();
}

void builds_compare(const char *other, const char *word)
{
	size_t printed = 0;

	if (!other)
		fail_usage("name the other shardnfsd");
	if (!strchr(other, '/') || access(other, X_OK) != 0)
		fail_usage("%s is not the path of a program, such as ../old/shardnfsd", other);
	for (size_t i = 0; i < (size_t)2 * ROWS_COUNT; i++) {
		enum nfs_version version = i < ROWS_COUNT ? NFS_3 : NFS_4_2;
		const struct row *row = &rows[i % ROWS_COUNT];
		struct rounds rounds;
		char title[TITLE_MAX];

		snprintf(title, sizeof(title), "%s, NFSv%s", row->title,
			 trial_version_name(version));
		if (!strstr(title, word))
			continue;
		measure(row, version, other, &rounds);
		if (!printed++)
			puts("| Work | This, ops/s | CPU, µs/op | Other, ops/s | CPU, µs/op | "
			     "This / other |\n|---|--:|--:|--:|--:|---|");
		print_row(title, &rounds);
	}
	if (!printed)
		fail_usage("no row has \"%s\" in its title", word);
}
