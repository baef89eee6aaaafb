#include "tools/bench/experiments/conclusions.h"

#include <stdlib.h>

#include "server/base/memory.h"
#include "tools/bench/experiments/pair.h"
#include "tools/bench/reports/table.h"

#define NEAR_ONE 1.2 /* an interval that reaches further could hide a difference that matters */
#define TELLING_WAIT_MS 50 /* in each second */

enum outcome {
	SHARDED_FASTER,
	SINGLE_FASTER,
	NO_DIFFERENCE,
	UNCERTAIN,
	OUTCOMES,
};

/* The pairs with one outcome. */
struct group {
	struct text_list values;
	struct pair first;
	struct pair last;
	double least; /* of the gains if there is a winner, and otherwise of the intervals */
	double most;
};

static enum outcome outcome_of(struct confidence ratio)
{
	if (confidence_verdict(ratio) != NEITHER)
		return confidence_verdict(ratio) == HIGHER ? SHARDED_FASTER : SINGLE_FASTER;
	return ratio.low > 1 / NEAR_ONE && ratio.high < NEAR_ONE ? NO_DIFFERENCE : UNCERTAIN;
}

/* If the user gave lists for other settings too, the last value of each counts. */
static bool is_concluded_from(struct slice slice, size_t first, size_t index)
{
	const struct trial *trials = slice.matrix->trials;

	return !(trial_differences(&trials[first + 1], &trials[slice.first + slice.count - 1]) &
		 ~(UINT64_C(1) << index));
}

static void add_to_group(struct group *groups, struct pair pair, size_t index)
{
	enum outcome outcome = outcome_of(pair.ratio);
	struct group *group = &groups[outcome];
	double gain = outcome == SINGLE_FASTER ? 1 / pair.ratio.estimate : pair.ratio.estimate;

	if (!group->values.count)
		*group = (struct group){ .first = pair, .least = NAN, .most = NAN };
	group->last = pair;
	group->least = fmin(group->least, outcome < NO_DIFFERENCE ? gain : pair.ratio.low);
	group->most = fmax(group->most, outcome < NO_DIFFERENCE ? gain : pair.ratio.high);
	text_list_add(&group->values, trial_show(pair.trial, index).text);
}

static void sort_into_groups(struct group groups[OUTCOMES], struct slice slice, size_t index)
{
	for (size_t i = slice.first; i < slice.first + slice.count; i += 2)
		if (is_concluded_from(slice, i, index) && !matrix_unsupported(slice.matrix, i))
			add_to_group(groups, pair_at(slice.matrix, i), index);
}

/* As in "1.6 to 1.8". A small gain gets two decimals. */
static struct value_text show_gain(const struct group *group)
{
	int decimals = group->least < NEAR_ONE ? 2 : 1;
	double scale = pow(10, decimals);
	struct value_text shown;
	int length = snprintf(shown.text, sizeof(shown.text), "%.*f", decimals, group->least);

	if (lround(scale * group->least) != lround(scale * group->most))
		snprintf(shown.text + length, sizeof(shown.text) - (size_t)length, " to %.*f",
			 decimals, group->most);
	return shown;
}

static void describe_gain(struct report *report, const struct group *group, const char *sizes)
{
	const struct pair *pair = &group->first;
	double saved = pair->single_wait - pair->sharded_wait;

	report_add_summary(
		report,
		"On this machine, the server is %s times as fast with a sharded cache (a lock for "
		"each hash bucket) as with a single lock, when the cache is full, its hash size is "
		"%s, and %u client%s. %s With hash size %s, each call holds its lock while it "
		"searches a chain of about %.0f entries. The waits of all threads added up to %.0f "
		"ms in each second with the single lock, and to %.0f ms with sharding.",
		show_gain(group).text, sizes, (unsigned)pair->trial->connections,
		pair->trial->connections == 1 ? " writes" : "s write at once",
		saved >= TELLING_WAIT_MS ? "The reason is the time waited for locks."
					 : "The time waited for locks does not explain that.",
		trial_show(pair->trial, INDEX_OF(drc_hash_size)).text, pair->chain_length,
		pair->single_wait, pair->sharded_wait);
}

static void describe_no_difference(struct report *report, const struct group *group,
				   const char *sizes)
{
	const struct pair *pair = &group->last;

	report_add_summary(
		report,
		"With a hash size of %s%s, sharding makes little or no difference: the ratio is "
		"between %.2f and %.2f. With %s, a chain has about %.0f entries, and the waits for "
		"the single lock added up to %.0f ms in each second.",
		sizes, pair->trial->drc_hash_size == AUTO ? " (the default)" : "", group->least,
		group->most, trial_show(pair->trial, INDEX_OF(drc_hash_size)).text,
		pair->chain_length, pair->single_wait);
}

static void describe_hash_sizes(struct report *report, enum outcome outcome,
				const struct group *group)
{
	char *sizes = report_list(&group->values, "or");

	if (outcome == SHARDED_FASTER)
		describe_gain(report, group, sizes);
	else if (outcome == SINGLE_FASTER)
		report_add_summary(report,
				   "With a hash size of %s, a single lock is %s times as fast as "
				   "sharding.",
				   sizes, show_gain(group).text);
	else if (outcome == NO_DIFFERENCE)
		describe_no_difference(report, group, sizes);
	else
		report_add_summary(report,
				   "With a hash size of %s, the runs were too few or too uneven to "
				   "tell whether sharding is faster than a single lock.",
				   sizes);
	free(sizes);
}

/* Without this, a reader might choose few buckets in order to gain from sharding. */
static void compare_with_default(struct report *report, struct slice slice)
{
	size_t automatic = slice.first + slice.count - 1;
	size_t other = automatic - 2;
	struct confidence ratio = matrix_ratio(slice.matrix, automatic, other, OPS_PER_SECOND, 1);

	if (confidence_verdict(ratio) == HIGHER)
		report_add_summary(
			report,
			"The default hash size, auto, is %.1f times as fast as %s when both "
			"are sharded, so keep it.",
			ratio.estimate,
			trial_show(&slice.matrix->trials[other], INDEX_OF(drc_hash_size)).text);
}

static void add_conclusion(json_t *conclusions, struct pair pair)
{
	json_t *object = must(json_object());

	table_set_text(object, "drc_hash_size",
		       trial_show(pair.trial, INDEX_OF(drc_hash_size)).text);
	table_set_confidence(object, pair.ratio);
	table_set_text(object, "faster", pair_faster(&pair));
	json_array_append_new(conclusions, object);
}

void conclusions_by_hash_size(struct report *report, struct slice slice)
{
	struct group groups[OUTCOMES] = { 0 };
	json_t *conclusions = must(json_array());

	for (size_t i = slice.first; i < slice.first + slice.count; i += 2)
		if (is_concluded_from(slice, i, INDEX_OF(drc_hash_size)))
			add_conclusion(conclusions, pair_at(slice.matrix, i));
	json_object_set_new(report->document, "conclusions", conclusions);
	sort_into_groups(groups, slice, INDEX_OF(drc_hash_size));
	for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++) {
		if (groups[outcome].values.count)
			describe_hash_sizes(report, outcome, &groups[outcome]);
		text_list_clear(&groups[outcome].values);
	}
	compare_with_default(report, slice);
	if (matrix_varied(slice) & ~(MASK_OF(drc) | MASK_OF(drc_hash_size)))
		report_add_summary(report,
				   "Where you gave a list of values, these conclusions are for "
				   "the last of them. The tables have all.");
}

/* As in "is 1.7 times as fast with 2 or 8 clients". */
static void add_clause(struct text_list *clauses, enum outcome outcome, const struct group *group,
		       size_t index, const char *noun)
{
	char *counts = report_list(&group->values, "or");
	char *verb =
		outcome == SHARDED_FASTER
			? must_format("is %s times as fast", show_gain(group).text)
			: must_strdup(outcome == SINGLE_FASTER   ? "is slower"
				      : outcome == NO_DIFFERENCE ? "makes little or no difference"
								 : "has an uncertain effect");
	char *clause = must_format("%s with %s %s%s", verb, counts, noun,
				   trial_get(group->last.trial, index) == 1 ? "" : "s");

	text_list_add(clauses, clause);
	free(clause);
	free(verb);
	free(counts);
}

void conclusions_by_load(struct report *report, struct slice slice, size_t index, const char *noun)
{
	struct group groups[OUTCOMES] = { 0 };
	struct text_list clauses = { 0 };

	sort_into_groups(groups, slice, index);
	for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++) {
		if (groups[outcome].values.count)
			add_clause(&clauses, outcome, &groups[outcome], index, noun);
		text_list_clear(&groups[outcome].values);
	}

	char *all = report_list(&clauses, "and");

	if (clauses.count)
		report_add_summary(
			report, "With hash size %s, sharding %s.",
			trial_show(&slice.matrix->trials[slice.first], INDEX_OF(drc_hash_size))
				.text,
			all);
	free(all);
	text_list_clear(&clauses);
}
