/* What a person waits for, for docs/performance.md. It runs under with-ganesha. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/figures/commands.h"
#include "tools/figures/rounds.h"

enum {
	ROUNDS = 3
};

enum {
	GANESHA_3,
	OURS_3,
	GANESHA_4,
	OURS_4,
};

static const struct wait {
	const char *title;
	const char *settings;
	double for_each_operation;
} waits[] = {
	{ "Unpack and remove a tree, files/s", "workload=tree in-flight=1", TREE_FILES },
	{ "The same, 8 at once", "workload=tree connections=8 in-flight=1", TREE_FILES },
	{ "`ls -l` of 100,000 names, names/s", "workload=long-listing names=100000 in-flight=1",
	  100000 },
	{ "Cold read of a 128 MiB file, MiB/s",
	  "workload=read file-size=128M size=1M in-flight=8 seconds=pass", 1 },
	{ "Cold 8 KiB reads beside a bulk write, reads/s",
	  "workload=read-beside-write file-size=128M connections=2 in-flight=4", 1 },
};

static void print_row(const struct wait *wait, struct trial trial)
{
	struct testbed ours = { .keeps_cache = true };
	struct testbed ganesha;
	struct rounds rounds = { ROUNDS, .contenders = { { &ganesha, NFS_3 },
							 { &ours, NFS_3 },
							 { &ganesha, NFS_4_2 },
							 { &ours, NFS_4_2 } } };

	figures_open_ganesha(&ganesha, &trial);
	testbed_open(&ours, &trial, 1);
	rounds_measure(&rounds, trial);
	testbed_close(&ours);
	testbed_close(&ganesha);
	for (size_t theirs = GANESHA_3; theirs <= GANESHA_4; theirs += 2) {
		printf("| %s | %s |", theirs == GANESHA_3 ? wait->title : "",
		       trial_version_name(rounds.contenders[theirs].version));
		for (size_t each = theirs; each <= theirs + 1; each++)
			printf(" %.0f | %.1f |",
			       rounds_median(&rounds, each, OPS_PER_SECOND) *
				       wait->for_each_operation,
			       rounds_median(&rounds, each, CPU_US_PER_OP) /
				       wait->for_each_operation);
		rounds_print_ratio(&rounds, theirs + 1, theirs);
		rounds_end_row();
	}
}

void waits_compare(const char *seconds, const char *word)
{
	char *defaults = must_format("seconds=%s", seconds ? seconds : "1");
	size_t printed = 0;

	for (const struct wait *wait = waits; wait < waits + COUNT_OF(waits); wait++) {
		if (!strstr(wait->title, word))
			continue;
		if (!printed++)
			puts("| Work | Version | Ganesha | CPU, µs each | shardnfs | CPU, µs each "
			     "| Ratio |\n|---|---|--:|--:|--:|--:|---|");
		print_row(wait, figures_trial(wait->settings, defaults));
	}
	free(defaults);
	if (!printed)
		fail_usage("no row has \"%s\" in its title", word);
}
