/* How often `compare --quick` names a winner when both of its modes are the same. */
#include <string.h>

#include "tools/bench/experiments/commands.h"
#include "tools/figures/commands.h"

enum {
	COMPARISONS = 20
};

struct tally {
	unsigned rows;
	unsigned winners;
	unsigned missed; /* intervals that do not hold the true ratio, 1 */
};

static void count_rows(struct tally *tally, const json_t *rows)
{
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);

		tally->rows++;
		tally->winners +=
			strcmp(json_string_value(json_object_get(row, "faster")), "neither") != 0;
		tally->missed += json_number_value(json_object_get(row, "low")) > 1 ||
				 json_number_value(json_object_get(row, "high")) < 1;
	}
}

static void compare_once(struct tally *tally, const char *modes)
{
	struct job job = { .schedule.quick = true };

	report_begin(&job.report, (char *[]){ "figures", NULL }, "");
	compare_modes(&job, modes);

	const json_t *tables = json_object_get(job.report.document, "tables");

	for (size_t i = 0; i < json_array_size(tables); i++)
		count_rows(tally, json_object_get(json_array_get(tables, i), "rows"));
	report_clear(&job.report);
	testbed_close(&job.testbed);
}

void noise_measure(const char *group)
{
	struct tally tally = { 0 };

	(void)group;
	for (int i = 1; i <= COMPARISONS; i++) {
		compare_once(&tally, i % 2 ? "sharded,sharded" : "single,single");
		printf("After %d of %d: %u of %u rows name a winner, and %u intervals exclude 1.\n",
		       i, COMPARISONS, tally.winners, tally.rows, tally.missed);
		fflush(stdout);
	}
}
