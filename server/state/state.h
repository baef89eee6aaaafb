/*
 * What clients hold on files, for every protocol. Any thread may call anything here, and it may
 * block unless a function says otherwise.
 *
 *	client	a machine that uses the lock manager
 *	lease	an NFSv4 client, which keeps what it holds by calling regularly
 *	owner	a process or an open file of either, which its protocol names by any bytes
 *	file	an inode, whichever export and handle lead to it
 *
 * All of it is mirrored in the live state, from which the next daemon restores it. If that is lost,
 * as at a reboot, there is one grace period instead, in which those who are recorded in the state
 * directory reclaim what they held. locks.h has the locks, and holdings.h what leases hold.
 */
#pragma once

#include <stdatomic.h>

#include "fsal/fsal.h"
#include "server/base/address.h"
#include "server/base/state_dir.h"
#include "server/base/store.h"

enum {
	STATE_NAME_MAX = 255,
	STATE_HANDLE_MAX = 64,
};

/*
 * Several machines may share an address, and then differ in their names. One that reaches us at two
 * of our addresses takes us for two servers, and so counts as two clients.
 */
struct state_client_id {
	struct address address;
	struct address asked; /* the server's address, as the client knows it */
	char name[STATE_NAME_MAX + 1];
};

/* A file handle, by which a file is found again after a restart. */
struct state_handle {
	const uint8_t *bytes;
	uint32_t length;
};

struct state_place {
	struct fsal_volume *volume;
	struct fsal_id id;
};

struct state_locator {
	void *context;

	/*
	 * Gives FSAL_TRY_LATER while the disk is absent or hangs, for which it waits only so long.
	 * *export_path is set even then, and lasts as long as the state.
	 */
	enum fsal_error (*locate)(void *context, struct state_handle handle,
				  struct state_place *place, const char **export_path);
};

/* Whatever the protocol needs to call a waiter back. It is saved, so it holds no pointer. */
struct lock_notice {
	const void *data;
	size_t length;
};

/* These only start a call to a client. They must not block, or call back into the state. */
struct state_callbacks {
	void *context;

	/* A waiter has its lock. Report the answer with locks_grant_answered(). */
	void (*grant)(void *context, const struct state_client_id *client,
		      struct lock_notice notice, uint64_t ticket);

	/* The server has restarted. Report an answer with state_restart_acknowledged(). */
	void (*notify)(void *context, const struct state_client_id *client, uint32_t nsm_number,
		       uint64_t ticket);
};

struct stateid {
	uint64_t key; /* its upper half is the number of the lease */
	uint32_t seqid;
};

/* The same holds for these. Each is given the number of a lease. */
struct lease_callbacks {
	void *context;

	/* Asks for a delegation back. Report an answer with delegation_recall_acknowledged(). */
	void (*recall)(void *context, uint32_t lease, struct stateid stateid,
		       struct lock_notice notice);

	/* A lock that the client has been denied seems to be free now. */
	void (*lock_is_free)(void *context, uint32_t lease, struct lock_notice notice);

	/* The lease has ended, and holds nothing any more. This may release the lease. */
	void (*ended)(void *context, uint32_t lease);
};

enum delegation_policy {
	DELEGATE_NEVER,
	DELEGATE_IF_KERNEL_DOES, /* so that no local change is missed */
	DELEGATE_ALWAYS,
};

struct lease_config {
	unsigned seconds; /* 0 if NFSv4 is not served */
	unsigned descriptor_limit; /* for open files, and for the kernel's delegations */
	enum delegation_policy delegations;
	struct lease_callbacks callbacks;
};

struct state_config {
	const struct state_dir *state_dir;
	struct fsal_backend *backend;
	const char *boot_id; /* empty if it is unknown */
	unsigned grace_seconds; /* of the lock manager; 0 if that is not served */
	unsigned holder_limit; /* at most LOCK_HOLDERS_MAX; each takes a descriptor */
	struct state_callbacks callbacks;
	struct lease_config leases;
	struct store *store; /* may be NULL */
	struct state_locator locator;
	bool trusts_grace_files; /* the last daemon was of a release that keeps that list */
	bool may_move; /* a standby can take its place, so the grace period is kept short */

	/* Another machine's device numbers mean nothing here, so its files are waited for. */
	uint64_t awaits_disks_until;
};

struct state;

/* On failure, logs why and returns NULL. No callback is made until state_start(). */
struct state *state_new(const struct state_config *config);

/* Restores what clients held, without touching their files. The exports must be in force. */
void state_restore(struct state *state);

/*
 * Opens and locks the restored files again, begins the grace period if any client has to reclaim,
 * and starts a thread.
 */
bool state_start(struct state *state);

/* Ends that thread. */
void state_stop(struct state *state);

/* Has that thread do its work now, as when the process has got SIGIO. Never blocks. */
void state_wake(struct state *state);

/* Frees all that is held. Freeze the store first, so that the next start can restore it. */
void state_free(struct state *state);

/*
 * Changes. Every change to a file's data, attributes or names lies between state_begin_change() and
 * state_end_change(). Nothing here blocks.
 */

struct state_change {
	_Atomic uint64_t *counter;
	uint64_t expected;
	bool began_alone;
};

struct state_change state_begin_change(struct state *state, const struct fsal_attr *attr);

/* How the changes to a file stood when its attributes were about to be read. */
struct change_mark {
	const _Atomic uint64_t *counter;
	uint64_t value;
};

struct change_mark state_mark_changes(const struct state *state, uint64_t fileid);

/* Whether this change is the first that has run since the mark was made. */
bool state_is_first_change(const struct state_change *change, struct change_mark mark);

/*
 * Moves the change attribute on. Call it once the change is made and the file is refreshed.
 * `before` is NULL if the earlier attributes are not known.
 */
void state_note_change(struct state *state, const struct state_change *change,
		       const struct fsal_file *file, const struct fsal_attr *before);

/* True only if no other change to the file overlapped this one. */
bool state_end_change(const struct state_change *change);

/*
 * Gives NFSv4's change attribute for a file with these attributes. It returns
 * false if they may be out of date: then read them again, and repeat this with *change as it is.
 * At first, *change must be 0.
 */
bool state_read_change(struct state *state, const struct fsal_inode *inode,
		       const struct fsal_attr *attr, uint64_t *change);

/* The change attribute of something that is made anew at each start. */
uint64_t state_change_at_start(const struct state *state);

/*
 * Recovery
 */

bool state_in_grace(const struct state *state);

/* Whether a grace period is on, and a reclaim might conflict with this new request. Never blocks.
 */
bool state_lock_must_wait(struct state *state, const struct fsal_inode *inode);
bool state_open_must_wait(struct state *state, const struct fsal_inode *inode, bool denies);

/* The status monitor's "state number" for this start of the server, which is odd. */
uint32_t state_nsm_number(const struct state *state);

/* Prolongs the grace period for a client whose reclaim must wait. False if it may not reclaim. */
bool state_await_reclaim(struct state *state, const struct state_client_id *client);

/* These tell whether the lock manager's clients have finished reclaiming. */
void state_hear_from(struct state *state, const struct state_client_id *client);
void state_begin_reclaim(struct state *state);
void state_end_reclaim(struct state *state, bool is_datagram);

void state_restart_acknowledged(struct state *state, uint64_t ticket);

/* What is shown for a file whose path is not known. The caller frees it. */
char *state_path_by_number(const char *export_path, uint64_t number);
