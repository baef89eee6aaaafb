/*
 * File handles: from one to the file that it names and the export that it belongs to, and back.
 * Any thread may call anything here. Every refusal is logged with its cause and cure.
 */
#pragma once

#include "server/base/state_dir.h"
#include "server/base/traffic.h"
#include "server/exports/access.h"
#include "server/handles/handle.h"

struct handles;

/* Reads the key and the volumes from the state directory. NULL, with the reason logged. */
struct handles *handles_new(const struct state_dir *state_dir, struct fsal_backend *backend,
			    struct exports *exports);
void handles_free(struct handles *handles);

/* A file, as a handle names it. It is plain data. */
struct location {
	struct volume *volume;
	struct fsal_volume *files; /* may be NULL until handles_connect() */
	struct fsal_id id;
	bool hidden; /* on a mount that the client may not enter, which shows as an empty directory
		      */
};

/* Checks the handle's form and signature. */
enum fsal_error handles_decode(const struct handles *handles, const struct export_caller *caller,
			       const struct handle *handle, struct location *location);
void handles_issue(const struct handles *handles, const struct location *location,
		   struct handle *handle);

/* Checks the caller against the location's export, and fills a grant that holds nothing. */
enum fsal_error handles_check(struct handles *handles, const struct export_caller *caller,
			      enum export_purpose purpose, struct location *location,
			      struct export_grant *grant);

/*
 * Finds the location's filesystem: for the first time, or after FSAL_STALE, since it may have
 * moved. FSAL_OK means that the file is worth looking for. May block.
 */
enum fsal_error handles_connect(struct handles *handles, const struct export_caller *caller,
				struct location *location);

/* Logs that the location is a hidden mount, with the cure, and returns FSAL_ACCES. */
enum fsal_error handles_refuse_hidden(struct handles *handles, const struct export_caller *caller,
				      const struct location *location);

/* A guess from a handle that has not been checked. It is only good for choosing a thread. */
struct handle_hint {
	uint64_t filesystem; /* 0 for a handle of no volume */
	bool local; /* its filesystem can mostly work in memory */
	bool async; /* for the last caller, its export was */
};

struct handle_hint handles_hint(const struct handles *handles, const void *bytes, size_t length);

/* Of the location's export, or of its mount in that. The text lasts. */
const char *handles_path_of(const struct location *location);
bool handles_is_submount(const struct location *location);

/* The counters of its export. They last. */
struct traffic_row *handles_traffic_of(const struct location *location);

/*
 * Reaching a filesystem by a path (enter.c). All of it may block.
 */

/* The root of the export through which `path` is mounted. The caller frees the path's `rest`. */
enum fsal_error handles_enter(struct handles *handles, const struct export_caller *caller,
			      const char *path, struct location *root, char **rest);

/* What the caller finds at the mount point `path`, coming from `from`. */
enum fsal_error handles_cross(struct handles *handles, const struct export_caller *caller,
			      const struct location *from, const char *path, struct location *root);

/* The root of the export to which the location belongs, and its path, which lasts. */
enum fsal_error handles_export_root(struct handles *handles, const struct export_caller *caller,
				    const struct location *location, struct location *root,
				    const char **path);

/*
 * Tries an export's disk and logs what its owner should know, also about NFSv2 if `padded`. False
 * if it cannot be served (survey.c).
 */
bool handles_survey(struct handles *handles, const struct export_entry *entry, bool padded);
