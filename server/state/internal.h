/*
 * What the files of state/ share.
 *
 * Mutexes, outermost first: one file's, the client table's, the state's own. The first two may be
 * held while a disk is busy, so a slow disk delays only calls for its own files. The state's own is
 * held only briefly.
 *
 * A field marked "shown" is written under both the file's mutex and the state's, and may be read
 * under either. That lets locks_each() run while a disk hangs.
 */
#pragma once

#include <sys/queue.h>

#include "server/state/client_table.h"
#include "server/state/locks.h"
#include "server/state/ranges.h"

enum {
	FILE_BUCKETS = 1024,
	CHANGE_COUNTERS = 4096,
};

struct owner {
	struct client *client;
	struct lock_owner name;
};

/* What one owner holds on one file. It exists while it has a range, a waiter or a share. */
struct holder {
	LIST_ENTRY(holder) neighbours; /* shown */
	LIST_ENTRY(holder) in_lockers; /* while it has a range */
	struct held_file *file;
	struct owner owner;
	uint32_t boot;
	bool monitored;
	struct fsal_open_file *opened; /* owns the kernel's locks */
	enum fsal_lock_type strongest; /* the strongest lock that `opened` allows */
	struct ranges ranges; /* shown */
	unsigned waiters;
	bool has_share; /* shown */
	struct lock_share share; /* shown */
};

/* A blocked lock request. It stays after the grant, until the client has acknowledged that. */
struct waiter {
	TAILQ_ENTRY(waiter) in_file; /* shown */
	struct held_file *file;
	struct holder *holder;
	struct fsal_lock lock;
	void *notice;
	size_t notice_length;

	/* These are used once the lock has been granted. */
	_Atomic bool granted;
	bool may_have_been_told; /* an earlier call to the client may have arrived */
	unsigned calls;
	uint64_t next_call;
	struct ranges former; /* what the holder had in that range, for undoing the grant */

	/* Guarded by the state's mutex. */
	LIST_ENTRY(waiter) in_table;
	uint64_t ticket;
	struct owner blocker; /* has no client if the waiter waits for a local program */
};

/* A file on which a client holds something, or which a call is working on. */
struct held_file {
	/* Guarded by the state's mutex. */
	LIST_ENTRY(held_file) neighbours;
	unsigned references; /* one for each thread that uses it, and one while it has holders */
	struct fsal_inode inode;

	_Atomic bool has_waiters;

	pthread_mutex_t lock; /* guards all below, with the holders and waiters */
	bool in_use;
	char *path; /* shown */
	LIST_HEAD(, holder) holders; /* shown */
	LIST_HEAD(, holder) lockers; /* those that have a range, unlike most that wait */
	TAILQ_HEAD(, waiter) waiters; /* shown; the longest waiting first */
};

struct state {
	struct state_config config;
	struct client_table clients;
	_Atomic unsigned holders;
	_Atomic unsigned ranges;
	_Atomic unsigned waiter_count;
	_Atomic uint64_t refused_at_limit;

	/*
	 * Indexed by inode number. The upper 32 bits count the changes that have begun, and the
	 * lower 32 those that are still running.
	 */
	_Atomic uint64_t changes[CHANGE_COUNTERS];

	pthread_mutex_t lock; /* guards all below */
	LIST_HEAD(, held_file) files[FILE_BUCKETS];
	unsigned file_count;
	LIST_HEAD(, waiter) waiters;
	uint64_t last_ticket;
	pthread_cond_t wake_thread;
	pthread_t thread;
	bool running;
};

static inline bool same_name(const struct lock_owner *a, const struct lock_owner *b)
{
	return a->digest[0] == b->digest[0] && a->digest[1] == b->digest[1];
}

static inline bool same_owner(struct owner a, struct owner b)
{
	return a.client == b.client && same_name(&a.name, &b.name);
}

/* The part of a limit that one address may use, so that it cannot leave the others nothing. */
static inline unsigned for_one_address(unsigned limit)
{
	return limit - limit / 4;
}

/* file_table.c. Acquiring a file locks it, and adds it to the table if need be. */
struct held_file *file_table_acquire(struct state *state, const struct fsal_inode *inode);
struct held_file *file_table_acquire_by_ticket(struct state *state, uint64_t ticket);
void file_table_release(struct state *state, struct held_file *file);

typedef void file_visitor(struct state *state, struct held_file *file, void *context);

/* Visits the files on which a client at `holder` holds something, or all of them if it is NULL. */
void file_table_each(struct state *state, const struct address *holder, file_visitor *visit,
		     void *context);

/* Visits the files that have waiters. It passes over any that another thread has locked. */
void file_table_each_awaited(struct state *state, file_visitor *visit);

/* holders.c */
enum lock_status holder_refuse_at_limit(struct state *state, const struct state_client_id *client,
					const char *what, unsigned limit);
enum lock_status holder_status_of(enum fsal_error error);
struct holder *holder_find(const struct held_file *file, const struct lock_request *request);
enum lock_status holder_get(struct state *state, struct held_file *file,
			    const struct lock_request *request, struct holder **holder);
enum lock_status holder_open(struct holder *holder, const struct lock_request *request);
enum lock_status holder_apply(struct state *state, struct holder *holder,
			      const struct fsal_lock *lock);
void holder_set_share(struct state *state, struct holder *holder, const struct lock_share *share);
const struct holder *holder_blocking(const struct held_file *file, const struct holder *asker,
				     const struct fsal_lock *lock);
void holder_free(struct state *state, struct holder *holder);
void holder_free_if_idle(struct state *state, struct holder *holder);

/* waiters.c */
struct waiter *waiter_find(const struct held_file *file, const struct holder *holder,
			   const struct fsal_lock *lock);
enum lock_status waiter_add(struct state *state, struct held_file *file, struct holder *holder,
			    const struct fsal_lock *lock, const struct lock_notice *notice);
void waiter_withdraw(struct state *state, struct waiter *waiter);
void waiters_drop_with_holder(struct state *state, struct held_file *file, struct holder *holder);
void waiters_drop_superseded(struct state *state, struct held_file *file,
			     const struct holder *holder, const struct fsal_lock *lock);
void waiters_serve(struct state *state, struct held_file *file, const struct fsal_lock *changed);
file_visitor waiters_poll;
