#include "server/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "server/base/memory.h"

static bool is_harmless(uint32_t code)
{
	bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	bool invalid = (code >= 0xd800 && code <= 0xdfff) || code > 0x10ffff;

	return !control && !layout && !invalid;
}

/* The length of the UTF-8 character at `text`, or 0 if it must be escaped. */
static size_t harmless_length(const unsigned char *text)
{
	static const uint32_t least_code[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };

	if (text[0] < 0x80)
		return is_harmless(text[0]) ? 1 : 0;
	if (text[0] < 0xc0 || text[0] >= 0xf8)
		return 0;

	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
	uint32_t code = text[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= least_code[length] && is_harmless(code) ? length : 0;
}

void text_escape(char *out, size_t size, const char *text)
{
	const unsigned char *next = (const unsigned char *)text;
	size_t used = 0;

	while (*next && used + sizeof("\\xNN...") <= size) {
		size_t length = harmless_length(next);

		if (length) {
			memcpy(out + used, next, length);
			used += length;
			next += length;
		} else {
			used += (size_t)snprintf(out + used, size - used, "\\x%02x", *next++);
		}
	}
	snprintf(out + used, size - used, "%s", *next ? "..." : "");
}

char *text_escaped(const char *text)
{
	size_t size = strlen(text) * strlen("\\xNN") + sizeof("\\xNN...");
	char *escaped = must_malloc(size);

	text_escape(escaped, size, text);
	return escaped;
}

char *text_escaped_reversibly(const char *text)
{
	char *doubled = must_calloc(strlen(text) + 1, 2);

	for (char *end = doubled; *text; text++)
		end = *text == '\\' ? stpcpy(end, "\\\\") : mempcpy(end, text, 1);

	char *escaped = text_escaped(doubled);

	free(doubled);
	return escaped;
}

const char *text_odd_space(const char *text)
{
	const char *no_break = strstr(text, "\u00a0");
	const char *zero_width = strstr(text, "\u200b");

	return !no_break || (zero_width && zero_width < no_break) ? zero_width : no_break;
}

/* Returns what follows the digits, or NULL. */
static const char *read_digits(const char *text, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)text[0]))
		return NULL;
	errno = 0;
	*number = strtoull(text, &end, 10);
	return errno ? NULL : end;
}

bool text_to_number(const char *text, uint64_t *number)
{
	const char *rest = read_digits(text, number);

	return rest && !*rest;
}

bool text_to_size(const char *text, uint64_t *size)
{
	static const char units[] = "KMG";
	const char *rest = read_digits(text, size);

	if (!rest || !*rest)
		return rest != NULL;

	const char *unit = strchr(units, toupper((unsigned char)*rest));

	return unit && !rest[1] &&
	       !__builtin_mul_overflow(*size, UINT64_C(1) << (10 * (unit - units + 1)), size);
}

bool text_to_choice(const char *words, const char *value, uint64_t *index)
{
	for (*index = 0; *words; ++*index) {
		size_t length = strcspn(words, "|");

		if (length == strlen(value) && strncasecmp(words, value, length) == 0)
			return true;
		words += length + (words[length] != '\0');
	}
	return false;
}

bool text_is_one_of(const char *word, const char *words)
{
	while (*words) {
		size_t length = strcspn(words, " ");

		if (length == strlen(word) && memcmp(words, word, length) == 0)
			return true;
		words += length + strspn(words + length, " ");
	}
	return false;
}

char *text_for_shell(const char *text)
{
	static const char plain[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+.,:/@";

	if (text[0] && !text[strspn(text, plain)])
		return must_strdup(text);

	char *word = must_calloc(strlen(text) + 1, sizeof("'\\''"));
	char *end = stpcpy(word, "'");

	for (const char *next = text; *next; next++)
		end = *next == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, next, 1);
	*end = '\'';
	return word;
}

void text_list_add(struct text_list *list, const char *text)
{
	list->items = must_resize(list->items, list->count + 1, sizeof(char *));
	list->items[list->count++] = must_strdup(text);
}

void text_list_add_format(struct text_list *list, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	list->items = must_resize(list->items, list->count + 1, sizeof(char *));
	list->items[list->count++] = must_vformat(format, arguments);
	va_end(arguments);
}

void text_list_clear(struct text_list *list)
{
	while (list->count)
		free(list->items[--list->count]);
	free(list->items);
	list->items = NULL;
}
