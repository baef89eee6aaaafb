/* Cuts an exports file into lines of words: comments, quotes, escapes and continuations. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct export_word {
	char *text; /* without quotes, and with escapes decoded */
	unsigned *columns; /* where each byte of the text, and its end, stood */
	size_t length;
	unsigned line;
	unsigned column;
};

/* A line with all its continuations. */
struct export_line {
	struct export_word *words;
	size_t count;
	unsigned cut_at; /* the line of the comment that ended a continuation, or 0 */
	struct {
		const char *message; /* of the first mistake in quoting or characters, or NULL */
		unsigned line;
		unsigned column;
	} flaw;
};

struct export_scanner {
	const char *next;
	const char *end;
	char newline;
	unsigned line;
	unsigned column;
};

/* The bytes may be anything, and must outlive the scanner. */
struct export_scanner export_scanner_start(const char *bytes, size_t size);

/* Reads the next line that has a word, for export_line_clear() to free. False at the end. */
bool export_scan_line(struct export_scanner *scanner, struct export_line *line);

void export_line_clear(struct export_line *line);
