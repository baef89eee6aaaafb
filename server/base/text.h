/* Text from users and clients: showing it safely, and reading numbers from it. */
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
/* The same, never cut short. The caller frees it. */
char *text_escaped(const char *text);

/* The first no-break or zero-width space, as text that is pasted from a web page has; or NULL. */
const char *text_odd_space(const char *text);

/* Decimal digits and nothing else. */
bool text_to_number(const char *text, uint64_t *number);

/* The same, with an optional K, M or G for powers of 1024. */
bool text_to_size(const char *text, uint64_t *size);

/* The place of `value` among `words`, which have bars between them, whatever its case. */
bool text_to_choice(const char *words, const char *value, uint64_t *place);

/* Whether `word` is exactly one of `words`, which are separated by spaces. */
bool text_is_one_of(const char *word, const char *words);

/* As one word for a shell. The caller frees it. */
char *text_for_shell(const char *text);

/* A growing list that owns its strings. Initialize it to zeros. */
struct text_list {
	char **items;
	size_t count;
};

/* Appends a copy of `text`. */
void text_list_add(struct text_list *list, const char *text);
void text_list_clear(struct text_list *list);
