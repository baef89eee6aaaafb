/* The calls that a benchmark makes, in either version of NFS. */
#pragma once

#include "server/xdr/mount.h"
#include "tools/bench/link.h"

enum request_kind {
	ASK_GETATTR,
	ASK_LOOKUP,
	ASK_READ,
	ASK_WRITE,
	ASK_CREATE,
	ASK_MKDIR,
	ASK_REMOVE,
	ASK_RMDIR,
	ASK_READDIR,
	ASK_COMMIT, /* version 3 only */
	ASK_SPACE,
	ASK_SIZES,
};

struct request {
	enum request_kind kind;
	const struct nfs_fh3 *handle; /* version 2's too */
	const char *name;
	uint64_t offset; /* or the cookie */
	uint64_t verifier; /* of the cookie */
	uint32_t length;
	const void *data;
	bool stable;
};

struct answer {
	uint32_t status;
	struct nfs_fh3 handle;
	struct span data;
	uint32_t written;
	uint64_t verifier;
	uint64_t free_bytes;
	uint32_t read_max;
	uint32_t write_max;

	/* Of a listing. */
	void (*take_name)(void *context, struct span name); /* set by the caller, or NULL */
	void *context;
	unsigned names;
	uint64_t cookie;
	bool at_end;
};

void request_encode(unsigned version, uint32_t xid, const struct request *request,
		    struct message *message);

/* Fails if the call did not run, or its results do not decode. */
void answer_decode(unsigned version, const struct request *request,
		   const struct reply_header *header, XDR *results, struct answer *answer);

/* Fails with the call's name and the meaning of the status. */
void fail_with_status(const struct request *request, uint32_t status) __attribute__((noreturn));

const char *status_text(uint32_t status);

/* nfs2.c and nfs3.c, for the above. */
uint32_t procedure_in_version2(enum request_kind kind);
uint32_t procedure_in_version3(enum request_kind kind);
void encode_version2(XDR *xdr, const struct request *request);
void encode_version3(XDR *xdr, const struct request *request);
bool decode_version2(XDR *xdr, const struct request *request, struct answer *answer);
bool decode_version3(XDR *xdr, const struct request *request, struct answer *answer);
void answer_add_name(struct answer *answer, struct span name, uint64_t cookie);
