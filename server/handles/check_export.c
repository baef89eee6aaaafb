/* Attaching each export when a table comes into force, and logging its limitations. */
#include <stdlib.h>

#include "server/base/disk_task.h"
#include "server/base/disks.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/handles/attach.h"

static void warn_of_filesystem(const char *path, const struct fsal_volume *files)
{
	if (fsal_id_kind(files) == FSAL_ID_MAPPED && !fsal_has(files, FSAL_OPENS_BY_NUMBER))
		log_info("%s: the kernel's file handles cannot be used, so a map in the state "
			 "directory stands in",
			 path);
	if (!fsal_has(files, FSAL_SYNCS_DIRECTORIES))
		log_warning("%s: FUSE does not tell whether it syncs directories, so a power cut "
			    "may undo "
			    "a change of names that was acknowledged",
			    path);
	if (!fsal_has(files, FSAL_DETECTS_REUSE))
		log_warning("%s: its filesystem tells no generations or birth times, so a removed "
			    "file's handle may come to name another file",
			    path);
}

static void warn_of_handles(const struct handles *handles, const char *path,
			    const struct location *root, bool padded)
{
	struct handle handle;

	handles_issue(handles, root, &handle);
	if (padded && handle.length > HANDLE_PADDED)
		log_warning("%s: its handles take %u bytes and NFSv2 has room for %d, so clients "
			    "must use vers=3",
			    path, handle.length, HANDLE_PADDED);
	warn_of_filesystem(path, root->files);
}

struct check {
	struct handles *handles;
	char *path;
	char *mountpoint;
	struct export_options options;

	bool hangs;
	bool is_unmounted;
	enum fsal_error error;
	struct location root;
};

static void free_check(void *argument)
{
	struct check *check = argument;

	if (check) {
		free(check->path);
		free(check->mountpoint);
	}
	free(check);
}

static void attach_as_task(struct disk_task *task, void *argument)
{
	struct check *check = argument;

	check->hangs = check->mountpoint && !disk_task_may_touch(task, check->mountpoint);
	check->is_unmounted = !check->hangs && check->mountpoint &&
			      !fsal_is_mount_point(check->handles->backend, check->mountpoint);
	check->hangs |= !disk_task_may_touch(task, check->path);
	if (!check->hangs && !check->is_unmounted)
		check->error = attach_export(check->handles, NULL, check->path,
					     export_own_fsid(&check->options), &check->root);
}

/* Returns NULL if it takes too long. */
static struct check *attach_in_time(struct handles *handles, const struct export_entry *entry)
{
	const struct export_rule *rule = &entry->rules[0];
	struct check *check = must_malloc(sizeof(*check));

	*check = (struct check){ handles, must_strdup(entry->path),
				 rule->mountpoint ? must_strdup(rule->mountpoint) : NULL,
				 .options = rule->options };
	return disk_task_run(attach_as_task, check, free_check) ? check : NULL;
}

static enum export_condition log_result(const struct export_entry *entry, const struct check *check,
					bool padded)
{
	const struct export_rule *rule = &entry->rules[0];

	if (!check || check->hangs) {
		log_warning("%s is served once its disk answers (%s)", entry->path, rule->origin);
		return EXPORT_IS_AWAITED;
	}
	if (check->is_unmounted) {
		log_warning("%s is not served while %s is not a mount point (%s)", entry->path,
			    rule->mountpoint, rule->origin);
		return EXPORT_IS_SERVED;
	}
	if (check->error && awaited_bare_mount_point(check->handles->awaited, entry->path)) {
		log_warning("%s is served once its disk is mounted (%s)", entry->path,
			    rule->origin);
		return EXPORT_IS_AWAITED;
	}

	enum fsal_error error = check->error || check->root.volume->stored ? check->error : FSAL_IO;

	if (error == FSAL_NOENT)
		log_error("cannot serve %s: %s: it is served once it is there (%s)", entry->path,
			  fsal_error_text(error), rule->origin);
	else if (error)
		log_error("cannot serve %s: %s: name a directory that the daemon may read, outside "
			  "its state directory (%s)",
			  entry->path, fsal_error_text(error), rule->origin);
	else
		warn_of_handles(check->handles, entry->path, &check->root, padded);
	return error ? EXPORT_IS_UNUSABLE : EXPORT_IS_SERVED;
}

/* The state directory is written once for all of them. */
enum export_condition *handles_check_exports(struct handles *handles,
					     const struct export_table *table, bool padded)
{
	enum export_condition *conditions = must_calloc(table->count + 1, sizeof(*conditions));
	struct check **checks = must_calloc(table->count + 1, sizeof(void *));

	/* An unresolved path may be a link that leads to the former export. */
	if (!table->unresolved_count)
		awaited_forget_unexported(handles->awaited, table);
	for (size_t i = 0; i < table->count; i++)
		checks[i] = attach_in_time(handles, &table->exports[i]);
	attach_commit(handles, NULL);
	disks_log_changes();
	for (size_t i = 0; i < table->count; i++) {
		conditions[i] = log_result(&table->exports[i], checks[i], padded);
		free_check(checks[i]);
	}
	free(checks);
	return conditions;
}
