/*
 * Clients' locks: who holds what, who waits, and who must be told of a restart. A lock is a real
 * one on the file. Any thread may call anything here, and all of it may block.
 */
#pragma once

#include "server/exports/exports.h"

enum {
	LOCK_NAME_MAX = 255,
	LOCK_HOLDERS_MAX = 16384,
	LOCK_RANGES_MAX = 65536,
	LOCK_RANGES_PER_HOLDER = 4096,
	LOCK_WAITERS_MAX = 4096,
	LOCK_HOSTS_MAX = 1024,
	LOCK_HOSTS_PER_ADDRESS = 64,
};

enum lock_status {
	LOCK_GRANTED,
	LOCK_DENIED,
	LOCK_BLOCKED,
	LOCK_DEADLOCK,
	LOCK_IN_GRACE,
	LOCK_NO_ROOM,
	LOCK_READ_ONLY,
	LOCK_FAILED,
};

/*
 * A machine. Several may share an address, and then differ in their names. One that reaches us at
 * two of our addresses takes us for two servers, and so counts as two.
 */
struct lock_client {
	struct address address;
	struct address asked; /* our own, as it knows it */
	char name[LOCK_NAME_MAX + 1];
};

struct lock_request {
	struct lock_client client;
	int32_t process; /* with the client and the realm, the owner */
	uint32_t realm; /* Linux numbers processes afresh for each version and transport */
	uint32_t state; /* the client's own number for its present boot, or 0 */
	bool monitored; /* it is to be told of a restart */
	bool reclaim;
	const struct place *place;
	struct fsal_file *file; /* NULL for what only lets go, as the file may be gone */
	struct fsal_lock lock;
};

/* Whatever the protocol needs to call a waiter back: copied, and handed back as it is. */
struct lock_reminder {
	const void *data;
	size_t length;
};

/* How a call to a client ended. */
enum lock_answer {
	LOCK_ACCEPTED,
	LOCK_REFUSED,
	LOCK_UNANSWERED, /* it may have arrived */
	LOCK_UNDELIVERED,
};

/* Both only begin a call: they neither block nor come back here before they return. */
struct lock_callbacks {
	void *context;

	/* To be followed by locks_grant_answered(). */
	void (*grant)(void *context, const struct lock_client *client,
		      struct lock_reminder reminder, uint64_t ticket);

	/* To be followed by locks_notice_answered(). */
	void (*notify)(void *context, const struct lock_client *client, uint32_t state,
		       uint64_t ticket);
};

struct locks_config {
	const struct state_dir *state;
	struct fsal_backend *backend;
	const char *boot_id; /* empty if it is unknown */
	unsigned grace_seconds;
	unsigned holder_limit; /* at most LOCK_HOLDERS_MAX; each takes a descriptor */
	struct lock_callbacks callbacks;
};

struct locks;

/* NULL, with the reason logged. No callback is made until locks_start(). */
struct locks *locks_new(const struct locks_config *config);

/* Begins the grace period, if any client held a lock, and starts a thread. */
bool locks_start(struct locks *locks);

/* Ends that thread. */
void locks_stop(struct locks *locks);

/* The locks go, but their holders are told at the next start. */
void locks_free(struct locks *locks);

/* Byte ranges */

struct lock_conflict {
	struct fsal_lock lock;
	int32_t process; /* 0 if it is unknown */
};

/* Sets *conflict with LOCK_DENIED. */
enum lock_status locks_test(struct locks *locks, const struct lock_request *request,
			    struct lock_conflict *conflict);

/* With a reminder it waits if it has to, which is LOCK_BLOCKED. Asking again changes nothing. */
enum lock_status locks_lock(struct locks *locks, const struct lock_request *request,
			    const struct lock_reminder *reminder);
enum lock_status locks_unlock(struct locks *locks, const struct lock_request *request);

/* LOCK_DENIED if it is too late, as the client has accepted the lock. */
enum lock_status locks_cancel(struct locks *locks, const struct lock_request *request);

/* `from` is NULL if the answer came back on our own call. */
void locks_grant_answered(struct locks *locks, uint64_t ticket, const struct address *from,
			  enum lock_answer answer);

/* Shares, with which a DOS or Windows program keeps others from opening a file */

enum lock_share_right {
	SHARE_READ = 1,
	SHARE_WRITE = 2,
};

struct lock_share {
	uint64_t owner; /* any number that tells the client's shares apart */
	unsigned access;
	unsigned deny;
};

enum lock_status locks_share(struct locks *locks, const struct lock_request *request,
			     const struct lock_share *share);
enum lock_status locks_unshare(struct locks *locks, const struct lock_request *request,
			       uint64_t owner);

/* Recovery */

/* The number for this start of the server, which is odd. */
uint32_t locks_state(const struct locks *locks);

/* For a reclaim that must wait: prolongs the grace period. False if it may not reclaim. */
bool locks_await_reclaim(struct locks *locks, const struct lock_client *client);

void locks_notice_answered(struct locks *locks, uint64_t ticket);

/*
 * Frees what the client at `address` holds or waits for, and returns how many holders that were.
 * A `name` narrows that to one machine. A `state` spares what was taken under it.
 */
unsigned locks_release(struct locks *locks, const struct address *address, const char *name,
		       uint32_t state);

/* Looking on */

struct lock_listed {
	enum {
		LISTED_HELD,
		LISTED_WAITING,
		LISTED_SHARE
	} kind;
	const struct lock_client *client;
	int32_t process;
	const char *path;
	struct fsal_lock lock;
	struct lock_share share;
};

/* `visit` must not use the locks. */
void locks_each(struct locks *locks, void (*visit)(void *context, const struct lock_listed *listed),
		void *context);

struct locks_stats {
	unsigned holders;
	unsigned ranges;
	unsigned waiters;
	unsigned hosts;
	unsigned grace_seconds_left;
	uint64_t refused_at_limit;
};

struct locks_stats locks_stats(struct locks *locks);
