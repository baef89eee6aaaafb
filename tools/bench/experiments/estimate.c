#include "tools/bench/experiments/estimate.h"

#include <stdio.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "tools/bench/common/fail.h"
#include "tools/ctl/show.h"

#define PROBE_BYTES (UINT64_C(8) * 1024 * 1024) /* within testbed.c's SPARE_BYTES */
#define ASK_ABOVE_SECONDS 60
#define ASK_ABOVE_BYTES (10.0 * 1024 * 1024 * 1024)
#define SETUP_SECONDS 0.02 /* for each measurement, to mount and unmount */

struct speeds {
	double bytes_per_second;
	double seconds_per_sync;
};

struct cost {
	double seconds;
	double bytes;
};

struct value_text estimate_show_duration(double seconds)
{
	struct value_text shown;

	if (seconds < 100)
		snprintf(shown.text, sizeof(shown.text), "%.0f s", ceil(seconds));
	else
		snprintf(shown.text, sizeof(shown.text), seconds < 6000 ? "%.0f min" : "%.1f h",
			 seconds / (seconds < 6000 ? 60 : 3600));
	return shown;
}

/* Two short write runs give the throughput and the cost of a sync. */
static struct speeds probe(struct testbed *testbed)
{
	struct trial trial = testbed->working_trial;

	trial.workload = WRITE;
	trial.file_size = PROBE_BYTES;
	trial.size = trial.rsize = trial.wsize = AUTO;
	trial.duration_ms = 100;
	trial.block = UINT64_C(32) * 1024;
	trial.stable = trial.cache_full = false;

	struct result streamed = testbed_measure(testbed, &trial);

	trial.block = trial.in_flight = trial.stable = 1;

	struct result synced = testbed_measure(testbed, &trial);

	return (struct speeds){ 1e6 * streamed.metrics[MB_PER_SECOND],
				1 / synced.metrics[OPS_PER_SECOND] };
}

static struct cost cost_of(const struct trial *trial, struct speeds speeds)
{
	if (trial->workload == CACHE_ALONE)
		return (struct cost){ trial->duration_ms == AUTO
					      ? 0.2
					      : (double)trial->duration_ms / 1000 + 0.1,
				      0 };

	bool syncs = workload_writes(trial) && (trial->stable || trial->version == NFS_2);
	double block = workload_block_size(trial);
	double per_block = block / speeds.bytes_per_second +
			   (syncs ? speeds.seconds_per_sync / (double)trial->in_flight : 0);
	double seconds =
		trial->duration_ms != AUTO
			? (double)trial->duration_ms / 1000
			: (double)trial->file_size * (double)trial->connections / block * per_block;

	return (struct cost){ seconds * (trial->workload == REREAD ? 1.5 : 1) + SETUP_SECONDS,
			      workload_writes(trial) ? seconds / per_block * block : 0 };
}

static void confirm(void)
{
	char answer[16] = "";

	fputs("Go on? [y/N] ", stderr);

	bool answered = fgets(answer, sizeof(answer), stdin) != NULL;

	if (!answered)
		fputc('\n', stderr);
	fail_if_interrupted();
	if (answer[0] != 'y' && answer[0] != 'Y')
		fail("not begun: %s",
		     answered ? "--quick gives a small size" : "in a script, give --yes");
}

/* Laying out the data files is part of the first run. */
static struct cost cost_of_files(const struct matrix *matrix, struct speeds speeds)
{
	double bytes = 0;

	for (const struct trial *trial = matrix->trials; trial < matrix->trials + matrix->count;
	     trial++)
		if (trial->workload != CACHE_ALONE && workload_needs_data(trial))
			bytes = fmax(bytes,
				     (double)trial->file_size * (double)workload_file_count(trial));
	return (struct cost){ bytes / speeds.bytes_per_second, bytes };
}

static void announce(const struct matrix *matrix, size_t done, struct speeds speeds,
		     const struct schedule *schedule)
{
	size_t all = matrix->count * schedule->runs;
	struct cost total = cost_of_files(matrix, speeds);
	double round_seconds = 0;

	for (size_t nth = 0; nth < all; nth++) {
		struct cost cost = cost_of(&matrix->trials[matrix_nth_trial(matrix, nth)], speeds);

		round_seconds += cost.seconds / schedule->runs;
		total.seconds += nth < done ? 0 : cost.seconds;
		total.bytes += nth < done ? 0 : cost.bytes;
	}

	double further = schedule_budget(schedule, round_seconds) - schedule->runs * round_seconds;

	log_info("%zu measurements, which will write about %sB and take about %s",
		 done < all ? all - done : 0, show_bytes(total.bytes).text,
		 estimate_show_duration(total.seconds).text);
	if (schedule->choose && further > 0)
		log_info("uncertain results then get more runs, for up to %s; --budget limits that",
			 estimate_show_duration(further).text);
	if (!schedule->yes && !schedule->quick &&
	    (total.seconds > ASK_ABOVE_SECONDS || total.bytes > ASK_ABOVE_BYTES))
		confirm();
}

double *estimate_trials(const struct matrix *matrix, size_t done, struct testbed *testbed,
			const struct schedule *schedule)
{
	struct speeds speeds = schedule->is_long ? probe(testbed) : (struct speeds){ 1e8, 1e-3 };

	if (schedule->is_long)
		announce(matrix, done, speeds, schedule);

	double *seconds = must_calloc(matrix->count, sizeof(*seconds));

	for (size_t i = 0; i < matrix->count; i++)
		seconds[i] = cost_of(&matrix->trials[i], speeds).seconds;
	return seconds;
}
