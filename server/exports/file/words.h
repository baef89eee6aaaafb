/*
 * Splits an exports file into lines of words, handling comments, quotes, escapes and continuations.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct export_word {
	char *text; /* without quotes, and with escapes decoded */
	unsigned *columns; /* the column in the file of each byte of `text`, and of its end */
	size_t length;
	unsigned line;
	unsigned column;
};

/* A line with all its continuations. */
struct export_line {
	struct export_word *words;
	size_t count;
	unsigned comment_line; /* the line of a comment that ended a continuation, or 0 */
	struct {
		const char *message; /* for the first bad quote, escape or character, or NULL */
		unsigned line;
		unsigned column;
	} error;
};

struct export_scanner {
	const char *next;
	const char *end;
	char newline;
	unsigned line;
	unsigned column;
};

/* The bytes need not be valid text. They must outlive the scanner. */
struct export_scanner export_scanner_start(const char *bytes, size_t size);

/*
 * Reads the next line that has a word; free it with export_line_clear(). Returns false at the end
 * of the file.
 */
bool export_scan_line(struct export_scanner *scanner, struct export_line *line);

void export_line_clear(struct export_line *line);
