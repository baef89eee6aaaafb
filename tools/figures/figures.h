/* What the manual's benchmarks share. They run in the build directory. */
#pragma once

#include "tools/bench/fail.h"
#include "tools/bench/testbed.h"

/* The median, between the quartiles. */
struct spread {
	double lower;
	double median;
	double upper;
};

struct spread spread_of(const double *rounds, size_t count);

/* Each is "name=value ...". The first wins. */
struct trial trial_from(const char *settings, const char *defaults);

/* Of a testbed's own daemon. */
double resident_mib(const struct testbed *testbed);

/* Each gets the name under which it was asked for. */
void hold_contests(const char *group);
void race_ganesha(const char *group);
void watch_growth(const char *group);

/* `other` is the path of a shardnfsd. Runs only the rows that have `word` in their titles. */
void builds_compare(const char *other, const char *word);
