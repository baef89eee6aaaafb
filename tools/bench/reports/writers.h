/* The formats in which report_end() writes a report. */
#pragma once

#include "tools/bench/reports/report.h"

/* The caller checks `out` for errors. */
void terminal_write(const struct report *report, FILE *out);
void csv_write(const struct report *report, FILE *out);
void html_write(const struct report *report, FILE *out);

/* Ends the program if gnuplot cannot be run. */
void html_check_gnuplot(void);
