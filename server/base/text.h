/* Helpers for text from users and clients: printing it safely, and parsing it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/*
 * Copies `text`, writing as \xNN each byte that a terminal or log reader could act on: control
 * characters, line separators, direction overrides and whatever is not UTF-8. Always terminates
 * `out`, and ends it in "..." if it is too small. `size` is at least 8.
 */
void text_escape(char *out, size_t size, const char *text);
/* Like text_escape(), but never truncates. The caller frees the result. */
char *text_escaped(const char *text);

/* The same, and doubles each backslash, so that two different names never look alike. */
char *text_escaped_reversibly(const char *text);

/* Returns the first no-break or zero-width space, or NULL. Text pasted from the web has them. */
const char *text_odd_space(const char *text);

/* Accepts decimal digits and nothing else. */
bool text_to_number(const char *text, uint64_t *number);

/* Also accepts a suffix of K, M or G, for powers of 1024. */
bool text_to_size(const char *text, uint64_t *size);

/* Finds the index of `value` in `words`, such as "no|yes", ignoring case. */
bool text_to_choice(const char *words, const char *value, uint64_t *index);

/* Whether `word` is exactly one of `words`, which are separated by spaces. */
bool text_is_one_of(const char *word, const char *words);

/* Quotes `text` as one word for a shell. The caller frees the result. */
char *text_for_shell(const char *text);

/* A growing list that owns its strings. Initialize it to zeros. */
struct text_list {
	char **items;
	size_t count;
};

/* Appends a copy of `text`. */
void text_list_add(struct text_list *list, const char *text);
void text_list_add_format(struct text_list *list, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void text_list_clear(struct text_list *list);
