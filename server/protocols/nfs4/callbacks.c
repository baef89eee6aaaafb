/*
 * Calls to a client, one at a time. If one fails, all that wait are dropped: state/ repeats a
 * recall until it is acknowledged, and a client polls for a lock anyway.
 */
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/protocols/nfs4/saved.h"

enum {
	CALLBACKS_MAX = 256 /* that wait, for one client */
};

struct callback {
	STAILQ_ENTRY(callback) queue;
	uint32_t operation; /* 0 for CB_NULL */
	struct stateid stateid;
	struct nfs4_client *client;

	/* What it was sent through, in version 4.1. Each is counted. */
	struct nfs4_session *session;
	struct rpc_transport *transport;

	uint32_t owner_length;
	struct awaited_lock subject;
};

static bool encode_sequence(XDR *xdr, struct nfs4_session *session)
{
	/* The slot and the highest slot are 0, nothing is to be cached, and no call is referred to.
	 */
	return xdr_put32(xdr, OP_CB_SEQUENCE) && xdr_sessionid4(xdr, &session->terms.id) &&
	       xdr_put32(xdr, session->callback_sequence) && xdr_unused(xdr, 4);
}

static bool encode_operation(XDR *xdr, const struct callback *callback)
{
	struct span handle = { callback->subject.handle.bytes, callback->subject.handle.length };
	struct stateid4 stateid = nfs4_wire_stateid(callback->client->server, callback->stateid);
	struct state_owner4 owner = { nfs4_clientid(callback->client),
				      { callback->subject.owner, callback->owner_length } };
	bool truncate = false;

	if (!xdr_put32(xdr, callback->operation))
		return false;
	if (callback->operation == OP_CB_RECALL)
		return xdr_stateid4(xdr, &stateid) && xdr_flag(xdr, &truncate) &&
		       xdr_nfs_fh4(xdr, &handle);
	return xdr_nfs_fh4(xdr, &handle) && xdr_state_owner4(xdr, &owner);
}

static bool encode_call(XDR *xdr, void *argument)
{
	const struct callback *callback = argument;
	struct nfs4_session *session = callback->session;

	return !callback->operation ||
	       (xdr_put_span(xdr, span_of("")) &&
		xdr_put32(xdr, session ? session->minor_version : 0) &&
		xdr_put32(xdr, callback->client->callback_address.ident) &&
		xdr_put32(xdr, session ? 2 : 1) && (!session || encode_sequence(xdr, session)) &&
		encode_operation(xdr, callback));
}

/* From here on, a static function needs the client's mutex, unless it takes that. */
static void move_sequence(struct nfs4_session *session, int step)
{
	session->callback_sequence += (uint32_t)step;
	session_set_word(session, SESSION_CALLBACK_SEQUENCE, session->callback_sequence);
}

static void forget_route(struct callback *callback)
{
	if (callback->transport)
		rpc_transport_release(callback->transport);
	nfs4_session_release(callback->session);
	callback->transport = NULL;
	callback->session = NULL;
}

static void drop_first(struct nfs4_client *client)
{
	struct callback *first = STAILQ_FIRST(&client->callbacks);

	STAILQ_REMOVE_HEAD(&client->callbacks, queue);
	client->callback_count--;
	forget_route(first);
	free(first);
}

static void drop_all(struct nfs4_client *client)
{
	while (client->callback_count)
		drop_first(client);
}

/* Returns a session that has a back channel, and gives that connection to release. */
static struct nfs4_session *find_route(const struct nfs4_client *client,
				       struct rpc_transport **transport)
{
	struct nfs4_session *session;

	LIST_FOREACH (session, &client->sessions, neighbours) {
		struct hash_shard *shard = nfs4_session_lock(session);
		const struct bound_connection *bound = nfs4_session_back_channel(session);

		*transport = bound ? bound->transport : NULL;
		if (bound)
			rpc_transport_hold(*transport);
		hash_unlock(shard);
		if (bound)
			return session;
	}
	return NULL;
}

static void on_ended(void *context, uint64_t number, enum rpc_delivery delivery,
		     struct span result);

static void send_first(struct nfs4_client *client)
{
	struct callback *callback = STAILQ_FIRST(&client->callbacks);
	const struct callback_address *address = &client->callback_address;
	struct rpc_sender *sender = client->server->config.sender;
	struct rpc_outgoing call = {
		.peer = address->peer,
		.port = address->peer.port,
		.source = address->source,
		.stream = true,
		.program = address->program,
		.version = NFS4_CALLBACK_VERSION,
		.procedure = callback->operation ? CB_COMPOUND : CB_NULL,
		.encode = encode_call,
		.args = callback,
		.ended = on_ended,
		.context = client->server,
		.ticket = lease_number(client->lease),
	};

	if (call.port) {
		sender->send(sender, &call);
		return;
	}
	callback->session = find_route(client, &callback->transport);
	if (!callback->session) {
		drop_all(client);
		return;
	}
	callback->session->references++;
	move_sequence(callback->session, +1);
	call.program = callback->session->callback_program;
	call.credential = &callback->session->callback_credential;
	callback->transport->send(callback->transport, &call);
}

struct answer {
	uint32_t status;
	uint32_t first_status;
};

static struct answer read_answer(struct span result)
{
	struct answer answer = { NFS4ERR_BADXDR, NFS4ERR_BADXDR };
	XDR xdr;

	xdrmem_create(&xdr, (char *)result.data, result.length, XDR_DECODE);
	if (xdr_uint32_t(&xdr, &answer.status) && xdr_span(&xdr, &(struct span){ 0 }, UINT32_MAX) &&
	    xdr_unused(&xdr, 2))
		xdr_uint32_t(&xdr, &answer.first_status);
	return answer;
}

/* The next SEQUENCE then tells the client to bind a connection again. */
static void stop_using(const struct callback *callback)
{
	struct hash_shard *shard = nfs4_session_lock(callback->session);
	struct bound_connection *bound =
		nfs4_session_binding(callback->session, callback->transport);

	if (bound)
		bound->carries_callbacks = false;
	hash_unlock(shard);
}

/*
 * A call that got no answer may or may not have used its number up. It is taken to have, until the
 * client says otherwise. Returns whether to send this call again, with a lower number.
 */
static bool settle_sequence(const struct callback *callback, enum rpc_delivery delivery,
			    uint32_t status)
{
	struct nfs4_session *session = callback->session;

	if (delivery != RPC_ANSWERED)
		stop_using(callback);
	if (delivery == RPC_ANSWERED && status == NFS4_OK)
		session->acknowledged_sequence = session->callback_sequence;
	else if (delivery != RPC_UNANSWERED)
		move_sequence(session, -1);
	if (status != NFS4ERR_SEQ_MISORDERED ||
	    session->callback_sequence == session->acknowledged_sequence)
		return false;
	move_sequence(session, -1);
	return true;
}

/* Returns the key of a delegation whose recall has been acknowledged, or 0. */
static uint64_t finish_first(struct nfs4_client *client, enum rpc_delivery delivery,
			     struct answer answer)
{
	struct callback *callback = STAILQ_FIRST(&client->callbacks);
	uint64_t acknowledged = answer.status == NFS4_OK ? callback->stateid.key : 0;

	client->path = delivery == RPC_ANSWERED ? PATH_UP : PATH_DOWN;
	if (callback->session && settle_sequence(callback, delivery, answer.first_status))
		forget_route(callback);
	else if (delivery == RPC_ANSWERED)
		drop_first(client);
	else
		drop_all(client);
	if (client->callback_count)
		send_first(client);
	return acknowledged;
}

static void on_ended(void *context, uint64_t number, enum rpc_delivery delivery, struct span result)
{
	struct nfs4_server *server = context;
	struct nfs4_client *client = nfs4_client_numbered(server, (uint32_t)number);

	if (!client)
		return;
	pthread_mutex_lock(&client->lock);

	uint64_t acknowledged =
		client->callback_count ? finish_first(client, delivery, read_answer(result)) : 0;

	pthread_mutex_unlock(&client->lock);
	nfs4_client_release(client);
	if (acknowledged)
		delegation_recall_acknowledged(server->config.state, acknowledged);
}

static bool is_queued(const struct nfs4_client *client, const struct callback *wanted)
{
	const struct callback *callback = STAILQ_FIRST(&client->callbacks);

	while (callback && (callback->operation != wanted->operation ||
			    callback->stateid.key != wanted->stateid.key))
		callback = STAILQ_NEXT(callback, queue);
	return callback && wanted->operation != OP_CB_NOTIFY_LOCK;
}

static void enqueue(struct nfs4_client *client, const struct callback *wanted)
{
	if (client->removed || client->callback_count == CALLBACKS_MAX || is_queued(client, wanted))
		return;

	struct callback *callback =
		memcpy(must_malloc(sizeof(*callback)), wanted, sizeof(*callback));

	callback->client = client;
	STAILQ_INSERT_TAIL(&client->callbacks, callback, queue);
	if (client->callback_count++ == 0)
		send_first(client);
}

static void send_to(struct nfs4_server *server, uint32_t number, struct callback *callback,
		    struct lock_notice notice)
{
	struct nfs4_client *client = nfs4_client_numbered(server, number);

	if (!client)
		return;
	memcpy(&callback->subject, notice.data, notice.length);
	callback->owner_length = (uint32_t)(notice.length - sizeof(struct handle));
	pthread_mutex_lock(&client->lock);
	enqueue(client, callback);
	pthread_mutex_unlock(&client->lock);
	nfs4_client_release(client);
}

void nfs4_send_recall(void *server, uint32_t lease, struct stateid stateid,
		      struct lock_notice notice)
{
	send_to(server, lease, &(struct callback){ .operation = OP_CB_RECALL, .stateid = stateid },
		notice);
}

void nfs4_send_lock_notice(void *server, uint32_t lease, struct lock_notice notice)
{
	send_to(server, lease, &(struct callback){ .operation = OP_CB_NOTIFY_LOCK }, notice);
}

bool nfs4_can_call_back(struct nfs4_client *client)
{
	struct rpc_transport *transport = NULL;

	pthread_mutex_lock(&client->lock);
	if (client->callback_address.peer.port && client->path == PATH_UNKNOWN)
		enqueue(client, &(struct callback){ 0 });

	bool can = client->callback_address.peer.port ? client->path == PATH_UP
						      : find_route(client, &transport) != NULL;

	pthread_mutex_unlock(&client->lock);
	if (transport)
		rpc_transport_release(transport);
	return can;
}

void nfs4_set_callback_address(struct nfs4_client *client, const struct callback_address *address)
{
	pthread_mutex_lock(&client->lock);
	client->callback_address = *address;
	client->path = PATH_UNKNOWN;
	pthread_mutex_unlock(&client->lock);
}

void nfs4_drop_callbacks(struct nfs4_client *client)
{
	pthread_mutex_lock(&client->lock);
	client->removed = true;
	drop_all(client);
	pthread_mutex_unlock(&client->lock);
}
