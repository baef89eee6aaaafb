/* The results of a COMPOUND, decoded to the last byte whether it failed or not. */
#pragma once

#include "tests/support/wire/nfs4_calls.h"

struct change4 {
	bool atomic;
	uint64_t before;
	uint64_t after;
};

/* A name from READDIR, or from LISTXATTRS, which fills in nothing else. */
struct name4 {
	const char *name;
	struct cursor cursor; /* goes on after this entry */
	struct attributes4 attributes;
	struct name4 *next;
};

/* A piece of READ_PLUS. */
struct segment {
	bool hole;
	uint64_t offset;
	uint64_t length;
	struct xdr data;
	struct segment *next;
};

/* Each operation fills in what it has. */
struct result4 {
	uint32_t number;
	uint32_t status;
	size_t size; /* in bytes, after the status */
	struct handle handle; /* GETFH */
	struct attributes4 attributes; /* GETATTR */
	struct bitmap set; /* SETATTR, CREATE, OPEN */
	struct change4 change; /* of the directory, or of the file whose xattr changed */
	struct change4 target_change; /* RENAME */
	uint32_t supported, rights; /* ACCESS */
	const char *target; /* READLINK */
	struct xdr data; /* READ, GETXATTR */
	struct segment *segments; /* READ_PLUS */
	uint64_t count; /* of bytes in WRITE and COPY, and of the items of any list */
	uint64_t offset; /* SEEK */
	uint32_t committed; /* WRITE, COPY */
	uint64_t verifier; /* WRITE, COMMIT, COPY, READDIR, SETCLIENTID */
	bool eof; /* READ, READ_PLUS, SEEK, listings */
	struct name4 *entries; /* listings */
	struct cursor cursor; /* listings: after the last entry */
	uint32_t words[8]; /* the flavours of SECINFO, and the statuses of TEST_STATEID */
	struct stateid stateid; /* of the open or the lock */
	uint32_t flags; /* OPEN, EXCHANGE_ID, CREATE_SESSION, SEQUENCE; the channels of a binding */
	struct {
		uint32_t type;
		struct stateid stateid;
		bool recalled;
	} delegation; /* OPEN */
	struct {
		struct range range; /* with the length as it came */
		struct owner owner;
	} holder; /* LOCK and LOCKT, if denied */
	uint64_t client_id; /* SETCLIENTID, EXCHANGE_ID */
	uint32_t sequence; /* EXCHANGE_ID, CREATE_SESSION, SEQUENCE */
	struct xdr server_owner, server_scope; /* EXCHANGE_ID */
	struct {
		bool machine; /* SP4_MACH_CRED */
		struct bitmap enforced, allowed;
	} protection; /* EXCHANGE_ID */
	struct session_id session;
	struct channel fore, back; /* CREATE_SESSION */
	uint32_t slot, highest_slot, target_slot; /* SEQUENCE */
};

struct results {
	uint32_t status;
	int count;
	struct result4 *list;
	struct result4 *last; /* all zero if there is none */
	int position; /* of next_result() */
	struct xdr bytes; /* all that follows the RPC header */
};

/* Asserts that only the last operation failed, if any, and that its status is the COMPOUND's. */
struct results nfs4_decode(struct reply reply);

/* The first result of this operation, which has to be there. */
struct result4 result_of(struct results results, uint32_t number);

/* The same, from after the one that it last returned. */
struct result4 next_result(struct results *results, uint32_t number);

struct stateid get_stateid(struct xdr *xdr);
struct session_id get_session_id(struct xdr *xdr);

/* Whether they name the same state, whatever their seqids. */
bool same_state(struct stateid one, struct stateid other);
