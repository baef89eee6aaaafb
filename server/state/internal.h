/*
 * What the files of state/ share.
 *
 * Mutexes, outermost first: one file's, a lease's `record_lock`, the client table's or the
 * records' or that of the grace files, the state's own, one lease's, and a shard of a hash table.
 * The first three may be held while a disk is busy, so a slow disk delays only calls for its own
 * files. The rest are held only briefly.
 *
 * A field marked "shown" is written under both the file's mutex and that of its shard, and may be
 * read under either. That lets locks_each() run while a disk hangs.
 */
#pragma once

#include <string.h>
#include <sys/queue.h>

#include "server/state/change_table.h"
#include "server/state/client_table.h"
#include "server/state/grace_files.h"
#include "server/state/lease_table.h"
#include "server/state/ranges.h"

enum {
	RECENT_RECALLS = 4096,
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
	struct lease_owner *leased; /* NULL for the lock manager's owners */
	uint32_t boot;
	bool monitored;
	struct fsal_open_file *opened; /* owns the kernel's locks */
	enum fsal_lock_type strongest; /* the strongest lock that `opened` allows */
	struct ranges ranges; /* shown */
	unsigned waiters;
	bool has_share; /* shown */
	struct lock_share share; /* shown */
	struct store_ref record;
};

/*
 * A blocked lock request. It stays after the grant, until the client has acknowledged that. A
 * lease's waiter is never given the lock: it is told to ask again, and then counts as granted.
 */
struct waiter {
	TAILQ_ENTRY(waiter) in_file; /* shown */
	struct held_file *file;
	struct holder *holder;
	struct fsal_lock lock;
	void *notice;
	size_t notice_length;
	struct store_ref record;

	/* These are used once the lock has been granted. */
	_Atomic bool granted;
	bool may_have_been_told; /* an earlier call to the client may have arrived */
	unsigned calls;
	uint64_t next_call; /* for a lease's waiter, when it is given up */
	struct ranges former; /* what the holder had in that range, for undoing the grant */

	/* Guarded by the state's mutex. */
	LIST_ENTRY(waiter) in_table;
	uint64_t ticket;
	struct owner blocker; /* has no client if the waiter waits for a lease or a local program */
};

/* A file on which a client holds something, or which a call is working on. */
struct held_file {
	/* Guarded by the mutex of its shard. */
	struct hash_entry entry;
	unsigned references; /* one for each thread or holding that uses it, and one for all holders
			      */
	struct fsal_inode inode;

	_Atomic bool has_waiters;

	pthread_mutex_t lock; /* guards all below, with the holders and waiters */
	bool in_use;
	_Atomic bool detached; /* it is restored, but has no descriptors yet; may be read without */
	uint8_t handle_length;
	uint8_t handle[STATE_HANDLE_MAX];
	struct grace_file
		*in_grace_files; /* NULL unless it has had a lock or a share reservation */
	char *path; /* shown */
	LIST_HEAD(, holder) holders; /* shown */
	LIST_HEAD(, holder) lockers; /* those that have a range, unlike most that wait */
	TAILQ_HEAD(, waiter) waiters; /* shown; the longest waiting first */
	LIST_HEAD(, holding) opens; /* shown */
	LIST_HEAD(, holding) delegations; /* shown */
	struct pin *pin; /* shown */
	unsigned writers; /* opens with SHARE_WRITE */
	unsigned deniers; /* shown; opens that deny anything */
};

struct delegation {
	LIST_ENTRY(delegation) neighbours; /* these two are guarded by the state's mutex */
	bool being_revoked;
	struct holding *holding;
	struct fsal_open_file *_Atomic in_kernel; /* NULL if the kernel does not know of it */
	uint64_t ctime; /* of the file, when it was given */
	_Atomic uint64_t deadline; /* for its return; 0 until it is recalled */
	_Atomic uint64_t next_recall; /* UINT64_MAX once the client has acknowledged one */
	size_t notice_length;
	uint8_t notice[];
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by what guards them */
struct state {
	struct state_config config;
	struct client_table clients;
	struct lease_table leases;
	struct change_table change_values;
	struct grace_files grace_files;
	struct store_ref run_record;
	uint64_t restored_at;
	_Atomic unsigned detached_files;
	bool is_reattaching;
	bool skips_lock_grace; /* these two: what the last daemon knew has all been restored */
	bool skips_lease_grace;
	struct hash_table files;
	struct hash_table holdings; /* by the keys of their stateids */
	struct hash_table holdings_by_owner; /* and file */
	_Atomic unsigned holders;
	_Atomic unsigned ranges;
	_Atomic unsigned waiter_count;
	_Atomic uint64_t refused_at_limit;
	_Atomic unsigned deniers; /* opens and share reservations that deny anything */
	_Atomic unsigned delegation_count;
	_Atomic unsigned descriptors; /* of pins and of the kernel's delegations */
	_Atomic uint64_t opens_without_descriptor;
	_Atomic uint64_t recalls;
	_Atomic uint64_t revocations;

	/* Indexed by a hash of the inode. Each has the upper half of that, and a time in seconds.
	 */
	_Atomic uint64_t recent_recalls[RECENT_RECALLS];

	/*
	 * Indexed by inode number. The upper 32 bits count the changes that have begun, and the
	 * lower 32 those that are still running.
	 */
	_Atomic uint64_t changes[CHANGE_COUNTERS];

	pthread_mutex_t lock; /* guards all below */
	LIST_HEAD(, delegation) delegations;
	_Atomic uint64_t delegations_ended; /* may be read without the mutex */
	pthread_cond_t delegation_ended;
	LIST_HEAD(, waiter) waiters;
	uint64_t last_ticket;
	pthread_cond_t wake_thread;
	pthread_t thread;
	bool running;
	_Atomic bool has_work; /* the thread is to go round again; may be set without the mutex */
};

static inline bool same_name(const struct lock_owner *a, const struct lock_owner *b)
{
	return a->digest[0] == b->digest[0] && a->digest[1] == b->digest[1];
}

static inline bool same_owner(struct owner a, struct owner b)
{
	return a.client == b.client && same_name(&a.name, &b.name);
}

/* file_table.c. Acquiring a file locks it, and adds it to the table if need be. */
uint64_t file_table_key(const struct fsal_inode *inode);
struct held_file *file_table_acquire(struct state *state, const struct fsal_inode *inode);
struct held_file *file_table_acquire_by_ticket(struct state *state, uint64_t ticket);
void file_table_release(struct state *state, struct held_file *file);

/* These two only count a reference to a file that the caller already has. */
void file_table_hold(struct state *state, struct held_file *file);
void file_table_drop(struct state *state, struct held_file *file);

/* Acquires a file to which the caller has a reference. */
void file_table_acquire_held(struct state *state, struct held_file *file);

/* Locks the inode's shard, and returns its file or NULL. Only shown fields may be read. */
struct held_file *file_table_peek(struct state *state, const struct fsal_inode *inode,
				  struct hash_shard **shard);

static inline struct hash_shard *lock_shown(struct state *state, const struct held_file *file)
{
	return hash_lock(&state->files, file->entry.key);
}

static inline void file_note_handle(struct held_file *file, struct state_handle handle)
{
	file->handle_length = (uint8_t)handle.length;
	if (handle.length)
		memcpy(file->handle, handle.bytes, handle.length);
}

/* Notes the file's path for the listing, unless it has one. */
void file_table_name(struct state *state, struct held_file *file, struct fsal_file *found,
		     const char *export_path);

/* Gives the file this path, which it takes over, in place of any that it has. */
void file_table_rename(struct state *state, struct held_file *file, char *path);
char *file_table_path_of(struct fsal_file *found, const char *export_path);

typedef void file_visitor(struct state *state, struct held_file *file, void *context);

/* Visits the files that have a holder at this address, or at any if it is NULL. */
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
void holder_set_ranges(struct state *state, struct holder *holder, struct ranges next);
uint64_t holder_descriptor_key(const struct holder *holder);
void holder_close(struct holder *holder);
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
void waiter_resume_grant(struct state *state, struct waiter *waiter, unsigned calls);
void waiter_withdraw(struct state *state, struct waiter *waiter);
void waiters_drop_with_holder(struct state *state, struct held_file *file, struct holder *holder);
void waiters_drop_superseded(struct state *state, struct held_file *file,
			     const struct holder *holder, const struct fsal_lock *lock);
void waiters_serve(struct state *state, struct held_file *file, const struct fsal_lock *changed);
file_visitor waiters_poll;

/* changes.c */
bool changes_are_running(const struct state *state, const struct fsal_attr *attr);

/* pins.c. `found` may be NULL if the file has a pin already, or needs none. */
enum fsal_error pin_adjust(struct state *state, struct held_file *file, struct fsal_file *found,
			   bool needed, bool writable);
bool descriptor_take(struct state *state);
void pin_adopt(struct state *state, struct held_file *file, const struct state_place *place);

/* holdings.c. The caller holds the file's mutex. */
struct holding *holding_of_owner(const struct lease_owner *owner, const struct held_file *file);
struct holding *holding_new(struct lease *lease, struct held_file *file, enum holding_kind kind,
			    struct lease_owner *owner);
void holding_publish(struct holding *holding);
void holding_discard(struct holding *holding);
void holding_set_share(struct holding *open, struct lock_share share);
struct holder *holding_holder(const struct holding *locks);
void holding_revoke(struct holding *holding);
void holding_dispose(struct holding *holding);

/* Ends what the lease holds in the file, if it has lapsed or ended. False if it may keep that. */
bool holdings_evict(struct held_file *file, struct lease *lease);
bool holdings_evict_blockers(struct held_file *file, const struct holder *asker,
			     const struct fsal_lock *lock);

/* delegations.c. The first needs the file's mutex, and is true if no delegation is in the way. */
bool delegations_recall(struct state *state, struct held_file *file, const struct lease *asker,
			unsigned access);

/* Sends the recalls that are due, and returns whether any delegation is overdue. */
bool delegations_tick(struct state *state);
void delegations_revoke_overdue(struct state *state);

/* These two need the file's mutex. The second recalls those that may have missed a change. */
void delegation_publish(struct holding *holding, struct lock_notice notice, uint64_t ctime);
void delegations_verify(struct state *state, struct held_file *file, struct fsal_file *found);

/* opens.c. Whether another's open or share reservation is in the way. Needs the file's mutex. */
bool shares_conflict(struct held_file *file, const struct holder *asker,
		     const struct lock_share *share);

/* requests.c. The caller holds the file's mutex. */
enum lock_status locks_take(struct state *state, struct held_file *file,
			    const struct lock_request *request, const struct lock_notice *notice);
enum lock_status locks_set(struct state *state, struct held_file *file, struct holder *holder,
			   const struct fsal_lock *lock);
enum lock_status locks_find_conflict(const struct held_file *file,
				     const struct lock_request *request,
				     struct lock_conflict *conflict);

/* reaper.c */
void reaper_tick(struct state *state);
void reaper_free_lease(struct lease *lease);

/* reattach.c. Opens and locks the restored files again, as far as their disks answer in time. */
void reattach_files(struct state *state);

/* Tells the request's owner that its locks on the file are gone. Needs the file's mutex. */
void reattach_report_loss(struct state *state, struct held_file *file,
			  const struct lock_request *request, const char *why);

/* restore.c. It is part of state_new(). */
void restore_run(struct state *state);
