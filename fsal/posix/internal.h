/* What the POSIX back end's files share. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "fsal/backend.h"
#include "fsal/posix/descriptors.h"
#include "fsal/posix/id_ranges.h"
#include "fsal/posix/ticker.h"

/* Tells files apart while they are in use; does not outlast a mount. */
struct inode {
	uint64_t device;
	uint64_t number;
};

struct posix_backend {
	struct fsal_backend base;
	struct descriptor_cache *descriptors;
	int proc_fd; /* /proc/self/fd: the way from an O_PATH descriptor to its file */
	int state_fd;
	const char *state_mark;
	struct inode *state_lineage; /* the state directory, then each of its ancestors */
	size_t state_lineage_length;
	bool always_map;
	struct id_ranges ids[FSAL_GROUP + 1];
	uint32_t own_uid;
	pthread_mutex_t mode_lock; /* without privilege: held while a mode is changed or borrowed */
	pthread_mutex_t volumes_lock; /* for adding one */
	struct posix_volume *_Atomic volumes;
	struct ticker map_keeper;
};

/* Every path that a volume has had stays allocated, so that readers need no lock. */
struct volume_path {
	struct volume_path *former;
	size_t length;
	char text[];
};

struct posix_volume {
	struct fsal_volume base;
	struct posix_volume *next;
	struct volume_path *_Atomic path;
	char identity[FSAL_IDENTITY_MAX];
	uint32_t number;
	uint64_t fsid;
	uint32_t root_subvolume;
	struct fsal_id mount_key; /* finds the root among the descriptors */
	const struct filesystem *filesystem;
	_Atomic uint32_t device_minor; /* as of the last time that its root was opened */
	bool keeps_atime;
	uint8_t generation_source;
	bool is_pool; /* mergerfs, with its disks in sight */
	struct mapping *mapping;
};

/* What is known of a type of filesystem. */
struct filesystem {
	long magic;
	bool local; /* answers about an open file from memory */
	bool has_subvolumes;
	bool has_lasting_fids;
	bool is_fuse;
	bool has_ordered_cookies;

	/* NULL unless its kernel handles last. */
	uint64_t (*inode_in_handle)(const struct fsal_id *id);
	void (*read_uuid)(int fd, char *text, size_t size);
};

union kernel_handle {
	struct file_handle head;
	uint8_t room[sizeof(struct file_handle) + MAX_HANDLE_SZ];
};

static inline struct posix_backend *backend_of(const struct posix_volume *volume)
{
	return (struct posix_backend *)volume->base.backend;
}

static inline struct posix_volume *volume_of(const struct fsal_file *file)
{
	return (struct posix_volume *)file->volume;
}

static inline int path_fd(const struct fsal_file *file)
{
	return ((const struct descriptor *)file->held)->fd;
}

static inline int open_fd(const struct fsal_open_file *opened)
{
	return ((const struct descriptor *)opened)->fd;
}

/* system.c */
struct fd_name {
	char text[12];
};

enum fsal_error last_error(void);
enum fsal_error checked(long result);
struct fd_name name_in_proc(int fd);
int open_resolving(int directory, const char *path, int flags, unsigned resolve);
enum fsal_error stat_fd(int fd, struct statx *status);
struct inode inode_of(const struct statx *status);
bool same_inode(struct inode a, struct inode b);
bool is_dot_or_dots(const char *name);

/* identity.c */
bool can_change_identity(void);
enum fsal_error act_as(const struct posix_backend *backend, const struct fsal_context *context);
uint32_t acting_uid(const struct posix_backend *backend, const struct fsal_context *context);
void act_as_self(void);
void use_own_rights(const struct posix_backend *backend);

/* filesystems.c */
const struct filesystem *filesystem_identify(int fd, char identity[FSAL_IDENTITY_MAX]);

/* pools.c */
bool is_in_pool(int directory);
enum fsal_error pool_sync(int directory, int (*sync)(int));
enum fsal_error pool_generation(int directory, const uint64_t *wanted, uint64_t *generation);

/* volume.c */
enum fsal_error volume_hold_root(struct posix_volume *volume, struct descriptor **held);
void volume_free(struct posix_volume *volume);
__typeof__(fsal_probe) posix_probe;
__typeof__(fsal_attach) posix_attach;
__typeof__(fsal_root) posix_root;
__typeof__(fsal_space) posix_space;

/* ids.c */
/* id_of() and id_open() may change the thread's identity. */
__typeof__(fsal_inode_of) posix_inode_of;
bool ids_tell_reuse(const struct posix_volume *volume);
enum fsal_error ids_choose(struct posix_volume *volume, int root_fd);
enum fsal_error id_of(const struct posix_volume *volume, int fd, const struct statx *status,
		      struct fsal_id *id);
uint32_t subvolume_of(const struct filesystem *filesystem, int fd);
uint32_t id_subvolume(const struct posix_volume *volume, const struct fsal_id *id);

/* FSAL_WOULD_BLOCK if it has waited long enough for a search that goes on. */
enum fsal_error id_open(struct posix_volume *volume, const struct fsal_id *id, int *fd);

/* mapped.c and search.c. Those that take a directory do nothing where kernel ids are issued. */
bool mapping_new(struct posix_volume *volume);
void mapping_tend(struct posix_volume *volume);
void mapping_stop(struct mapping *mapping);
void mapping_free(struct mapping *mapping);
uint64_t mapping_count(const struct mapping *mapping);
enum fsal_error mapping_note(const struct fsal_file *directory, const char *name,
			     const struct fsal_id *id, bool nowait);
void mapping_begin_change(const struct fsal_file *directory);
void mapping_forget(const struct fsal_file *directory, const struct fsal_id *id);
void mapping_end_change(const struct fsal_file *directory);

/* state_dir.c */
enum fsal_error learn_state_lineage(struct posix_backend *backend);
bool is_state_dir(const struct posix_volume *volume, int fd, const struct statx *status);
bool holds_state_dir(const struct posix_backend *backend, const struct statx *status);
bool path_is_in_state_dir(const struct posix_backend *backend, const char *path);

/* confine.c */
enum fsal_error check_inside(const struct posix_volume *volume, int directory, bool nowait);
enum fsal_error check_reachable(const struct posix_volume *volume, int directory);
enum fsal_error check_still_reachable(const struct fsal_file *directory);
bool has_lost_its_name(const struct fsal_file *file);
bool is_volume_root(const struct fsal_file *directory);
__typeof__(fsal_path) posix_path;

/* file.c */
bool find_spare_descriptor(const struct posix_backend *backend);
enum fsal_error describe(const struct posix_volume *volume, int fd, struct statx *status,
			 struct fsal_entry *entry);
enum fsal_error posix_find(const struct fsal_context *context, struct fsal_file *file);
__typeof__(fsal_find_opened) posix_find_opened;
__typeof__(fsal_release) posix_release;
__typeof__(fsal_refresh) posix_refresh;
__typeof__(fsal_access) posix_access;
__typeof__(fsal_readlink) posix_readlink;

/* open.c */
enum fsal_error posix_hold_data(const struct fsal_file *file, enum purpose purpose, bool nowait,
				struct descriptor **held);
__typeof__(fsal_may_open) posix_may_open;
__typeof__(fsal_open) posix_open;
__typeof__(fsal_open_private) posix_open_private;
__typeof__(fsal_close) posix_close;

/* data.c */
__typeof__(fsal_read) posix_read;
__typeof__(fsal_read_to_pipe) posix_read_to_pipe;
__typeof__(fsal_write) posix_write;

/* mounts.c */
__typeof__(fsal_is_mount_point) posix_is_mount_point;
__typeof__(fsal_each_mount) posix_each_mount;

/* sync.c */
void sync_cached_writes(struct posix_volume *volume, const struct fsal_id *id);
__typeof__(fsal_sync) posix_sync;
__typeof__(fsal_sync_volume) posix_sync_volume;

/* setattr.c */
__typeof__(fsal_setattr) posix_setattr;

/* lookup.c */
enum fsal_error find_name(const struct fsal_file *directory, const char *name, bool nowait,
			  struct statx *status, struct fsal_entry *entry);
__typeof__(fsal_lookup) posix_lookup;
__typeof__(fsal_list) posix_list;

/* names.c */
__typeof__(fsal_make) posix_make;
__typeof__(fsal_remove) posix_remove;
__typeof__(fsal_rename) posix_rename;
__typeof__(fsal_link) posix_link;

/* locks.c */
__typeof__(fsal_lock) posix_lock;
__typeof__(fsal_find_conflict) posix_find_conflict;
