#include "server/exports/file/line.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/exports/clients/client.h"
#include "server/exports/file/bsd.h"
#include "server/exports/file/option_parser.h"

struct line_parser {
	struct export_reading *reading;
	const struct export_line *line;
	char *path;
	struct export_option_parser defaults;
	char *written_defaults; /* each list with a comma after it */
	struct export_rule *rules; /* added to the table only if the whole line is valid */
	size_t rule_count;
};

/* Returns the reporter, set to a byte of the word's text, or to the word if `byte` is NULL. */
static const struct export_reporter *at(struct line_parser *parser, const struct export_word *word,
					const char *byte)
{
	struct export_reporter *reporter = &parser->reading->reporter;

	reporter->place.line = word->line;
	reporter->place.column = byte ? word->columns[byte - word->text] : word->column;
	return reporter;
}

/* ".." is refused because its meaning depends on symbolic links. `path` begins with a slash. */
static bool contains_dot_dot(const char *path)
{
	const char *last = strrchr(path, '/');

	return strstr(path, "/../") || strcmp(last, "/..") == 0;
}

static bool looks_like_client(const char *text)
{
	return strchr(text, '(') || strspn(text, "*@-") || strspn(text, "0123456789.") > 3;
}

static bool read_path(struct line_parser *parser, const struct export_word *word)
{
	const struct export_reporter *reporter = at(parser, word, NULL);

	if (word->text[0] != '/' && looks_like_client(word->text))
		return export_parse_error(
			reporter,
			"this line has no path before `%.200s`: add one, or end the line "
			"above in a backslash, with no comment between",
			word->text);
	if (word->text[0] != '/')
		return export_parse_error(
			reporter, "the path `%.200s` is not absolute: write it in full, from /",
			word->text);
	if (word->length >= PATH_MAX)
		return export_parse_error(reporter, "the path is too long: the limit is %d bytes",
					  PATH_MAX - 1);
	if (contains_dot_dot(word->text))
		return export_parse_error(
			reporter, "the path goes through `..`: write the directory's own path");
	parser->path = must_strdup(word->text);
	path_tidy(parser->path);
	return true;
}

static bool apply_options(struct line_parser *parser, const struct export_word *word,
			  const char *start, size_t length, struct export_option_parser *options)
{
	char *text = must(strndup(start, length));
	const struct export_option_list list = { text, word->columns + (start - word->text),
						 &parser->reading->noted };
	bool ok = export_option_parser_apply(options, &list, at(parser, word, start));

	free(text);
	return ok;
}

static const struct export_word *last_word(const struct line_parser *parser)
{
	return &parser->line->words[parser->line->count - 1];
}

static bool read_defaults(struct line_parser *parser, const struct export_word *word)
{
	const char *parenthesis = strpbrk(word->text, "()");

	if (parenthesis)
		return export_parse_error(
			at(parser, word, parenthesis),
			"options after a dash take no parentheses: write -OPTION,OPTION "
			"or CLIENT(OPTION,OPTION)");
	if (word == last_word(parser) && parser->rule_count)
		return export_parse_error(
			at(parser, word, NULL),
			"options after the last client apply to no one (Linux gives them "
			"to everyone): move `%.200s` before the clients",
			word->text);

	char *longer = must_format("%s%s,", parser->written_defaults, word->text + 1);

	free(parser->written_defaults);
	parser->written_defaults = longer;
	return apply_options(parser, word, word->text + 1, word->length - 1, &parser->defaults);
}

static bool refuse_options_without_client(struct line_parser *parser,
					  const struct export_word *word)
{
	const struct export_word *before = word - 1;

	if (before != parser->line->words && before->text[0] != '-' && !strchr(before->text, '('))
		return export_parse_error(
			at(parser, word, NULL),
			"a space before `(` separates the options from their client (Linux "
			"gives them to everyone): remove the space, as in `%s%.200s`",
			before->text, word->text);
	return export_parse_error(at(parser, word, NULL),
				  "no client before `(`: name one, or write `*%.200s` for everyone",
				  word->text);
}

static bool refuse_unclosed_list(struct line_parser *parser, const struct export_word *word)
{
	const struct export_reporter *reporter = at(parser, word, word->text + word->length);

	for (const struct export_word *later = word + 1; later <= last_word(parser); later++) {
		const char *parenthesis = strpbrk(later->text, "()");

		if (parenthesis && *parenthesis == ')')
			return export_parse_error(reporter,
						  "a space or line break in the list of "
						  "options: remove it, and use commas alone");
		if (parenthesis)
			break;
	}
	return export_parse_error(reporter, "missing `)`: add it after the last option");
}

static bool read_client_options(struct line_parser *parser, const struct export_word *word,
				const char *open, struct export_option_parser *options)
{
	const char *close = strchr(open, ')');

	if (!close)
		return refuse_unclosed_list(parser, word);
	if (close[1] == ',' || close[1] == ';')
		return export_parse_error(at(parser, word, close + 1),
					  "a %s between clients: separate them with a space",
					  close[1] == ',' ? "comma" : "semicolon");
	if (close[1])
		return export_parse_error(
			at(parser, word, close + 1),
			"`%.200s` touches the `)`: remove it, or put a space before it", close + 1);
	return apply_options(parser, word, open + 1, (size_t)(close - open - 1), options);
}

static bool read_client_name(struct line_parser *parser, const struct export_word *word,
			     struct export_client *client)
{
	const struct export_reporter *reporter = at(parser, word, NULL);
	char *name = must(strndup(word->text, strcspn(word->text, "(")));
	bool ok = export_client_parse(name, client, reporter);

	free(name);
	if (ok && export_is_option(word->text))
		export_report(reporter, EXPORT_WARNING,
			      "`%s` is taken as a host name: as an option, write CLIENT(%s)",
			      word->text, word->text);
	return ok;
}

static bool read_client(struct line_parser *parser, const struct export_word *word)
{
	const char *open = strchr(word->text, '(');
	struct export_option_parser options = parser->defaults;
	struct export_client client;

	if (open == word->text)
		return refuse_options_without_client(parser, word);
	if (word->text[0] == '/')
		return export_parse_error(
			at(parser, word, NULL),
			"a second path, `%.200s`: give each path a line of its own, with "
			"no backslash before it",
			word->text);
	if (!read_client_name(parser, word, &client) ||
	    (open && !read_client_options(parser, word, open, &options)))
		return false;

	struct export_rule rule = export_option_parser_make_rule(&options, parser->path, &client,
								 &at(parser, word, NULL)->place);

	rule.written = must_format("%.*s(%s%s", (int)strcspn(word->text, "("), word->text,
				   parser->written_defaults, open ? open + 1 : ")");
	parser->rules = must_resize(parser->rules, parser->rule_count + 1, sizeof(*parser->rules));
	parser->rules[parser->rule_count++] = rule;
	return true;
}

static bool refuse_no_client(struct line_parser *parser)
{
	const struct export_word *last = last_word(parser);
	const struct export_reporter *reporter = at(parser, last, last->text + last->length);

	if (parser->line->comment_line)
		return export_parse_error(
			reporter,
			"no client, as the comment on line %u cuts the continuation "
			"short: move the comment above the path",
			parser->line->comment_line);
	return export_parse_error(
		reporter,
		"no client for %.200s (Linux exports it to everyone): name one on this "
		"line, or `*` for everyone",
		parser->path);
}

static bool read_words(struct line_parser *parser)
{
	const struct export_line *line = parser->line;

	if (!read_path(parser, &line->words[0]))
		return false;
	for (const struct export_word *word = &line->words[1]; word <= last_word(parser); word++)
		if (!(word->text[0] == '-' ? read_defaults : read_client)(parser, word))
			return false;
	return parser->rule_count > 0 || refuse_no_client(parser);
}

static bool check_dialect_and_quoting(struct line_parser *parser)
{
	const struct export_line *line = parser->line;
	struct export_reporter reporter = parser->reading->reporter;

	/* Check for BSD first, because on macOS a backslash before a space is no mistake. */
	if (!export_check_not_bsd(line, &reporter))
		return false;
	reporter.place.line = line->error.line;
	reporter.place.column = line->error.column;
	return !line->error.message || export_parse_error(&reporter, "%s", line->error.message);
}

void export_line_read(struct export_reading *reading, const struct export_line *line)
{
	struct line_parser parser = { .reading = reading,
				      .line = line,
				      .written_defaults = must_strdup("") };

	export_option_parser_init(&parser.defaults, false);

	bool ok = check_dialect_and_quoting(&parser) && read_words(&parser);

	for (size_t i = 0; i < parser.rule_count; i++) {
		if (ok)
			export_table_add(reading->table, parser.path, &parser.rules[i]);
		else
			export_rule_clear(&parser.rules[i]);
	}
	free(parser.rules);
	free(parser.written_defaults);
	free(parser.path);
}
