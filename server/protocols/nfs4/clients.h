/*
 * Clients and their sessions. What a client holds is in its lease, in state/.
 *
 * Mutexes, outermost first: the server's `identities`, one client's, and a shard of a table. None
 * is held while a disk is busy. state/ calls in here under its own, which come before all of these.
 */
#pragma once

#include "server/protocols/nfs4/nfs4.h"
#include "server/xdr/nfs4.h"

enum {
	OPERATIONS_MAX = 128, /* in one COMPOUND */
	CLIENT_EXPORTS_MAX = 16, /* that are remembered for showing */
	SESSION_CONNECTIONS_MAX = 32,
};

struct nfs4_server {
	struct nfs4_config config;
	uint32_t boot; /* part of every client id and stateid; it lasts as long as the live state */
	struct meter *meters;
	pthread_mutex_t
		identities; /* held to make, confirm or replace a client, or make a session */
	struct hash_table clients; /* by the numbers of their leases */
	struct hash_table clients_by_name;
	struct hash_table sessions;
};

/* What a caller has proved. All zeros is nothing. It is saved, so its layout is fixed. */
struct proof {
	uint64_t kerberos; /* the digest of its principal */
	uint64_t certificate; /* the digest of its names */
	uint32_t protection; /* an enum rpc_protection */
	uint32_t protects_state; /* it has chosen SP4_MACH_CRED */
};

/* An empty proof is left out of what is saved, and of the digest of a call. */
static inline bool proof_is_empty(const struct proof *proof)
{
	return !proof->kerberos && !proof->protection;
}

/* Any user of a machine can claim any uid, but only its root can use a reserved port. */
struct principal {
	uint32_t flavor;
	uint32_t uid;
	bool reserved_port;
	struct proof proof;
};

/* Where a client of version 4.0 listens for callbacks. */
struct callback_address {
	struct address peer; /* its port is 0 if it takes none */
	struct address source;
	uint32_t program;
	uint32_t ident;
};

enum callback_path {
	PATH_UNKNOWN,
	PATH_UP,
	PATH_DOWN,
};

/* What CREATE_SESSION has answered. */
struct session_terms {
	struct sessionid4 id;
	uint32_t flags;
	struct channel_attrs4 fore;
	struct channel_attrs4 back;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by what guards them */
struct nfs4_client {
	struct hash_entry by_number;
	struct hash_entry by_name;
	_Atomic unsigned references;
	struct nfs4_server *server;
	struct lease *lease;
	uint64_t verifier; /* which changes when the client restarts */
	struct principal principal;
	_Atomic uint64_t confirmed_at; /* 0 until it is confirmed */
	_Atomic bool has_completed_reclaim;
	char *_Atomic exports[CLIENT_EXPORTS_MAX];
	struct store_ref
		export_records[CLIENT_EXPORTS_MAX]; /* each belongs to whoever set its path */

	/* Guarded by the server's `identities`. The first three are for version 4.0. */
	uint64_t confirm_verifier;
	uint64_t update_verifier; /* 0 unless a new callback address awaits confirmation */
	struct callback_address update;
	uint32_t sequence; /* of the last CREATE_SESSION */
	struct address last_named_from; /* of its owner id; in 4.0, `lock` guards it too */
	struct session_terms last_session;
	struct store_ref record;

	pthread_mutex_t lock; /* guards all below */
	bool removed;
	LIST_HEAD(, nfs4_session) sessions;
	struct callback_address callback_address;
	enum callback_path path;
	STAILQ_HEAD(callback_queue, callback) callbacks; /* the first is on its way */
	unsigned callback_count;
};

/* One of the calls that a session may have running, with the last reply that it gave. */
struct slot {
	uint32_t sequence;
	bool used;
	bool running;
	bool awaited; /* another call waits for it to finish */
	bool may_run_again; /* its call was before a restart, and has changed nothing */
	uint64_t digest[2]; /* of the call */
	uint8_t *reply; /* the results, without the tag */
	uint32_t reply_length; /* 0 if it was too long to keep */
	uint32_t reply_room;
	uint32_t status;
	struct store_ref record;
};

struct bound_connection {
	struct rpc_transport *transport;
	bool carries_callbacks;
};

struct nfs4_session {
	struct hash_entry entry;
	_Atomic unsigned references;
	struct nfs4_client *client;
	struct session_terms terms;
	uint32_t minor_version;
	struct store_ref numbers; /* see saved.h */

	/* Guarded by the client's mutex. */
	struct store_ref record;
	LIST_ENTRY(nfs4_session) neighbours;
	bool destroyed;
	uint32_t callback_program;
	struct rpc_auth callback_credential; /* owns its body */
	uint32_t callback_sequence; /* the last that the client may have seen */
	uint32_t acknowledged_sequence; /* the last that it has surely seen */

	/* Guarded by the mutex of the session's shard. */
	struct bound_connection connections[SESSION_CONNECTIONS_MAX]; /* the oldest first */
	unsigned connection_count;
	bool wants_callbacks;
	unsigned running; /* slots */
	pthread_cond_t slot_finished;
	struct slot slots[];
};

/*
 * principals.c
 */

struct principal nfs4_principal_of(const struct rpc_call *rpc);
bool nfs4_same_principal(struct principal a, struct principal b);

/*
 * A client is unknown to a call with less of TLS than it was made with, or with another
 * certificate.
 */
bool nfs4_client_is_visible(const struct nfs4_client *client, const struct rpc_call *rpc);

/*
 * The next three are for a client that is visible. A client id is shown to others in a lock's
 * denial, so it alone does not speak for a client. The first needs the server's `identities`.
 */
bool nfs4_client_is_caller(const struct nfs4_client *client, const struct rpc_call *rpc);

/* Whether the caller may make sessions for the client, and end it. */
bool nfs4_may_manage(const struct nfs4_client *client, const struct rpc_call *rpc);

/* Whether the caller may use its state, over a connection that is not bound to a session of it. */
bool nfs4_may_use(const struct nfs4_client *client, const struct rpc_call *rpc);

/*
 * The same for version 4.0, which binds nothing. It takes the client's mutex, and logs a refusal.
 */
bool nfs4_may_use_without_session(struct nfs4_client *client, const struct rpc_call *rpc);

/*
 * clients.c
 */

uint64_t nfs4_clientid(const struct nfs4_client *client);

/* Gives NULL, or a client to release whose lease has not ended. */
struct nfs4_client *nfs4_client_numbered(struct nfs4_server *server, uint32_t number);

/*
 * The same for a client id, if the client is visible and of this minor version's kind: 4.0, or
 * later.
 */
struct nfs4_client *nfs4_client_with_id(struct nfs4_server *server, const struct rpc_call *rpc,
					uint64_t clientid, uint32_t minor_version);
void nfs4_client_hold(struct nfs4_client *client);

/* Accepts NULL. */
void nfs4_client_release(struct nfs4_client *client);

/* Takes it out of the tables. Returns NULL if that has been done, or else the client to release. */
struct nfs4_client *nfs4_client_remove(struct nfs4_server *server, uint32_t number);

/* The records that one machine has under one name. Either may be NULL. */
struct namesakes {
	struct nfs4_client *confirmed;
	struct nfs4_client *unconfirmed;
};

/* The next five need the server's `identities`, which also keeps the clients that they give. */
struct namesakes nfs4_namesakes_of(struct nfs4_server *server, const struct rpc_call *rpc,
				   const struct client_owner4 *owner, uint32_t minor_version);

/* Returns NULL at a limit. */
struct nfs4_client *nfs4_client_new(struct nfs4_server *server, const struct rpc_call *rpc,
				    const struct client_owner4 *owner, uint32_t minor_version,
				    bool protects_state);

/* Makes the client of a lease, and takes the reference to that over. */
struct nfs4_client *nfs4_client_add(struct nfs4_server *server, struct lease *lease,
				    uint64_t verifier, struct principal principal);

/* Ends the client that it replaces. False if another principal's client is using its name. */
bool nfs4_client_confirm(struct nfs4_client *client);

/* Whether replacing it would take something from a client that is alive. */
bool nfs4_client_is_in_use(const struct nfs4_client *client);

/*
 * Whether any export admits the caller's address and transport. If none does, this logs why. It may
 * block.
 */
bool nfs4_admits(const struct nfs4_server *server, const struct ops_request *request);

void nfs4_client_note_export(struct nfs4_client *client, const char *path);

/*
 * session_table.c
 */

/* Returns NULL at a limit. It lowers the number of slots in *terms if need be, and sets the id. */
struct nfs4_session *nfs4_session_new(struct nfs4_client *client, struct session_terms *terms,
				      uint32_t minor_version);

/*
 * The same for terms that are settled, and whose slots the lease has been given. It saves nothing.
 */
struct nfs4_session *nfs4_session_add(struct nfs4_client *client, const struct session_terms *terms,
				      uint32_t minor_version);

/* Locks the shard for this id, and returns its session or NULL. */
struct nfs4_session *nfs4_session_lock_by_id(struct nfs4_server *server,
					     const struct sessionid4 *id,
					     struct hash_shard **shard);
struct hash_shard *nfs4_session_lock(const struct nfs4_session *session);

/* Gives NULL or a session to release. */
struct nfs4_session *nfs4_session_find(struct nfs4_server *server, const struct sessionid4 *id);

/* Accepts NULL. */
void nfs4_session_release(struct nfs4_session *session);
void nfs4_session_destroy(struct nfs4_session *session);
void nfs4_client_destroy_sessions(struct nfs4_client *client);
void nfs4_session_set_callback(struct nfs4_session *session,
			       const struct backchannel_ctl4args *callback);

/* These need the shard's mutex. The first and the last return NULL if there is none. */
struct bound_connection *nfs4_session_binding(struct nfs4_session *session,
					      const struct rpc_transport *transport);
struct bound_connection *nfs4_session_bind(struct nfs4_session *session,
					   struct rpc_transport *transport);
struct bound_connection *nfs4_session_back_channel(struct nfs4_session *session);

/*
 * callbacks.c
 */

/* Whether the client can be called. In version 4.0, this finds that out if it is not known. */
bool nfs4_can_call_back(struct nfs4_client *client);
void nfs4_set_callback_address(struct nfs4_client *client, const struct callback_address *address);
void nfs4_drop_callbacks(struct nfs4_client *client);

/* What CB_NOTIFY_LOCK needs. As a lock's notice, it ends after the owner's bytes. */
struct awaited_lock {
	struct handle handle;
	uint8_t owner[NFS4_OPAQUE_LIMIT];
};

/* For struct lease_callbacks. A recall's notice is a struct handle. */
void nfs4_send_recall(void *server, uint32_t lease, struct stateid stateid,
		      struct lock_notice notice);
void nfs4_send_lock_notice(void *server, uint32_t lease, struct lock_notice notice);

static inline struct stateid4 nfs4_wire_stateid(const struct nfs4_server *server,
						struct stateid stateid)
{
	return (struct stateid4){ stateid.seqid,
				  { server->boot, (uint32_t)(stateid.key >> 32),
				    (uint32_t)stateid.key } };
}
