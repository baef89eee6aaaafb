/* From the settings to the table of exports: at the start, for --check, and at a reload. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/directory_check.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/base/symlinks.h"
#include "server/daemon/daemon.h"
#include "server/daemon/key_files.h"
#include "server/exports/audit.h"
#include "server/exports/file/by_hand.h"
#include "server/exports/file/file.h"
#include "server/exports/render.h"

static char *from_root(const char *path)
{
	char *working = path[0] == '/' || !path[0] ? NULL : getcwd(NULL, 0);
	char *whole = working ? must_format("%s/%s", working, path) : must_strdup(path);

	free(working);
	return whole;
}

static int directory_problem(const char *path)
{
	char *whole = from_root(path);
	int error = directory_check(whole);

	free(whole);
	return error;
}

/*
 * Keeps the user's spelling of an absolute path if tidying it does not change where it leads, so
 * that clients can mount it by that name as well as by its real path.
 */
static char *absolute_directory(const char *written)
{
	char *tidy = from_root(written);
	char *tidy_real;
	char *real;

	symlinks_follow_in_time(tidy, &real, NULL);
	path_tidy(tidy);
	symlinks_follow_in_time(tidy, &tidy_real, NULL);

	bool same = written[0] == '/' && strcmp(tidy_real, real) == 0;

	free(tidy_real);
	free(same ? real : tidy);
	return same ? tidy : real;
}

static char *joined(const struct text_list *list)
{
	char *whole = NULL;

	for (size_t i = 0; i < list->count; i++) {
		char *longer =
			must_format("%s%s%s", whole ? whole : "", whole ? "," : "", list->items[i]);

		free(whole);
		whole = longer;
	}
	return whole;
}

static void report_flag(struct loaded *loaded, const char *about, const char *message)
{
	struct export_reporter reporter = { &loaded->diagnostics, { .file = (char *)about } };

	export_report(&reporter, EXPORT_ERROR, "%s", message);
}

static enum exit_status load_directories(const struct settings *settings, struct loaded *loaded)
{
	const struct text_list *directories = &settings->directories;

	for (size_t i = 0; i < directories->count; i++) {
		int error = directory_problem(directories->items[i]);

		if (error) {
			char *message =
				must_format("%s: name a directory that exists", strerror(error));

			report_flag(loaded, directories->items[i], message);
			free(message);
			return EXIT_FAILED;
		}
	}

	char **paths = must_calloc(directories->count, sizeof(char *));
	char *options = joined(&settings->options);
	char *problem = NULL;

	for (size_t i = 0; i < directories->count; i++)
		paths[i] = absolute_directory(directories->items[i]);
	loaded->table =
		export_table_for_directories(paths, directories->count, settings->allow.items,
					     settings->allow.count, options, &problem);
	if (!loaded->table)
		log_error("%s", problem);
	for (size_t i = 0; i < directories->count; i++)
		free(paths[i]);
	free(paths);
	free(options);
	free(problem);
	return loaded->table ? EXIT_DONE : EXIT_MISUSED;
}

static const char *file_of(const struct settings *settings)
{
	return settings->exports ? settings->exports : DEFAULT_EXPORTS;
}

char *daemon_exports_file(const struct settings *settings)
{
	return settings->directories.count ? NULL : from_root(file_of(settings));
}

static enum exit_status read_table(const struct settings *settings, struct loaded *loaded)
{
	*loaded = (struct loaded){ 0 };
	clock_gettime(CLOCK_REALTIME_COARSE, &loaded->began);
	if (settings->directories.count)
		return load_directories(settings, loaded);
	loaded->table = export_file_read(file_of(settings), &loaded->diagnostics);
	return loaded->table ? EXIT_DONE : EXIT_FAILED;
}

static void follow_links(struct loaded *loaded)
{
	loaded->source = export_table_copy(loaded->table);
	loaded->aliases = exports_resolve(loaded->table, &loaded->diagnostics);
}

/* On EXIT_DONE, loaded->table is set, though some lines may have had errors. */
enum exit_status daemon_load_exports(const struct settings *settings, struct loaded *loaded)
{
	enum exit_status status = read_table(settings, loaded);

	if (status == EXIT_DONE)
		follow_links(loaded);
	return status;
}

void daemon_clear_loaded(struct loaded *loaded)
{
	export_table_free(loaded->source);
	export_table_free(loaded->table);
	export_aliases_free(loaded->aliases);
	export_diagnostics_clear(&loaded->diagnostics);
	*loaded = (struct loaded){ 0 };
}

/* Only a warning: the directory may be on a disk that is plugged in later. */
static void warn_of_missing_directories(struct loaded *loaded)
{
	for (size_t i = 0; i < loaded->table->count; i++) {
		const struct export_entry *entry = &loaded->table->exports[i];
		struct export_reporter reporter = { &loaded->diagnostics, entry->rules[0].place };
		int error = directory_problem(entry->path);

		if (error)
			export_report(&reporter, EXPORT_WARNING,
				      "%s: %s: it is served once it is a directory", entry->path,
				      strerror(error));
	}
}

static void print_facts(const struct text_list *facts)
{
	if (facts->count)
		puts("\n# TLS and Kerberos");
	for (size_t i = 0; i < facts->count; i++) {
		char *safe = text_escaped(facts->items[i]);

		printf("# %s\n", safe);
		free(safe);
	}
}

enum exit_status daemon_check_only(const struct settings *settings, struct loaded *loaded)
{
	char *exports = export_render_table(loaded->table);
	struct loaded_keys keys = key_files_read(settings);
	bool keys_are_sound = !keys.report.errors.count;

	warn_of_missing_directories(loaded);
	export_table_warn_of_lacks(loaded->table, key_files_protections(keys.tls, keys.has_keytab),
				   &loaded->diagnostics);
	export_table_audit(loaded->table, NULL, &loaded->diagnostics);
	puts("# Settings");
	settings_print(settings, stdout);
	printf("\n# Exports\n%s", loaded->table->count ? exports : "# Nothing is exported.\n");
	print_facts(&keys.report.facts);
	fflush(stdout);
	free(exports);
	key_report_log(&keys.report, NULL);
	loaded_keys_clear(&keys);
	export_diagnostics_log(&loaded->diagnostics);
	return loaded->diagnostics.errors || !keys_are_sound ? EXIT_FAILED : EXIT_DONE;
}

static void print_diagnostics(const struct export_diagnostics *diagnostics, FILE *out)
{
	for (size_t i = 0; i < diagnostics->count; i++) {
		char *line = export_diagnostic_text(&diagnostics->items[i]);

		fprintf(out, "%s\n", line);
		free(line);
	}
}

/* Applies the changes of shardnfs-exportfs, and warns of rules that admit nobody yet. */
static void complete_table(const struct daemon *daemon, struct export_table *table, FILE *out)
{
	struct export_diagnostics diagnostics = { 0 };
	struct by_hand by_hand = { 0 };

	if (by_hand_read(&by_hand, &daemon->state_dir) && by_hand.count)
		by_hand_apply(&by_hand, table, &diagnostics);
	export_table_warn_of_lacks(table, exports_protections(daemon->exports), &diagnostics);
	if (out)
		print_diagnostics(&diagnostics, out);
	export_diagnostics_log(&diagnostics);
	export_diagnostics_clear(&diagnostics);
	by_hand_clear(&by_hand);
}

/* `reload` is 0 at the start. If a later reload has finished first, its exports stay. */
static bool install(struct daemon *daemon, struct loaded *loaded, uint64_t reload, FILE *out)
{
	bool all_usable = true;

	pthread_mutex_lock(&daemon->reload_lock);

	bool newest = reload >= daemon->newest_reload;

	if (newest) {
		daemon->newest_reload = reload;
		if (loaded->began.tv_sec) {
			free(daemon->restart.known_mistakes);
			daemon->restart.known_mistakes = daemon_list_mistakes(loaded);
		}
		complete_table(daemon, loaded->table, out);
		exports_install(daemon->exports, loaded->table, loaded->aliases);
		export_table_free(daemon->exports_source);
		daemon->exports_source = loaded->source;
		loaded->source = loaded->table = NULL;
		loaded->aliases = NULL;
		audit_start(daemon);
	}
	pthread_mutex_unlock(&daemon->reload_lock);
	if (newest)
		announce_exports(daemon, &all_usable);
	return all_usable;
}

bool daemon_install_exports(struct daemon *daemon, struct loaded *loaded)
{
	return install(daemon, loaded, 0, NULL) || !daemon->settings.directories.count;
}

bool daemon_reload_exports(struct daemon *daemon, FILE *out)
{
	uint64_t number = ++daemon->reloads_begun;
	struct loaded loaded;

	fsal_act_as_self(daemon->backend);

	bool reloaded = daemon_load_exports(&daemon->settings, &loaded) == EXIT_DONE &&
			!loaded.diagnostics.errors;
	const char *outcome = reloaded ? "the exports are reloaded"
				       : "not reloaded: the former exports stay in force";

	print_diagnostics(&loaded.diagnostics, out);
	export_diagnostics_log(&loaded.diagnostics);
	if (reloaded)
		install(daemon, &loaded, number, out);
	fprintf(out, "%s\n", outcome);
	log_at(reloaded ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR, "%s", outcome);
	daemon_clear_loaded(&loaded);
	return reloaded;
}

/*
 * Unless the files are read, it takes the number of the reload in force, so that any later one
 * wins.
 */
void daemon_change_exports(struct daemon *daemon, enum exports_change change)
{
	uint64_t number = change == EXPORTS_KEEP_FILES ? 0 : ++daemon->reloads_begun;
	struct loaded loaded = { 0 };

	fsal_act_as_self(daemon->backend);

	bool has_read = number && read_table(&daemon->settings, &loaded) == EXIT_DONE;

	pthread_mutex_lock(&daemon->reload_lock);
	if (!has_read) {
		number = daemon->newest_reload;
		loaded.table = export_table_copy(daemon->exports_source);
	} else if (change == EXPORTS_ADD_FILES) {
		export_table_merge(loaded.table, daemon->exports_source, false);
	}
	pthread_mutex_unlock(&daemon->reload_lock);
	follow_links(&loaded);
	export_diagnostics_log(&loaded.diagnostics);
	log_info("exportfs has changed the exports");
	install(daemon, &loaded, number, NULL);
	daemon_clear_loaded(&loaded);
}

void daemon_catch_up_with_exportfs(struct daemon *daemon, const struct loaded *loaded)
{
	struct stat status;

	if (fstatat(daemon->state_dir.fd, BY_HAND_LOCK_FILE, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    (status.st_mtim.tv_sec == loaded->began.tv_sec
		     ? status.st_mtim.tv_nsec >= loaded->began.tv_nsec
		     : status.st_mtim.tv_sec > loaded->began.tv_sec))
		daemon_change_exports(daemon, EXPORTS_REREAD_FILES);
}
