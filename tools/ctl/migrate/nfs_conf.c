/* inih cannot read this dialect, which has includes, quotes, variables and continued lines. */
#include "tools/ctl/migrate/nfs_conf.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/text.h"

enum {
	FILE_MAX = 1 << 20,
	FILES_MAX = 256, /* which ends a circle of includes */
	VARIABLES_MAX = 16, /* that lead to each other */
};

struct reading {
	struct nfs_conf *conf;
	struct export_diagnostics *diagnostics;
	unsigned files;
	bool failed;
};

struct file {
	struct reading *reading;
	struct export_reporter reporter;
	char *section; /* NULL outside any */
};

static bool read_file(struct reading *reading, const char *path, const char *section);

static struct nfs_conf_entry *find(const struct nfs_conf *conf, const char *section,
				   const char *name)
{
	for (size_t i = 0; i < conf->count; i++)
		if (strcasecmp(conf->entries[i].section, section) == 0 &&
		    strcasecmp(conf->entries[i].name, name) == 0)
			return &conf->entries[i];
	return NULL;
}

static void clear_entry(struct nfs_conf_entry *entry)
{
	free(entry->section);
	free(entry->name);
	free(entry->value);
	free(entry->place.file);
}

static void assign(struct file *file, const char *name, const char *value)
{
	struct nfs_conf *conf = file->reading->conf;
	struct nfs_conf_entry *entry = find(conf, file->section, name);

	if (entry) {
		clear_entry(entry);
	} else {
		conf->entries = must_resize(conf->entries, conf->count + 1, sizeof(*entry));
		entry = &conf->entries[conf->count++];
	}
	*entry = (struct nfs_conf_entry){ must_strdup(file->section), must_strdup(name),
					  must_strdup(value), .place = file->reporter.place };
	entry->place.file = must_strdup(file->reporter.place.file);
}

static char *trimmed(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

static void skip_line(const struct file *file, const char *reason)
{
	export_report(&file->reporter, EXPORT_WARNING, "%s, so Linux ignores this line too",
		      reason);
}

/* NOLINTNEXTLINE(misc-no-recursion): FILES_MAX bounds it */
static void include(struct file *file, const char *value)
{
	const char *name = value + (value[0] == '-');
	const char *including = file->reporter.place.file;
	const char *slash = name[0] == '/' ? NULL : strrchr(including, '/');
	char *path =
		must_format("%.*s%s", slash ? (int)(slash - including + 1) : 0, including, name);

	if (!read_file(file->reading, path, file->section) && name == value)
		skip_line(file, "the included file does not exist");
	free(path);
}

static void read_header(struct file *file, char *text)
{
	char *end = strchr(text, ']');

	free(file->section);
	file->section = NULL;
	if (!end) {
		skip_line(file, "the `]` is missing");
		return;
	}
	*end = '\0';
	file->section = must_strdup(trimmed(text + 1));
}

/* Strips the quotes or a comment. Returns NULL if a quote is left open. */
static char *bare_value(char *text)
{
	if (text[0] != '"' && text[0] != '\'') {
		text[strcspn(text, "#;")] = '\0';
		return trimmed(text);
	}

	char *end = strchr(text + 1, text[0]);

	if (end)
		*end = '\0';
	return end ? text + 1 : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void read_assignment(struct file *file, char *text)
{
	const char *name = trimmed(strsep(&text, "="));
	const char *value = text ? bare_value(trimmed(text)) : NULL;

	if (!text || !name[0])
		skip_line(file, "it is not `name = value`");
	else if (!file->section)
		skip_line(file, "it is in no [section]");
	else if (!value)
		skip_line(file, "the quote is not closed");
	else if (text_odd_space(name))
		skip_line(file, "the name has a no-break or zero-width space");
	else if (value[0] && strcasecmp(name, "include") == 0)
		include(file, value);
	else if (value[0])
		assign(file, name, value);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void read_line(struct file *file, char *text, bool terminated)
{
	bool marked = strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;

	text = trimmed(text + (marked ? strlen(BYTE_ORDER_MARK) : 0));
	if (!text[0] || strchr("#;", text[0]))
		return;
	if (marked || !terminated)
		export_report(&file->reporter, EXPORT_WARNING,
			      "Linux ignores this line, as it %s, but it is carried over",
			      marked ? "begins with a byte-order mark" : "ends in no newline");
	if (text[0] == '[')
		read_header(file, text);
	else
		read_assignment(file, text);
}

/* Blanks out each backslash that continues the line. Returns its end, and adds to *lines. */
static char *join_line(char *text, unsigned *lines)
{
	for (;; text++) {
		size_t length = strncmp(text, "\\\n", 2) == 0     ? 2
				: strncmp(text, "\\\r\n", 3) == 0 ? 3
								  : 0;

		memset(text, ' ', length);
		*lines += length || *text == '\n';
		if (!*text || *text == '\n')
			return text;
	}
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void read_text(struct file *file, char *text)
{
	for (unsigned line = 1; *text;) {
		file->reporter.place.line = line;

		char *end = join_line(text, &line);
		bool terminated = *end;

		*end = '\0';
		read_line(file, text, terminated);
		text = end + terminated;
	}
}

static void fail(struct reading *reading, const char *path, const char *cause)
{
	if (!reading->failed)
		log_error("cannot read %s: %s", path, cause);
	reading->failed = true;
}

/* Returns NULL, or what is wrong with the file. */
static const char *load(FILE *stream, char *text)
{
	size_t size = fread(text, 1, FILE_MAX + 1, stream);

	if (ferror(stream))
		return strerror(errno);
	if (size > FILE_MAX)
		return "it is larger than 1 MiB";
	if (strlen(text) < size)
		return "it is not plain text: save it as UTF-8";
	if (strchr(text, '\r') && !strchr(text, '\n'))
		return "lines end in a bare carriage return: save it with LF";
	return NULL;
}

/* Returns false only if the file does not exist. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool read_file(struct reading *reading, const char *path, const char *section)
{
	FILE *stream = fopen(path, "re");

	if (!stream && errno == ENOENT)
		return false;

	char *text = must_calloc(FILE_MAX + 2, 1);
	const char *problem = stream ? load(stream, text) : strerror(errno);
	struct file file = { reading,
			     { reading->diagnostics, { (char *)path, .column = 1 } },
			     section ? must_strdup(section) : NULL };

	if (stream)
		fclose(stream);
	if (++reading->files > FILES_MAX)
		problem = "there are over 256 files, or they include each other";
	if (problem)
		fail(reading, path, problem);
	else
		read_text(&file, text);
	free(file.section);
	free(text);
	return true;
}

static int is_conf(const struct dirent *entry)
{
	return entry->d_type != DT_DIR && fnmatch("*.conf", entry->d_name, FNM_PERIOD) == 0;
}

static void read_directory(struct reading *reading, const char *directory)
{
	struct dirent **entries;
	int count = scandir(directory, &entries, is_conf, versionsort);

	if (count < 0) {
		if (errno != ENOENT && errno != ENOTDIR)
			fail(reading, directory, strerror(errno));
		return;
	}
	for (int i = 0; i < count; i++) {
		char *path = must_format("%s/%s", directory, entries[i]->d_name);

		read_file(reading, path, NULL);
		free(path);
		free(entries[i]);
	}
	free(entries);
}

/* The kernel's services do not have our environment, so only the section of that name counts. */
static const char *expanded(const struct nfs_conf *conf, const char *value)
{
	for (unsigned i = 0; value && value[0] == '$'; i++) {
		const struct nfs_conf_entry *variable = find(conf, "environment", value + 1);

		value = variable && i < VARIABLES_MAX ? variable->value : NULL;
	}
	return value;
}

static void expand_variables(struct nfs_conf *conf, struct export_diagnostics *diagnostics)
{
	for (size_t i = 0; i < conf->count;) {
		struct nfs_conf_entry *entry = &conf->entries[i];
		const char *value = expanded(conf, entry->value);

		if (value) {
			char *copy = must_strdup(value);

			free(entry->value);
			entry->value = copy;
			i++;
			continue;
		}
		export_report(&(struct export_reporter){ diagnostics, entry->place },
			      EXPORT_WARNING,
			      "[environment] gives `%s` no value, so this line is not carried over",
			      entry->value);
		clear_entry(entry);
		memmove(entry, entry + 1, (--conf->count - i) * sizeof(*entry));
	}
}

bool nfs_conf_read(struct nfs_conf *conf, const char *path, bool optional, const char *section,
		   struct export_diagnostics *diagnostics)
{
	struct reading reading = { conf, .diagnostics = diagnostics };
	char *directory = must_format("%s.d", path);

	if (!read_file(&reading, path, section) && !optional)
		fail(&reading, path, strerror(ENOENT));
	read_directory(&reading, directory);
	free(directory);
	expand_variables(conf, diagnostics);
	return !reading.failed;
}

const struct nfs_conf_entry *nfs_conf_use(struct nfs_conf *conf, const char *section,
					  const char *name)
{
	struct nfs_conf_entry *entry = find(conf, section, name);

	if (entry)
		entry->used = true;
	return entry;
}

void nfs_conf_clear(struct nfs_conf *conf)
{
	for (size_t i = 0; i < conf->count; i++)
		clear_entry(&conf->entries[i]);
	free(conf->entries);
	*conf = (struct nfs_conf){ 0 };
}
