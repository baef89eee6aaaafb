/*
 * The functions in the back end's table, by the file that defines them. Each has the contract of
 * its namesake in fsal/fsal.h.
 */
#pragma once

#include "fsal/posix/objects.h"

/* access.c */
__typeof__(fsal_access) posix_access;
__typeof__(fsal_may_open) posix_may_open;

/* acl.c */
__typeof__(fsal_get_acl) posix_get_acl;
__typeof__(fsal_set_acls) posix_set_acls;

/* attributes.c */
__typeof__(fsal_refresh) posix_refresh;

/* confine.c */
__typeof__(fsal_path) posix_path;

/* data.c */
__typeof__(fsal_read) posix_read;
__typeof__(fsal_read_to_pipe) posix_read_to_pipe;
__typeof__(fsal_write) posix_write;

/* delegation.c */
__typeof__(fsal_open_delegated) posix_open_delegated;
__typeof__(fsal_is_recalled) posix_is_recalled;
bool posix_kernel_delegates(int fd); /* for examining a volume */

/* extents.c */
__typeof__(fsal_seek) posix_seek;
__typeof__(fsal_allocate) posix_allocate;
__typeof__(fsal_copy) posix_copy;

/* file.c */
enum fsal_error posix_find(const struct fsal_context *context, struct fsal_file *file);
__typeof__(fsal_find_opened) posix_find_opened;
__typeof__(fsal_release) posix_release;
__typeof__(fsal_readlink) posix_readlink;

/* ids.c */
__typeof__(fsal_inode_of) posix_inode_of;

/* limits.c */
__typeof__(fsal_space) posix_space;
__typeof__(fsal_pathconf) posix_pathconf;
__typeof__(fsal_quota) posix_quota;

/* list.c */
__typeof__(fsal_list) posix_list;

/* locks.c */
__typeof__(fsal_lock) posix_lock;
__typeof__(fsal_find_conflict) posix_find_conflict;

/* lookup.c */
__typeof__(fsal_lookup) posix_lookup;

/* names.c */
__typeof__(fsal_make) posix_make;
__typeof__(fsal_remove) posix_remove;
__typeof__(fsal_rename) posix_rename;
__typeof__(fsal_link) posix_link;

/* open.c */
__typeof__(fsal_open) posix_open;
__typeof__(fsal_open_private) posix_open_private;
__typeof__(fsal_descriptor) posix_descriptor;
__typeof__(fsal_adopt) posix_adopt;
__typeof__(fsal_close) posix_close;

/* setattr.c */
__typeof__(fsal_setattr) posix_setattr;

/* sync.c */
__typeof__(fsal_sync) posix_sync;
__typeof__(fsal_sync_volume) posix_sync_volume;

/* volume.c */
__typeof__(fsal_is_mount_point) posix_is_mount_point;
__typeof__(fsal_probe) posix_probe;
__typeof__(fsal_attach) posix_attach;
__typeof__(fsal_root) posix_root;
void posix_free_volume(struct posix_volume *volume); /* for freeing the back end */

/* xattrs.c */
__typeof__(fsal_get_xattr) posix_get_xattr;
__typeof__(fsal_list_xattrs) posix_list_xattrs;
__typeof__(fsal_set_xattr) posix_set_xattr;
