#include "tools/bench/experiments/sweep_report.h"

#include <stdlib.h>

#include "server/base/memory.h"
#include "tools/bench/experiments/ranking.h"
#include "tools/bench/reports/charts.h"
#include "tools/bench/reports/tabulate.h"

enum {
	TIES_NAMED = 4
};

/* As in "threads=4 drc=sharded". The caller frees it. */
static char *describe(const struct trial *trial, uint64_t mask)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t index = 0; index < PARAMETERS; index++)
		if (mask >> index & 1 && trial_setting_applies(trial, index))
			fprintf(out, "%s%s=%s", ftell(out) ? " " : "", parameters[index].name,
				trial_show(trial, index).text);
	fclose(out);
	return must(text);
}

static char *describe_ties(const struct matrix *matrix, const struct ranked *group, size_t size,
			   uint64_t mask)
{
	struct text_list names = { 0 };
	size_t ties = 0;
	bool enough_runs = false;

	for (size_t i = 1; i < size; i++) {
		char *name = describe(&matrix->trials[group[i].trial], mask);
		char *bracketed = must_format("(%s)", name);

		if (ranking_is_tie(&group[i]) && ties++ < TIES_NAMED)
			text_list_add(&names, bracketed);
		enough_runs |= group[i].of_best.count >= CONFIDENCE_PAIRS_MIN;
		free(bracketed);
		free(name);
	}

	char *list = report_list(&names, ties > TIES_NAMED ? NULL : "and");
	char *text =
		!ties          ? must_strdup("It is faster than all the others.")
		: !enough_runs ? must_strdup("With so few runs, that may be chance.")
		: ties > TIES_NAMED
			? must_format("%zu others cannot be told from it, led by %s.", ties, list)
			: must_format("It cannot be told from %s.", list);

	free(list);
	text_list_clear(&names);
	return text;
}

static void name_best(struct report *report, const struct matrix *matrix,
		      const struct ranked *group, size_t size, uint64_t group_mask)
{
	const struct trial *best = &matrix->trials[group->trial];
	bool is_for_reference = group_mask & MASK_OF(client) && best->client == LOCAL;
	uint64_t varied = 0;

	while (size && group[size - 1].rate <= 0)
		size--;
	for (size_t i = 1; i < size; i++)
		varied |= trial_differences(&matrix->trials[group[i].trial], best);
	if (!varied || is_for_reference)
		return;

	char *scope = describe(best, matrix_varied(matrix_whole(matrix)) & group_mask);
	char *name = describe(best, varied);
	char *ties = describe_ties(matrix, group, size, varied);

	report_add_summary(report, "The best of %zu%s%s is %s. %s", size, scope[0] ? " for " : "",
			   scope, name, ties);
	free(scope);
	free(name);
	free(ties);
}

static json_t *begin_table(struct report *report, const char *title, struct slice slice,
			   uint64_t group_mask)
{
	json_t *table = table_new(report, title);

	tabulate_setting_columns(table, slice, matrix_varied(slice) & group_mask);
	table_add_column(table, "rank", "rank", false);
	tabulate_setting_columns(table, slice, matrix_varied(slice) & ~group_mask);
	table_add_column(table, "verdict", "verdict", false);
	tabulate_throughput_columns(table, slice);
	tabulate_ratio_columns(table, "of best");
	tabulate_detail_columns(table, slice);
	return table;
}

static const char *verdict_of(const struct ranked *ranked)
{
	if (ranked->rank == 1)
		return "best";
	if (ranked->of_best.count < CONFIDENCE_PAIRS_MIN)
		return "unsure";
	return ranking_is_tie(ranked) ? "tie" : "slower";
}

static void add_row(json_t *table, const struct matrix *matrix, const struct ranked *ranked)
{
	json_t *row = tabulate_trial(table, matrix, ranked->trial);

	if (ranked->rate <= 0)
		return;
	table_set_number(row, "rank", (double)ranked->rank);
	table_set_text(row, "verdict", verdict_of(ranked));
	if (ranked->rank > 1)
		tabulate_ratio(row, ranked->of_best);
}

static void end_table(struct report *report, json_t *table, struct slice slice)
{
	table_add_note(table,
		       "Rows are ranked by MB/s if all move data. A tie cannot be told from the "
		       "best. The intervals are widened for the number of rows, since the best of "
		       "many is partly luck. Mean, least and most are of ops/s.");
	tabulate_constants(table, slice);
	tabulate_runs(table, "Medians");
	charts_add(report, slice);
}

static void show_best_of_group(struct report *report, const struct matrix *matrix,
			       const struct ranked *group, size_t size,
			       const struct sweep_view *view)
{
	const struct trial *model = &matrix->trials[group->trial];
	struct matrix some = matrix_select(matrix, model, view->group_mask);
	char *title = must_format("The best %zu of %zu: %s, on a file of %s",
				  size < view->rows_shown ? size : view->rows_shown, size,
				  trial_show(model, INDEX_OF(workload)).text,
				  trial_show(model, INDEX_OF(file_size)).text);
	json_t *table = begin_table(report, title, matrix_whole(&some), view->group_mask);

	/* The first trial that could not run is shown too, for its reason. */
	for (size_t i = 0; i < size; i++)
		if (i < view->rows_shown || (group[i].rate <= 0 && group[i - 1].rate > 0))
			add_row(table, matrix, &group[i]);
	end_table(report, table, matrix_whole(&some));
	free(title);
	matrix_clear(&some);
}

static void show_all(struct report *report, const struct matrix *matrix, const struct ranked *rows,
		     const struct sweep_view *view)
{
	char *title = must_format("Sweep %s", view->name);
	json_t *table = begin_table(report, title, matrix_whole(matrix), view->group_mask);

	for (size_t i = 0; i < matrix->count; i++)
		add_row(table, matrix, &rows[i]);
	end_table(report, table, matrix_whole(matrix));
	free(title);
}

void sweep_report(struct report *report, const struct matrix *matrix, const struct sweep_view *view)
{
	struct ranked *rows = ranking_of(matrix, view->group_mask);

	for (size_t first = 0, size; first < matrix->count; first += size) {
		size = ranking_group_size(rows, matrix->count, first);
		name_best(report, matrix, rows + first, size, view->group_mask);
		if (view->rows_shown)
			show_best_of_group(report, matrix, rows + first, size, view);
	}
	if (!view->rows_shown)
		show_all(report, matrix, rows, view);
	free(rows);
}
