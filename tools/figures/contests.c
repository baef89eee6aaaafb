/*
 * Our own daemon against itself. Each contender may be another program or have another disk, and
 * that is what shardnfs-bench cannot vary.
 */
#include <stdio.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/figures/figures.h"

#define LOAD "connections=4 in-flight=16 file-size=4M seconds=0.1 "

enum {
	ROUNDS = 61,
	CONTENDERS_MAX = 7,
};

struct contender {
	const char *settings;
	const char *program; /* NULL for shardnfsd */
};

/* The first contender is compared with the fastest of the others. */
static const struct contest {
	const char *group;
	const char *title;
	const char *settings;
	struct contender contenders[CONTENDERS_MAX];
	const char *preload;
} contests[] = {
#define MODES .contenders = { { .settings = "drc=sharded" }, { .settings = "drc=single" } }
#define COUNTED .contenders = { { .settings = "" }, { "", "./shardnfsd-uncounted" } }
#define THREADS(count) \
	{ \
		.settings = "threads=" #count \
	}
#define BY_THREADS \
	.contenders = { THREADS(auto), THREADS(1),  THREADS(2),  THREADS(4), \
			THREADS(16),   THREADS(64), THREADS(256) }
	{ "cache", "The cache alone: 1 thread, filling 32M", "workload=cache-alone seconds=pass",
	  MODES },
	{ "cache", "The cache alone: 1 thread, full at 5M",
	  "workload=cache-alone drc-max-bytes=5M seconds=0.05", MODES },
	{ "cache", "The cache alone: 1 thread, full at 32M", "workload=cache-alone seconds=0.05",
	  MODES },
	{ "cache", "The cache alone: 8 threads, filling 32M",
	  "workload=cache-alone connections=8 seconds=pass", MODES },
	{ "cache", "The cache alone: 8 threads, full at 5M",
	  "workload=cache-alone connections=8 drc-max-bytes=5M seconds=0.05", MODES },
	{ "cache", "The cache alone: 8 threads, full at 32M",
	  "workload=cache-alone connections=8 seconds=0.05", MODES },
	{ "writes", "8 KiB WRITEs", LOAD "workload=rewrite",
	  .contenders = { { .settings = "drc=sharded" }, { .settings = "drc=off" } } },
	{ "counters", "8 KiB WRITEs", LOAD "workload=rewrite", COUNTED },
	{ "counters", "GETATTRs", LOAD "workload=getattr", COUNTED },
	{ "threads", "Cached 8 KiB WRITEs", LOAD "workload=rewrite", BY_THREADS },
	{ "threads", "8 KiB WRITEs that each take 5 ms", LOAD "workload=rewrite", BY_THREADS,
	  .preload = "./slow-disk.so" },
};

struct entry {
	struct testbed testbed;
	struct trial trial;
	double rates[ROUNDS];
};

/* Prints the median and the quartiles, and returns the median. */
static double print_spread(const char *name, const double rounds[ROUNDS], int decimals)
{
	struct spread spread = spread_of(rounds, ROUNDS);

	printf("  %-24s %10.*f (%.*f to %.*f)\n", name, decimals, spread.median, decimals,
	       spread.lower, decimals, spread.upper);
	return spread.median;
}

static void enter(struct entry *entry, const struct contest *contest,
		  const struct contender *contender)
{
	*entry = (struct entry){ .testbed.daemon = { contender->program,
						     .preload = contest->preload } };
	entry->trial = trial_from(contender->settings, contest->settings);
	testbed_open(&entry->testbed, &entry->trial, 1);
	testbed_measure(&entry->testbed, &entry->trial);
}

/* Round by round, so that what slows the whole machine for a while cancels out. */
static void print_outcome(const struct contest *contest, const struct entry *entries, size_t count)
{
	double ratios[ROUNDS];
	double fastest = 0;
	size_t best = 1;

	printf("%s, in calls a second\n", contest->title);
	for (size_t i = 0; i < count; i++) {
		const struct contender *contender = &contest->contenders[i];
		double median = print_spread(contender->settings[0] ? contender->settings
					     : contender->program   ? contender->program
								    : "./shardnfsd",
					     entries[i].rates, 0);

		if (i && median > fastest) {
			fastest = median;
			best = i;
		}
	}
	for (size_t round = 0; round < ROUNDS; round++)
		ratios[round] = entries[0].rates[round] / entries[best].rates[round];
	print_spread("first / best other", ratios, 3);
	fflush(stdout);
}

static void hold(const struct contest *contest)
{
	struct entry entries[CONTENDERS_MAX] = { 0 };
	size_t count = 0;

	for (; count < CONTENDERS_MAX && contest->contenders[count].settings; count++)
		enter(&entries[count], contest, &contest->contenders[count]);
	/* Each goes first as often as the others. */
	for (size_t round = 0; round < ROUNDS; round++) {
		for (size_t i = round; i < round + count; i++) {
			struct entry *entry = &entries[i % count];

			entry->rates[round] = testbed_measure(&entry->testbed, &entry->trial)
						      .figures[OPS_PER_SECOND];
		}
	}
	print_outcome(contest, entries, count);
	for (size_t i = 0; i < count; i++)
		testbed_close(&entries[i].testbed);
}

void hold_contests(const char *group)
{
	for (const struct contest *each = contests; each < contests + COUNT_OF(contests); each++)
		if (strcmp(group, each->group) == 0)
			hold(each);
}
