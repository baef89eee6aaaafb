/*
 * A client of NFSv4, in any minor version. It renews no lease and retries nothing by itself. The
 * handles of version 3, such as the fixture's `root`, also serve here.
 */
#pragma once

#include "tests/support/wire/nfs4_callbacks.h"

struct client4 {
	struct client rpc; /* whose identity may be changed between calls */
	uint32_t minor;
	const char *name; /* these four are read when it registers */
	uint64_t verifier;
	const char *callback_address; /* 4.0 */
	uint32_t session_flags;
	uint64_t id;
	uint32_t sequence; /* of its next CREATE_SESSION */
	struct channel fore; /* what it asks for, and then what it got */
	struct slot slot; /* slot 0, with the seqid of its next call */
	uint32_t status_flags; /* of its latest SEQUENCE */
	struct owner owner; /* an open-owner, for tests that need only one */
	struct inbox inbox;
};

/* Sends nothing yet. Its fields may be changed before nfs4_register(). */
struct client4 *nfs4_new(struct client rpc, uint32_t minor, const char *name);

/* Has it ask for a back channel, or in 4.0 listen at route.from, which has to be IPv4. */
void nfs4_accept_callbacks(struct client4 *self);

/* SETCLIENTID and its confirmation, or EXCHANGE_ID and CREATE_SESSION. */
void nfs4_register(struct client4 *self);

/* RECLAIM_COMPLETE, and nothing in 4.0. */
void nfs4_finish_reclaims(struct client4 *self);

/* All three of these, as in nfs4_start(dial((struct route){ 0 }), 2, "name"). */
struct client4 *nfs4_start(struct client rpc, uint32_t minor, const char *name);

/* Resets its connection, and makes another from the same address and port. */
void nfs4_reconnect(struct client4 *self);

/* Builds a COMPOUND. From 4.1 on it begins with a SEQUENCE, which takes the slot's next seqid. */
struct call nfs4_call(struct client4 *self, struct ops ops);

/* Decodes the next reply. Callbacks that come before it go into the inbox. */
struct results nfs4_receive(struct client4 *self, uint32_t xid);

/* Sends a call that is already built, and receives its reply. */
struct results nfs4_exchange(struct client4 *self, struct call call);

/* Both of these. If SEQUENCE fails, its seqid is used again by the next call. */
struct results nfs4_ask(struct client4 *self, struct ops ops);

/* With no SEQUENCE added. */
struct results nfs4_ask_bare(struct client4 *self, struct ops ops);

/*
 * These ask for the operations, assert the COMPOUND's status, and return the results. Like
 * ask_expecting(), they ask again after NFS4ERR_DELAY if NFS4ERR_STALE is expected.
 */
#define succeeds4(self, ...) expect_status4(self, OPS(__VA_ARGS__), NFS4_OK, __LINE__)
#define fails4(self, status, ...) expect_status4(self, OPS(__VA_ARGS__), status, __LINE__)
struct results expect_status4(struct client4 *self, struct ops ops, uint32_t status, int line);

/* PUTROOTFH and a LOOKUP for each name of an absolute path. Asserts success. */
struct handle nfs4_walk(struct client4 *self, const char *path);

/* The same for a path from a directory. */
struct handle nfs4_find(struct client4 *self, struct handle directory, const char *path);

struct attributes4 nfs4_attributes_of(struct client4 *self, struct handle file,
				      struct bitmap wanted);

struct owner *nfs4_new_owner(const struct client4 *self, const char *name);

/* PUTFH and an operation that bears the owner's seqid, which moves on as RFC 7530, 9.1.7 says. */
struct result4 nfs4_ask_as(struct client4 *self, struct owner *owner, struct handle file,
			   struct op op);

struct open_file {
	uint32_t status; /* if it is not NFS4_OK, only `result` is filled in */
	struct client4 *client;
	struct owner *owner;
	struct handle handle;
	struct stateid stateid;
	struct result4 result; /* of OPEN */
};

/* OPEN, and OPEN_CONFIRM if the daemon asks. `at` is the directory or the file, as the claim says.
 */
struct open_file nfs4_try_open_as(struct client4 *self, struct owner *owner, struct handle at,
				  struct opening opening);

/* The same, by the client's own owner. */
struct open_file nfs4_try_open(struct client4 *self, struct handle at, struct opening opening);

/* These assert success. nfs4_create() is UNCHECKED4, with mode 0644. */
struct open_file nfs4_open(struct client4 *self, struct handle at, struct opening opening);
struct open_file nfs4_create(struct client4 *self, struct handle directory, const char *name);
void nfs4_close(const struct open_file *file);
void nfs4_write(const struct open_file *file, uint64_t offset, const char *text);
const char *nfs4_read(const struct open_file *file); /* all of a small file */
