/* A call and its reply, in a form that is the same for every version of NFS. */
#pragma once

#include <string.h>

#include "server/xdr/mount.h"
#include "server/xdr/nfs4.h"

enum {
	COMPOUND_OVERHEAD = 1024 /* the most that surrounds the data of a READ or WRITE */
};

enum request_kind {
	REQUEST_GETATTR,
	REQUEST_LOOKUP,
	REQUEST_READ,
	REQUEST_WRITE,
	REQUEST_CREATE,
	REQUEST_MKDIR,
	REQUEST_REMOVE,
	REQUEST_RMDIR,
	REQUEST_READDIR,
	REQUEST_READDIRPLUS, /* not in version 2 */
	REQUEST_SETATTR, /* of the mode */
	REQUEST_COMMIT, /* not in version 2 */
	REQUEST_FSSTAT,
	REQUEST_FSINFO,

	/* Only in version 4, where REQUEST_CREATE also opens the file. */
	REQUEST_OPEN,
	REQUEST_CLOSE,
	REQUEST_ROOT,
	REQUEST_EXCHANGE_ID, /* takes the client's `name` and `verifier` */
	REQUEST_CREATE_SESSION, /* takes its sequence number in `offset`, and the slots in `length`
				 */
	REQUEST_RECLAIM_COMPLETE,
	REQUEST_DESTROY_SESSION,
	REQUEST_DESTROY_CLIENTID,
};

struct remote_file {
	uint32_t handle_length;
	uint8_t handle[NFS4_FHSIZE];
	bool is_open; /* only ever in version 4 */
	struct stateid4 stateid;
};

static inline void remote_file_set_handle(struct remote_file *file, const void *data,
					  uint32_t length)
{
	file->handle_length = length;
	memcpy(file->handle, data, length);
}

/* Its id also names the owner of the files that are opened through it. */
struct session {
	uint64_t clientid;
	struct sessionid4 id;
	uint32_t slots;
	uint32_t *sequences; /* for each slot, the number of its last answered call */
};

struct request {
	enum request_kind kind;
	const struct remote_file *file;
	const char *name;
	uint64_t offset; /* for READDIR, the cookie */
	uint64_t verifier; /* READDIR's cookie verifier */
	uint32_t length;
	const void *data;
	bool stable;
	struct session *session;
	uint32_t slot;
};

struct response {
	uint32_t status;
	struct remote_file file;
	struct span data;
	uint32_t written;
	uint64_t verifier;
	uint64_t free_bytes;
	uint32_t read_max;
	uint32_t write_max;

	/* For version 4. */
	bool took_slot; /* so the slot's next call has the next number */
	struct session session;
	uint32_t first_sequence; /* for CREATE_SESSION */

	/* For READDIR. */
	void (*take_name)(void *context, struct span name); /* set by the caller, or NULL */
	void *context;
	unsigned names;
	uint64_t cookie;
	bool at_end;
};

static inline void response_add_name(struct response *response, struct span name, uint64_t cookie)
{
	response->names++;
	response->cookie = cookie;
	if (response->take_name)
		response->take_name(response->context, name);
}

/* Only nfs.c calls these. */
uint32_t nfs2_procedure(enum request_kind kind);
void nfs2_encode(XDR *xdr, const struct request *request);
bool nfs2_decode(XDR *xdr, const struct request *request, struct response *response);
uint32_t nfs3_procedure(enum request_kind kind);
void nfs3_encode(XDR *xdr, const struct request *request);
bool nfs3_decode(XDR *xdr, const struct request *request, struct response *response);

/* Returns the position at which a WRITE's data belongs. */
uint32_t nfs4_encode(XDR *xdr, uint32_t minor_version, const struct request *request);
bool nfs4_decode(XDR *xdr, const struct request *request, struct response *response);
