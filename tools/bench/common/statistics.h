/* Summaries of repeated runs. They take plain samples, and know nothing of NFS or of trials. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Returns a sorted copy without the NANs, for the caller to free, and sets *count to its length. */
double *statistics_sorted(const double *samples, size_t *count);

struct summary {
	double median;
	double mean;
	double min;
	double max;
	size_t count;
};

/* Leaves out the samples that are NAN. If none is left, the count is 0 and the rest is NAN. */
struct summary statistics_summarise(const double *samples, size_t count);

struct quartiles {
	double lower;
	double median;
	double upper;
};

/* Leaves out the samples that are NAN. If none is left, all three are NAN. */
struct quartiles statistics_quartiles(const double *samples, size_t count);

/* Of over[i] / under[i]. A slowdown of the whole machine cancels out within each pair. */
struct quartiles statistics_paired_ratio(const double *over, const double *under, size_t count);
