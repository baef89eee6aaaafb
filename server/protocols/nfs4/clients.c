/* The table of clients, and which of them a name stands for. */

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"

#include "server/protocols/nfs4/saved.h"

uint64_t nfs4_clientid(const struct nfs4_client *client)
{
	return (uint64_t)client->server->boot << 32 | lease_number(client->lease);
}

void nfs4_client_hold(struct nfs4_client *client)
{
	client->references++;
}

void nfs4_client_release(struct nfs4_client *client)
{
	if (!client || --client->references)
		return;
	store_drop(client->server->config.store, &client->record);
	for (size_t i = 0; i < CLIENT_EXPORTS_MAX; i++) {
		store_drop(client->server->config.store, &client->export_records[i]);
		free(client->exports[i]);
	}
	lease_release(client->lease);
	pthread_mutex_destroy(&client->lock);
	free(client);
}

struct nfs4_client *nfs4_client_numbered(struct nfs4_server *server, uint32_t number)
{
	struct hash_shard *shard = hash_lock(&server->clients, number);
	struct nfs4_client *client = (struct nfs4_client *)hash_first(shard, number);

	if (client && lease_has_ended(client->lease))
		client = NULL;
	if (client)
		nfs4_client_hold(client);
	hash_unlock(shard);
	return client;
}

struct nfs4_client *nfs4_client_with_id(struct nfs4_server *server, const struct rpc_call *rpc,
					uint64_t clientid, uint32_t minor_version)
{
	struct nfs4_client *client = clientid >> 32 == server->boot
					     ? nfs4_client_numbered(server, (uint32_t)clientid)
					     : NULL;

	if (!client || (!lease_identity(client->lease)->minor_version == !minor_version &&
			nfs4_client_is_visible(client, rpc)))
		return client;
	nfs4_client_release(client);
	return NULL;
}

struct nfs4_client *nfs4_client_remove(struct nfs4_server *server, uint32_t number)
{
	pthread_mutex_lock(&server->identities);

	struct hash_shard *shard = hash_lock(&server->clients, number);
	struct nfs4_client *client = (struct nfs4_client *)hash_first(shard, number);

	if (client)
		hash_remove_locked(shard, &client->by_number);
	hash_unlock(shard);
	if (client)
		hash_remove(&server->clients_by_name, &client->by_name);
	pthread_mutex_unlock(&server->identities);
	return client;
}

/* XXH3 can be inverted, so a stranger could find a name for any digest that it can compute. */
static uint64_t conceal(const struct nfs4_server *server, uint64_t proof)
{
	uint64_t concealed = 0;

	if (proof)
		crypto_shorthash((uint8_t *)&concealed, (const uint8_t *)&proof, sizeof(proof),
				 server->config.secret);
	return concealed;
}

/*
 * Version 4.0 has names of its own (RFC 8881, 2.4.1). So have TLS and each certificate, since Linux
 * uses one name for all its mounts. The digests are stored, so this is fixed.
 */
static struct lease_identity identity_of(const struct nfs4_server *server,
					 const struct rpc_call *rpc,
					 const struct client_owner4 *owner, uint32_t minor_version)
{
	const struct rpc_transport *transport = rpc->transport;
	uint64_t seed = conceal(server, transport->certificate_digest ^ transport->protection)
				<< 1 |
			(minor_version > 0);
	XXH128_hash_t digest = XXH3_128bits_withSeed(owner->id.data, owner->id.length, seed);

	return (struct lease_identity){ { digest.low64, digest.high64 },
					rpc->peer,
					.minor_version = minor_version };
}

/*
 * A lease's digest has the Kerberos principal mixed in, so that no other can reclaim its state
 * after a reboot. Mixing it in again gives the name.
 */
static struct lease_identity mix_principal(const struct nfs4_server *server,
					   struct lease_identity identity,
					   const struct principal *principal)
{
	identity.digest[1] ^= conceal(server, principal->proof.kerberos);
	return identity;
}

/*
 * Cloned machines share a name. If each were taken for the other after a restart, they would end
 * each other's state for ever. So another verifier at another address is another client. If it is
 * the same machine after all, its earlier lease just lapses.
 */
static struct namesakes search(struct nfs4_server *server, const struct lease_identity *identity,
			       uint64_t verifier, const uint64_t *only_principal)
{
	struct hash_shard *shard = hash_lock(&server->clients_by_name, identity->digest[0]);
	struct namesakes found = { 0 };

	for (struct hash_entry *entry = hash_first(shard, identity->digest[0]); entry;
	     entry = hash_next(entry)) {
		struct nfs4_client *client = CONTAINER_OF(entry, struct nfs4_client, by_name);
		const struct lease_identity *other = lease_identity(client->lease);
		struct nfs4_client **place =
			client->confirmed_at ? &found.confirmed : &found.unconfirmed;

		if (mix_principal(server, *other, &client->principal).digest[1] !=
			    identity->digest[1] ||
		    lease_has_ended(client->lease) ||
		    (only_principal && client->principal.proof.kerberos != *only_principal))
			continue;
		if (client->verifier == verifier ||
		    (!*place && address_same_host(&other->address, &identity->address)))
			*place = client;
		else if (!address_same_host(&other->address, &identity->address) &&
			 nfs4_client_is_in_use(client))
			log_limited("%s and %s both call themselves %s over NFSv4: unless that is "
				    "one machine, give each a host name of its own",
				    address_show(&other->address).text,
				    address_show(&identity->address).text, other->name);
	}
	hash_unlock(shard);
	return found;
}

/*
 * Whoever takes a name first after a reboot must not keep its Kerberos principal from reclaiming.
 */
static struct namesakes find_namesakes(struct nfs4_server *server,
				       const struct lease_identity *identity, uint64_t verifier,
				       uint64_t principal)
{
	if (principal) {
		struct namesakes own = search(server, identity, verifier, &principal);

		if (own.confirmed || leases_in_grace(server->config.state))
			return own;
	}
	return search(server, identity, verifier, NULL);
}

struct namesakes nfs4_namesakes_of(struct nfs4_server *server, const struct rpc_call *rpc,
				   const struct client_owner4 *owner, uint32_t minor_version)
{
	struct lease_identity identity = identity_of(server, rpc, owner, minor_version);

	return find_namesakes(server, &identity, owner->verifier, rpc->principal);
}

struct nfs4_client *nfs4_client_new(struct nfs4_server *server, const struct rpc_call *rpc,
				    const struct client_owner4 *owner, uint32_t minor_version,
				    bool protects_state)
{
	struct principal principal = nfs4_principal_of(rpc);
	struct lease_identity identity =
		mix_principal(server, identity_of(server, rpc, owner, minor_version), &principal);
	struct span shown = rpc->caller.machine.length ? rpc->caller.machine : owner->id;
	char name[STATE_NAME_MAX + 1];

	snprintf(name, sizeof(name), "%.*s", (int)shown.length, (const char *)shown.data);
	identity.name = name;
	principal.proof.protects_state = protects_state;

	struct lease *lease = lease_new(server->config.state, &identity);

	return lease ? nfs4_client_add(server, lease, owner->verifier, principal) : NULL;
}

struct nfs4_client *nfs4_client_add(struct nfs4_server *server, struct lease *lease,
				    uint64_t verifier, struct principal principal)
{
	struct nfs4_client *client = must_malloc(sizeof(*client));

	*client = (struct nfs4_client){
		.references = 1,
		.server = server,
		.lease = lease,
		.verifier = verifier,
		.principal = principal,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	STAILQ_INIT(&client->callbacks);
	hash_add(&server->clients_by_name, &client->by_name, lease_identity(lease)->digest[0]);
	hash_add(&server->clients, &client->by_number, lease_number(lease));
	return client;
}

bool nfs4_client_is_in_use(const struct nfs4_client *client)
{
	const struct lease *lease = client->lease;

	return !lease_has_lapsed(lease) &&
	       (lease_usage(lease, RESOURCE_SESSIONS) || lease_usage(lease, RESOURCE_OPENS) ||
		lease_usage(lease, RESOURCE_DELEGATIONS));
}

bool nfs4_client_confirm(struct nfs4_client *client)
{
	struct lease_identity name =
		mix_principal(client->server, *lease_identity(client->lease), &client->principal);
	struct nfs4_client *former = find_namesakes(client->server, &name, client->verifier,
						    client->principal.proof.kerberos)
					     .confirmed;

	if (former && !nfs4_same_principal(former->principal, client->principal) &&
	    nfs4_client_is_in_use(former))
		return false;
	if (former)
		lease_end(former->lease);
	lease_confirm(client->lease);
	client->confirmed_at = clock_now();
	return true;
}

/* A stranger must not be able to use up the clients and sessions that others need. */
bool nfs4_admits(const struct nfs4_server *server, const struct ops_request *request)
{
	return exports_admit_to_any(server->config.exports, &request->caller);
}

void nfs4_client_note_export(struct nfs4_client *client, const char *path)
{
	for (size_t i = 0; i < CLIENT_EXPORTS_MAX; i++) {
		char *known = client->exports[i];

		if (!known) {
			char *copy = must_strdup(path);

			if (atomic_compare_exchange_strong(&client->exports[i], &known, copy)) {
				nfs4_save_export(client, i);
				return;
			}
			free(copy);
		}
		if (strcmp(known, path) == 0)
			return;
	}
}
