/*
 * The types of NFS version 4, with the names of its RFCs. Operations whose arguments have the same
 * form share a structure. Results have none, as each handler encodes its own.
 */
#pragma once

#include <time.h>

#include "server/xdr/nfs4_numbers.h"
#include "server/xdr/rpc.h"

/*
 * Basic types (nfs4_types.c)
 */

enum {
	BITMAP4_WORDS = 3,
	BITMAP4_SIZE = (1 + BITMAP4_WORDS) * XDR_UNIT,
	STATEID4_SIZE = 4 * XDR_UNIT,
	CHANGE_INFO4_SIZE = 5 * XDR_UNIT,
};

struct bitmap4 {
	uint32_t words[BITMAP4_WORDS];
	bool has_more; /* a bit beyond those was set */
};

static inline bool bitmap4_has(const struct bitmap4 *bitmap, unsigned bit)
{
	return bitmap->words[bit / 32] >> bit % 32 & 1;
}

static inline void bitmap4_add(struct bitmap4 *bitmap, unsigned bit)
{
	bitmap->words[bit / 32] |= 1U << bit % 32;
}

static inline void bitmap4_remove(struct bitmap4 *bitmap, unsigned bit)
{
	bitmap->words[bit / 32] &= ~(1U << bit % 32);
}

/* Removes the lowest bit, and gives its number. False if there is none. */
bool bitmap4_take_first(struct bitmap4 *bitmap, unsigned *bit);

struct bitmap4 bitmap4_common(const struct bitmap4 *a, const struct bitmap4 *b);
bool bitmap4_is_within(const struct bitmap4 *bitmap, const struct bitmap4 *allowed);

struct fattr4 {
	struct bitmap4 mask;
	struct span values;
};

/* The 12 opaque bytes of a stateid are kept as three words. */
struct stateid4 {
	uint32_t seqid;
	uint32_t other[3];
};

/* Its 16 opaque bytes are kept as two numbers. */
struct sessionid4 {
	uint64_t halves[2];
};

struct state_owner4 {
	uint64_t clientid;
	struct span owner;
};

struct change_info4 {
	bool atomic;
	uint64_t before;
	uint64_t after;
};

struct nfsace4 {
	uint32_t type;
	uint32_t flag;
	uint32_t access_mask;
	struct span who;
};

struct channel_attrs4 {
	uint32_t headerpadsize;
	uint32_t maxrequestsize;
	uint32_t maxresponsesize;
	uint32_t maxresponsesize_cached;
	uint32_t maxoperations;
	uint32_t maxrequests;
};

/* The start of COMPOUND's arguments. Each operation's number and arguments follow. */
struct compound4args {
	struct span tag;
	uint32_t minorversion;
	uint32_t count;
};

bool xdr_bitmap4(XDR *xdr, struct bitmap4 *bitmap);
bool xdr_fattr4(XDR *xdr, struct fattr4 *attr);
bool xdr_stateid4(XDR *xdr, struct stateid4 *stateid);
bool xdr_sessionid4(XDR *xdr, struct sessionid4 *id);
bool xdr_state_owner4(XDR *xdr, struct state_owner4 *owner);
bool xdr_change_info4(XDR *xdr, struct change_info4 *info);
bool xdr_nfstime4(XDR *xdr, struct timespec *time);
bool xdr_nfsace4(XDR *xdr, struct nfsace4 *ace);
bool xdr_channel_attrs4(XDR *xdr, struct channel_attrs4 *attrs);
bool xdr_nfs_fh4(XDR *xdr, struct span *handle);
bool xdr_component4(XDR *xdr, struct span *name);
bool xdr_compound4args(XDR *xdr, struct compound4args *args);

/*
 * The arguments of operations on files (nfs4_file_args.c)
 */

struct commit4args {
	uint64_t offset;
	uint32_t count;
};

struct create4args {
	uint32_t type;
	struct span linkdata;
	uint32_t major;
	uint32_t minor;
	struct span name;
	struct fattr4 attrs;
};

/* Also of READ_PLUS. */
struct read4args {
	struct stateid4 stateid;
	uint64_t offset;
	uint32_t count;
};

struct readdir4args {
	uint64_t cookie;
	uint64_t cookieverf;
	uint32_t dircount;
	uint32_t maxcount;
	struct bitmap4 attr_request;
};

struct rename4args {
	struct span oldname;
	struct span newname;
};

struct setattr4args {
	struct stateid4 stateid;
	struct fattr4 attrs;
};

struct write4args {
	struct stateid4 stateid;
	uint64_t offset;
	uint32_t stable;
	struct span data;
};

/* Also of DEALLOCATE. */
struct allocate4args {
	struct stateid4 stateid;
	uint64_t offset;
	uint64_t length;
};

struct seek4args {
	struct stateid4 stateid;
	uint64_t offset;
	uint32_t what;
};

struct clone4args {
	struct stateid4 src_stateid;
	struct stateid4 dst_stateid;
	uint64_t src_offset;
	uint64_t dst_offset;
	uint64_t count;
};

struct copy4args {
	struct clone4args range;
	bool consecutive;
	bool synchronous;
	uint32_t source_server_count; /* the servers themselves are not decoded */
};

struct setxattr4args {
	uint32_t option;
	struct span key;
	struct span value;
};

struct listxattrs4args {
	uint64_t cookie;
	uint32_t maxcount;
};

bool xdr_commit4args(XDR *xdr, struct commit4args *args);
bool xdr_create4args(XDR *xdr, struct create4args *args);
bool xdr_read4args(XDR *xdr, struct read4args *args);
bool xdr_readdir4args(XDR *xdr, struct readdir4args *args);
bool xdr_rename4args(XDR *xdr, struct rename4args *args);
bool xdr_setattr4args(XDR *xdr, struct setattr4args *args);
bool xdr_write4args(XDR *xdr, struct write4args *args);
bool xdr_allocate4args(XDR *xdr, struct allocate4args *args);
bool xdr_seek4args(XDR *xdr, struct seek4args *args);
bool xdr_clone4args(XDR *xdr, struct clone4args *args);
bool xdr_copy4args(XDR *xdr, struct copy4args *args);
bool xdr_setxattr4args(XDR *xdr, struct setxattr4args *args);
bool xdr_listxattrs4args(XDR *xdr, struct listxattrs4args *args);

/*
 * The arguments of operations on opens, locks, clients and sessions (nfs4_state_args.c)
 */

struct open4args {
	uint32_t seqid;
	uint32_t share_access;
	uint32_t share_deny;
	struct state_owner4 owner;
	bool create;
	uint32_t createmode;
	uint64_t verifier;
	struct fattr4 attrs;
	uint32_t claim;
	struct span name;
	uint32_t delegate_type;
	struct stateid4 delegate_stateid;
};

/* Also of OPEN_CONFIRM and OPEN_DOWNGRADE, which alone has the last two. */
struct close4args {
	uint32_t seqid;
	struct stateid4 stateid;
	uint32_t share_access;
	uint32_t share_deny;
};

struct lock_range4 {
	uint32_t type;
	uint64_t offset;
	uint64_t length;
};

struct lock4args {
	struct lock_range4 range;
	bool reclaim;
	bool new_lock_owner;
	struct stateid4 stateid; /* that of the open for a new owner, and else that of the locks */
	uint32_t lock_seqid;
	uint32_t open_seqid; /* these two only for a new owner */
	struct state_owner4 owner;
};

struct lockt4args {
	struct lock_range4 range;
	struct state_owner4 owner;
};

struct locku4args {
	struct lock_range4 range;
	uint32_t seqid;
	struct stateid4 stateid;
};

struct test_stateid4args {
	struct span stateids; /* still encoded */
};

struct clientid4args {
	uint64_t clientid;
};

struct client_owner4 {
	uint64_t verifier;
	struct span id;
};

struct setclientid4args {
	struct client_owner4 client;
	uint32_t cb_program;
	struct span cb_netid;
	struct span cb_address;
	uint32_t callback_ident;
};

struct setclientid_confirm4args {
	uint64_t clientid;
	uint64_t verifier;
};

/* The details of state protection and of the client's implementation are passed over. */
struct exchange_id4args {
	struct client_owner4 client;
	uint32_t flags;
	uint32_t state_protect;
};

/* Of the credentials that the client allows, this has the first that is AUTH_NONE or AUTH_SYS. */
struct backchannel_ctl4args {
	uint32_t cb_program;
	bool has_credential;
	struct rpc_auth credential;
};

struct create_session4args {
	uint64_t clientid;
	uint32_t sequence;
	uint32_t flags;
	struct channel_attrs4 fore;
	struct channel_attrs4 back;
	struct backchannel_ctl4args callback;
};

struct bind_conn_to_session4args {
	struct sessionid4 sessionid;
	uint32_t dir;
	bool use_rdma;
};

struct sequence4args {
	struct sessionid4 sessionid;
	uint32_t sequenceid;
	uint32_t slotid;
	uint32_t highest_slotid;
	bool cachethis;
};

struct set_ssv4args {
	struct span ssv;
	struct span digest;
};

struct reclaim_complete4args {
	bool one_fs;
};

bool xdr_open4args(XDR *xdr, struct open4args *args);
bool xdr_close4args(XDR *xdr, struct close4args *args);
bool xdr_open_confirm4args(XDR *xdr, struct close4args *args);
bool xdr_open_downgrade4args(XDR *xdr, struct close4args *args);
bool xdr_lock4args(XDR *xdr, struct lock4args *args);
bool xdr_lockt4args(XDR *xdr, struct lockt4args *args);
bool xdr_locku4args(XDR *xdr, struct locku4args *args);
bool xdr_test_stateid4args(XDR *xdr, struct test_stateid4args *args);
bool xdr_clientid4args(XDR *xdr, struct clientid4args *args);
bool xdr_setclientid4args(XDR *xdr, struct setclientid4args *args);
bool xdr_setclientid_confirm4args(XDR *xdr, struct setclientid_confirm4args *args);
bool xdr_exchange_id4args(XDR *xdr, struct exchange_id4args *args);
bool xdr_backchannel_ctl4args(XDR *xdr, struct backchannel_ctl4args *args);
bool xdr_create_session4args(XDR *xdr, struct create_session4args *args);
bool xdr_bind_conn_to_session4args(XDR *xdr, struct bind_conn_to_session4args *args);
bool xdr_sequence4args(XDR *xdr, struct sequence4args *args);
bool xdr_set_ssv4args(XDR *xdr, struct set_ssv4args *args);
bool xdr_reclaim_complete4args(XDR *xdr, struct reclaim_complete4args *args);
