/* The records that keep clients, sessions and slots across a restart. Their layout is fixed. */
#pragma once

#include <assert.h>

#include "server/protocols/nfs4/clients.h"

/* Its struct proof follows, unless that is all zeros. */
struct saved_client {
	uint64_t verifier;
	uint64_t confirmed_at;
	uint64_t confirm_verifier;
	uint64_t update_verifier;
	struct session_terms last_session;
	struct callback_address callback_address;
	struct callback_address update;
	struct address last_named_from;
	uint32_t lease;
	uint32_t sequence;
	uint32_t flavor;
	uint32_t uid;
	uint32_t reserved_port;
	uint32_t has_completed_reclaim;
};

/* One of the exports that a client has used, for the list of clients. The path follows. */
struct saved_export {
	uint32_t lease;
	uint32_t index;
};

/* The body of the credential follows. */
struct saved_session {
	struct session_terms terms;
	uint32_t minor_version;
	uint32_t callback_program;
	uint32_t callback_flavor;
	uint32_t unused;
};

/* STORE_SLOT_NUMBERS has the session's id, and these words. */
enum session_word {
	SESSION_CALLBACK_SEQUENCE,
	SESSION_WANTS_CALLBACKS,
	SESSION_FIRST_SLOT, /* the number of its last call that has finished, and so on for each
			       slot */
};

/* The results follow, unless they were too long to keep. */
struct saved_slot {
	struct sessionid4 session;
	uint64_t digest[2];
	uint32_t number;
	uint32_t sequence;
	uint32_t status;
	uint32_t unused;
};

static_assert(sizeof(struct saved_client) == 264 && sizeof(struct saved_session) == 88 &&
		      sizeof(struct saved_slot) == 48 && sizeof(struct proof) == 24,
	      "the format is fixed");

/* Needs the server's `identities`. */
void nfs4_save_client(struct nfs4_client *client);

void nfs4_save_export(struct nfs4_client *client, size_t index);

/* Needs the client's mutex. */
void nfs4_save_session(struct nfs4_session *session);

/* Once, before the session is used. */
void nfs4_save_slot_numbers(struct nfs4_session *session);

/* The slot must be running. Without `with_reply`, a retry after a restart runs again. */
void nfs4_save_slot(struct nfs4_session *session, struct slot *slot, bool with_reply);

static inline void session_set_word(const struct nfs4_session *session, unsigned word,
				    uint32_t value)
{
	store_set_word(session->client->server->config.store, session->numbers, word, value);
}
