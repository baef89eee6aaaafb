/* Formats a table as exports(5) text, which parses to the same table and is safe to print. */
#pragma once

#include <stdio.h>

#include "server/exports/table.h"

/* Returns the effective options, including defaults, without parentheses. The caller frees it. */
char *export_render_options(const struct export_entry *entry, const struct export_rule *rule);

/*
 * Returns a line for each rule, in order of precedence, with its origin in a comment. The caller
 * frees it.
 */
char *export_render_table(const struct export_table *table);

struct export_listed {
	const char *path;
	const struct export_rule *rule;
};

/* Returns the rules as they were written, but hosts first and `*` last, and then zeros. Free it. */
struct export_listed *export_table_list(const struct export_table *table);

/* Writes the line that exports the path as `written` says, which is "CLIENT(OPTIONS)". */
void export_write_line(FILE *out, const char *path, const char *written);

/* Writes `text`, such as a path, with the quotes and escapes that make it one word. */
void export_write_word(FILE *out, const char *text);
