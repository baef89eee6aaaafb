/*
 * The handle map opens files by inode number where the kernel will not open them by handle. It
 * records the directory and the name under which each inode was last seen. When that is out of
 * date, a thread searches the volume.
 *
 * This is the only header that the rest of the back end includes. Any thread may call these
 * functions. Unless one says otherwise, it may block, and may change the thread's identity.
 */
#pragma once

#include "fsal/posix/node.h"
#include "fsal/posix/objects.h"

/* Sets volume->map. Returns false if memory runs out, and the map must be freed even then. */
bool map_new(struct posix_volume *volume);

/* Call map_stop_searching() first. Accepts NULL. */
void map_free(struct map *map);

/* Writes the changes so far to the map's files. */
void map_commit(struct map *map);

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

/*
 * Returns the node of a file for which id_is_numbered_by_name() holds, and whose inode number is
 * now `inode`. Unless `assigns` is set, it only tells which node the file would get.
 */
struct node map_number_for(const struct fsal_file *directory, const char *name, uint64_t inode,
			   bool assigns);

/*
 * Where names carry the numbers, a name must not change between its look-up and its recording. So
 * lock it around any use, before map_begin_change(). Elsewhere these do nothing.
 */
struct map_name_locks {
	pthread_mutex_t *held[2];
};

struct map_name_locks map_lock_names(const struct fsal_file *directory, const char *name,
				     const struct fsal_file *other_directory,
				     const char *other_name);
void map_unlock_names(struct map_name_locks locks);

static inline struct map_name_locks map_lock_name(const struct fsal_file *directory,
						  const char *name)
{
	return map_lock_names(directory, name, directory, name);
}

/* The functions below do nothing on a volume that issues kernel ids. */

/* With `nowait`, gives FSAL_WOULD_BLOCK unless the name is known to be recorded already. */
enum fsal_error map_record_lookup(const struct fsal_file *directory, const char *name,
				  const struct fsal_entry *entry, bool nowait);

/* For a file that has just been created or linked. */
void map_record_new_name(const struct fsal_file *directory, const char *name,
			 const struct fsal_entry *entry);

/* With `durably`, a number that only the map remembers is on the disk when this returns. */
void map_record_rename(const struct fsal_file *from, const char *from_name,
		       const struct fsal_file *to, const char *to_name,
		       const struct fsal_entry *entry, bool durably);

/*
 * For a name that has just been removed or replaced. `entry` and `was_last` are as they were found
 * at `found_at`, a time from map_clock(). If a client has given the file a name since, it lives on.
 */
uint64_t map_clock(const struct fsal_file *directory);
void map_record_unlink(const struct fsal_file *directory, const char *name,
		       const struct fsal_entry *entry, bool was_last, uint64_t found_at);

/* Put these around a link, removal or rename and its recording, so that no search comes between. */
void map_begin_change(const struct fsal_file *directory, bool is_rename);
void map_end_change(const struct fsal_file *directory);
