/* Attaching each export when a table comes into force, and logging its limitations. */
#include "server/base/log.h"
#include "server/handles/attach.h"

static void warn_of_filesystem(const char *path, const struct fsal_volume *files)
{
	if (fsal_id_kind(files) == FSAL_ID_MAPPED)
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

bool handles_check_export(struct handles *handles, const struct export_entry *entry, bool padded)
{
	const struct export_rule *rule = &entry->rules[0];
	struct location root;

	if (!exports_mountpoint_is_mounted(handles->exports, rule)) {
		log_warning("%s is not served while %s is not a mount point (%s)", entry->path,
			    rule->mountpoint, rule->origin);
		return true;
	}

	enum fsal_error error = attach_export(handles, entry->path, rule->options.fsid, &root);

	if (error)
		log_error("cannot serve %s: %s: name a directory that the daemon may read, outside "
			  "its state directory (%s)",
			  entry->path, fsal_error_text(error), rule->origin);
	else
		warn_of_handles(handles, entry->path, &root, padded);
	return !error;
}
