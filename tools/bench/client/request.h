/* A call and its reply, in a form that is the same for every version of NFS. */
#pragma once

#include "server/xdr/mount.h"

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
	REQUEST_COMMIT, /* version 3 only */
	REQUEST_FSSTAT,
	REQUEST_FSINFO,
};

struct request {
	enum request_kind kind;
	const struct nfs_fh3 *handle; /* also holds an NFSv2 handle */
	const char *name;
	uint64_t offset; /* for READDIR, the cookie */
	uint64_t verifier; /* READDIR's cookie verifier */
	uint32_t length;
	const void *data;
	bool stable;
};

struct response {
	uint32_t status;
	struct nfs_fh3 handle;
	struct span data;
	uint32_t written;
	uint64_t verifier;
	uint64_t free_bytes;
	uint32_t read_max;
	uint32_t write_max;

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

/* Each version has these three. Only nfs.c calls them. */
uint32_t nfs2_procedure(enum request_kind kind);
void nfs2_encode(XDR *xdr, const struct request *request);
bool nfs2_decode(XDR *xdr, const struct request *request, struct response *response);
uint32_t nfs3_procedure(enum request_kind kind);
void nfs3_encode(XDR *xdr, const struct request *request);
bool nfs3_decode(XDR *xdr, const struct request *request, struct response *response);
