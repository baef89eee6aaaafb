/* What the benchmarks behind the manual's figures share. They run in the build directory. */
#pragma once

#include "tools/bench/common/fail.h"
#include "tools/bench/common/statistics.h"
#include "tools/bench/testbed/testbed.h"

/* Each string is "name=value ...". `settings` overrides `defaults`. */
struct trial figures_trial(const char *settings, const char *defaults);

/* `seconds` is from the command line, or NULL for `usual`. */
uint64_t figures_duration_ms(const char *seconds, const char *usual);

/* Opens the export of the Ganesha that with-ganesha has started. */
void figures_open_ganesha(struct testbed *testbed, const struct trial *trial);

/* The resident memory of a testbed's private daemon. */
double figures_resident_mib(const struct testbed *testbed);

/* Prints a row of a table, with the median and the quartiles. */
void figures_print_quartiles(const char *title, const double *rounds, size_t count);
