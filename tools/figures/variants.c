/*
 * Compares variants of our own daemon. A variant may be another binary or have a simulated slow
 * disk, which shardnfs-bench cannot vary.
 */
#include <stdio.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/figures/commands.h"
#include "tools/figures/figures.h"

#define LOAD "connections=4 in-flight=16 file-size=4M seconds=0.1 "

enum {
	ROUNDS = 61,
	VARIANTS_MAX = 7,
};

struct variant {
	const char *settings;
	const char *program; /* NULL for shardnfsd */
};

/* The first variant is compared with the fastest of the others. */
static const struct comparison {
	const char *group;
	const char *title;
	const char *settings;
	struct variant variants[VARIANTS_MAX];
	const char *preload;
} comparisons[] = {
#define MODES .variants = { { .settings = "drc=sharded" }, { .settings = "drc=single" } }
#define COUNTED .variants = { { .settings = "" }, { "", "./shardnfsd-uncounted" } }
#define THREADS(count) \
	{ \
		.settings = "threads=" #count \
	}
#define BY_THREADS \
	.variants = { THREADS(auto), THREADS(1),  THREADS(2),  THREADS(4), \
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
	  .variants = { { .settings = "drc=sharded" }, { .settings = "drc=off" } } },
	{ "counters", "8 KiB WRITEs", LOAD "workload=rewrite", COUNTED },
	{ "counters", "GETATTRs", LOAD "workload=getattr", COUNTED },
	{ "threads", "Cached 8 KiB WRITEs", LOAD "workload=rewrite", BY_THREADS },
	{ "threads", "8 KiB WRITEs that each take 5 ms", LOAD "workload=rewrite", BY_THREADS,
	  .preload = "./slow-disk.so" },
};

struct instance {
	struct testbed testbed;
	struct trial trial;
	double rates[ROUNDS];
};

static void print_quartiles(const char *name, struct quartiles quartiles, int decimals)
{
	printf("  %-24s %10.*f (%.*f to %.*f)\n", name, decimals, quartiles.median, decimals,
	       quartiles.lower, decimals, quartiles.upper);
}

static const char *name_of(const struct variant *variant)
{
	if (variant->settings[0])
		return variant->settings;
	return variant->program ? variant->program : "./shardnfsd";
}

static void start_variant(struct instance *instance, const struct comparison *comparison,
			  const struct variant *variant)
{
	*instance = (struct instance){ .testbed.daemon = { variant->program,
							   .preload = comparison->preload } };
	instance->trial = figures_trial(variant->settings, comparison->settings);
	testbed_open(&instance->testbed, &instance->trial, 1);
	testbed_measure(&instance->testbed, &instance->trial);
}

static void print_comparison(const struct comparison *comparison, const struct instance *instances,
			     size_t count)
{
	double fastest = 0;
	size_t best = 1;

	printf("%s, in calls a second\n", comparison->title);
	for (size_t i = 0; i < count; i++) {
		struct quartiles rates = statistics_quartiles(instances[i].rates, ROUNDS);

		print_quartiles(name_of(&comparison->variants[i]), rates, 0);
		if (i && rates.median > fastest) {
			fastest = rates.median;
			best = i;
		}
	}
	print_quartiles("first / best other",
			statistics_paired_ratio(instances[0].rates, instances[best].rates, ROUNDS),
			3);
	fflush(stdout);
}

static void compare(const struct comparison *comparison)
{
	struct instance instances[VARIANTS_MAX] = { 0 };
	size_t count = 0;

	for (; count < VARIANTS_MAX && comparison->variants[count].settings; count++)
		start_variant(&instances[count], comparison, &comparison->variants[count]);
	/* The variants take turns to go first. */
	for (size_t round = 0; round < ROUNDS; round++) {
		for (size_t i = round; i < round + count; i++) {
			struct instance *instance = &instances[i % count];

			instance->rates[round] =
				testbed_measure(&instance->testbed, &instance->trial)
					.metrics[OPS_PER_SECOND];
		}
	}
	print_comparison(comparison, instances, count);
	for (size_t i = 0; i < count; i++)
		testbed_close(&instances[i].testbed);
}

void variants_compare(const char *group)
{
	for (const struct comparison *each = comparisons;
	     each < comparisons + COUNT_OF(comparisons); each++)
		if (strcmp(group, each->group) == 0)
			compare(each);
}
