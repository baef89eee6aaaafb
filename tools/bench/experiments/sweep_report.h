/* The summary, tables and charts of a sweep. */
#pragma once

#include "tools/bench/reports/report.h"

struct sweep_view {
	const char *name;
	uint64_t group_mask; /* trials that differ in these settings are ranked apart */
	size_t rows_shown; /* 0 for one table with all; otherwise the best of each group */
};

void sweep_report(struct report *report, const struct matrix *matrix,
		  const struct sweep_view *view);
