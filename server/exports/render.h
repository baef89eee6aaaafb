/* Tables and rules as exports(5) text, which reads back to the same and is safe for a terminal. */
#pragma once

#include <stdio.h>

#include "server/exports/table.h"

/* All options that take effect, defaults too, as they go between parentheses. Caller frees. */
char *export_render_options(const struct export_entry *export, const struct export_rule *rule);

/* A line for each rule, in order of precedence, with its origin in a comment. Caller frees. */
char *export_render_table(const struct export_table *table);

/* Writes `text`, such as a path, with the quotes and escapes that make it one word. */
void export_write_word(FILE *out, const char *text);
