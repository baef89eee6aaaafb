/*
 * What the files of locks/ share.
 *
 * Mutexes, outermost first: one file's, the hosts', the table's. The first two may be held while a
 * disk is asked, so one slow disk holds up only its own files.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "server/state/hosts.h"
#include "server/state/ranges.h"

enum {
	FILE_BUCKETS = 1024
};

struct owner {
	struct host *host;
	uint64_t number; /* a process, or a share's owner */
	bool shares;
};

/* One owner's part in one file. It lasts while it has a range, a waiter or a share. */
struct holder {
	LIST_ENTRY(holder) neighbours;
	struct owner owner;
	uint32_t state;
	bool monitored;
	struct fsal_open_file *locker;
	enum fsal_lock_type strongest; /* that the locker can take */
	struct ranges ranges;
	unsigned waiters;
	bool has_share;
	struct lock_share share;
};

/* It stays after it has been given its lock, until the client is known to know. */
struct waiter {
	TAILQ_ENTRY(waiter) in_file;
	struct locked_file *file;
	struct holder *holder;
	struct fsal_lock lock;
	void *reminder;
	size_t reminder_length;

	/* Once it has been given the lock. */
	bool granted;
	bool may_know;
	unsigned calls;
	uint64_t next_call;
	struct ranges former; /* what the holder had there, for taking it back */

	/* Guarded by the table's mutex. */
	LIST_ENTRY(waiter) in_table;
	uint64_t ticket;
	struct owner blocker; /* no host if it waits for no client */
};

struct locked_file {
	/* Guarded by the table's mutex. */
	LIST_ENTRY(locked_file) neighbours;
	unsigned references; /* each visitor's, and one while it has holders */

	const struct volume *volume;
	struct fsal_id id;
	_Atomic bool has_waiters;

	pthread_mutex_t lock; /* guards all below, with the holders and waiters */
	bool in_use;
	char *path;
	LIST_HEAD(, holder) holders;
	TAILQ_HEAD(, waiter) waiters; /* the longest waiting first */
};

struct locks {
	struct locks_config config;
	struct hosts *hosts;
	_Atomic unsigned holders;
	_Atomic unsigned ranges;
	_Atomic unsigned waiter_count;
	_Atomic uint64_t refused_at_limit;

	pthread_mutex_t lock; /* the table's: guards all below */
	LIST_HEAD(, locked_file) files[FILE_BUCKETS];
	unsigned file_count;
	LIST_HEAD(, waiter) waiters;
	uint64_t last_ticket;
	pthread_cond_t wake_keeper;
	pthread_t keeper;
	bool keeping;
};

static inline bool same_owner(struct owner a, struct owner b)
{
	return a.host == b.host && a.number == b.number && a.shares == b.shares;
}

/* Of a limit, so that one address cannot leave the others with nothing. */
static inline unsigned for_one_address(unsigned limit)
{
	return limit - limit / 4;
}

/* files.c. A file is locked from its visit until it is left. */
struct locked_file *file_visit(struct locks *locks, const struct place *place);
struct locked_file *file_visit_by_ticket(struct locks *locks, uint64_t ticket);
void file_leave(struct locks *locks, struct locked_file *file);

typedef void file_visitor(struct locks *locks, struct locked_file *file, void *context);
void files_each(struct locks *locks, file_visitor *visit, void *context);

/* The same for those that have waiters, passing over any that is in use. */
void files_each_awaited(struct locks *locks, file_visitor *visit);

/* holders.c */
enum lock_status at_limit(struct locks *locks, const struct lock_client *client, const char *what,
			  unsigned limit);
struct holder *holder_find(const struct locked_file *file, const struct lock_client *client,
			   uint64_t number, bool shares);
enum lock_status holder_get(struct locks *locks, struct locked_file *file,
			    const struct lock_request *request, struct owner owner,
			    struct holder **holder);
enum lock_status holder_equip(struct holder *holder, const struct lock_request *request);
enum lock_status holder_apply(struct locks *locks, struct holder *holder,
			      const struct fsal_lock *lock);
const struct holder *find_blocker(const struct locked_file *file, const struct holder *asker,
				  const struct fsal_lock *lock);
void holder_drop_if_idle(struct locks *locks, struct holder *holder);
void holder_drop(struct locks *locks, struct locked_file *file, struct holder *holder);

/* waiters.c */
struct waiter *waiter_find(const struct locked_file *file, const struct holder *holder,
			   const struct fsal_lock *lock);
enum lock_status waiter_add(struct locks *locks, struct locked_file *file, struct holder *holder,
			    const struct fsal_lock *lock, const struct lock_reminder *reminder);
void waiter_drop(struct locks *locks, struct waiter *waiter);
void waiter_withdraw(struct locks *locks, struct waiter *waiter);
void waiters_settle(struct locks *locks, struct locked_file *file, const struct holder *holder,
		    const struct fsal_lock *lock);
void waiters_serve(struct locks *locks, struct locked_file *file);
file_visitor waiters_poll;
