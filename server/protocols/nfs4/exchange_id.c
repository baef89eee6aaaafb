/* How a client of version 4.1 or 4.2 begins and ends: RFC 8881, 18.35, 18.50 and 18.51. */
#include <inttypes.h>
#include <stdio.h>

#include "server/base/memory.h"
#include "server/protocols/nfs4/handlers.h"
#include "server/protocols/nfs4/saved.h"

/* The cases are those of 18.35.4. These two need the server's `identities`. */
static uint32_t find_for_update(const struct compound *compound,
				const struct exchange_id4args *args,
				const struct nfs4_client *confirmed)
{
	if (!confirmed)
		return NFS4ERR_NOENT;
	if (!nfs4_same_principal(confirmed->principal, nfs4_principal_of(compound->rpc)))
		return NFS4ERR_PERM;
	return confirmed->verifier == args->client.verifier ? NFS4_OK : NFS4ERR_NOT_SAME;
}

static uint32_t find_or_make(const struct compound *compound, const struct exchange_id4args *args,
			     struct nfs4_client **client)
{
	struct namesakes known = nfs4_namesakes_of(compound->server, compound->rpc, &args->client,
						   compound->minor_version);

	*client = known.confirmed;
	if (args->flags & EXCHGID4_FLAG_UPD_CONFIRMED_REC_A)
		return find_for_update(compound, args, known.confirmed);
	if (known.confirmed &&
	    !nfs4_same_principal(known.confirmed->principal, nfs4_principal_of(compound->rpc))) {
		if (nfs4_client_is_in_use(known.confirmed))
			return NFS4ERR_CLID_INUSE;
		lease_end(known.confirmed->lease);
	} else if (known.confirmed && !nfs4_may_manage(known.confirmed, compound->rpc) &&
		   nfs4_client_is_in_use(known.confirmed)) {
		return NFS4ERR_WRONG_CRED;
	} else if (known.confirmed && known.confirmed->verifier == args->client.verifier) {
		return NFS4_OK;
	}
	if (known.unconfirmed)
		lease_end(known.unconfirmed->lease);
	*client = nfs4_client_new(compound->server, compound->rpc, &args->client,
				  compound->minor_version, args->state_protect == SP4_MACH_CRED);
	return *client ? NFS4_OK : NFS4ERR_DELAY;
}

/* The machine's principal must be used for these operations, and stands in for no user's. */
static void put_state_protection(XDR *reply, const struct nfs4_client *client)
{
	static const unsigned operations[] = { OP_BIND_CONN_TO_SESSION, OP_EXCHANGE_ID,
					       OP_CREATE_SESSION, OP_DESTROY_SESSION,
					       OP_DESTROY_CLIENTID };
	struct bitmap4 enforced = { 0 };

	xdr_put32(reply, client->principal.proof.protects_state ? SP4_MACH_CRED : SP4_NONE);
	if (!client->principal.proof.protects_state)
		return;
	for (size_t i = 0; i < COUNT_OF(operations); i++)
		bitmap4_add(&enforced, operations[i]);
	xdr_bitmap4(reply, &enforced);
	xdr_bitmap4(reply, &(struct bitmap4){ 0 });
}

/* Connections to any of the server's addresses may share a session, as its owner is the same. */
static void put_result(const struct compound *compound, const struct nfs4_client *client)
{
	XDR *reply = compound->reply;
	char owner[sizeof("shardnfs-0123456789abcdef")];

	snprintf(owner, sizeof(owner), "shardnfs-%016" PRIx64, compound->server->config.server_id);
	xdr_put64(reply, nfs4_clientid(client));
	xdr_put32(reply, client->sequence + 1);
	xdr_put32(reply, EXCHGID4_FLAG_USE_NON_PNFS |
				 (client->confirmed_at ? EXCHGID4_FLAG_CONFIRMED_R : 0));
	put_state_protection(reply, client);
	xdr_put64(reply, 0); /* the owner's minor id */
	xdr_put_span(reply, span_of(owner));
	xdr_put_span(reply, span_of(owner)); /* the scope */
	xdr_put32(reply, 0); /* no implementation id */
}

uint32_t nfs4_exchange_id(struct compound *compound, const struct exchange_id4args *args)
{
	struct nfs4_server *server = compound->server;
	struct nfs4_client *client;

	/* Protecting state takes Kerberos with integrity. */
	if (args->flags & ~(uint32_t)EXCHGID4_FLAGS_OF_CLIENTS ||
	    (args->state_protect == SP4_MACH_CRED &&
	     compound->request.caller.flavor < EXPORT_KRB5I))
		return NFS4ERR_INVAL;
	if (args->state_protect == SP4_SSV)
		return NFS4ERR_ENCR_ALG_UNSUPP;
	if (!nfs4_admits(server, &compound->request))
		return NFS4ERR_ACCESS;
	pthread_mutex_lock(&server->identities);

	uint32_t status = find_or_make(compound, args, &client);

	if (!status) {
		client->last_named_from = compound->rpc->peer;
		nfs4_save_client(client);
		put_result(compound, client);
	}
	pthread_mutex_unlock(&server->identities);
	return status;
}

/* No client can have chosen SP4_SSV. */
uint32_t nfs4_set_ssv(struct compound *compound, const struct set_ssv4args *args)
{
	(void)compound;
	(void)args;
	return NFS4ERR_INVAL;
}

static uint32_t destroy(const struct compound *compound, struct nfs4_client *client)
{
	struct lease *lease = client->lease;

	if (!nfs4_client_is_caller(client, compound->rpc))
		return NFS4ERR_STALE_CLIENTID;
	if (!nfs4_may_manage(client, compound->rpc))
		return NFS4ERR_WRONG_CRED;
	if (lease_usage(lease, RESOURCE_SESSIONS) || lease_usage(lease, RESOURCE_OPENS) ||
	    lease_usage(lease, RESOURCE_DELEGATIONS))
		return NFS4ERR_CLIENTID_BUSY;
	lease_end(lease);
	return NFS4_OK;
}

uint32_t nfs4_destroy_clientid(struct compound *compound, const struct clientid4args *args)
{
	struct nfs4_server *server = compound->server;
	struct nfs4_client *client =
		nfs4_client_with_id(server, compound->rpc, args->clientid, compound->minor_version);

	if (!client)
		return NFS4ERR_STALE_CLIENTID;
	pthread_mutex_lock(&server->identities);

	uint32_t status = destroy(compound, client);

	pthread_mutex_unlock(&server->identities);
	nfs4_client_release(client);
	return status;
}

/* For one filesystem it belongs to migration, but ESXi sends it anyway. */
uint32_t nfs4_reclaim_complete(struct compound *compound, const struct reclaim_complete4args *args)
{
	if (args->one_fs)
		return has_handle(&compound->current) ? NFS4_OK : NFS4ERR_NOFILEHANDLE;
	if (atomic_exchange(&compound->client->has_completed_reclaim, true) &&
	    !nfs4_resumes(compound))
		return NFS4ERR_COMPLETE_ALREADY;
	nfs4_begin_state_change(compound);
	lease_complete_reclaim(compound->client->lease);
	pthread_mutex_lock(&compound->server->identities);
	nfs4_save_client(compound->client);
	pthread_mutex_unlock(&compound->server->identities);
	return NFS4_OK;
}
