/*
 * Making and taking apart the persistent ids of files. docs/formats.md has their layout.
 *
 * A kernel id is the kernel's own handle. It is issued where such handles are persistent and the
 * daemon may open them. Elsewhere a mapped id is issued: a node, which the handle map leads to, and
 * a generation, which tells apart the files that have had that inode number. A volume can open ids
 * of both kinds, whichever it issues.
 */
#pragma once

#include <sys/stat.h>

#include "fsal/posix/node.h"
#include "fsal/posix/objects.h"

/* Tries what the filesystem supports, and sets the volume's id_kind and generation_source. */
enum fsal_error ids_choose_kind(struct posix_volume *volume, int root_fd);

/* Whether the volume's ids tell a file from a later one with the same inode number. */
bool ids_detect_reuse(const struct posix_volume *volume);

/* May change the thread's identity. */
enum fsal_error id_of_file(const struct posix_volume *volume, int fd, const struct statx *status,
			   struct fsal_id *id);

/* Gives FSAL_STALE if the file is not the id's. May change the thread's identity. */
enum fsal_error id_verify(const struct posix_volume *volume, int fd, const struct statx *status,
			  const struct fsal_id *id);

/* These two take either kind of id, and make no system call. */
struct node id_node(const struct posix_volume *volume, const struct fsal_id *id);
uint32_t id_subvolume(const struct posix_volume *volume, const struct fsal_id *id);

/* These two may change the thread's identity. The first gives the subvolume in the file's node. */
uint32_t id_subvolume_of_file(const struct posix_volume *volume, int fd,
			      const struct statx *status);
struct node id_node_of_file(const struct posix_volume *volume, int fd, const struct statx *status);

/* Whether the handle map numbers such files by their names, as their inode numbers do not last. */
static inline bool id_is_numbered_by_name(const struct posix_volume *volume, bool is_directory)
{
	enum inode_numbers numbers = volume->filesystem->numbers;

	return numbers != NUMBERS_LAST &&
	       (is_directory || numbers != NUMBERS_OF_DIRECTORIES_FOLLOW_PATHS);
}

/* The lasting inode number of a volume's root. */
static inline uint64_t id_number_of_root(const struct filesystem *filesystem,
					 const struct statx *status)
{
	return filesystem->numbers == NUMBERS_ARE_TRANSIENT
		       ? 1
		       : filesystem_inode(filesystem, status->stx_ino);
}
