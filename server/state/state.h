/*
 * What clients hold on files, for every protocol. Any thread may call anything here, and it may
 * block unless a function says otherwise.
 *
 *	client	a machine. Those that hold locks are recorded in the state directory.
 *	owner	a process or an open file of a client, which its protocol names by any bytes
 *	file	an inode, whichever export and handle lead to it
 *
 * After a restart there is one grace period, in which only the recorded clients get locks. locks.h
 * has the locks and share reservations.
 */
#pragma once

#include <stdatomic.h>

#include "fsal/fsal.h"
#include "server/base/address.h"
#include "server/base/state_dir.h"

enum {
	STATE_NAME_MAX = 255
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

/* Whatever the protocol needs to call a waiter back. It is copied, and handed back as it is. */
struct lock_notice {
	const void *data;
	size_t length;
};

/* Both only start a call to a client. They must not block, or call back into the state. */
struct state_callbacks {
	void *context;

	/* A waiter has its lock. Report the answer with locks_grant_answered(). */
	void (*grant)(void *context, const struct state_client_id *client,
		      struct lock_notice notice, uint64_t ticket);

	/* The server has restarted. Report an answer with state_restart_acknowledged(). */
	void (*notify)(void *context, const struct state_client_id *client, uint32_t nsm_number,
		       uint64_t ticket);
};

struct state_config {
	const struct state_dir
		*state_dir; /* NULL if no locks are served, and nothing is recorded */
	struct fsal_backend *backend;
	const char *boot_id; /* empty if it is unknown */
	unsigned grace_seconds;
	unsigned holder_limit; /* at most LOCK_HOLDERS_MAX; each takes a descriptor */
	struct state_callbacks callbacks;
};

struct state;

/* On failure, logs why and returns NULL. No callback is made until state_start(). */
struct state *state_new(const struct state_config *config);

/* Begins the grace period if any client held a lock, and starts a thread. */
bool state_start(struct state *state);

/* Ends that thread. */
void state_stop(struct state *state);

/* Frees all locks. Their clients stay recorded, and are told to reclaim at the next start. */
void state_free(struct state *state);

/*
 * Changes. Every change to a file's data, attributes or names lies between these two calls, which
 * never block.
 */

struct state_change {
	_Atomic uint64_t *counter;
	uint64_t expected;
	bool began_alone;
};

struct state_change state_begin_change(struct state *state, const struct fsal_file *file);

/* True only if no other change to the file overlapped this one. */
bool state_end_change(const struct state_change *change);

/*
 * Recovery
 */

/* The status monitor's "state number" for this start of the server, which is odd. */
uint32_t state_nsm_number(const struct state *state);

/* Prolongs the grace period for a client whose reclaim must wait. False if it may not reclaim. */
bool state_await_reclaim(struct state *state, const struct state_client_id *client);

void state_restart_acknowledged(struct state *state, uint64_t ticket);
