#include "tools/figures/figures.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/base/memory.h"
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

uint64_t figures_duration_ms(const char *seconds, const char *usual)
{
	return parameter_read(&parameters[INDEX_OF(duration_ms)], seconds ? seconds : usual);
}

void figures_open_ganesha(struct testbed *testbed, const struct trial *trial)
{
	static char *url;
	const char *export = getenv("GANESHA_EXPORT");
	const char *pid = getenv("GANESHA_PID");

	if (!export || !pid)
		fail_usage("run this with tools/measure, which starts Ganesha");
	if (!url)
		url = must_format("nfs://127.0.0.1%s", export);
	*testbed = (struct testbed){ .url = url,
				     .makes_names_locally = true,
				     .server_pid = (pid_t)strtol(pid, NULL, 10) };
	testbed_open(testbed, trial, 1);

	/* Ganesha runs out of descriptors if it makes 100,000 files at once. */
	testbed->target.local_path = must_format("%s", export);
	testbed->working_trial.client = LOCAL;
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
