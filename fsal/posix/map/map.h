/*
 * The handle map opens files by inode number where the kernel will not open them by handle. It
 * records the directory and the name under which each inode was last seen. When that is out of
 * date, a thread searches the volume.
 *
 * This is the only header that the rest of the back end includes. Any thread may call these
 * functions. Unless one says otherwise, it may block, and may change the thread's identity.
 */
#pragma once

#include "fsal/posix/objects.h"

/* Sets volume->map. Returns false if memory runs out, and the map must be freed even then. */
bool map_new(struct posix_volume *volume);

/* Call map_stop_searching() first. Accepts NULL. */
void map_free(struct map *map);

/* Ends a running search early, and waits for its thread. */
void map_stop_searching(struct map *map);

/* Commits recent changes to the map's file, and starts pruning if it is due. Call it regularly. */
void map_maintain(struct posix_volume *volume);

/* The number of files in the map. Never blocks. */
uint64_t map_count(const struct map *map);

/*
 * Opens an id of either kind as O_PATH. Gives FSAL_STALE only if the file is known to be gone, and
 * FSAL_WOULD_BLOCK if a search is still running when the wait for it times out.
 */
enum fsal_error map_open_id(struct posix_volume *volume, int root_fd, const struct fsal_id *id,
			    int *fd);

/* Whether a client has recently removed the file's last name. Never blocks. */
bool map_was_removed(struct map *map, const struct fsal_id *id);

/* The functions below do nothing on a volume that issues kernel ids. */

/* With `nowait`, gives FSAL_WOULD_BLOCK unless the name is known to be recorded already. */
enum fsal_error map_record_name(const struct fsal_file *directory, const char *name,
				const struct fsal_id *id, bool nowait);

/* Call this before a file's last name is removed, and map_record_name() if the removal fails. */
void map_record_removal(const struct fsal_file *directory, const struct fsal_id *id);

/* Put these around a removal or rename and its recording, so that no search comes in between. */
void map_begin_change(const struct fsal_file *directory);
void map_end_change(const struct fsal_file *directory);
