/* Settings from a file of "name = value" lines. */
#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/settings.h"
#include "server/base/text.h"

#define BLANKS " \t\r\n"

enum {
	LINE_BYTES_MAX = 8192
};

struct reading {
	const char *path;
	FILE *file;
	struct settings *settings;
	struct settings overridden; /* receives values that a flag overrides, to validate them */
	char *line;
	size_t line_size;
	unsigned line_number;
	bool awaits_setting; /* the line has text that inih has not yet passed to us */
	unsigned errors;
};

/* Logs and frees `problem`. `at` points into reading->line, and gives the column. */
static void report(struct reading *reading, const char *at, char *problem)
{
	log_error("%s:%u:%td: error: %s", reading->path, reading->line_number,
		  at - reading->line + 1, problem);
	free(problem);
	reading->errors++;
}

static const char *line_start(const struct reading *reading)
{
	return reading->line + strspn(reading->line, BLANKS);
}

/* Reads the next line and strips a byte-order mark. Returns false at the end, or on a NUL byte. */
static bool next_line(struct reading *reading)
{
	const size_t mark = strlen(BYTE_ORDER_MARK);
	ssize_t length = getline(&reading->line, &reading->line_size, reading->file);

	reading->line_number++;
	if (length < 0)
		return false;
	if (strlen(reading->line) < (size_t)length) {
		report(reading, reading->line,
		       must_strdup("this is not plain text: save the file as UTF-8"));
		return false;
	}
	if (strncmp(reading->line, BYTE_ORDER_MARK, mark) == 0)
		memmove(reading->line, reading->line + mark, (size_t)length - mark + 1);
	return true;
}

/* Gives inih the next line without its indentation, which inih would take for a continuation. */
static char *read_line_for_inih(char *buffer, int size, void *stream)
{
	struct reading *reading = stream;

	if (reading->awaits_setting)
		report(reading, line_start(reading),
		       must_strdup("not understood: write name = value"));
	reading->awaits_setting = false;
	if (!next_line(reading))
		return NULL;

	const char *text = line_start(reading);

	if (text[strcspn(text, "\r") + strspn(text + strcspn(text, "\r"), BLANKS)]) {
		report(reading, text,
		       must_strdup("lines end in a bare carriage return: save the file with LF or "
				   "CRLF"));
		text = "";
	} else if (text[0] == '#' || text[0] == ';') {
		text = "";
	} else if (strlen(text) >= (size_t)size - 1) {
		report(reading, text,
		       must_format("the line is longer than %d bytes: give it as a flag",
				   size - 2));
		text = "";
	}
	reading->awaits_setting = text[0] != '\0';
	snprintf(buffer, (size_t)size, "%s", text[0] ? text : "\n");
	return buffer;
}

/* Returns the text between quotes, in which "" stands for ". Returns NULL if the quote is open. */
static char *unquoted(const char *value)
{
	char *text = must_calloc(strlen(value), 1);
	char *end = text;

	for (const char *next = value + 1; *next; *end++ = *next++)
		if (*next == '"' && *++next != '"')
			return text;
	free(text);
	return NULL;
}

/* Returns the value without its quotes or trailing comment. The caller frees it. */
static char *bare_value(const char *value)
{
	char *quoted = value[0] == '"' ? unquoted(value) : NULL;
	size_t length = 0;

	if (quoted)
		return quoted;
	for (size_t i = 0; value[i] && !(strchr("#;", value[i]) && length < i); i++)
		if (!strchr(BLANKS, value[i]))
			length = i + 1;
	return must_format("%.*s", (int)length, value);
}

static bool has_unquoted_odd_space(const char *name, const char *value)
{
	char *quoted = value[0] == '"' ? unquoted(value) : NULL;
	char *bare = bare_value(value);
	bool found = text_odd_space(name) || (!quoted && text_odd_space(bare));

	free(quoted);
	free(bare);
	return found;
}

static int handle_setting(void *context, const char *section, const char *name, const char *value)
{
	struct reading *reading = context;
	const struct setting *setting = setting_named(name);

	(void)section;
	reading->awaits_setting = false;
	if (has_unquoted_odd_space(name, value)) {
		report(reading, text_odd_space(reading->line),
		       must_strdup("a no-break or zero-width space: type a plain space, or quote "
				   "the value that holds it"));
		return true;
	}
	if (!setting || setting->flag_only) {
		report(reading, line_start(reading),
		       must_format("there is no setting \"%s\": use a long flag's name from "
				   "--help, without the dashes in front",
				   name));
		return true;
	}

	bool overridden = setting_was_given(reading->settings, setting);
	char *bare = bare_value(value);
	char *problem =
		setting_apply(setting, overridden ? &reading->overridden : reading->settings, bare);
	const char *after = line_start(reading) + strlen(name);

	if (problem)
		report(reading, after + strspn(after, " \t=:"), problem);
	free(bare);
	return true;
}

bool settings_file_read(struct settings *settings)
{
	struct reading reading = { .path = settings->config ? settings->config : DEFAULT_CONFIG,
				   .settings = settings };
	uint64_t tcp = settings->tcp;
	uint64_t udp = settings->udp;

	reading.file = fopen(reading.path, "re");
	if (!reading.file && errno == ENOENT && !settings->config)
		return true;
	ini_max_line = LINE_BYTES_MAX;
	ini_allow_inline_comments = false; /* inih would also see them inside quotes */
	if (reading.file)
		ini_parse_stream(read_line_for_inih, &reading, handle_setting, &reading);

	bool unreadable = !reading.file || ferror(reading.file);

	if (unreadable)
		log_error("cannot read the settings file %s: %s: name another with --config",
			  reading.path, strerror(errno));
	if (reading.file)
		fclose(reading.file);
	free(reading.line);
	settings_clear(&reading.overridden);

	/* If a flag chose a transport, the file must not add the other one. */
	if (tcp || udp) {
		settings->tcp = tcp;
		settings->udp = udp;
	}
	return !unreadable && !reading.errors;
}
