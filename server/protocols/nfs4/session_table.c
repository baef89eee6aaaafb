/* Sessions, and the connections that are bound to them. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/protocols/nfs4/saved.h"

/* Nothing but the session's id shows that a call is its client's, so half of it is random. */
struct nfs4_session *nfs4_session_new(struct nfs4_client *client, struct session_terms *terms,
				      uint32_t minor_version)
{
	if (!lease_take(client->lease, RESOURCE_SESSIONS))
		return NULL;
	terms->fore.maxrequests =
		1 + lease_take_some(client->lease, RESOURCE_SLOTS, terms->fore.maxrequests - 1);
	terms->id.halves[0] = nfs4_clientid(client);
	randombytes_buf(&terms->id.halves[1], sizeof(terms->id.halves[1]));

	struct nfs4_session *session = nfs4_session_add(client, terms, minor_version);

	nfs4_save_slot_numbers(session);
	return session;
}

struct nfs4_session *nfs4_session_add(struct nfs4_client *client, const struct session_terms *terms,
				      uint32_t minor_version)
{
	struct nfs4_session *session =
		must_calloc(1, sizeof(*session) + terms->fore.maxrequests * sizeof(struct slot));

	session->references = 2;
	session->client = client;
	session->terms = *terms;
	session->minor_version = minor_version;
	pthread_cond_init(&session->slot_finished, NULL);
	nfs4_client_hold(client);
	hash_add(&client->server->sessions, &session->entry, terms->id.halves[1]);
	pthread_mutex_lock(&client->lock);
	LIST_INSERT_HEAD(&client->sessions, session, neighbours);
	pthread_mutex_unlock(&client->lock);
	return session;
}

struct nfs4_session *nfs4_session_lock_by_id(struct nfs4_server *server,
					     const struct sessionid4 *id, struct hash_shard **shard)
{
	*shard = hash_lock(&server->sessions, id->halves[1]);

	struct hash_entry *entry = hash_first(*shard, id->halves[1]);

	while (entry && ((struct nfs4_session *)entry)->terms.id.halves[0] != id->halves[0])
		entry = hash_next(entry);

	struct nfs4_session *session = (struct nfs4_session *)entry;

	return session && !lease_has_ended(session->client->lease) ? session : NULL;
}

struct hash_shard *nfs4_session_lock(const struct nfs4_session *session)
{
	return hash_lock(&session->client->server->sessions, session->terms.id.halves[1]);
}

struct nfs4_session *nfs4_session_find(struct nfs4_server *server, const struct sessionid4 *id)
{
	struct hash_shard *shard;
	struct nfs4_session *session = nfs4_session_lock_by_id(server, id, &shard);

	if (session)
		session->references++;
	hash_unlock(shard);
	return session;
}

void nfs4_session_release(struct nfs4_session *session)
{
	if (!session || --session->references)
		return;
	for (unsigned i = 0; i < session->connection_count; i++)
		rpc_transport_release(session->connections[i].transport);
	for (uint32_t i = 0; i < session->terms.fore.maxrequests; i++) {
		store_drop(session->client->server->config.store, &session->slots[i].record);
		free(session->slots[i].reply);
	}
	store_drop(session->client->server->config.store, &session->numbers);
	free((void *)session->callback_credential.body.data);
	pthread_cond_destroy(&session->slot_finished);
	nfs4_client_release(session->client);
	free(session);
}

void nfs4_session_destroy(struct nfs4_session *session)
{
	struct nfs4_client *client = session->client;

	pthread_mutex_lock(&client->lock);

	bool existed = !session->destroyed;

	if (existed)
		LIST_REMOVE(session, neighbours);
	session->destroyed = true;
	store_drop(client->server->config.store, &session->record);
	pthread_mutex_unlock(&client->lock);
	if (!existed)
		return;
	hash_remove(&client->server->sessions, &session->entry);
	lease_give(client->lease, RESOURCE_SLOTS, session->terms.fore.maxrequests - 1);
	lease_give(client->lease, RESOURCE_SESSIONS, 1);
	nfs4_session_release(session);
}

void nfs4_client_destroy_sessions(struct nfs4_client *client)
{
	for (;;) {
		pthread_mutex_lock(&client->lock);

		struct nfs4_session *session = LIST_FIRST(&client->sessions);

		if (session)
			session->references++;
		pthread_mutex_unlock(&client->lock);
		if (!session)
			return;
		nfs4_session_destroy(session);
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the reference above keeps it */
		nfs4_session_release(session);
	}
}

void nfs4_session_set_callback(struct nfs4_session *session,
			       const struct backchannel_ctl4args *callback)
{
	struct rpc_auth credential = callback->credential;
	void *body = must_malloc(credential.body.length + 1);

	if (credential.body.length)
		memcpy(body, credential.body.data, credential.body.length);
	credential.body.data = body;
	pthread_mutex_lock(&session->client->lock);
	free((void *)session->callback_credential.body.data);
	session->callback_credential = credential;
	session->callback_program = callback->cb_program;
	if (!session->destroyed)
		nfs4_save_session(session);
	pthread_mutex_unlock(&session->client->lock);
}

struct bound_connection *nfs4_session_binding(struct nfs4_session *session,
					      const struct rpc_transport *transport)
{
	for (unsigned i = 0; i < session->connection_count; i++)
		if (session->connections[i].transport == transport)
			return &session->connections[i];
	return NULL;
}

/*
 * A live connection that is forgotten loses its callbacks, and its client may have to bind it
 * again.
 */
static void make_room(struct nfs4_session *session)
{
	bool must_drop_one = session->connection_count == SESSION_CONNECTIONS_MAX;
	unsigned kept = 0;

	for (unsigned i = 0; i < session->connection_count; i++) {
		struct bound_connection bound = session->connections[i];
		bool is_last = i + 1 == session->connection_count;

		if (bound.transport->closed ||
		    (must_drop_one && (!bound.carries_callbacks || is_last))) {
			rpc_transport_release(bound.transport);
			must_drop_one = false;
		} else {
			session->connections[kept++] = bound;
		}
	}
	session->connection_count = kept;
}

struct bound_connection *nfs4_session_bind(struct nfs4_session *session,
					   struct rpc_transport *transport)
{
	struct bound_connection *bound = nfs4_session_binding(session, transport);

	if (bound)
		return bound;
	make_room(session);
	rpc_transport_hold(transport);
	bound = &session->connections[session->connection_count++];
	*bound = (struct bound_connection){ transport, false };
	return bound;
}

/* The newest is the likeliest to be alive. */
struct bound_connection *nfs4_session_back_channel(struct nfs4_session *session)
{
	for (unsigned i = session->connection_count; i--;)
		if (session->connections[i].carries_callbacks &&
		    !session->connections[i].transport->closed)
			return &session->connections[i];
	return NULL;
}
