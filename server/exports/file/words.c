#include "server/exports/file/words.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/text.h"

enum {
	WORD_GROWTH = 64
};

/* What word processors and web pages put in place of plain characters. */
static const struct {
	const char *bytes;
	bool anywhere; /* if false, only at the start of a word, as a path may contain it */
	const char *message;
} lookalikes[] = {
	{ "\u00a0", true, "a no-break space: type a plain space, or quote the path that holds it" },
	{ "\u200b", true, "an invisible zero-width space: delete it" },
	{ "\u201c", false, "a curly quote: type a straight one, \"" },
	{ "\u201d", false, "a curly quote: type a straight one, \"" },
	{ "\u201e", false, "a curly quote: type a straight one, \"" },
	{ "\u2018", false, "a curly quote: type a straight double one, \"" },
	{ "'", false, "single quotes do not quote here: use double ones, \"" },
	{ "\u2013", false, "a long dash: type a plain -" },
	{ "\u2014", false, "a long dash: type a plain -" },
};

struct export_scanner export_scanner_start(const char *bytes, size_t size)
{
	/*
	 * A CR ends a line only in a file without any LF. Otherwise it counts as a blank, so that
	 * text which Linux takes as part of a comment cannot become an export.
	 */
	char newline = memchr(bytes, '\n', size) ? '\n' : '\r';

	return (struct export_scanner){ bytes, bytes + size, newline, .line = 1, .column = 1 };
}

static bool looking_at(const struct export_scanner *scanner, const char *text)
{
	size_t length = strlen(text);

	return (size_t)(scanner->end - scanner->next) >= length &&
	       memcmp(scanner->next, text, length) == 0;
}

static bool at_line_end(const struct export_scanner *scanner)
{
	return scanner->next == scanner->end || *scanner->next == scanner->newline;
}

static bool at_blank(const struct export_scanner *scanner)
{
	return !at_line_end(scanner) && *scanner->next && strchr(" \t\r\f\v", *scanner->next);
}

static void advance(struct export_scanner *scanner, size_t count)
{
	while (count--) {
		scanner->next++;
		/* The continuation bytes of a UTF-8 character take no column. */
		if (scanner->next == scanner->end || (*scanner->next & 0xc0) != 0x80)
			scanner->column++;
	}
}

static void skip_blanks(struct export_scanner *scanner)
{
	while (at_blank(scanner))
		advance(scanner, 1);
}

static void go_to_next_line(struct export_scanner *scanner)
{
	while (!at_line_end(scanner))
		scanner->next++;
	if (scanner->next < scanner->end)
		scanner->next++;
	scanner->line++;
	scanner->column = 1;
}

/* Blanks after the backslash cannot be seen in an editor, so they do not count. */
static bool at_continuation(const struct export_scanner *scanner)
{
	struct export_scanner ahead = *scanner;

	if (!looking_at(scanner, "\\"))
		return false;
	advance(&ahead, 1);
	skip_blanks(&ahead);
	return at_line_end(&ahead);
}

static void note_error(struct export_line *line, const struct export_scanner *where,
		       const char *message)
{
	if (line->error.message)
		return;
	line->error.message = message;
	line->error.line = where->line;
	line->error.column = where->column;
}

/* Appends `byte` to the word, and consumes the `width` bytes that encode it in the file. */
static void append_byte(struct export_scanner *scanner, struct export_word *word, char byte,
			size_t width)
{
	if ((word->length + 1) % WORD_GROWTH == 0) {
		size_t room = word->length + 1 + WORD_GROWTH;

		word->text = must_resize(word->text, room, sizeof(*word->text));
		word->columns = must_resize(word->columns, room, sizeof(*word->columns));
	}
	word->columns[word->length] = scanner->column;
	word->text[word->length++] = byte;
	advance(scanner, width);
}

static bool at_octal_escape(const struct export_scanner *scanner, unsigned *value)
{
	if (scanner->end - scanner->next < 4 || *scanner->next != '\\')
		return false;
	*value = 0;
	for (const char *digit = scanner->next + 1; digit < scanner->next + 4; digit++) {
		if (*digit < '0' || *digit > '7')
			return false;
		*value = *value * 8 + (unsigned)(*digit - '0');
	}
	return true;
}

static void scan_byte(struct export_scanner *scanner, struct export_line *line,
		      struct export_word *word, bool quoted)
{
	unsigned value;

	if (at_octal_escape(scanner, &value)) {
		if (value == 0 || value > 0377)
			note_error(line, scanner,
				   "an octal escape goes from \\001 to \\377: for a "
				   "backslash itself, write \\134");
		append_byte(scanner, word, (char)value, 4);
	} else if (!quoted && (looking_at(scanner, "\\ ") || looking_at(scanner, "\\\t"))) {
		note_error(line, scanner,
			   "a backslash does not escape a space: put the path in "
			   "double quotes, or if the line goes on, end it here");
		append_byte(scanner, word, ' ', 2);
	} else {
		if ((unsigned char)*scanner->next < ' ' && !at_blank(scanner))
			note_error(
				line, scanner,
				"a control character: delete it, or write it as an octal escape");
		append_byte(scanner, word, *scanner->next, 1);
	}
}

static void check_for_lookalike(const struct export_scanner *scanner, struct export_line *line,
				bool starts_word)
{
	for (size_t i = 0; i < COUNT_OF(lookalikes); i++)
		if ((starts_word || lookalikes[i].anywhere) &&
		    looking_at(scanner, lookalikes[i].bytes))
			note_error(line, scanner, lookalikes[i].message);
}

static struct export_word scan_word(struct export_scanner *scanner, struct export_line *line)
{
	struct export_word word = { .text = must_malloc(WORD_GROWTH),
				    .columns = must_calloc(WORD_GROWTH, sizeof(*word.columns)),
				    .line = scanner->line,
				    .column = scanner->column };
	struct export_scanner last_quote = *scanner;
	bool quoted = false;

	while (!at_line_end(scanner) && !at_continuation(scanner) &&
	       (quoted || !at_blank(scanner))) {
		if (*scanner->next == '"') {
			quoted = !quoted;
			last_quote = *scanner;
			advance(scanner, 1);
			continue;
		}
		if (!quoted)
			check_for_lookalike(scanner, line, word.length == 0);
		scan_byte(scanner, line, &word, quoted);
	}
	if (quoted)
		note_error(line, &last_quote,
			   "this quote is left open at the end of the line: add the closing \"");
	word.text[word.length] = '\0';
	word.columns[word.length] = scanner->column;
	return word;
}

static void add_word(struct export_line *line, struct export_word word)
{
	line->words = must_resize(line->words, line->count + 1, sizeof(*line->words));
	line->words[line->count++] = word;
}

/* Reads one line of the file, and tells whether the next continues it. */
static bool scan_physical_line(struct export_scanner *scanner, struct export_line *line)
{
	/* A byte-order mark can start any line, because people join files with cat. */
	if (looking_at(scanner, BYTE_ORDER_MARK))
		scanner->next += strlen(BYTE_ORDER_MARK);
	skip_blanks(scanner);
	if (line->count && looking_at(scanner, "#"))
		line->comment_line = scanner->line;
	while (!at_line_end(scanner) && !at_continuation(scanner) && !looking_at(scanner, "#")) {
		add_word(line, scan_word(scanner, line));
		skip_blanks(scanner);
	}

	bool continued = at_continuation(scanner);

	go_to_next_line(scanner);
	return continued;
}

bool export_scan_line(struct export_scanner *scanner, struct export_line *line)
{
	*line = (struct export_line){ 0 };
	while (scanner->next < scanner->end)
		if (!scan_physical_line(scanner, line) && line->count)
			break;
	return line->count > 0;
}

void export_line_clear(struct export_line *line)
{
	for (size_t i = 0; i < line->count; i++) {
		free(line->words[i].text);
		free(line->words[i].columns);
	}
	free(line->words);
}
