#include "tools/figures/figures.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/bench/common/grid.h"
#include "tools/ctl/query.h"
#include "tools/ctl/snapshot.h"

struct trial figures_trial(const char *settings, const char *defaults)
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

double figures_resident_mib(const struct testbed *testbed)
{
	json_t *stats = query_stats(testbed->state_dir);
	double bytes = snapshot_number(stats, "process.resident_bytes");

	json_decref(stats);
	return bytes / 1024 / 1024;
}

void figures_print_quartiles(const char *title, const double *rounds, size_t count)
{
	struct quartiles quartiles = statistics_quartiles(rounds, count);

	printf("| %s | %.2f (%.2f to %.2f) |\n", title, quartiles.median, quartiles.lower,
	       quartiles.upper);
	fflush(stdout);
}
