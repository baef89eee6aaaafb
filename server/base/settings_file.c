/* Reading the settings file. */
#include "server/base/settings_file.h"

#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/text.h"

#define BLANKS " \t\r\n"

enum {
	LINE_BYTES_MAX = 8192
};

struct reading {
	const char *path;
	FILE *stream;
	struct settings_file *file;
	char *line;
	size_t line_size;
	size_t line_end; /* as an offset in the file */
	unsigned line_number;
	bool awaits_setting; /* the line has text that inih has not yet passed to us */
};

static void add_error(struct settings_file *file, char *message)
{
	text_list_add(&file->errors, message);
	free(message);
}

/* Frees `problem`. `at` points into reading->line, and gives the column. */
static void report(struct reading *reading, const char *at, char *problem)
{
	add_error(reading->file,
		  must_format("%s:%u:%td: error: %s", reading->path, reading->line_number,
			      at - reading->line + 1, problem));
	free(problem);
}

static const char *line_start(const struct reading *reading)
{
	return reading->line + strspn(reading->line, BLANKS);
}

/* Reads the next line and strips a byte-order mark. Returns false at the end, or on a NUL byte. */
static bool next_line(struct reading *reading)
{
	const size_t mark = strlen(BYTE_ORDER_MARK);
	ssize_t length = getline(&reading->line, &reading->line_size, reading->stream);

	reading->line_number++;
	if (length < 0)
		return false;
	reading->line_end += (size_t)length;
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

static void apply_value(struct reading *reading, const struct setting *setting, const char *value)
{
	const char *separator = strpbrk(reading->line, "=:");
	const char *start = separator + 1 + strspn(separator + 1, " \t\v\f");
	char *bare = bare_value(value);
	char *problem = setting_apply(setting, &reading->file->values, bare);

	if (problem)
		report(reading, start, problem);
	else
		reading->file->places[setting - setting_table] =
			(struct value_place){ reading->line_end - strlen(start) + (value[0] == '"'),
					      strlen(bare) };
	free(bare);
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
	apply_value(reading, setting, value);
	return true;
}

static void report_unreadable(struct settings_file *file, const char *path)
{
	add_error(file,
		  must_format("cannot read the settings file %s: %s: name another with --config",
			      path, strerror(errno)));
}

/* With neither transport chosen, both are served, and so `get` and --check should say so. */
static void default_to_both_transports(struct settings_file *file)
{
	if (file->values.tcp || file->values.udp)
		return;
	file->values.tcp = file->values.udp = true;
	if (settings_file_place(file, setting_named("tcp")).length ||
	    settings_file_place(file, setting_named("udp")).length)
		file->warning =
			"neither tcp nor udp is yes, so both are served: to serve only one, "
			"set that one to yes";
}

void settings_file_parse(struct settings_file *file, const char *path, FILE *stream)
{
	struct reading reading = { path, stream, .file = file };

	*file = (struct settings_file){ 0 };
	settings_init(&file->values);
	ini_max_line = LINE_BYTES_MAX;
	ini_allow_inline_comments = false; /* inih would also see them inside quotes */
	if (stream)
		ini_parse_stream(read_line_for_inih, &reading, handle_setting, &reading);
	if (stream && ferror(stream))
		report_unreadable(file, path);
	default_to_both_transports(file);
	free(reading.line);
}

void settings_file_load(struct settings_file *file, const struct settings *settings)
{
	const char *path = settings_file_path(settings);
	FILE *stream = fopen(path, "re");
	int error = errno;

	settings_file_parse(file, path, stream);
	errno = error;
	if (stream)
		fclose(stream);
	else if (error != ENOENT || settings->config)
		report_unreadable(file, path);
	if (setting_was_given(settings, setting_named("tcp")))
		file->warning = NULL; /* flags have chosen the transports */
}

void settings_file_clear(struct settings_file *file)
{
	settings_clear(&file->values);
	text_list_clear(&file->errors);
}

bool settings_file_read(struct settings *settings)
{
	struct settings_file file;

	settings_file_load(&file, settings);
	for (size_t i = 0; i < file.errors.count; i++)
		log_error("%s", file.errors.items[i]);
	if (file.warning)
		log_warning("%s: %s", settings_file_path(settings), file.warning);
	for (const struct setting *setting = setting_table; !setting->flag_only; setting++)
		if (!setting_was_given(settings, setting))
			setting_swap(setting, settings, &file.values);

	bool sound = !file.errors.count;

	settings_file_clear(&file);
	return sound;
}
