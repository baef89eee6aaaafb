/* The table under test, and the diagnostics from parsing it. */
#pragma once

#include "server/base/memory.h"
#include "server/exports/file/file.h"
#include "tests/support/suite.h"

#define add_rows(tcase, test, rows) tcase_add_loop_test(tcase, test, 0, (int)COUNT_OF(rows))

extern struct export_table *table;
extern struct export_diagnostics diagnostics;

/* A case whose tests start with the mock resolver, and whose table is freed after them. */
TCase *exports_case(Suite *suite, const char *name);

/* Replaces the table by parsing `text` as a file named "f". */
void given(const char *text);
void forget_table(void);

enum export_match match_peer(const char *path, const char *peer, bool may_block,
			     const struct export_rule **rule);

/* Each of these three returns text that lasts until its next call. */

/* The client of the rule that matches, or "no one". */
const char *matched_client(const char *path, const char *peer);

/* Each rule as "PATH CLIENT rw;", or ro or denied, for AUTH_SYS. */
const char *grants(void);

/* All diagnostics, one on each line. */
const char *diagnostics_text(void);

void assert_has_text(const char *text, const char *part);

/* There is exactly one diagnostic. It begins with `start` and contains `part`. */
void assert_one_diagnostic(const char *start, const char *part);

void assert_same_tables(const struct export_table *a, const struct export_table *b);

/* The table, once rendered, is safe to show and reads back without error to the same. */
void assert_round_trip(void);

void put_file(const char *directory, const char *name, const char *text);
