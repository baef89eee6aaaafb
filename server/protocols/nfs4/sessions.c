/* Making and ending sessions, and binding connections to them: RFC 8881, 18.33 to 18.37. */
#include "server/protocols/nfs4/handlers.h"
#include "server/protocols/nfs4/saved.h"

enum {
	SLOTS_MAX = 128,
	CACHED_REPLY_MAX = 4096,

	/* An RPC header and SEQUENCE, with nothing else. */
	REQUEST_MIN = 22 * XDR_UNIT,
	RESPONSE_MIN = 20 * XDR_UNIT,

	/*
	 * A client takes its headers off these sizes, so they allow more than the largest transfer.
	 */
	REQUEST_MAX = 1024 * 1024 + 4096,
	RESPONSE_MAX = REQUEST_MAX,
};

static uint32_t check_channel(const struct channel_attrs4 *asked)
{
	bool too_small =
		asked->maxrequestsize < REQUEST_MIN || asked->maxresponsesize < RESPONSE_MIN;

	return too_small || !asked->maxoperations || !asked->maxrequests ? NFS4ERR_TOOSMALL
									 : NFS4_OK;
}

static struct session_terms terms_for(const struct create_session4args *args)
{
	const struct channel_attrs4 *fore = &args->fore;
	uint32_t response = at_most(fore->maxresponsesize, RESPONSE_MAX);
	struct session_terms terms = {
		.flags = args->callback.has_credential ? args->flags & CREATE_SESSION4_FLAG_CONN_BACK_CHAN : 0,
		.fore = {
			.maxrequestsize = at_most(fore->maxrequestsize, REQUEST_MAX),
			.maxresponsesize = response,
			.maxresponsesize_cached = at_most(at_most(fore->maxresponsesize_cached, response), CACHED_REPLY_MAX),
			.maxoperations = at_most(fore->maxoperations, OPERATIONS_MAX),
			.maxrequests = at_most(fore->maxrequests, SLOTS_MAX),
		},
		.back = args->back,
	};

	terms.back.headerpadsize = 0;
	return terms;
}

static void bind_connection(const struct compound *compound, struct nfs4_session *session,
			    bool for_callbacks)
{
	struct hash_shard *shard = nfs4_session_lock(session);

	nfs4_session_bind(session, compound->rpc->transport)->carries_callbacks = for_callbacks;
	session->wants_callbacks |= for_callbacks;
	hash_unlock(shard);
	if (for_callbacks)
		session_set_word(session, SESSION_WANTS_CALLBACKS, true);
}

static bool may_make_session(const struct compound *compound, const struct nfs4_client *client)
{
	return nfs4_may_manage(client, compound->rpc) &&
	       (client->confirmed_at ||
		nfs4_same_principal(nfs4_principal_of(compound->rpc), client->principal));
}

/* Needs the server's `identities`. */
static uint32_t make_session(const struct compound *compound, struct nfs4_client *client,
			     const struct create_session4args *args)
{
	if (lease_has_ended(client->lease) || !nfs4_client_is_caller(client, compound->rpc))
		return NFS4ERR_STALE_CLIENTID;
	if (!may_make_session(compound, client))
		return client->principal.proof.protects_state ? NFS4ERR_WRONG_CRED
							      : NFS4ERR_CLID_INUSE;
	if (args->sequence == client->sequence && client->confirmed_at)
		return NFS4_OK;
	if (args->sequence != client->sequence + 1)
		return NFS4ERR_SEQ_MISORDERED;

	struct session_terms terms = terms_for(args);
	struct nfs4_session *session = nfs4_session_new(client, &terms, compound->minor_version);

	if (!session)
		return NFS4ERR_DELAY;

	bool confirmed = client->confirmed_at || nfs4_client_confirm(client);

	if (confirmed) {
		nfs4_session_set_callback(session, &args->callback);
		bind_connection(compound, session,
				terms.flags & CREATE_SESSION4_FLAG_CONN_BACK_CHAN);
		lease_renew(client->lease);
		client->sequence++;
		client->last_session = terms;
		nfs4_save_client(client);
	} else {
		nfs4_session_destroy(session);
	}
	nfs4_session_release(session);
	return confirmed ? NFS4_OK : NFS4ERR_CLID_INUSE;
}

uint32_t nfs4_create_session(struct compound *compound, const struct create_session4args *args)
{
	struct nfs4_server *server = compound->server;
	uint32_t status = args->flags & ~(uint32_t)CREATE_SESSION4_FLAGS
				  ? NFS4ERR_INVAL
				  : check_channel(&args->fore);

	/* A client that wants no back channel may leave its attributes zero. */
	if (!status &&
	    (args->flags & CREATE_SESSION4_FLAG_CONN_BACK_CHAN || args->back.maxrequests))
		status = check_channel(&args->back);
	if (status || !nfs4_admits(server, &compound->request))
		return status ? status : NFS4ERR_ACCESS;

	struct nfs4_client *client =
		nfs4_client_with_id(server, compound->rpc, args->clientid, compound->minor_version);

	if (!client)
		return NFS4ERR_STALE_CLIENTID;
	pthread_mutex_lock(&server->identities);
	status = make_session(compound, client, args);

	struct session_terms terms = client->last_session;

	pthread_mutex_unlock(&server->identities);
	nfs4_client_release(client);
	xdr_sessionid4(compound->reply, &terms.id);
	xdr_put32(compound->reply, args->sequence);
	xdr_put32(compound->reply, terms.flags);
	xdr_channel_attrs4(compound->reply, &terms.fore);
	xdr_channel_attrs4(compound->reply, &terms.back);
	return status;
}

/* Without Kerberos, knowing a session's random id is proof enough. */
static uint32_t check_manager(const struct compound *compound, const struct nfs4_session *session)
{
	if (!session || !nfs4_client_is_visible(session->client, compound->rpc))
		return NFS4ERR_BADSESSION;
	return !session->client->principal.proof.kerberos ||
			       nfs4_may_manage(session->client, compound->rpc)
		       ? NFS4_OK
		       : NFS4ERR_WRONG_CRED;
}

static bool is_bound(const struct compound *compound, struct nfs4_session *session)
{
	struct hash_shard *shard = nfs4_session_lock(session);
	bool bound = nfs4_session_binding(session, compound->rpc->transport) != NULL;

	hash_unlock(shard);
	return bound;
}

uint32_t nfs4_destroy_session(struct compound *compound, const struct sessionid4 *args)
{
	struct nfs4_session *session = nfs4_session_find(compound->server, args);
	uint32_t status = check_manager(compound, session);

	if (!status && session == compound->session &&
	    compound->running.index + 1 < compound->count)
		status = NFS4ERR_NOT_ONLY_OP;
	if (!status && !is_bound(compound, session))
		status = NFS4ERR_CONN_NOT_BOUND_TO_SESSION;
	if (!status)
		nfs4_session_destroy(session);
	nfs4_session_release(session);
	return status;
}

/* A connection may always carry calls, so one for callbacks is bound in both directions. */
uint32_t nfs4_bind_conn_to_session(struct compound *compound,
				   const struct bind_conn_to_session4args *args)
{
	if (compound->count > 1)
		return NFS4ERR_NOT_ONLY_OP;
	if (!args->dir || (args->dir > CDFC4_BOTH && args->dir != CDFC4_BACK_OR_BOTH))
		return NFS4ERR_INVAL;

	struct nfs4_session *session = nfs4_session_find(compound->server, &args->sessionid);
	uint32_t status = check_manager(compound, session);

	if (status) {
		nfs4_session_release(session);
		return status;
	}
	bind_connection(compound, session, args->dir != CDFC4_FORE);
	lease_renew(session->client->lease);
	nfs4_session_release(session);
	xdr_sessionid4(compound->reply, &(struct sessionid4){ { args->sessionid.halves[0],
								args->sessionid.halves[1] } });
	xdr_put32(compound->reply, args->dir & CDFC4_BOTH);
	xdr_put32(compound->reply, false);
	return NFS4_OK;
}

uint32_t nfs4_backchannel_ctl(struct compound *compound, const struct backchannel_ctl4args *args)
{
	if (!args->has_credential)
		return NFS4ERR_NOENT;
	nfs4_session_set_callback(compound->session, args);
	return NFS4_OK;
}
