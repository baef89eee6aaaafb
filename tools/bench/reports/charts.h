/* Charts for the HTML report. Each goes beside the report's latest table. */
#pragma once

#include "tools/bench/reports/report.h"

/* Adds the charts that suit the settings which vary in the slice. */
void charts_add(struct report *report, struct slice slice);

/* Adds a metric against setting `index`, with a line for each mode of the cache. */
void charts_add_lines(struct report *report, struct slice slice, size_t index, enum metric metric);

/* Adds the throughput of each workload and mode. The caption names the value of setting `index`. */
void charts_add_bars(struct report *report, struct slice slice, size_t index);
