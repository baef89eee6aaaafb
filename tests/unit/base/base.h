#pragma once

#include "server/base/settings_file.h"
#include "tests/support/unit/common.h"

/* A case whose tests run in a directory of their own, with the log captured. */
TCase *base_case(Suite *suite, const char *name);

/* Holds the defaults when a test starts. */
extern struct settings settings;

/* Parses space-separated flags, starting from the defaults. */
bool read_flags(const char *words);

/* What settings_print() gives. Lasts until the next call. */
const char *printed_settings(void);

/* Each file's tests. */
void add_text_tests(Suite *suite);
void add_address_tests(Suite *suite);
void add_figure_tests(Suite *suite);
void add_log_tests(Suite *suite);
void add_state_tests(Suite *suite);
void add_flag_tests(Suite *suite);
void add_settings_file_tests(Suite *suite);
void add_settings_save_tests(Suite *suite);
