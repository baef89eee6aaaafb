/* Building the tables in a report's JSON document. */
#pragma once

#include "tools/bench/reports/report.h"

/* The report owns the table, and the table owns its rows. */
json_t *table_new(struct report *report, const char *title);
void table_add_column(json_t *table, const char *key, const char *heading, bool emulated);
json_t *table_add_row(json_t *table);
void table_add_note(json_t *table, const char *format, ...) __attribute__((format(printf, 2, 3)));
void table_set_number(json_t *row, const char *key, double number);
void table_set_text(json_t *row, const char *key, const char *text);

/* Sets "ratio", "low" and "high". */
void table_set_confidence(json_t *row, struct confidence ratio);

/* Whether a column says which trial a row is, and not what it measured. */
bool table_names_row(const char *key);

/* A cell, formatted for people. */
struct cell_text {
	char text[REASON_SIZE];
};

struct cell_text table_show_cell(const json_t *cell);
