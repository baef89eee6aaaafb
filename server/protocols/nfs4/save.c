#include <string.h>

#include "server/protocols/nfs4/saved.h"

static struct store *store_of(const struct nfs4_client *client)
{
	return client->server->config.store;
}

/* The callback address changes only under `identities` too, so the client's mutex is not needed. */
void nfs4_save_client(struct nfs4_client *client)
{
	struct proof *proof = &client->principal.proof;
	struct saved_client saved = {
		.verifier = client->verifier,
		.confirmed_at = client->confirmed_at,
		.confirm_verifier = client->confirm_verifier,
		.update_verifier = client->update_verifier,
		.last_session = client->last_session,
		.callback_address = client->callback_address,
		.update = client->update,
		.last_named_from = client->last_named_from,
		.lease = lease_number(client->lease),
		.sequence = client->sequence,
		.flavor = client->principal.flavor,
		.uid = client->principal.uid,
		.reserved_port = client->principal.reserved_port,
		.has_completed_reclaim = client->has_completed_reclaim,
	};

	store_put(store_of(client), &client->record,
		  &(struct store_content){
			  STORE_PARTS(STORE_CLIENT, { &saved, sizeof(saved) },
				      { proof, proof_is_empty(proof) ? 0 : sizeof(*proof) }) });
}

void nfs4_save_export(struct nfs4_client *client, size_t index)
{
	struct saved_export saved = { lease_number(client->lease), (uint32_t)index };
	char *path = client->exports[index];

	store_put(
		store_of(client), &client->export_records[index],
		&(struct store_content){ STORE_PARTS(STORE_CLIENT_EXPORT, { &saved, sizeof(saved) },
						     { path, strlen(path) }) });
}

void nfs4_save_session(struct nfs4_session *session)
{
	const struct rpc_auth *credential = &session->callback_credential;
	struct saved_session saved = { session->terms, session->minor_version,
				       session->callback_program, credential->flavor, 0 };

	store_put(store_of(session->client), &session->record,
		  &(struct store_content){ STORE_PARTS(
			  STORE_SESSION, { &saved, sizeof(saved) },
			  { (void *)credential->body.data, credential->body.length }) });
}

void nfs4_save_slot_numbers(struct nfs4_session *session)
{
	store_put(store_of(session->client), &session->numbers,
		  &(struct store_content){
			  STORE_PARTS(STORE_SLOT_NUMBERS,
				      { &session->terms.id, sizeof(session->terms.id) }),
			  .word_count = SESSION_FIRST_SLOT + session->terms.fore.maxrequests });
}

/* The reply comes first, so that no number is found whose call would wrongly run again. */
void nfs4_save_slot(struct nfs4_session *session, struct slot *slot, bool with_reply)
{
	uint32_t number = (uint32_t)(slot - session->slots);

	if (with_reply) {
		struct saved_slot saved = { session->terms.id,
					    { slot->digest[0], slot->digest[1] },
					    number,
					    slot->sequence,
					    slot->status,
					    0 };

		store_put(store_of(session->client), &slot->record,
			  &(struct store_content){
				  STORE_PARTS(STORE_SLOT_REPLY, { &saved, sizeof(saved) },
					      { slot->reply, slot->reply_length }) });
	}
	session_set_word(session, SESSION_FIRST_SLOT + number, slot->sequence);
}
