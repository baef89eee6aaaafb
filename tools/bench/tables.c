/* From trials and their results to a table. */
#include <stdlib.h>

#include "server/base/memory.h"
#include "tools/bench/report.h"

static bool any_builtin(struct part part)
{
	for (size_t i = part.first; i < part.first + part.count; i++)
		if (part.plan->trials[i].client == BUILTIN)
			return true;
	return false;
}

void table_settings(json_t *table, struct part part, uint64_t except)
{
	for (size_t place = 0; place < PARAMETERS; place++)
		if (!(except >> place & 1) &&
		    (part_varies(part, place) || place == PLACE_OF(workload)))
			table_column(table, parameters[place].name, parameters[place].name,
				     parameters[place].emulated && any_builtin(part));
}

bool setting_applies(const struct trial *trial, size_t place)
{
	return trial->client != LOCAL || parameters[place].scope == ANY_CLIENT ||
	       (place == PLACE_OF(size) && trial->size != AUTO);
}

void row_settings(json_t *row, const struct trial *trial)
{
	for (size_t place = 0; place < PARAMETERS; place++)
		if (setting_applies(trial, place))
			row_text(row, parameters[place].name, trial_show(trial, place).text);
	if (trial->block == AUTO)
		row_text(row, "block",
			 parameter_show(&parameters[PLACE_OF(block)], block_of(trial)).text);
}

/* The first three always, and any other that is not as usual. */
void table_constants(json_t *table, struct part part)
{
	const struct trial *trial = &part.plan->trials[part.first];
	struct trial usual = trial_default();
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t place = 0; place < PARAMETERS; place++) {
		bool always = place == PLACE_OF(connections) || place == PLACE_OF(in_flight) ||
			      place == PLACE_OF(file_size);
		bool applies = trial->workload != CACHE_ALONE || place == PLACE_OF(connections) ||
			       parameters[place].scope == DAEMON_LIVE;

		if (place != PLACE_OF(workload) && applies && !part_varies(part, place) &&
		    (always || trial_get(trial, place) != trial_get(&usual, place)))
			fprintf(out, "%s%s %s%s", ftell(out) ? ", " : "With ",
				parameters[place].name, trial_show(trial, place).text,
				parameters[place].emulated && trial->client == BUILTIN
					? " (emulated)"
					: "");
	}
	fclose(out);
	text = must(text);
	if (text[0])
		table_note(table, "%s.", text);
	free(text);
}

struct ranked {
	size_t trial;
	double rate;
};

static int fastest_first(const void *a, const void *b)
{
	double first = ((const struct ranked *)a)->rate;
	double second = ((const struct ranked *)b)->rate;

	return (first < second) - (first > second);
}

/* By bytes where there are any, as operations differ in size. */
static double rate_of(const struct plan *plan, size_t trial)
{
	double bytes = plan_summary(plan, trial, MB_PER_SECOND).median;

	return fmax(0, isnan(bytes) ? plan_summary(plan, trial, OPS_PER_SECOND).median : bytes);
}

static bool has_figure(struct part part, enum figure figure)
{
	for (size_t i = part.first; i < part.first + part.count; i++)
		if (plan_summary(part.plan, i, figure).count)
			return true;
	return false;
}

static void add_figure_columns(json_t *table, struct part part)
{
	bool all = part.count == 1;

	for (enum figure figure = 0; figure < FIGURES; figure++) {
		if (has_figure(part, figure) &&
		    (all || figure <= CPU_US_PER_OP || figure == LOCK_WAIT_MS))
			table_column(table, figure_names[figure].key, figure_names[figure].heading,
				     figure == UNMOUNT_MS && any_builtin(part));
		if (figure == OPS_PER_SECOND && part.plan->runs > 1) {
			table_column(table, "mean", "mean", false);
			table_column(table, "least", "least", false);
			table_column(table, "most", "most", false);
		}
	}
}

static void add_row(json_t *table, const struct plan *plan, size_t trial)
{
	struct summary operations = plan_summary(plan, trial, OPS_PER_SECOND);
	json_t *row = table_row(table);

	row_settings(row, &plan->trials[trial]);
	if (plan_results(plan, trial)->not_carried[0]) {
		row_text(row, "not_carried", plan_results(plan, trial)->not_carried);
		return;
	}
	for (enum figure figure = 0; figure < FIGURES; figure++)
		row_number(row, figure_names[figure].key, plan_summary(plan, trial, figure).median);
	row_number(row, "mean", operations.mean);
	row_number(row, "least", operations.least);
	row_number(row, "most", operations.most);
}

json_t *table_of_trials(struct report *report, const char *title, struct part part, size_t best)
{
	struct ranked *order = must_calloc(part.count, sizeof(*order));
	json_t *table = table_new(report, title);

	table_settings(table, part, 0);
	add_figure_columns(table, part);
	for (size_t i = 0; i < part.count; i++)
		order[i] = (struct ranked){ part.first + i, rate_of(part.plan, part.first + i) };
	if (best)
		qsort(order, part.count, sizeof(*order), fastest_first);
	/* What was not carried stays in sight. */
	for (size_t i = 0; i < part.count; i++)
		if (!best || i < best || (order[i].rate <= 0 && order[i - 1].rate > 0))
			add_row(table, part.plan, order[i].trial);
	table_constants(table, part);
	if (part.plan->runs > 1)
		table_note(table, "Medians of %u runs; mean, least and most are of ops/s.",
			   part.plan->runs);
	free(order);
	return table;
}
