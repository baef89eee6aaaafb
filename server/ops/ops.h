/*
 * What the NFS versions share. A protocol begins a request, opens the call's first handle, runs one
 * operation on it, settles, and ends it. FSAL_WOULD_BLOCK comes only if the caller says `nowait`.
 */
#pragma once

#include "server/exports/exports.h"

struct ops;

struct ops *ops_new(struct exports *exports, struct fsal_backend *backend);
void ops_free(struct ops *ops);

/* A name, path or handle as a client sent it: any bytes. */
struct ops_bytes {
	const void *data;
	size_t length;
};

struct ops_object {
	struct grant grant;
	struct fsal_file file; /* its attributes are current after each operation */
	struct fsal_open_file *opened;
};

enum {
	OPS_SYNCS_MAX = 2
};

struct ops_request {
	struct ops *ops;
	struct caller caller;
	struct ops_object object;
	struct ops_object other; /* RENAME's and LINK's second handle, or what was created */
	struct fsal_file *unsynced[OPS_SYNCS_MAX];
};

/* Attributes around a change. `before` is given only if no other call's change came between. */
struct ops_change {
	bool has_before;
	bool has_after;
	struct fsal_attr before;
	struct fsal_attr after;
};

struct ops_found {
	struct handle handle;
	struct fsal_attr attr;
};

/* The life of a request */

void ops_begin(struct ops_request *request, struct ops *ops, const struct caller *caller);
enum fsal_error ops_open(struct ops_request *request, struct ops_bytes handle,
			 enum purpose_of_call purpose);

/*
 * In place of ops_open() for a call whose reply is known: checks only that the exports still allow
 * it. A reply from before a restart may not have waited for the disk, and then this does.
 */
enum fsal_error ops_allow_replay(struct ops_request *request, struct ops_bytes handle,
				 enum purpose_of_call purpose, bool from_before_restart);

/* Whether ops_settle() has anything to wait for. */
bool ops_is_unsettled(const struct ops_request *request);

/* Puts the request's changes on stable storage, as far as the export and the caller ask. */
enum fsal_error ops_settle(struct ops_request *request);
void ops_end(struct ops_request *request);

/* That of the export to which the first handle belongs, or NULL if it belongs to none. */
struct traffic_row *ops_traffic(const struct ops_request *request);

/* Reading */

struct ops_rights {
	bool read;
	bool write;
	bool execute;
};

/* Clears those of *rights that the caller lacks. */
enum fsal_error ops_access(struct ops_request *request, struct ops_rights *rights);
enum fsal_error ops_read(struct ops_request *request, uint64_t offset, void *data, size_t *length,
			 bool *at_end);
enum fsal_error ops_read_to_pipe(struct ops_request *request, uint64_t offset, int pipe,
				 size_t *length, bool *at_end);
enum fsal_error ops_lookup(struct ops_request *request, struct ops_bytes name,
			   struct ops_found *found);
enum fsal_error ops_list(struct ops_request *request, struct fsal_listing *listing);

/* A look-up from within a listing. It leaves out mount points, whose disks may be asleep. */
bool ops_peek(struct ops_request *request, const char *name, struct ops_found *found);

/* Needs no ops_open(). The export's options are then in request->object.grant. */
enum fsal_error ops_mount(struct ops_request *request, struct ops_bytes path,
			  struct handle *handle);

/* Changing */

enum fsal_error ops_setattr(struct ops_request *request, const struct fsal_new_attr *attr,
			    struct ops_change *change);
enum fsal_error ops_write(struct ops_request *request, uint64_t offset, const void *data,
			  size_t *length, bool stable, struct ops_change *change);

/* Has synced by the time it returns, so that the verifier read after it tells of any loss. */
enum fsal_error ops_commit(struct ops_request *request, struct ops_change *change);

/* Changes at a restart, and whenever unstable data may have been lost. Read it before a write. */
uint64_t ops_write_verifier(const struct ops *ops);

enum ops_if_exists {
	OPS_FAIL,
	OPS_REUSE, /* a regular file, whose size is then set */
	OPS_REUSE_IF_VERIFIED, /* a regular file that was made with the same verifier */
};

struct ops_new_file {
	enum fsal_type type;
	struct fsal_new_attr attr;
	enum ops_if_exists if_exists;
	uint64_t verifier;
	struct ops_bytes target;
	struct fsal_device device;
};

enum fsal_error ops_make(struct ops_request *request, struct ops_bytes name,
			 const struct ops_new_file *what, struct ops_found *made,
			 struct ops_change *change);
enum fsal_error ops_remove(struct ops_request *request, struct ops_bytes name, bool is_directory,
			   struct ops_change *change);
enum fsal_error ops_rename(struct ops_request *request, struct ops_bytes from_name,
			   struct ops_bytes to_directory, struct ops_bytes to_name,
			   struct ops_change changes[2]);

/* Gives the request's object a name in the directory that `handle` stands for. */
enum fsal_error ops_link(struct ops_request *request, struct ops_bytes handle,
			 struct ops_bytes name, struct ops_change *change);

/* Locking. These two take the place of ops_open(), and may block. */

enum ops_lock_use {
	OPS_TO_LET_GO, /* which an export that has become read-only must still allow */
	OPS_TO_LOCK_SHARED,
	OPS_TO_LOCK_EXCLUSIVE,
};

/* Checks the handle and the exports, which is enough to let go or to replay. */
enum fsal_error ops_admit_lock(struct ops_request *request, struct ops_bytes handle,
			       enum ops_lock_use use);

/* Then opens the file, and checks the caller's right to it. */
enum fsal_error ops_open_to_lock(struct ops_request *request, enum ops_lock_use use);
