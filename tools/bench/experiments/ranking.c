#include "tools/bench/experiments/ranking.h"

#include <stdlib.h>

#include "server/base/memory.h"

static int by_group_and_rate(const void *first, const void *second)
{
	const struct ranked *a = first;
	const struct ranked *b = second;

	if (a->group != b->group)
		return a->group < b->group ? -1 : 1;
	if (a->rate != b->rate)
		return a->rate > b->rate ? -1 : 1;
	return (a->trial > b->trial) - (a->trial < b->trial);
}

size_t ranking_group_size(const struct ranked *rows, size_t count, size_t first)
{
	size_t size = 1;

	while (first + size < count && rows[first + size].group == rows[first].group)
		size++;
	return size;
}

/* Operations of different sizes compare only in MB/s, which not every workload has. */
static enum metric metric_for(const struct matrix *matrix, const struct ranked *group, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (!matrix_unsupported(matrix, group[i].trial) &&
		    isnan(matrix_result(matrix, group[i].trial, 0)->metrics[MB_PER_SECOND]))
			return OPS_PER_SECOND;
	return MB_PER_SECOND;
}

static void rank_group(const struct matrix *matrix, struct ranked *group, size_t size)
{
	enum metric metric = metric_for(matrix, group, size);

	for (size_t i = 0; i < size; i++)
		group[i].rate = fmax(0, matrix_summary(matrix, group[i].trial, metric).median);
	qsort(group, size, sizeof(*group), by_group_and_rate);
	for (size_t i = 0; i < size; i++) {
		group[i].rank = i + 1;
		group[i].of_best =
			matrix_ratio(matrix, group[i].trial, group->trial, metric, size - 1);
	}
}

/* Only the first trial of each group is compared, as a sweep may have thousands of trials. */
static size_t group_of(const struct matrix *matrix, const struct ranked *earlier, size_t trial,
		       uint64_t mask)
{
	for (size_t i = 0; i < trial; i++)
		if (earlier[i].group == i &&
		    !(trial_differences(&matrix->trials[i], &matrix->trials[trial]) & mask))
			return i;
	return trial;
}

struct ranked *ranking_of(const struct matrix *matrix, uint64_t mask)
{
	struct ranked *rows = must_calloc(matrix->count, sizeof(*rows));

	for (size_t i = 0; i < matrix->count; i++)
		rows[i] = (struct ranked){ .trial = i, .group = group_of(matrix, rows, i, mask) };
	qsort(rows, matrix->count, sizeof(*rows), by_group_and_rate);
	for (size_t first = 0, size; first < matrix->count; first += size) {
		size = ranking_group_size(rows, matrix->count, first);
		rank_group(matrix, rows + first, size);
	}
	return rows;
}

bool ranking_is_tie(const struct ranked *row)
{
	return row->rank > 1 && row->rate > 0 && confidence_verdict(row->of_best) != LOWER;
}
