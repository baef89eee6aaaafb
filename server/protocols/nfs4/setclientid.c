/* How a client of version 4.0 begins, and keeps its lease: RFC 7530, 16.28, 16.33 and 16.34. */
#include <sodium.h>

#include "server/base/universal.h"
#include "server/protocols/nfs4/handlers.h"
#include "server/protocols/nfs4/saved.h"

/* Only the port is taken from the client, so that it cannot have us call another machine. */
static struct callback_address callback_address_of(const struct rpc_call *rpc,
						   const struct setclientid4args *args)
{
	struct callback_address address = { rpc->peer, rpc->local, args->cb_program,
					    args->callback_ident };
	struct address named;

	address.peer.port = universal_parse(args->cb_address.data, args->cb_address.length, &named)
				    ? named.port
				    : 0;

	/* A callback would go in the clear, so such a client gets none, and no delegations. */
	if (rpc->principal || rpc->transport->protection)
		address.peer.port = 0;
	return address;
}

static uint32_t refuse_as_in_use(struct compound *compound, const struct nfs4_client *user)
{
	const struct address *address = &lease_identity(user->lease)->address;

	xdr_put_span(compound->reply, span_of(address_is_v4(address) ? "tcp" : "tcp6"));
	xdr_put_span(compound->reply, span_of(universal_show(address, address->port).text));
	compound->has_error_body = true;
	return NFS4ERR_CLID_INUSE;
}

/* This and confirm() need the server's `identities`. */
static uint32_t propose(struct compound *compound, const struct setclientid4args *args)
{
	struct namesakes known =
		nfs4_namesakes_of(compound->server, compound->rpc, &args->client, 0);
	struct nfs4_client *client = known.confirmed;
	bool is_own =
		client && nfs4_same_principal(client->principal, nfs4_principal_of(compound->rpc));

	if (client && !is_own && nfs4_client_is_in_use(client))
		return refuse_as_in_use(compound, client);
	if (known.unconfirmed)
		lease_end(known.unconfirmed->lease);
	if (client) {
		client->update_verifier = 0;
		nfs4_save_client(client);
	}

	/* With the same verifier, the client only changes its callback address. */
	if (!is_own || client->verifier != args->client.verifier)
		client = nfs4_client_new(compound->server, compound->rpc, &args->client, 0, false);
	if (!client)
		return NFS4ERR_DELAY;
	client->update = callback_address_of(compound->rpc, args);
	randombytes_buf(&client->update_verifier, sizeof(client->update_verifier));
	client->update_verifier |= 1;
	nfs4_save_client(client);
	xdr_put64(compound->reply, nfs4_clientid(client));
	xdr_put64(compound->reply, client->update_verifier);
	return NFS4_OK;
}

uint32_t nfs4_setclientid(struct compound *compound, const struct setclientid4args *args)
{
	if (!nfs4_admits(compound->server, &compound->request))
		return NFS4ERR_ACCESS;
	pthread_mutex_lock(&compound->server->identities);

	uint32_t status = propose(compound, args);

	pthread_mutex_unlock(&compound->server->identities);
	return status;
}

static uint32_t confirm(const struct compound *compound, struct nfs4_client *client,
			uint64_t verifier)
{
	if (!nfs4_same_principal(client->principal, nfs4_principal_of(compound->rpc)))
		return NFS4ERR_CLID_INUSE;
	if (client->confirmed_at && verifier == client->confirm_verifier)
		return NFS4_OK;
	if (!verifier || verifier != client->update_verifier || lease_has_ended(client->lease))
		return NFS4ERR_STALE_CLIENTID;
	if (!client->confirmed_at && !nfs4_client_confirm(client))
		return NFS4ERR_CLID_INUSE;
	pthread_mutex_lock(&client->lock);
	client->last_named_from = compound->rpc->peer;
	pthread_mutex_unlock(&client->lock);
	client->confirm_verifier = verifier;
	client->update_verifier = 0;
	lease_renew(client->lease);
	nfs4_set_callback_address(client, &client->update);
	nfs4_save_client(client);

	/* The path is tried now, so that the first OPEN can get a delegation. */
	if (compound->server->config.always_delegates ||
	    lease_usage(client->lease, RESOURCE_DELEGATIONS))
		nfs4_can_call_back(client);
	return NFS4_OK;
}

uint32_t nfs4_setclientid_confirm(struct compound *compound,
				  const struct setclientid_confirm4args *args)
{
	struct nfs4_client *client =
		nfs4_client_with_id(compound->server, compound->rpc, args->clientid, 0);

	if (!client)
		return NFS4ERR_STALE_CLIENTID;
	pthread_mutex_lock(&compound->server->identities);

	uint32_t status = confirm(compound, client, args->verifier);

	pthread_mutex_unlock(&compound->server->identities);
	nfs4_client_release(client);
	return status;
}

static bool misses_recalls(struct nfs4_client *client)
{
	pthread_mutex_lock(&client->lock);

	bool misses = client->path == PATH_DOWN && lease_usage(client->lease, RESOURCE_DELEGATIONS);

	pthread_mutex_unlock(&client->lock);
	return misses;
}

uint32_t nfs4_renew(struct compound *compound, const struct clientid4args *args)
{
	struct nfs4_client *client;
	uint32_t status = nfs4_find_client(compound, args->clientid, &client);

	if (!status && misses_recalls(client))
		status = NFS4ERR_CB_PATH_DOWN;
	nfs4_client_release(client);
	return status;
}
