/* `migrate`: prints the settings file that matches the kernel's server, and what will differ. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/migrate/migration.h"
#include "tools/ctl/show.h"

#define DEFAULT_NFS_CONF "/etc/nfs.conf"

enum {
	COMMENT_WIDTH = 96
};

static const char *const severities[] = {
	[EXPORT_ERROR] = "error",
	[EXPORT_WARNING] = "warning",
	[EXPORT_NOTE] = "note",
};

static const char *const headings[] = {
	[EXPORT_ERROR] = "Fix these before the move. An export with an error is not served.",
	[EXPORT_WARNING] = "Check these, as clients may notice them.",
	[EXPORT_NOTE] = "These differ too.",
};

static int by_severity_and_place(const void *first, const void *second)
{
	const struct export_diagnostic *a = first;
	const struct export_diagnostic *b = second;
	int order = (int)a->severity - (int)b->severity;

	order = order ? order : strverscmp(a->place.file, b->place.file);
	order = order ? order : (int)a->place.line - (int)b->place.line;
	order = order ? order : (int)a->place.column - (int)b->place.column;
	return order ? order : strcmp(a->message, b->message);
}

/* Escaping keeps a user's text from ending the comment and becoming a setting. */
static void print_comment(FILE *out, const char *text)
{
	char *escaped = text_escaped(text);
	size_t column = 0;

	fputs("# -", out);
	for (char *rest = escaped, *word; (word = strsep(&rest, " "));) {
		if (column && column + strlen(word) >= COMMENT_WIDTH) {
			fputs("\n#  ", out);
			column = 0;
		}
		fprintf(out, " %s", word);
		column += 1 + strlen(word);
	}
	fputc('\n', out);
	free(escaped);
}

static void print_differences(FILE *out, const struct export_diagnostics *differences)
{
	for (size_t i = 0; i < differences->count; i++) {
		const struct export_diagnostic *each = &differences->items[i];
		const struct export_place *place = &each->place;
		char *text = place->line ? must_format("%s:%u: %s", place->file, place->line,
						       each->message)
					 : must_format("%s%s%s", place->file,
						       place->file[0] ? ": " : "", each->message);

		if (!i || each[-1].severity != each->severity)
			fprintf(out, "\n# %s\n", headings[each->severity]);
		print_comment(out, text);
		free(text);
	}
}

static void print_given_settings(FILE *out, const struct settings *settings)
{
	char *all;
	size_t size;
	FILE *stream = must(open_memstream(&all, &size));

	settings_print(settings, stream);
	fclose(stream);
	for (char *rest = must(all), *line; (line = strsep(&rest, "\n")) && rest;) {
		const char *name = strsep(&line, " ");

		if (setting_was_given(settings, setting_named(name)))
			fprintf(out, "%s %s\n", name, line);
	}
	free(all);
}

static char *settings_file_text(const struct migration *migration)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fputs("# The settings of the kernel's NFS server, as " DEFAULT_CONFIG ".\n", out);
	print_given_settings(out, &migration->settings);
	print_differences(out, &migration->differences);
	fclose(out);
	return must(text);
}

static json_t *json_escaped(const char *text)
{
	char *escaped = text_escaped(text);
	json_t *string = json_string(escaped);

	free(escaped);
	return string;
}

static void print_json(const struct migration *migration, const char *text)
{
	json_t *differences = json_array();

	for (size_t i = 0; i < migration->differences.count; i++) {
		const struct export_diagnostic *each = &migration->differences.items[i];
		const struct export_place *place = &each->place;

		json_array_append_new(
			differences,
			json_pack("{ss so? so? so}", "severity", severities[each->severity], "file",
				  place->file[0] ? json_escaped(place->file) : NULL, "line",
				  place->line ? json_integer(place->line) : NULL, "message",
				  json_escaped(each->message)));
	}

	json_t *all = must(json_pack("{ss so}", "settings", text, "differences", differences));

	show_json(all);
	json_decref(all);
}

/* The daemon has another working directory. A link is kept, as FILE.d lies beside it. */
static bool set_exports(struct migration *migration, const char *path)
{
	char *directory = path[0] == '/' ? NULL : getcwd(NULL, 0);

	if (path[0] != '/' && !directory) {
		log_error("cannot find the working directory: %s", strerror(errno));
		return false;
	}

	char *absolute = directory ? must_format("%s/%s", directory, path) : must_strdup(path);
	char *escaped = text_escaped(absolute);
	bool is_text = strcmp(absolute, escaped) == 0;

	if (!is_text)
		log_error("a settings file cannot hold the name %s: rename the file", absolute);
	else if (strcmp(absolute, DEFAULT_EXPORTS) != 0)
		free(migration_set(migration, "exports", absolute));
	free(escaped);
	free(absolute);
	free(directory);
	return is_text;
}

static bool read_files(struct migration *migration, const struct invocation *invocation)
{
	const char *exports = invocation->word_count > 1 ? invocation->words[1] : DEFAULT_EXPORTS;
	bool named = invocation->word_count > 2;
	const char *path = named ? invocation->words[2] : DEFAULT_NFS_CONF;
	struct nfs_conf conf = { 0 };
	bool readable = migration_check_exports(migration, exports) &&
			set_exports(migration, exports) &&
			nfs_conf_read(&conf, path, !named, NULL, &migration->differences) &&
			migration_check_init_defaults(migration, path) &&
			migration_carry_keys(migration, &conf, path);

	if (readable) {
		migration_carry_over(migration, &conf);
		migration_report_rest(migration, &conf);
	}
	nfs_conf_clear(&conf);
	return readable;
}

static void print(struct migration *migration, bool as_json)
{
	struct export_diagnostics *differences = &migration->differences;

	qsort(differences->items, differences->count, sizeof(*differences->items),
	      by_severity_and_place);

	char *text = settings_file_text(migration);

	if (as_json)
		print_json(migration, text);
	else
		fputs(text, stdout);
	free(text);
	fflush(stdout);
	if (differences->errors)
		log_error("the output lists %zu error%s to fix before the move",
			  differences->errors, differences->errors == 1 ? "" : "s");
}

int ctl_migrate(const struct invocation *invocation)
{
	struct migration migration = { 0 };

	settings_init(&migration.settings);

	bool readable = read_files(&migration, invocation);

	if (readable)
		print(&migration, invocation->json);

	int status = readable && !migration.differences.errors ? EXIT_SUCCESS : EXIT_FAILURE;

	export_diagnostics_clear(&migration.differences);
	export_table_free(migration.exports);
	settings_clear(&migration.settings);
	return status;
}
