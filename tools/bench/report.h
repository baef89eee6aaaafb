/*
 * Results, as one JSON document from which every form is written:
 *
 *	{ "command", "machine", "date", "target",
 *	  "tables": [ { "title", "rows", "notes",
 *			"columns": [ { "key", "heading", "emulated" } ] } ],
 *	  "measurements": [ one for each run of each trial, with all settings and figures ] }
 */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "tools/bench/plan.h"

enum output {
	AS_CSV,
	AS_JSON,
	AS_HTML,
	OUTPUTS,
};

/* Set the paths that are wanted; "-" is standard output. */
struct report {
	const char *paths[OUTPUTS];
	bool has_daemon; /* else its settings are unknown, and left out */
	json_t *document;
	json_t *charts; /* { "caption", "script" } for gnuplot */
	FILE *terminal;
};

/* Checks now that the files can be written, and not after hours. */
void report_begin(struct report *report, char *const *words, const char *target);
void report_end(struct report *report);

void report_measurements(struct report *report, const struct plan *plan);

/* A table belongs to its report. */
json_t *table_new(struct report *report, const char *title);
void table_column(json_t *table, const char *key, const char *heading, bool emulated);
json_t *table_row(json_t *table);
void table_note(json_t *table, const char *format, ...) __attribute__((format(printf, 2, 3)));
void row_number(json_t *row, const char *key, double number);
void row_text(json_t *row, const char *key, const char *text);

/* A cell as people read it. */
struct cell_text {
	char text[REASON_SIZE];
};

struct cell_text cell_show(const json_t *cell);

/* tables.c */

/* In a directory, NFS's settings are unknown or void, but for a size that the block follows. */
bool setting_applies(const struct trial *trial, size_t place);

/* The columns and cells of the settings that vary, but for `except`, a set of places. */
void table_settings(json_t *table, struct part part, uint64_t except);
void row_settings(json_t *row, const struct trial *trial);
void table_constants(json_t *table, struct part part);

/* A row for each trial; with `best`, only for so many, the fastest first. */
json_t *table_of_trials(struct report *report, const char *title, struct part part, size_t best);

/* charts.c: those that suit what the part varies. */
void chart_part(struct report *report, const char *title, struct part part);

/* terminal.c, csv.c and html.c */
void write_tables(const struct report *report, FILE *out);
void write_csv(const struct report *report, FILE *out);
void write_html(const struct report *report, FILE *out);

/* Fails if it is not there. */
void need_gnuplot(void);
