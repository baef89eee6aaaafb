/* What there is to say about an exports file or the flags that stand in for one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum export_severity {
	EXPORT_ERROR, /* the line grants nothing */
	EXPORT_WARNING, /* the line holds, but probably does not do what was meant */
	EXPORT_NOTE,
};

struct export_place {
	char *file; /* or the flag, such as "--allow lan" */
	unsigned line; /* from 1; 0 for a flag or a whole file */
	unsigned column; /* from 1, in characters */
};

struct export_diagnostic {
	enum export_severity severity;
	struct export_place place;
	char *message; /* the cause, then the cure; quotes the user's bytes as they are */
};

/* Starts as all zeros. */
struct export_diagnostics {
	struct export_diagnostic *items;
	size_t count;
	size_t errors;
};

/* "FILE:LINE:COLUMN: error: MESSAGE", safe for a terminal. The caller frees it. */
char *export_diagnostic_text(const struct export_diagnostic *diagnostic);

/* Logs each at the level of its severity. */
void export_diagnostics_log(const struct export_diagnostics *diagnostics);

/* Frees what the list holds, and leaves it empty. */
void export_diagnostics_clear(struct export_diagnostics *diagnostics);

/* For the parsers: where they are, and where their findings go. */
struct export_reporter {
	struct export_diagnostics *diagnostics;
	struct export_place place; /* borrows the file's name */
};

void export_report(const struct export_reporter *reporter, enum export_severity severity,
		   const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Reports an error and is false, for a parser to return. */
#define export_refuse(reporter, ...) (export_report(reporter, EXPORT_ERROR, __VA_ARGS__), false)
