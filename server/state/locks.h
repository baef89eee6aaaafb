/*
 * Byte-range locks and share reservations. A lock is a real one on the file, so local programs see
 * it. Any thread may call anything here, and it may block unless a function says otherwise.
 */
#pragma once

#include "server/state/state.h"

enum {
	LOCK_HOLDERS_MAX = 16384,
	LOCK_RANGES_MAX = 65536,
	LOCK_RANGES_PER_HOLDER = 4096,
	LOCK_WAITERS_MAX = 4096,
	LOCK_OWNER_MAX = 1024, /* bytes in the name of a lease's owner */
};

enum lock_status {
	LOCK_GRANTED,
	LOCK_DENIED,
	LOCK_BLOCKED,
	LOCK_DEADLOCK,
	LOCK_IN_GRACE,
	LOCK_TRY_LATER, /* someone is giving up a delegation or a kernel lease on the file */
	LOCK_GONE, /* the open that the request names has been closed */
	LOCK_NO_ROOM,
	LOCK_READ_ONLY,
	LOCK_FAILED,
};

/* What tells one of a client's owners from the others. */
struct lock_owner {
	uint64_t digest[2];
	int32_t process; /* only for showing; 0 if there is none */
};

struct lock_owner locks_owner_from(const void *bytes, size_t length, int32_t process);

struct lock_request {
	struct state_client_id client;
	struct lock_owner owner;
	struct lease_owner *leased; /* the same owner if it belongs to a lease, or else NULL */
	const struct lease *lease;
	uint32_t boot; /* the client's own number for its present boot, or 0 */
	bool monitored; /* the client is to be told of a restart */
	bool reclaim;
	struct fsal_inode inode;
	struct state_handle handle;
	const char *export_path; /* for messages */
	struct fsal_file *file; /* NULL for an unlock, cancel or unshare, as the file may be gone */
	struct fsal_lock lock;
};

/*
 * Byte ranges
 */

struct lock_conflict {
	struct fsal_lock lock;
	int32_t process; /* 0 if it is unknown */
	uint32_t lease; /* the number of the lease that holds it, or 0 */
	uint32_t owner_length;
	uint8_t owner[LOCK_OWNER_MAX];
};

/* Sets *conflict with LOCK_DENIED. */
enum lock_status locks_test(struct state *state, const struct lock_request *request,
			    struct lock_conflict *conflict);

/* If `notice` is given, a conflict gives LOCK_BLOCKED, and the lock is granted later. */
enum lock_status locks_lock(struct state *state, const struct lock_request *request,
			    const struct lock_notice *notice);
enum lock_status locks_unlock(struct state *state, const struct lock_request *request);

/* LOCK_DENIED if it is too late, as the client has accepted the lock. */
enum lock_status locks_cancel(struct state *state, const struct lock_request *request);

/* The outcome of the call that tells a waiting client that its lock is granted. */
enum lock_answer {
	LOCK_ACCEPTED,
	LOCK_REFUSED,
	LOCK_UNANSWERED, /* it may have arrived */
	LOCK_UNDELIVERED,
};

/* `from` is NULL if the answer came as the reply to our own call. */
void locks_grant_answered(struct state *state, uint64_t ticket, const struct address *from,
			  enum lock_answer answer);

/*
 * Share reservations, with which a DOS or Windows program keeps others from opening a file
 */

enum lock_share_right {
	SHARE_READ = 1,
	SHARE_WRITE = 2,
};

struct lock_share {
	unsigned access;
	unsigned deny;
};

enum lock_status locks_share(struct state *state, const struct lock_request *request,
			     const struct lock_share *share);
enum lock_status locks_unshare(struct state *state, const struct lock_request *request);

/* Freeing all that a client holds or waits for. Both give the number of holders freed. */

/*
 * Call it when the client `name` has restarted. Locks that it has taken since, under the boot
 * number `boot`, are kept. If `boot` is 0, all are freed.
 */
unsigned locks_release(struct state *state, const struct address *address, const char *name,
		       uint32_t boot);

/*
 * Takes all away from every client and lease at the address. False, with nothing freed, if the
 * state directory cannot be written, since the clients could then reclaim them after a restart.
 */
bool locks_revoke(struct state *state, const struct address *address, unsigned *count);

/*
 * Listing and statistics. Neither waits for a disk.
 */

struct lock_listed {
	enum {
		LISTED_HELD,
		LISTED_WAITING,
		LISTED_SHARE,
		LISTED_DELEGATION, /* `share.access` tells its kind */
	} kind;
	const struct address *address;
	const char *name;
	int32_t process;
	const char *path;
	struct fsal_lock lock;
	struct lock_share share;
};

/* `visit` must not block or use the state. */
void locks_each(struct state *state, void (*visit)(void *context, const struct lock_listed *listed),
		void *context);

struct locks_stats {
	unsigned holders;
	unsigned ranges;
	unsigned waiters;
	unsigned hosts;
	unsigned grace_seconds_left;
	uint64_t refused_at_limit;
};

struct locks_stats locks_stats(struct state *state);
