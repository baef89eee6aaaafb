/* figures: the benchmarks that the manual's figures come from. tools/measure runs it. */
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/bench/grid.h"
#include "tools/ctl/ask.h"
#include "tools/ctl/figures.h"
#include "tools/figures/figures.h"

struct spread spread_of(const double *rounds, size_t count)
{
	double *sorted =
		memcpy(must_calloc(count, sizeof(*rounds)), rounds, count * sizeof(*rounds));

	sort_numbers(sorted, count);

	struct spread spread = { sorted[count / 4], sorted[count / 2], sorted[3 * count / 4] };

	free(sorted);
	return spread;
}

struct trial trial_from(const char *settings, const char *defaults)
{
	struct grid grid = { 0 };
	struct trial *trials = NULL;

	grid_fill(&grid, settings);
	grid_fill(&grid, defaults);
	grid_expand(&grid, &trials, &(size_t){ 0 });

	struct trial trial = trials[0];

	free(trials);
	return trial;
}

double resident_mib(const struct testbed *testbed)
{
	json_t *stats = ask_for_stats(testbed->state_dir);
	double bytes = figure_of(stats, "process.resident_bytes");

	json_decref(stats);
	return bytes / 1024 / 1024;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(const char *group);
	} groups[] = {
		{ "ganesha", race_ganesha },   { "growth", watch_growth },
		{ "cache", hold_contests },    { "writes", hold_contests },
		{ "counters", hold_contests }, { "threads", hold_contests },
	};

	catch_interrupts();
	if ((argc == 3 || argc == 4) && strcmp(argv[1], "builds") == 0) {
		builds_compare(argv[2], argc == 4 ? argv[3] : "");
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; argc == 2 && i < COUNT_OF(groups); i++) {
		if (strcmp(argv[1], groups[i].name) == 0) {
			groups[i].run(argv[1]);
			return EXIT_SUCCESS;
		}
	}
	wrong_call("name one of ganesha, growth, cache, writes, counters and threads, "
		   "or builds OTHER-SHARDNFSD [WORD]");
}
