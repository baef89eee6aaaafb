/* The POSIX back end's own structures, and how to reach them from those of fsal/backend.h. */
#pragma once

#include "fsal/posix/descriptor_cache.h"
#include "fsal/posix/filesystems.h"
#include "fsal/posix/id_ranges.h"
#include "fsal/posix/periodic.h"

enum {
	VOLUME_BUCKETS = 4096
};

/* What the volumes on one filesystem share. Nothing that may wait for it is shared further. */
struct mounted_filesystem {
	struct mounted_filesystem *next;
	uint64_t number; /* the `filesystem` of its volumes */
	pthread_mutex_t mode_lock; /* without privilege, held while a file's mode is changed */
};

/* Only the lists and the counters change after fsal_posix_new(). */
struct posix_backend {
	struct fsal_backend base;
	struct descriptor_cache *descriptors;
	int proc_fd; /* /proc/self/fd, through which an O_PATH descriptor is reopened */
	int state_fd;
	const char *state_mark;
	struct inode_key *state_path; /* the state directory, then each of its ancestors */
	size_t state_path_length;
	bool always_map;
	struct id_ranges ids[FSAL_GROUP + 1]; /* indexed by enum fsal_principal */
	uint32_t own_uid;
	pthread_mutex_t volumes_lock; /* held to add to these three; readers need no lock */
	struct posix_volume *_Atomic volumes;
	struct posix_volume *_Atomic volumes_by_number[VOLUME_BUCKETS];
	struct mounted_filesystem *filesystems;
	struct sorted_listings *listings;
	struct periodic maintainer;
};

/* Every path that a volume has had stays allocated, so that readers need no lock. */
struct volume_path {
	struct volume_path *former;
	size_t length;
	char text[];
};

/* Only the atomic members change once it is attached. */
struct posix_volume {
	struct fsal_volume base;
	struct posix_volume *next;
	struct posix_volume *next_in_bucket;
	struct mounted_filesystem *mounted;
	struct volume_path *_Atomic path;
	char identity[FSAL_IDENTITY_MAX];
	uint32_t number;
	uint64_t fsid;
	uint32_t root_subvolume;
	uint64_t root_inode;
	struct fsal_id root_key; /* stands for the root's id in the descriptor cache */
	const struct filesystem *filesystem;
	_Atomic uint32_t device_minor; /* as of the last time that its root was opened */
	bool updates_atime;
	bool opens_by_number; /* see map/by_number.h */
	uint8_t generation_source; /* the best that its filesystem offers; see ids.c */
	bool syncs_branches; /* it is on mergerfs, and the branches are visible */
	bool syncs_new_inodes; /* these two are its filesystem's, or on mergerfs the branches' */
	uint32_t link_max;
	struct map *map;
};

static inline struct posix_backend *backend_of(const struct posix_volume *volume)
{
	return (struct posix_backend *)volume->base.backend;
}

static inline struct posix_volume *volume_of(const struct fsal_file *file)
{
	return (struct posix_volume *)file->volume;
}

/* Assume that this is an O_PATH descriptor, which cannot be read or written. */
static inline int path_fd(const struct fsal_file *file)
{
	return ((const struct descriptor *)file->held)->fd;
}

static inline int open_fd(const struct fsal_open_file *opened)
{
	return ((const struct descriptor *)opened)->fd;
}
