/* Who may act for a client. Client ids, session ids and stateids can be read off the network. */
#include "server/base/failures.h"
#include "server/protocols/nfs4/clients.h"

struct principal nfs4_principal_of(const struct rpc_call *rpc)
{
	return (struct principal){
		rpc->flavor->number,
		rpc->caller.uid,
		address_is_reserved_port(&rpc->peer),
		{ rpc->principal, rpc->transport->certificate_digest,
		  .protection = rpc->transport->protection },
	};
}

/* A router may change a client's port, so that counts only where nothing better does. */
bool nfs4_same_principal(struct principal a, struct principal b)
{
	if (a.proof.kerberos != b.proof.kerberos || a.proof.certificate != b.proof.certificate ||
	    a.proof.protection != b.proof.protection)
		return false;
	return a.proof.kerberos || (a.flavor == b.flavor && a.uid == b.uid &&
				    (a.proof.certificate || a.reserved_port == b.reserved_port));
}

bool nfs4_client_is_visible(const struct nfs4_client *client, const struct rpc_call *rpc)
{
	const struct proof *proof = &client->principal.proof;

	return rpc->transport->protection >= proof->protection &&
	       (!proof->certificate || proof->certificate == rpc->transport->certificate_digest);
}

bool nfs4_client_is_caller(const struct nfs4_client *client, const struct rpc_call *rpc)
{
	const struct proof *proof = &client->principal.proof;

	return proof->certificate || (proof->kerberos && proof->kerberos == rpc->principal) ||
	       address_same_host(&rpc->peer, &client->last_named_from) ||
	       address_same_host(&rpc->peer, &lease_identity(client->lease)->address);
}

static bool has_its_privilege(const struct nfs4_client *client, const struct rpc_call *rpc)
{
	return client->principal.proof.certificate || !client->principal.reserved_port ||
	       address_is_reserved_port(&rpc->peer);
}

bool nfs4_may_manage(const struct nfs4_client *client, const struct rpc_call *rpc)
{
	const struct proof *proof = &client->principal.proof;

	if (!proof->kerberos)
		return has_its_privilege(client, rpc);
	return proof->kerberos == rpc->principal &&
	       (!proof->protects_state || rpc->flavor->number != RPC_KRB5);
}

/*
 * Its users have principals of their own, so all that can be asked is that they are on its machine.
 */
bool nfs4_may_use(const struct nfs4_client *client, const struct rpc_call *rpc)
{
	const struct proof *proof = &client->principal.proof;

	if (!proof->kerberos || proof->kerberos == rpc->principal || proof->certificate)
		return true;
	return address_same_host(&rpc->peer, &lease_identity(client->lease)->address) &&
	       has_its_privilege(client, rpc);
}

bool nfs4_may_use_without_session(struct nfs4_client *client, const struct rpc_call *rpc)
{
	if (nfs4_may_use(client, rpc))
		return true;
	pthread_mutex_lock(&client->lock);

	bool has_moved_here = address_same_host(&rpc->peer, &client->last_named_from);

	pthread_mutex_unlock(&client->lock);
	if (has_moved_here && has_its_privilege(client, rpc))
		return true;
	failure_log(&rpc->peer, "it uses the NFSv4.0 state of another Kerberos principal, from "
				"another address or an unreserved port");
	return false;
}
