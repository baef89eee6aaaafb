/*
 * Rebuilding the clients, their sessions and their slots, while no other thread runs. No connection
 * is bound any more, so the first SEQUENCE tells a client to bind one for callbacks again.
 */
#include <string.h>

#include "server/base/memory.h"
#include "server/protocols/nfs4/saved.h"

static bool take_client(void *context, struct store_record *record)
{
	struct nfs4_server *server = context;
	struct saved_client saved;
	struct lease *lease = store_take(record, &saved, sizeof(saved))
				      ? lease_find(server->config.state, saved.lease)
				      : NULL;

	if (!lease)
		return false;

	struct principal principal = { saved.flavor, saved.uid,
				       .reserved_port = saved.reserved_port };

	store_take(record, &principal.proof, sizeof(principal.proof));

	struct nfs4_client *client = nfs4_client_add(server, lease, saved.verifier, principal);

	client->record = record->ref;
	client->confirmed_at = saved.confirmed_at;
	client->confirm_verifier = saved.confirm_verifier;
	client->update_verifier = saved.update_verifier;
	client->last_session = saved.last_session;
	client->callback_address = saved.callback_address;
	client->update = saved.update;
	client->last_named_from = saved.last_named_from;
	client->sequence = saved.sequence;
	client->has_completed_reclaim = saved.has_completed_reclaim;
	return true;
}

static bool take_export(void *server, struct store_record *record)
{
	struct saved_export saved;
	struct nfs4_client *client = store_take(record, &saved, sizeof(saved))
					     ? nfs4_client_numbered(server, saved.lease)
					     : NULL;
	bool taken = client && saved.index < CLIENT_EXPORTS_MAX && !client->exports[saved.index];

	if (taken) {
		client->exports[saved.index] =
			must_format("%.*s", (int)record->length, (const char *)record->bytes);
		client->export_records[saved.index] = record->ref;
	}
	nfs4_client_release(client);
	return taken;
}

static bool take_resources(struct lease *lease, uint32_t slots)
{
	uint32_t taken = 0;

	if (!slots || !lease_take(lease, RESOURCE_SESSIONS))
		return false;
	while (taken < slots - 1 && lease_take(lease, RESOURCE_SLOTS))
		taken++;
	if (taken == slots - 1)
		return true;
	lease_give(lease, RESOURCE_SLOTS, taken);
	lease_give(lease, RESOURCE_SESSIONS, 1);
	return false;
}

static bool take_session(void *server, struct store_record *record)
{
	struct saved_session saved;
	struct nfs4_client *client =
		store_take(record, &saved, sizeof(saved))
			? nfs4_client_numbered(server, (uint32_t)saved.terms.id.halves[0])
			: NULL;
	bool taken = client && take_resources(client->lease, saved.terms.fore.maxrequests);

	if (taken) {
		struct nfs4_session *session =
			nfs4_session_add(client, &saved.terms, saved.minor_version);
		struct span body = { record->bytes, (uint32_t)record->length };

		session->record = record->ref;
		nfs4_session_set_callback(
			session, &(struct backchannel_ctl4args){ saved.callback_program,
								 true,
								 { saved.callback_flavor, body } });
		nfs4_session_release(session);
	}
	nfs4_client_release(client);
	return taken;
}

/* The client may or may not have seen the last callback. */
static bool take_slot_numbers(void *server, struct store_record *record)
{
	struct sessionid4 id;
	struct nfs4_session *session =
		store_take(record, &id, sizeof(id)) ? nfs4_session_find(server, &id) : NULL;
	bool taken = session &&
		     record->word_count == SESSION_FIRST_SLOT + session->terms.fore.maxrequests;

	for (uint32_t i = 0; taken && i < session->terms.fore.maxrequests; i++) {
		session->slots[i].sequence = store_word(record, SESSION_FIRST_SLOT + i);
		session->slots[i].may_run_again = session->slots[i].sequence != 0;
	}
	if (taken) {
		session->numbers = record->ref;
		session->wants_callbacks = store_word(record, SESSION_WANTS_CALLBACKS);
		session->callback_sequence = store_word(record, SESSION_CALLBACK_SEQUENCE);
		session->acknowledged_sequence =
			session->callback_sequence - (session->callback_sequence > 0);
	}
	nfs4_session_release(session);
	return taken;
}

static void fill_slot(struct slot *slot, const struct saved_slot *saved,
		      const struct store_record *record)
{
	*slot = (struct slot){
		.sequence = saved->sequence,
		.used = true,
		.digest = { saved->digest[0], saved->digest[1] },
		.reply = memcpy(must_malloc(record->length + 1), record->bytes, record->length),
		.reply_length = (uint32_t)record->length,
		.reply_room = (uint32_t)record->length,
		.status = saved->status,
		.record = record->ref,
	};
}

/*
 * A reply is saved just before its number. An older one belongs to a call that the client has left.
 */
static bool take_slot_reply(void *server, struct store_record *record)
{
	struct saved_slot saved;
	struct nfs4_session *session = store_take(record, &saved, sizeof(saved))
					       ? nfs4_session_find(server, &saved.session)
					       : NULL;
	bool taken = session && saved.number < session->terms.fore.maxrequests &&
		     !session->slots[saved.number].used &&
		     saved.sequence - session->slots[saved.number].sequence < UINT32_MAX / 2;

	if (taken)
		fill_slot(&session->slots[saved.number], &saved, record);
	nfs4_session_release(session);
	return taken;
}

void nfs4_restore(struct nfs4_server *server)
{
	store_restore(server->config.store, STORE_CLIENT, take_client, server);
	store_restore(server->config.store, STORE_CLIENT_EXPORT, take_export, server);
	store_restore(server->config.store, STORE_SESSION, take_session, server);
	store_restore(server->config.store, STORE_SLOT_NUMBERS, take_slot_numbers, server);
	store_restore(server->config.store, STORE_SLOT_REPLY, take_slot_reply, server);
}
