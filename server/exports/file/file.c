#include "server/exports/file/file.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "server/base/memory.h"
#include "server/exports/file/line.h"

#define SUFFIX ".exports"

enum {
	FILE_MAX = 16 << 20
};

static struct export_reading start_reading(struct export_diagnostics *diagnostics)
{
	return (struct export_reading){ .table = must_calloc(1, sizeof(struct export_table)),
					.reporter.diagnostics = diagnostics };
}

/* Returns the reporter, set to report on the whole file and not on a line. */
static const struct export_reporter *reporter_for_file(struct export_reading *reading,
						       const char *path)
{
	reading->reporter.place = (struct export_place){ .file = (char *)path };
	return &reading->reporter;
}

static bool is_utf16(const char *bytes, size_t size)
{
	return size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 ||
			     memcmp(bytes, "\xfe\xff", 2) == 0 || !bytes[0] != !bytes[1]);
}

static void read_bytes(struct export_reading *reading, const char *name, const char *bytes,
		       size_t size)
{
	const struct export_reporter *reporter = reporter_for_file(reading, name);
	struct export_scanner scanner = export_scanner_start(bytes, size);
	struct export_line line;

	if (is_utf16(bytes, size)) {
		export_report(reporter, EXPORT_ERROR,
			      "this is UTF-16, or not text: save it as UTF-8");
		return;
	}
	while (export_scan_line(&scanner, &line)) {
		export_line_read(reading, &line);
		export_line_clear(&line);
	}
}

/* Returns 0 or an errno. Parses nothing unless the whole file was read. */
static int read_file(struct export_reading *reading, const char *path)
{
	FILE *file = fopen(path, "re");

	if (!file)
		return errno;

	char *bytes = must_malloc(FILE_MAX + 1);
	size_t size = fread(bytes, 1, FILE_MAX + 1, file);
	int error = ferror(file) ? errno : size > FILE_MAX ? EFBIG : 0;

	fclose(file);
	if (!error)
		read_bytes(reading, path, bytes, size);
	free(bytes);
	return error;
}

static const char *advice_for(int error)
{
	switch (error) {
	case ENOENT:
		return "create it, or correct the name";
	case EACCES:
		return "let this user read it";
	case EISDIR:
		return "name a file of exports, not a directory";
	case EFBIG:
		return "keep it under 16 MiB";
	default:
		return "check the path and its disk";
	}
}

static bool check_read(struct export_reading *reading, const char *path, int error)
{
	return !error ||
	       export_parse_error(reporter_for_file(reading, path), "cannot be read (%s): %s",
				  strerror(error), advice_for(error));
}

static bool has_suffix(const char *path)
{
	const char *last_dot = strrchr(path, '.');

	return last_dot && strcmp(last_dot, SUFFIX) == 0;
}

/* Returns true if it is a file of exports. */
static bool read_directory_entry(struct export_reading *reading, const char *path)
{
	struct stat status;

	if (!has_suffix(path))
		export_report(reporter_for_file(reading, path), EXPORT_NOTE,
			      "skipped for its suffix: to have it read, end its name in " SUFFIX);
	else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		export_report(reporter_for_file(reading, path), EXPORT_NOTE,
			      "skipped, as it is not a regular file: remove it");
	else
		return check_read(reading, path, read_file(reading, path));
	return false;
}

/* ZFS keeps zfs.exports.lock there, which nobody should be advised to rename. */
static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && fnmatch("*" SUFFIX ".lock", entry->d_name, 0) != 0;
}

/* Returns true if it has read any file. */
static bool read_directory(struct export_reading *reading, const char *directory)
{
	struct dirent **entries;
	int count = scandir(directory, &entries, is_visible, versionsort);
	bool has_read = false;

	if (count < 0) {
		if (errno != ENOENT && errno != ENOTDIR)
			check_read(reading, directory, errno);
		return false;
	}
	for (int i = 0; i < count; i++) {
		char *path = must_format("%s/%s", directory, entries[i]->d_name);

		has_read |= read_directory_entry(reading, path);
		free(path);
		free(entries[i]);
	}
	free(entries);
	return has_read;
}

struct export_table *export_file_read(const char *path, struct export_diagnostics *diagnostics)
{
	struct export_reading reading = start_reading(diagnostics);
	char *directory = must_format("%s.d", path);
	int error = read_file(&reading, path);
	bool has_others = (!error || error == ENOENT) && read_directory(&reading, directory);

	if (error && has_others)
		export_report(reporter_for_file(&reading, path), EXPORT_NOTE,
			      "does not exist, so only the files in %s are read", directory);
	free(directory);
	if (!has_others && !check_read(&reading, path, error)) {
		export_table_free(reading.table);
		return NULL;
	}
	export_table_finish(reading.table, diagnostics);
	return reading.table;
}

struct export_table *export_text_read(const char *name, const char *bytes, size_t size,
				      struct export_diagnostics *diagnostics)
{
	struct export_reading reading = start_reading(diagnostics);

	read_bytes(&reading, name, bytes, size);
	export_table_finish(reading.table, diagnostics);
	return reading.table;
}
