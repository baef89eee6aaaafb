/*
 * What a lease holds under stateids: opens, one owner's locks in a file, and delegations. Any
 * thread may call anything here, and it may block unless a function says otherwise.
 */
#pragma once

#include <sys/queue.h>

#include "server/base/hash_table.h"
#include "server/state/leases.h"

/*
 * Owners (owners.c). None of this blocks.
 */

enum holding_kind {
	HOLDING_OPEN = 1,
	HOLDING_LOCKS = 2,
	HOLDING_DELEGATION = 4,
};

/* The owner of opens, or of locks. In version 4.0 it outlasts its holdings for a lease's time. */
struct lease_owner {
	/* For the protocol, which numbers each owner's calls in version 4.0. */
	pthread_mutex_t turn; /* guards the next seven */
	uint32_t seqid;
	bool has_seqid;
	void *last_reply; /* freed with the owner */
	uint32_t last_reply_length;
	uint64_t closing; /* the key of the last stateid that it has begun to close, or 0 */
	struct store_ref record;
	uint64_t unconfirmed_open; /* the key of its stateid, or 0 */
	_Atomic bool confirmed;

	struct lease *lease;
	struct lock_owner name;
	enum holding_kind kind;

	/* These are private to state/, and guarded by the lease's mutex. */
	struct hash_entry by_name;
	struct hash_entry by_last_close; /* its key is 0 if it is in no table */
	TAILQ_ENTRY(lease_owner) in_idle;
	uint64_t idle_since;
	unsigned users;

	uint32_t length;
	uint8_t bytes[];
};

struct owner_name {
	enum holding_kind kind;
	const void *bytes;
	uint32_t length; /* at most LOCK_OWNER_MAX */
};

/* What tells the owner's locks from all others, whether or not the owner exists. */
struct lock_owner owner_digest(const struct lease *lease, struct owner_name name);

/* Each gives NULL or an owner to release. The first fails only at a limit. */
struct lease_owner *owner_get(struct lease *lease, struct owner_name name);
struct lease_owner *owner_find(struct lease *lease, struct owner_name name);

/* Finds the owner that closed this stateid last, for a CLOSE that is sent again in version 4.0. */
struct lease_owner *owner_find_by_close(struct state *state, uint64_t key);

/* Saves the protocol's part for a restart. It needs `turn`, and may block (save.c). */
void owner_save(struct lease_owner *owner);

void owner_hold(struct lease_owner *owner);

/* Accepts NULL. */
void owner_release(struct lease_owner *owner);

/*
 * Holdings (holdings.c)
 */

enum holding_status {
	HOLDING_IN_FORCE,
	HOLDING_REVOKED, /* a delegation that was not returned in time, or locks lost at a restart
			  */
	HOLDING_ENDED,
};

/* Whoever has found a holding may read the first part of it. */
struct holding {
	enum holding_kind kind;
	_Atomic enum holding_status status;
	_Atomic uint32_t seqid;
	_Atomic uint8_t access; /* of an open or a delegation, as a mask of enum lock_share_right */
	struct lease *lease;
	struct lease_owner *owner; /* NULL for a delegation */
	struct holding *open; /* only for locks: the open that they were first taken under */

	/* These are private to state/. */
	struct hash_entry by_key;
	struct hash_entry by_owner;
	struct held_file *file;
	struct delegation *delegation;
	LIST_ENTRY(holding) in_lease;
	LIST_ENTRY(holding) in_file; /* for locks, in the list of their open */
	LIST_HEAD(, holding) locks;
	_Atomic unsigned references;
	struct store_ref record;
	_Atomic uint64_t revoked_at;
	uint64_t granted_to; /* the last call that was given an open or a delegation */
	uint16_t shares; /* a bit for each pair of access and deny that has been opened */
	uint8_t deny;
};

/* Gives NULL or a holding to release. These four never block. */
struct holding *holding_find(struct state *state, uint64_t key);

/* Accepts NULL. */
void holding_release(struct holding *holding);

bool holding_is_on(const struct holding *holding, const struct fsal_inode *inode);
struct stateid holding_stateid(const struct holding *holding);

/* Moves the stateid on after a change. Its seqid is never 0, which means "the latest". */
static inline void holding_advance(struct holding *holding)
{
	if (++holding->seqid == 0)
		holding->seqid++;
}

/* Closes an open and frees its locks, or takes a delegation back. False if it has ended already. */
bool holding_end(struct holding *holding);

/*
 * Opens (opens.c)
 */

struct open_request {
	struct lease_owner *owner;
	struct lock_share share;
	bool is_new; /* the file has just been made, so "try later" would have it made twice */
	struct fsal_inode inode;
	struct fsal_file *file;
	struct state_handle handle;
	uint64_t call; /* 0, or a number: if that call is settled, it gets the same open again */
	const char *export_path; /* for messages */

	/* Optional. Runs once nothing else can keep the open from being granted. */
	enum fsal_error (*before_grant)(void *context);
	void *context;
};

/*
 * Opens the file, or adds to the owner's open of it. It gives FSAL_EXIST if a share reservation is
 * in the way, and FSAL_TRY_LATER while a delegation is being recalled, or at a limit.
 */
enum fsal_error open_grant(const struct open_request *request, struct stateid *stateid);

/* Gives the stateid of the owner's open, if it has been opened with just that share. */
bool open_is_held(const struct open_request *request, struct stateid *stateid);

/* Moves the stateid on, as version 4.0 does when the client confirms its first open. */
void open_confirm(struct holding *open);

/* False unless the share is made up of ones that were opened. */
bool open_downgrade(struct holding *open, struct lock_share share);

/*
 * For I/O that no open covers. Gives FSAL_EXIST if an open other than `own`, which may be NULL, or
 * a share reservation denies this access.
 */
enum fsal_error opens_allow(struct state *state, const struct fsal_inode *inode, unsigned access,
			    const struct holding *own, bool nowait);

/*
 * Pins (pins.c). A pin is the descriptor that keeps an open file usable after it has been removed.
 */

struct pin {
	struct fsal_open_file *opened;
	bool writable;
	_Atomic unsigned references;
	struct state *state;
};

/* Gives NULL or a pin to release. Never blocks. */
struct pin *pin_find(struct state *state, const struct fsal_inode *inode);

/* Accepts NULL. */
void pin_release(struct pin *pin);

/*
 * A file without a name cannot be opened again after a crash, so its pin has to be in systemd's
 * store. While the first is true, call the second before a file loses a name.
 */
bool pins_need_notice(const struct state *state);
void pin_note_unnaming(struct state *state, const struct fsal_inode *inode);

/*
 * Locks under an open (lease_locks.c). These fill in the request's client and owner.
 */

/*
 * With LOCK_DENIED this sets *conflict, and if `notice` is given, the client is told when the lock
 * may be free.
 */
enum lock_status lease_lock(struct holding *open, struct lease_owner *owner,
			    struct lock_request *request, const struct lock_notice *notice,
			    struct lock_conflict *conflict, struct stateid *stateid);
enum lock_status lease_unlock(struct holding *locks, const struct fsal_lock *range);
enum lock_status lease_test_lock(struct lease *lease, struct owner_name name,
				 struct lock_request *request, struct lock_conflict *conflict);

/* These two end stateids of locks. They give false if any range is still locked. */
bool lease_free_locks(struct holding *locks);
bool lease_free_lock_owner(struct lease_owner *owner);

/*
 * Delegations (delegations.c)
 */

/* Whether delegation_grant() can ever succeed on this volume. Never blocks. */
bool delegations_are_possible(const struct state *state, const struct fsal_volume *volume);

/*
 * Gives a delegation for the request's access, if nobody else is likely to want the file. The
 * notice is for the recall. Returns NULL or a holding to release.
 */
struct holding *delegation_grant(const struct open_request *request, struct lock_notice notice);

/* Takes back one that the request's call was given before a restart, and never told its client of.
 */
void delegation_withdraw(const struct open_request *request);

/*
 * Recalls the delegations that are in the way of this access, and waits a moment for them. It gives
 * FSAL_TRY_LATER if one is still held. `asker` may be NULL. For SHARE_WRITE, call it after
 * state_begin_change(), so that no new one is given.
 */
enum fsal_error delegations_break(struct state *state, const struct fsal_inode *inode,
				  const struct lease *asker, unsigned access, bool nowait);

/* Whether a client of version 4.0 at this address has a delegation of the file. Never blocks. */
bool delegation_is_held_from(struct state *state, const struct fsal_inode *inode,
			     const struct address *address);

/* False if there is none, and then none can miss a change of names either. Never blocks. */
bool delegations_may_exist(const struct state *state);

void delegation_recall_acknowledged(struct state *state, uint64_t key);
