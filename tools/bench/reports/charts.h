/* Charts for the HTML report. */
#pragma once

#include "tools/bench/reports/report.h"

/* Adds the charts that suit the settings which vary in the slice. */
void charts_add(struct report *report, const char *title, struct slice slice);
