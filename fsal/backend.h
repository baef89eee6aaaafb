/*
 * Files and directories, for implementers. Each operation has the contract of its namesake in
 * fsal.h, and may take it that a file is of the type that the operation is for.
 */
#pragma once

#include <stdatomic.h>

#include "fsal/fsal.h"

/* A back end puts these three first in structures of its own. */
struct fsal_backend {
	const struct fsal_operations *operations;
	_Atomic uint64_t sync_failures;
};

struct fsal_volume {
	struct fsal_backend *backend;
	enum fsal_id_kind id_kind;
	struct fsal_doubts doubts;
};

struct fsal_locker {
	struct fsal_backend *backend;
};

struct fsal_operations {
	void (*free)(struct fsal_backend *backend);
	void (*act_as_self)(void);
	__typeof__(fsal_probe) *probe;
	__typeof__(fsal_attach) *attach;
	__typeof__(fsal_root) *root;
	__typeof__(fsal_sync_volume) *sync_volume;

	/* Finds the volume and the id in `file` already. */
	enum fsal_error (*open)(const struct fsal_context *context, struct fsal_file *file);
	__typeof__(fsal_close) *close;
	__typeof__(fsal_refresh) *refresh;
	__typeof__(fsal_access) *access;
	__typeof__(fsal_setattr) *setattr;
	__typeof__(fsal_readlink) *readlink;
	__typeof__(fsal_read) *read;
	__typeof__(fsal_read_to_pipe) *read_to_pipe;
	__typeof__(fsal_write) *write;
	__typeof__(fsal_sync) *sync;
	__typeof__(fsal_space) *space;

	__typeof__(fsal_lookup) *lookup;
	__typeof__(fsal_path) *path;
	__typeof__(fsal_make) *make;
	__typeof__(fsal_remove) *remove;
	__typeof__(fsal_rename) *rename;
	__typeof__(fsal_link) *link;
	__typeof__(fsal_list) *list;

	__typeof__(fsal_may_lock) *may_lock;
	__typeof__(fsal_locker_open) *locker_open;
	__typeof__(fsal_locker_close) *locker_close;
	__typeof__(fsal_lock) *lock;
	__typeof__(fsal_find_conflict) *find_conflict;
};
