/* Errors, warnings and notes about an exports file, or about --allow and -o. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum export_severity {
	EXPORT_ERROR, /* the line is ignored */
	EXPORT_WARNING, /* the line is used, but probably does not do what was meant */
	EXPORT_NOTE,
};

/* A position in an exports file. */
struct export_place {
	char *file; /* or the flag, such as "--allow lan" */
	unsigned line; /* from 1; 0 for a flag or a whole file */
	unsigned column; /* from 1, in characters */
};

struct export_diagnostic {
	enum export_severity severity;
	struct export_place place;
	char *message; /* the cause and the fix; may quote the user's bytes unescaped */
};

/* Initialize it to zeros. */
struct export_diagnostics {
	struct export_diagnostic *items;
	size_t count;
	size_t errors;
};

/* "FILE:LINE:COLUMN: error: MESSAGE", safe for a terminal. The caller frees it. */
char *export_diagnostic_text(const struct export_diagnostic *diagnostic);

/* Logs each diagnostic at the level that matches its severity. */
void export_diagnostics_log(const struct export_diagnostics *diagnostics);

/* Frees what the list holds, and leaves it empty. */
void export_diagnostics_clear(struct export_diagnostics *diagnostics);

/* The position that a parser has reached, and the list to which it adds diagnostics. */
struct export_reporter {
	struct export_diagnostics *diagnostics;
	struct export_place place; /* borrows the file's name */
};

void export_report(const struct export_reporter *reporter, enum export_severity severity,
		   const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Reports an error and evaluates to false, so that a parser can `return export_parse_error(...)`.
 */
#define export_parse_error(reporter, ...) \
	(export_report(reporter, EXPORT_ERROR, __VA_ARGS__), false)
