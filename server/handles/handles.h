/*
 * Translates between file handles and the files and exports that they name. Any thread may call
 * anything here. Every refusal is logged with its cause and fix.
 */
#pragma once

#include "server/base/state_dir.h"
#include "server/base/text.h"
#include "server/base/traffic.h"
#include "server/exports/access.h"
#include "server/handles/handle.h"

struct handles;

/* Reads the key and the volumes from the state directory. On failure, logs why and returns NULL. */
struct handles *handles_new(const struct state_dir *state_dir, struct fsal_backend *backend,
			    struct exports *exports);
void handles_free(struct handles *handles);

/* A decoded file handle. It owns nothing, so it may be copied. */
struct location {
	struct volume *volume;
	struct fsal_volume *files; /* may be NULL until handles_connect() */
	struct fsal_id id;
	bool hidden; /* on a mount that the client may not enter, shown as an empty directory */
};

/* Checks the handle's form and signature. */
enum fsal_error handles_decode(const struct handles *handles, const struct export_caller *caller,
			       const struct handle *handle, struct location *location);
void handles_issue(const struct handles *handles, const struct location *location,
		   struct handle *handle);

/* Checks the caller against the location's export, and fills in *grant, which must be empty. */
enum fsal_error handles_check(struct handles *handles, const struct export_caller *caller,
			      enum export_purpose purpose, struct location *location,
			      struct export_grant *grant);

/*
 * Attaches the location's filesystem. Call it on first use, and after FSAL_STALE, since the
 * filesystem may have moved. On FSAL_OK, look for the file again. It gives FSAL_TRY_LATER while
 * the disk is absent. May block.
 */
enum fsal_error handles_connect(struct handles *handles, const struct export_caller *caller,
				struct location *location);

/*
 * Decodes a handle that the daemon has saved, and attaches its filesystem, on no caller's behalf.
 * It waits only so long for a disk, and then gives FSAL_TRY_LATER. Unless the handle is not
 * genuine, location->volume is set even after an error (relocate.c).
 */
enum fsal_error handles_relocate(struct handles *handles, const void *bytes, size_t length,
				 struct location *location);

/* Logs that the location is a hidden mount and how to export it, and returns FSAL_ACCES. */
enum fsal_error handles_refuse_hidden(struct handles *handles, const struct export_caller *caller,
				      const struct location *location);

/* A guess from a handle that has not been checked. It is only good for choosing a thread. */
struct handle_hint {
	uint64_t filesystem; /* its disk, or 0 if the handle names no known volume */
	bool local; /* the filesystem has FSAL_CAN_NOWAIT */
	bool async; /* the export was `async` for the last caller */
};

struct handle_hint handles_hint(const struct handles *handles, const void *bytes, size_t length);

/* Returns the path of the location's export or submount. It is valid until handles_free(). */
const char *handles_path_of(const struct location *location);
bool handles_is_submount(const struct location *location);

/* Returns the path of the export that it was reached through, which is valid for as long. */
const char *handles_export_of(const struct location *location);

/* Returns its disk as handles_hint() does. */
uint64_t handles_disk_of(const struct location *location);

/* Returns a number that stays the same for as long as handles do, and differs between servers. */
uint64_t handles_server_id(const struct handles *handles);

/* Fills `secret` with 16 to 64 bytes that last as long too, and that no client can learn. */
void handles_derive_secret(const struct handles *handles, uint8_t *secret, size_t size);

/* Returns the traffic counters of the location's export. They need no release. */
struct traffic_row *handles_traffic_of(const struct location *location);

/*
 * Disks that are not mounted (absent.c)
 */

/* Gives FSAL_TRY_LATER if the file is in the bare mount point of a disk that clients wait for. */
enum fsal_error handles_check_not_bare(const struct handles *handles,
				       const struct location *location, struct fsal_file *file);

/* Gives FSAL_ACCES if removing or renaming the name would take such a mount point away. */
enum fsal_error handles_check_movable(const struct handles *handles,
				      const struct location *location, struct fsal_file *directory,
				      const char *name);

/* Returns their mount points. The caller clears the list. */
struct text_list handles_absent_disks(const struct handles *handles);

/*
 * Ends the wait for the disk that held this tidy path, which makes its handles stale. Gives
 * FSAL_NOENT if there is none, and FSAL_IO if the change could not be stored.
 */
enum fsal_error handles_forget_disk(struct handles *handles, const char *path);

/*
 * Reaching a filesystem by a path (enter.c). All of it may block.
 */

/*
 * Gives the root of the export that contains `path`, and sets *rest to the part of the path below
 * that root. The caller frees *rest.
 */
enum fsal_error handles_enter(struct handles *handles, const struct export_caller *caller,
			      const char *path, struct location *root, char **rest);

/*
 * Gives the root of the export at `path` as NFSv4's root. That is a volume of its own, so a client
 * does not mix it up with the same export under its full path.
 */
enum fsal_error handles_enter_short_root(struct handles *handles,
					 const struct export_caller *caller, const char *path,
					 struct location *root);
bool handles_is_under_short_root(const struct location *location);

/* Crosses from `from` into the mount at `path`, and gives its root, which may be hidden. */
enum fsal_error handles_cross(struct handles *handles, const struct export_caller *caller,
			      const struct location *from, const char *path, struct location *root);

/* Gives the root and the path of the location's export. The path is valid until handles_free(). */
enum fsal_error handles_export_root(struct handles *handles, const struct export_caller *caller,
				    const struct location *location, struct location *root,
				    const char **path);

enum export_condition {
	EXPORT_IS_SERVED,
	EXPORT_IS_AWAITED, /* its disk is absent or does not answer */
	EXPORT_IS_UNUSABLE,
};

/*
 * Attaches each export's filesystem and logs its limitations, including those for NFSv2 if `padded`
 * is set. It waits only so long for a disk. The caller frees the results (check_export.c).
 */
enum export_condition *handles_check_exports(struct handles *handles,
					     const struct export_table *table, bool padded);
