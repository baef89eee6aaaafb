/* `sweep`: measures a grid that the user gives, or a predefined one. */
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/bench/common/fail.h"
#include "tools/bench/experiments/commands.h"
#include "tools/bench/experiments/ranking.h"
#include "tools/bench/experiments/sweep_report.h"

#define QUICK "seconds=0.05 file-size=2M "

enum {
	BEST_SHOWN = 20
};

/* The user's settings override `quick`, which with --quick overrides `full`. */
static const struct sweep {
	const char *name;
	const char *about;
	const char *full;
	const char *quick;
	unsigned runs;
	bool beside_local_disk;
	bool only_best; /* show only the best rows for each file size and workload */
} sweeps[] = {
	{ "server", "threads x hash size x mode",
	  "threads=1,2,4,8,16,32,64 drc-hash-size=20,200,500,auto drc=single,sharded "
	  "workload=random-write connections=4 cache=full seconds=3",
	  QUICK "threads=1,4,16,64", .runs = 3 },
	{ "client", "calls in flight x transport x retry x read-ahead x size x file size",
	  "in-flight=4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20 transport=tcp,udp "
	  "retry=hard,soft read-ahead=1,2,3,4 "
	  "size=16K,32K,64K file-size=256M,512M,1G workload=write,read seconds=pass",
	  "in-flight=4,20 read-ahead=1,4 file-size=1M,2M", 1, .only_best = true },
	{ "transport", "transport x size, beside the local disk",
	  "transport=udp,tcp size=1K,2K,4K,8K,16K,32K,64K workload=write,rewrite,read,random-read "
	  "file-size=256M seconds=3",
	  QUICK "size=1K,8K,32K,64K", 3, .beside_local_disk = true },
	{ "blocks", "the application's block, over transfers of 32K",
	  "block=8192,32768,35840,65536,75368 max-xfer=32K workload=write,read file-size=256M "
	  "seconds=pass",
	  "file-size=2M", .runs = 10 },
	{ "versions", "version x transport x threads x attribute caching",
	  "nfs-version=2,3,4.1,4.2 transport=tcp,udp threads=1,4,16 attr-cache=on,off size=8K "
	  "workload=write,read,compile seconds=3",
	  QUICK "threads=1,4", .runs = 3 },
	{ "memory", "the server's memory free, and squeezed by a cgroup",
	  "memory=free,128M workload=write,rewrite,read,reread block=1M file-size=1G seconds=pass",
	  "memory=free,48M file-size=64M", .runs = 3 },
};

void sweep_print_list(void)
{
	for (size_t i = 0; i < COUNT_OF(sweeps); i++)
		printf("  %-10s %s\n", sweeps[i].name, sweeps[i].about);
}

static const struct sweep *sweep_named(const char *name)
{
	static const struct sweep own = { "grid", "", "seconds=1", QUICK, .runs = 1 };

	for (size_t i = 0; name && i < COUNT_OF(sweeps); i++)
		if (strcmp(sweeps[i].name, name) == 0)
			return &sweeps[i];
	if (name)
		fail_usage("there is no sweep \"%s\": see --help", name);
	return &own;
}

/* We cannot set another server's threads or max-xfer. The client's size stands in for max-xfer. */
static struct grid grid_for(const struct job *job, const struct sweep *sweep)
{
	struct grid grid = job_grid(job, job->schedule.quick ? sweep->quick : "");

	grid_fill(&grid, sweep->full);
	if (testbed_is_private(&job->testbed))
		return grid;
	if (grid.values[INDEX_OF(max_xfer)] && (job->testbed.url || job->remount))
		grid_fill(&grid, "size=32K");
	grid.values[INDEX_OF(max_xfer)] = job->grid.values[INDEX_OF(max_xfer)];
	grid.values[INDEX_OF(threads)] = job->grid.values[INDEX_OF(threads)];
	return grid;
}

static void add_local_disk(struct matrix *matrix, struct grid grid)
{
	grid.values[INDEX_OF(client)] = "local";
	grid.values[INDEX_OF(udp)] = NULL;
	grid.values[INDEX_OF(retransmit)] = grid.values[INDEX_OF(batch)] = NULL;
	grid.values[INDEX_OF(in_flight)] = "1";
	matrix_add(matrix, &grid);
}

/* Different work is ranked apart, unless nothing else varies. So is the disk without NFS. */
static struct sweep_view view_of(const struct sweep *sweep, const struct matrix *matrix)
{
	uint64_t mask = MASK_OF(workload) | MASK_OF(file_size) |
			(sweep->beside_local_disk ? MASK_OF(client) : 0);
	bool has_others = matrix_varied(matrix_whole(matrix)) & ~mask;

	return (struct sweep_view){ sweep->name, has_others || sweep->only_best ? mask : 0,
				    sweep->only_best ? BEST_SHOWN : 0 };
}

/* The best runs again with any row that is still uncertain, so that the two can be paired. */
static void choose_uncertain(const struct matrix *matrix, bool *wanted, const void *context)
{
	const struct sweep_view *view = context;
	struct ranked *rows = ranking_of(matrix, view->group_mask);

	for (size_t i = 0; i < matrix->count; i++) {
		const struct ranked *row = &rows[i];
		bool is_shown = !view->rows_shown || row->rank <= view->rows_shown;

		if (row->rank > 1 && row->rate > 0 && is_shown && confidence_is_wide(row->of_best))
			wanted[row->trial] = wanted[rows[i + 1 - row->rank].trial] = true;
	}
	free(rows);
}

void sweep_command(struct job *job)
{
	const struct sweep *sweep = sweep_named(job->sweep);
	struct grid grid = grid_for(job, sweep);
	struct matrix matrix = { 0 };

	if (matrix_add(&matrix, &grid).count == 1)
		fail_usage(
			"name a sweep, or give a setting several values, as in --threads 1,4,16");
	if (sweep->beside_local_disk && testbed_is_private(&job->testbed))
		add_local_disk(&matrix, grid);

	struct sweep_view view = view_of(sweep, &matrix);

	job_plan_runs(job, job->schedule.quick && sweep->runs < 10 ? 1 : sweep->runs,
		      choose_uncertain, &view);
	job->schedule.is_long = true;
	job_measure(job, &matrix);
	sweep_report(&job->report, &matrix, &view);
	job_report_other_work(job);
	matrix_clear(&matrix);
}
