/* The operations of NFSv4 (RFCs 7530, 5661, 7862 and 8276). These functions only build them. */
#pragma once

#include "tests/support/wire/nfs4_attributes.h"

struct op {
	uint32_t number;
	struct xdr arguments;
};

struct ops {
	const struct op *list;
	int count;
};

/* Such as OPS(op_putfh(file), op_getattr(BITS(FATTR4_SIZE))). It lasts until its block ends. */
#define OPS(...) \
	((struct ops){ (const struct op[]){ __VA_ARGS__ }, \
		       sizeof((const struct op[]){ __VA_ARGS__ }) / sizeof(struct op) })

struct ops ops_joined(struct ops first, struct ops second);

/* COMPOUND, with exactly these operations. */
struct call nfs4_compound(uint32_t minor_version, struct ops ops);

struct stateid {
	uint32_t seqid;
	uint32_t other[3];
};

#define ANONYMOUS_STATEID ((struct stateid){ 0 })
#define CURRENT_STATEID ((struct stateid){ .seqid = 1 })
#define BYPASS_STATEID ((struct stateid){ UINT32_MAX, { UINT32_MAX, UINT32_MAX, UINT32_MAX } })

struct session_id {
	uint32_t words[4];
};

void put_stateid(struct xdr *xdr, struct stateid stateid);
void put_session_id(struct xdr *xdr, struct session_id session);

/*
 * An operation with no arguments yet. GETFH, LOOKUPP, PUTPUBFH, PUTROOTFH, READLINK, RESTOREFH and
 * SAVEFH need none.
 */
struct op op_plain(uint32_t number);

/* ACCESS, SECINFO_NO_NAME and RECLAIM_COMPLETE. */
struct op op_with_word(uint32_t number, uint32_t word);

/* LINK, LOOKUP, REMOVE, SECINFO, GETXATTR and REMOVEXATTR. */
struct op op_with_name(uint32_t number, const char *name);

/* DELEGRETURN and FREE_STATEID. */
struct op op_with_stateid(uint32_t number, struct stateid stateid);

/* RENEW and DESTROY_CLIENTID. */
struct op op_with_client(uint32_t number, uint64_t client_id);

/* VERIFY and NVERIFY. */
struct op op_with_attributes(uint32_t number, struct attributes4 attributes);

/* ALLOCATE and DEALLOCATE. */
struct op op_with_range(uint32_t number, struct stateid stateid, uint64_t offset, uint64_t length);

struct op op_putfh(struct handle file);
struct op op_getfh(void);
struct op op_lookup(const char *name);
struct op op_getattr(struct bitmap wanted);
struct op op_setattr(struct stateid stateid, struct attributes4 attributes);
struct op op_create(uint32_t type, const char *name, struct attributes4 attributes);
struct op op_mkdir(const char *name);
struct op op_symlink(const char *name, const char *target);
struct op op_mknod(uint32_t type, const char *name, dev_t device, struct attributes4 attributes);
struct op op_remove(const char *name);
struct op op_rename(const char *old_name, const char *new_name);
struct op op_readdir(struct cursor cursor, uint32_t names_count, uint32_t count,
		     struct bitmap wanted);
struct op op_read(struct stateid stateid, uint64_t offset, uint32_t count);
struct op op_read_plus(struct stateid stateid, uint64_t offset, uint32_t count);
struct op op_write(struct stateid stateid, uint64_t offset, const void *data, uint32_t count,
		   uint32_t stable);
struct op op_write_text(struct stateid stateid, uint64_t offset, const char *text); /* FILE_SYNC4 */
struct op op_commit(uint64_t offset, uint32_t count);
struct op op_seek(struct stateid stateid, uint64_t offset, uint32_t content);
struct op op_clone(struct stateid from, struct stateid to, uint64_t from_offset, uint64_t to_offset,
		   uint64_t count);
struct op op_copy(struct stateid from, struct stateid to, uint64_t from_offset, uint64_t to_offset,
		  uint64_t count, bool synchronous);
struct op op_setxattr(uint32_t option, const char *name, const void *value, size_t size);
struct op op_listxattrs(uint64_t cookie, uint32_t count);

/* An open-owner or a lock-owner. */
struct owner {
	uint64_t client_id;
	const char *name;
	uint32_t seqid; /* for its next operation in 4.0 */
};

/* All zero but the name opens a file that exists, to read and write, and denies nothing. */
struct opening {
	const char *name; /* for the claims that have one */
	uint32_t access; /* with the WANT bits; if it has no access bit, both are sent */
	uint32_t deny;
	bool create;
	uint32_t how; /* UNCHECKED4 and the like */
	struct attributes4 attributes;
	uint64_t verifier;
	uint32_t claim;
	uint32_t delegation_type; /* CLAIM_PREVIOUS */
	struct stateid delegation; /* CLAIM_DELEGATE_CUR and CLAIM_DELEG_CUR_FH */
};

struct op op_open(const struct owner *owner, struct opening opening);
struct op op_open_confirm(const struct owner *owner, struct stateid open);
struct op op_open_downgrade(const struct owner *owner, struct stateid open, uint32_t access,
			    uint32_t deny);
struct op op_close(const struct owner *owner, struct stateid open);

/* All zero is a write lock on the whole file that does not wait. */
struct range {
	uint64_t offset;
	uint64_t length; /* 0 is sent as all ones */
	bool shared;
	bool wait;
	bool reclaim;
};

/* LOCK, by a lock-owner that has no stateid for the file yet, and by one that has. */
struct op op_first_lock(const struct owner *opener, struct stateid open, const struct owner *locker,
			struct range range);
struct op op_lock(const struct owner *locker, struct stateid lock, struct range range);
struct op op_lockt(const struct owner *locker, struct range range);
struct op op_locku(const struct owner *locker, struct stateid lock, struct range range);
struct op op_release_lockowner(const struct owner *locker);
struct op op_test_stateid(struct stateid stateid);

enum {
	CALLBACK_PROGRAM = NFS4_CALLBACK,
	CALLBACK_IDENT = 77,
};

/* `address` is a universal address for TCP over IPv4, such as "127.0.0.1.8.1". */
struct op op_setclientid(const char *name, uint64_t verifier, const char *address);
struct op op_setclientid_confirm(uint64_t client_id, uint64_t verifier);

struct channel {
	uint32_t request_max;
	uint32_t reply_max;
	uint32_t cached_max;
	uint32_t operations_max;
	uint32_t slots;
};

struct slot {
	struct session_id session;
	uint32_t number;
	uint32_t seqid;
	bool uncached;
};

struct op op_exchange_id(const char *name, uint64_t verifier, uint32_t flags);
struct op op_create_session(uint64_t client_id, uint32_t sequence, uint32_t flags,
			    struct channel fore);
struct op op_destroy_session(struct session_id session);
struct op op_bind_conn_to_session(struct session_id session, uint32_t direction);
struct op op_backchannel_ctl(uint32_t program);
struct op op_sequence(struct slot slot);
