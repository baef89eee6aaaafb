/*
 * The interface that a back end implements. Each operation has the contract of its namesake in
 * fsal.h, and may assume that the file's type has already been checked.
 */
#pragma once

#include <stdatomic.h>

#include "fsal/fsal.h"

/* A back end embeds each of these three as the first member of a structure of its own. */
struct fsal_backend {
	const struct fsal_operations *operations;
	bool acts_as_callers;
	_Atomic uint64_t sync_failures;
	_Atomic uint64_t syncs_begun; /* a back end that shares syncs numbers them with this */
};

struct fsal_volume {
	struct fsal_backend *backend;
	enum fsal_id_kind id_kind;
	unsigned capabilities;
	_Atomic uint64_t filesystem;
};

struct fsal_open_file {
	struct fsal_volume *volume;
	struct fsal_id id;
};

struct fsal_operations {
	__typeof__(fsal_free) *free;
	__typeof__(fsal_can_act_as) *can_act_as;
	__typeof__(fsal_act_as_self) *act_as_self;
	__typeof__(fsal_is_mount_point) *is_mount_point;

	__typeof__(fsal_probe) *probe;
	__typeof__(fsal_attach) *attach;
	__typeof__(fsal_inode_of) *inode_of;
	__typeof__(fsal_root) *root;
	__typeof__(fsal_sync_volume) *sync_volume;

	/* When these two are called, the volume and the id of `file` are already set. */
	enum fsal_error (*find)(const struct fsal_context *context, struct fsal_file *file);
	__typeof__(fsal_find_opened) *find_opened;
	__typeof__(fsal_release) *release;
	__typeof__(fsal_refresh) *refresh;
	__typeof__(fsal_access) *access;
	__typeof__(fsal_setattr) *setattr;
	__typeof__(fsal_readlink) *readlink;
	__typeof__(fsal_sync) *sync;
	__typeof__(fsal_space) *space;
	__typeof__(fsal_pathconf) *pathconf;

	__typeof__(fsal_lookup) *lookup;
	__typeof__(fsal_path) *path;
	__typeof__(fsal_make) *make;
	__typeof__(fsal_remove) *remove;
	__typeof__(fsal_rename) *rename;
	__typeof__(fsal_link) *link;
	__typeof__(fsal_list) *list;

	__typeof__(fsal_may_open) *may_open;
	__typeof__(fsal_open) *open; /* the caller's right has been checked */
	__typeof__(fsal_open_private) *open_private;
	__typeof__(fsal_close) *close;
	__typeof__(fsal_read) *read;
	__typeof__(fsal_write) *write;

	/* These may be NULL. */
	__typeof__(fsal_read_to_pipe) *read_to_pipe; /* for volumes with FSAL_CAN_SPLICE */
	__typeof__(fsal_lock) *lock;
	__typeof__(fsal_find_conflict) *find_conflict;
	__typeof__(fsal_get_acl) *get_acl;
	__typeof__(fsal_set_acls) *set_acls;
	__typeof__(fsal_get_xattr) *get_xattr;
	__typeof__(fsal_list_xattrs) *list_xattrs;
	__typeof__(fsal_set_xattr) *set_xattr;
	__typeof__(fsal_seek) *seek;
	__typeof__(fsal_allocate) *allocate;
	__typeof__(fsal_copy) *copy;
	__typeof__(fsal_open_delegated) *open_delegated;
	__typeof__(fsal_is_recalled) *is_recalled; /* needed with open_delegated */
	__typeof__(fsal_quota) *quota;
	__typeof__(fsal_stats) *stats;
	__typeof__(fsal_checkpoint) *checkpoint;
	__typeof__(fsal_descriptor) *descriptor;
	__typeof__(fsal_adopt) *adopt;
};
