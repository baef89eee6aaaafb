/* The benchmarks that `figures` runs. Each prints its results on standard output. */
#pragma once

/* `group` is the name that was given on the command line. */
void variants_compare(const char *group);
void scaling_measure(const char *group);
void sizes_measure(const char *group);
void noise_measure(const char *group);
void restarts_measure(const char *group);

/* `seconds` is the length of each run, or NULL for the usual one. */
void ganesha_compare(const char *seconds);
void versions_compare(const char *seconds);
void tls_measure(const char *seconds);

/* The same, for the rows that have `word` in their titles. */
void limit_compare(const char *seconds, const char *word);
void waits_compare(const char *seconds, const char *word);
void kernel_compare(const char *seconds, const char *word);

/* `other` is the path of a shardnfsd. Runs only the rows that have `word` in their titles. */
void builds_compare(const char *other, const char *word);
