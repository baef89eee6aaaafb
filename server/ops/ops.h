/*
 * The file operations that all versions of NFS share. They work on objects, like this:
 *
 *	ops_object_init(&file, handle);
 *	ops_verify(request, &file, EXPORT_TO_CHANGE);	the access check
 *	ops_write(request, &file, ...);			any number of operations
 *	ops_sync(request, &file);			only now is the change on stable storage
 *	ops_object_release(&file);
 *
 * A request and its objects belong to one thread at a time. FSAL_WOULD_BLOCK comes only if the
 * caller says `nowait`. Nothing has happened then, and the same step can be repeated without it.
 */
#pragma once

#include "server/base/intent.h"
#include "server/base/tracing.h"
#include "server/handles/handles.h"
#include "server/state/holdings.h"

struct ops;

struct ops *ops_new(struct exports *exports, struct handles *handles, struct state *state,
		    struct fsal_backend *backend);
void ops_free(struct ops *ops);

/* A name, path or handle as a client sent it: any bytes. */
struct ops_bytes {
	const void *data;
	size_t length;
};

/* Who is asking. */
struct ops_request {
	struct ops *ops;
	struct export_caller caller;
	bool is_version_4; /* it can use removed files that are open, and gets change attributes */
	const struct lease
		*lease; /* NULL, or the client whose own delegations are not in its way */
	bool lease_by_address; /* without `lease`: any client of version 4.0 at the caller's address
				*/
	uint64_t asked_at; /* 0, or when the call came */
	struct intent *intent; /* NULL, or where each change is noted before it is made */
	struct traced_call *traced; /* NULL, or where to note names and amounts */
};

/*
 * Objects (object.c)
 */

/*
 * A file handle and what has been learned about it, like Linux's svc_fh. Each part is filled in
 * when it is first needed, and only once. It may be moved with memcpy().
 */
struct ops_object {
	struct handle handle;
	struct location location; /* has no volume until the signature has been checked */
	struct export_grant grant; /* what the export allows this caller */
	struct fsal_file file; /* has no volume unless it is held */
	bool has_attr; /* file.attr is as of the last operation, even if the file is not held */
	uint64_t found_at; /* 0, or when the file was found for a caller who may change it */
	struct change_mark changes_when_found;
	bool needs_sync; /* it has been changed on a `sync` export */
	struct fsal_open_file *written; /* through which this request has written */
	struct pin *pin; /* set if the file is stale, and was found through an open */
};

/* An empty `handle` makes an object for an operation to put its result in. */
void ops_object_init(struct ops_object *object, struct ops_bytes handle);
void ops_object_release(struct ops_object *object);

/* `to` must be empty. The copy keeps the access check, but not the open file or a pending sync. */
void ops_object_copy(struct ops_object *to, const struct ops_object *from);

/* Releases the descriptors while the call waits for a thread, unless it has deferred a sync. */
void ops_object_suspend(struct ops_object *object);

/*
 * Checks the handle's signature, and the caller against the export. An object that has passed is
 * checked again only after a reload, or for a purpose that its grant does not cover.
 */
enum fsal_error ops_check(const struct ops_request *request, struct ops_object *object,
			  enum export_purpose purpose);

/* The same, and finds the file. Every object that an operation below is given must have passed. */
enum fsal_error ops_verify(const struct ops_request *request, struct ops_object *object,
			   enum export_purpose purpose);

/* Identifies the file of an object that has passed ops_check(), even if it has been removed. */
struct fsal_inode ops_inode(const struct ops_object *object);

/* The object's handle, by which state/ finds its file again after a restart. */
static inline struct state_handle ops_handle_bytes(const struct ops_object *object)
{
	return (struct state_handle){ object->handle.bytes, object->handle.length };
}

/* The counters of the object's export, or NULL if it belongs to none. */
struct traffic_row *ops_traffic(const struct ops_object *object);

/* The path of the object's export, or NULL unless the caller has been admitted to it. */
const char *ops_export_of(const struct ops_object *object);

/* For a traced call: takes the object's path, unless an operation has noted a name (tracing.c). */
void ops_trace_object(struct traced_call *traced, struct ops_object *object);

/* Never blocks. */
struct handle_hint ops_hint(const struct ops *ops, struct ops_bytes handle);

/*
 * Reading (data.c, lookup.c)
 */

struct ops_rights {
	bool read;
	bool write;
	bool execute;
};

/* Clears those of *rights that the caller lacks. */
enum fsal_error ops_access(const struct ops_request *request, struct ops_object *object,
			   struct ops_rights *rights);

/*
 * Checks the caller's right to a mask of enum lock_share_right, as open() would. With `was_open`,
 * the file's owner has every right, as for READ and WRITE.
 */
enum fsal_error ops_may_open(const struct ops_request *request, struct ops_object *file,
			     unsigned access, bool was_open);

/* Set `offset`, `length`, and either `data` or `pipe`, for which see fsal_read_to_pipe(). */
struct ops_reading {
	uint64_t offset;
	size_t length; /* becomes the number of bytes that were read */
	void *data;
	int pipe;
	bool at_end;
};

enum fsal_error ops_read(const struct ops_request *request, struct ops_object *file,
			 struct ops_reading *reading);

/* Moves *offset to the next data or hole. FSAL_NXIO if there is none. */
enum fsal_error ops_seek(const struct ops_request *request, struct ops_object *file, bool for_hole,
			 uint64_t *offset);

/* Recalls other clients' delegations that are in the way of this mask of enum lock_share_right. */
enum fsal_error ops_break_delegations(const struct ops_request *request, struct ops_object *object,
				      unsigned access);

/* Gives the change attribute of an object that has attributes. It may read those again. */
enum fsal_error ops_change_attribute(const struct ops_request *request, struct ops_object *object,
				     uint64_t *change);

/* `found` must be empty. It gets a handle and attributes, but its file is not held yet. */
enum fsal_error ops_lookup(const struct ops_request *request, struct ops_object *directory,
			   struct ops_bytes name, struct ops_object *found);

/* The same, but a mount point gives FSAL_OTHER_VOLUME, so that a listing wakes no other disk. */
enum fsal_error ops_lookup_in_volume(const struct ops_request *request,
				     struct ops_object *directory, const char *name,
				     struct ops_object *found);
enum fsal_error ops_list(const struct ops_request *request, struct ops_object *directory,
			 struct fsal_listing *listing);

/* Follows a path as MOUNT does. `found` must be empty, and on FSAL_OK has passed ops_verify(). */
enum fsal_error ops_mount(const struct ops_request *request, struct ops_bytes path,
			  struct ops_object *found);

/*
 * Changing (data.c, extents.c, make.c, names.c). None of it may be done under `nowait`.
 */

/* Attributes around a change. `before` is given only if no other call's change came between. */
struct ops_change {
	bool has_before;
	bool has_after;
	struct fsal_attr before;
	struct fsal_attr after;
	uint64_t change_before; /* these two are set only in version 4, and not by writes */
	uint64_t change_after;
};

enum fsal_error ops_setattr(const struct ops_request *request, struct ops_object *object,
			    const struct fsal_new_attr *attr, struct ops_change *change);
enum fsal_error ops_write(const struct ops_request *request, struct ops_object *file,
			  uint64_t offset, const void *data, size_t *length,
			  struct ops_change *change);

/* As fsal_allocate(). */
enum fsal_error ops_allocate(const struct ops_request *request, struct ops_object *file,
			     uint64_t offset, uint64_t length, bool punch_hole);

/* As fsal_copy(), but it copies between any two filesystems. */
enum fsal_error ops_copy(const struct ops_request *request, struct ops_object *from,
			 struct ops_object *to, struct fsal_copy *copy);

enum ops_if_exists {
	OPS_FAIL,
	OPS_REUSE, /* a regular file, whose size is then set */
	OPS_REUSE_IF_VERIFIED, /* a regular file that was made with the same verifier */
};

struct ops_new_file {
	enum fsal_type type;
	struct fsal_new_attr attr;
	uint32_t umask;
	enum ops_if_exists if_exists;
	uint64_t verifier;
	struct ops_bytes target;
	struct fsal_device device;
};

/* `made` must be empty. Afterwards, sync the directory and then `made`, even after an error. */
enum fsal_error ops_make(const struct ops_request *request, struct ops_object *directory,
			 struct ops_bytes name, const struct ops_new_file *what,
			 struct ops_object *made, struct ops_change *change);
enum fsal_error ops_remove(const struct ops_request *request, struct ops_object *directory,
			   struct ops_bytes name, bool is_directory, struct ops_change *change);

/* Sync `to` first: without a journal, a crash must not leave the file with neither name. */
enum fsal_error ops_rename(const struct ops_request *request, struct ops_object *from,
			   struct ops_bytes from_name, struct ops_object *to,
			   struct ops_bytes to_name, struct ops_change changes[2]);

/* Sync the file first, so that its link count is never lower than the number of its names. */
enum fsal_error ops_link(const struct ops_request *request, struct ops_object *file,
			 struct ops_object *directory, struct ops_bytes name,
			 struct ops_change *change);

/*
 * ACLs, extended attributes and quotas (acl.c, xattrs.c, quota.c)
 */

/* False on an export with `no_acl`, where the next two give FSAL_NOTSUPP. */
bool ops_shows_acls(const struct ops_object *object);

/* As fsal_get_acl(). */
enum fsal_error ops_get_acl(struct ops_object *object, enum fsal_acl_kind kind,
			    struct fsal_acl *acl);

/* As fsal_set_acls(). Afterwards, sync the object, even after an error. */
enum fsal_error ops_set_acls(const struct ops_request *request, struct ops_object *object,
			     const struct fsal_acl *const acls[FSAL_ACL_KINDS]);

/* As their namesakes in fsal.h. */
enum fsal_error ops_get_xattr(const struct ops_request *request, struct ops_object *object,
			      struct ops_bytes name, void *value, size_t *length);
enum fsal_error ops_list_xattrs(const struct ops_request *request, struct ops_object *object,
				char names[FSAL_XATTR_SIZE_MAX], size_t *length);
enum fsal_error ops_set_xattr(const struct ops_request *request, struct ops_object *object,
			      enum fsal_xattr_action action, struct ops_bytes name,
			      struct ops_bytes value, struct ops_change *change);

/*
 * Gives a quota on the filesystem that `path` leads to, if it is the caller's own or one of its
 * groups'. Root may ask for any. Otherwise this gives FSAL_ACCES. It may block.
 */
enum fsal_error ops_get_quota(const struct ops_request *request, struct ops_bytes path,
			      enum fsal_principal kind, uint32_t id, struct fsal_quota *quota);

/*
 * Durability (change.c)
 */

/* Puts this request's changes to the object on stable storage, unless the export is `async`. */
enum fsal_error ops_sync(const struct ops_request *request, struct ops_object *object);

/*
 * For a request that makes no more changes, and calls ops_sync() later. Any sync of the file that
 * begins in between then counts.
 */
static inline void ops_defer_sync(struct ops_object *object)
{
	fsal_defer_sync(&object->file);
}

/* The same for all earlier writes to a file. Read the verifier afterwards, to learn of any loss. */
enum fsal_error ops_commit(const struct ops_request *request, struct ops_object *file,
			   struct ops_change *change);

/* Changes at a restart, and whenever unstable data may have been lost. Read it before a write. */
uint64_t ops_write_verifier(const struct ops *ops);

/*
 * Syncs the whole volume of an object that has passed ops_check(). A reply that was saved before a
 * restart may not have waited for the disk, so this comes before it is replayed.
 */
enum fsal_error ops_sync_volume(const struct ops_request *request, struct ops_object *object);

/*
 * Locking (locking.c). These two take the place of ops_verify(), and may block.
 */

enum ops_lock_use {
	OPS_TO_UNLOCK, /* allowed even if the export has become read-only */
	OPS_TO_LOCK_SHARED,
	OPS_TO_LOCK_EXCLUSIVE,
};

/* Checks the handle and the exports, which is enough to unlock or to replay. */
enum fsal_error ops_check_lock(const struct ops_request *request, struct ops_object *object,
			       enum ops_lock_use use);

/* Call this next. It identifies the file in `lock`, and checks permissions unless unlocking. */
enum fsal_error ops_prepare_lock(const struct ops_request *request, struct ops_object *object,
				 enum ops_lock_use use, struct lock_request *lock);
