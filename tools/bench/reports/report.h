/*
 * Results, as one JSON document from which every format is written:
 *
 *	{ "command", "machine", "date", "target",
 *	  "summary": [ what was found, in paragraphs of plain sentences ],
 *	  "tables": [ { "title", "rows", "notes",
 *			"columns": [ { "key", "heading", "emulated" } ] } ],
 *	  "measurements": [ one for each run of each trial, with all settings and metrics ] }
 */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "server/base/text.h"
#include "tools/bench/common/matrix.h"

enum output {
	AS_CSV,
	AS_JSON,
	AS_HTML,
	OUTPUTS,
};

/* The caller sets `paths` and `has_daemon`. A path is NULL if unwanted, or "-" for stdout. */
struct report {
	const char *paths[OUTPUTS];
	bool has_daemon; /* if not, the daemon's settings are unknown, and are left out */
	json_t *document;
	json_t *charts; /* { "caption", "script" } for gnuplot, and the index of its "table" */
	FILE *terminal;
};

/* Checks that the files can be written, so that hours of results are not lost at the end. */
void report_begin(struct report *report, char *const *words, const char *target);

/* Writes the report in each format that was asked for, and clears it. */
void report_end(struct report *report);
void report_clear(struct report *report);

void report_measurements(struct report *report, const struct matrix *matrix);

void report_add_summary(struct report *report, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* As in "a, b or c", or with commas alone if `conjunction` is NULL. The caller frees it. */
char *report_list(const struct text_list *items, const char *conjunction);
