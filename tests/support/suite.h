/* The main function of every test program: runs one Check suite and reports it as TAP. */
#pragma once

#include <check.h>
#include <stdbool.h>

/* Each test program defines this. */
Suite *test_suite(void);

/*
 * For test_suite() to call. Without `present` the program ends here: as skipped, or as failed
 * under CI=true. `what` completes "needs ...".
 */
void test_needs(bool present, const char *what);

/* Adds a case with a time limit that only a hang reaches, even under a sanitizer. */
TCase *test_case(Suite *suite, const char *name);
