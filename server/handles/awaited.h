/*
 * The disks that clients wait for while they are not mounted. The mount point of each volume that
 * has been served is kept in the state directory, until the owner says that its disk is gone for
 * good. Any thread may call anything here, and nothing here touches an exported disk.
 */
#pragma once

#include "server/base/text.h"
#include "server/exports/table.h"
#include "server/handles/volumes.h"

struct awaited;

/* On failure, logs why and returns NULL. */
struct awaited *awaited_load(const struct state_dir *state, struct fsal_backend *backend,
			     struct volumes *volumes);
void awaited_free(struct awaited *awaited);

/* Notes where the volume is mounted now, and whether to wait for it there if it goes. */
void awaited_note(struct awaited *awaited, struct volume *volume, bool is_awaited);

/* Writes the changes so far. On failure, logs why and returns false. */
bool awaited_store(struct awaited *awaited);

/* Returns the volume's mount point if nothing is mounted there, or else NULL. */
const char *awaited_absent_disk_of(const struct volume *volume);

/* Returns an awaited mount point that `path` is in, and on which nothing is mounted, or NULL. */
const char *awaited_bare_mount_point(const struct awaited *awaited, const char *path);

/* Whether `path` is such a mount point, or a directory above one. */
bool awaited_holds_bare_mount_point(const struct awaited *awaited, const char *path);

/* False if no directory of this attached volume can be in a bare mount point. It is cheap. */
bool awaited_may_be_bare(const struct awaited *awaited, const struct volume *volume);

/* Returns the awaited mount points on which nothing is mounted. The caller clears the list. */
struct text_list awaited_absent_disks(const struct awaited *awaited);

/* These two end the wait: for the volumes of one mount point, and for those not exported. */
void awaited_forget(struct awaited *awaited, const char *mount_point);
void awaited_forget_unexported(struct awaited *awaited, const struct export_table *table);
