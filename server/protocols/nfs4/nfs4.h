/* NFS version 4, in its minor versions 0, 1 and 2. Its state is a struct nfs4_server. */
#pragma once

#include "server/ops/ops.h"
#include "server/rpc/meter.h"

extern const struct rpc_program nfs4_program;

struct nfs4_server;

/* It comes before the state, which needs its callbacks, and must outlast that. */
struct nfs4_server *nfs4_new(void);
struct lease_callbacks nfs4_lease_callbacks(struct nfs4_server *server);

/* Accepts NULL. */
void nfs4_free(struct nfs4_server *server);

struct nfs4_config {
	struct ops *ops;
	struct exports *exports;
	struct state *state;
	struct store *store;
	struct rpc_sender *sender;
	uint64_t server_id; /* the same after a restart, and different on any other server */
	uint8_t secret[16]; /* likewise, and unknown to clients */
	unsigned minor_versions; /* bit N for 4.N */
	unsigned lease_seconds;
	bool always_delegates;
};

/* Call it before the program is offered. */
void nfs4_configure(struct nfs4_server *server, const struct nfs4_config *config);

/* Restores the clients and their sessions. Call it after state_restore() (restore.c). */
void nfs4_restore(struct nfs4_server *server);

/*
 * Listing and statistics. Nothing here waits for a disk.
 */

struct nfs4_listed_client {
	const struct lease_identity *identity;
	const char *path; /* of an export that it has used, or "/" */
	bool has_lapsed;
	unsigned opens;
	unsigned delegations;
	uint64_t last_call; /* by clock_now() */
};

/* Visits each client once for each export. `visit` must not block or use the server. */
void nfs4_each_client(struct nfs4_server *server,
		      void (*visit)(void *context, const struct nfs4_listed_client *client),
		      void *context);

/* Visits each operation that has been asked for. */
void nfs4_each_operation(const struct nfs4_server *server,
			 void (*visit)(void *context, const char *name,
				       const struct procedure_stats *stats),
			 void *context);

/* Whether any operation has that name, in either case. */
bool nfs4_has_operation(const char *name);

/* Of the tables of clients and sessions. */
struct lock_stats nfs4_lock_stats(const struct nfs4_server *server);
