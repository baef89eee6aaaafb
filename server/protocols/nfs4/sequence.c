/* SEQUENCE, and the reply that each slot keeps for a retry: RFC 8881, 2.10.6. */
#include <stdlib.h>
#include <string.h>

#include "server/base/counters.h"
#include "server/base/memory.h"
#include "server/base/wait.h"
#include "server/protocols/nfs4/handlers.h"
#include "server/protocols/nfs4/plan.h"
#include "server/protocols/nfs4/saved.h"

/* "Try later" from SEQUENCE costs a Linux client 15 seconds, so a retry rather waits this long. */
#define RUNNING_WAIT (5 * NS_PER_SECOND)

enum {
	SHORT_REPLY = 512, /* is kept even if the client has not asked for that */
	REPLY_ROOM_STEP = 256,
};

/* It covers the rest of the call, who makes it, and its protection. The digests are stored. */
struct drc_key nfs4_slot_digest(const struct compound *compound)
{
	static const uint8_t no_address[16];
	const struct rpc_call *rpc = compound->rpc;
	const struct {
		uint32_t words[4];
		struct proof proof; /* left out if it is all zeros */
	} header = { { compound->count, compound->minor_version, rpc->flavor->number,
		       rpc->caller.uid },
		     nfs4_principal_of(rpc).proof };
	bool has_proof = !proof_is_empty(&header.proof);
	uint32_t start = compound->digest_start;

	return drc_identify(
		rpc->service->drc, no_address, 0,
		(struct drc_bytes){ &header, has_proof ? sizeof(header) : sizeof(header.words) },
		(struct drc_bytes){ (const uint8_t *)rpc->encoded_args.data + start,
				    rpc->encoded_args.length - start });
}

static uint32_t check_limits(const struct compound *compound, const struct nfs4_session *session,
			     const struct sequence4args *args)
{
	const struct channel_attrs4 *fore = &session->terms.fore;

	if (args->slotid >= fore->maxrequests)
		return NFS4ERR_BADSLOT;
	if (compound->count > fore->maxoperations)
		return NFS4ERR_TOO_MANY_OPS;
	return compound->rpc->length > fore->maxrequestsize ? NFS4ERR_REQ_TOO_BIG : NFS4_OK;
}

/* From here on, the mutex of the session's shard is held. Only one call waits for each slot. */
static uint32_t await_slot(const struct compound *compound, struct slot *slot,
			   struct hash_shard *shard)
{
	if (!slot->running)
		return NFS4_OK;
	if (slot->awaited || compound->rpc->refused || compound->rpc->nowait)
		return compound->rpc->nowait ? STATUS_WOULD_BLOCK : NFS4ERR_DELAY;

	uint64_t deadline = clock_now() + RUNNING_WAIT;

	slot->awaited = true;
	for (uint64_t now; slot->running && (now = clock_now()) < deadline;)
		wait_at_most(&compound->session->slot_finished, &shard->lock.mutex, deadline - now);
	slot->awaited = false;
	return slot->running ? NFS4ERR_DELAY : NFS4_OK;
}

/*
 * A lost lock shows only on its stateid. Given SEQ4_STATUS_ADMIN_STATE_REVOKED, Linux gives up all
 * its locks without telling their programs, and goes on writing.
 */
static uint32_t status_flags(struct nfs4_session *session)
{
	const struct lease *lease = session->client->lease;
	bool is_down = session->wants_callbacks && !nfs4_session_back_channel(session);

	return (is_down ? SEQ4_STATUS_CB_PATH_DOWN | SEQ4_STATUS_CB_PATH_DOWN_SESSION : 0) |
	       (lease_has_revoked_delegations(lease) ? SEQ4_STATUS_RECALLABLE_STATE_REVOKED : 0);
}

static void put_result(const struct compound *compound, const struct sequence4args *args)
{
	struct nfs4_session *session = compound->session;
	XDR *reply = compound->reply;

	xdr_sessionid4(reply, &(struct sessionid4){
				      { args->sessionid.halves[0], args->sessionid.halves[1] } });
	xdr_put32(reply, args->sequenceid);
	xdr_put32(reply, args->slotid);
	xdr_put32(reply, session->terms.fore.maxrequests - 1);
	xdr_put32(reply, session->terms.fore.maxrequests - 1);
	xdr_put32(reply, status_flags(session));
}

static uint32_t answer_retry(struct compound *compound, const struct slot *slot,
			     const struct sequence4args *args, const struct drc_key *key)
{
	if (memcmp(slot->digest, key->digest, sizeof(slot->digest)) != 0)
		return NFS4ERR_SEQ_FALSE_RETRY;
	counter_add(COUNT_SLOT_RETRIES);
	if (!slot->reply_length) {
		compound->is_uncached_retry = true;
		put_result(compound, args);
		return NFS4_OK;
	}
	xdr_setpos(compound->reply, compound->count_position);
	xdr_opaque(compound->reply, (char *)slot->reply, slot->reply_length);
	compound->is_answered = true;
	return slot->status;
}

/* A retry is answered on any connection: told to bind first, Linux would send it as a new call. */
static bool may_use_connection(const struct compound *compound)
{
	const struct nfs4_client *client = compound->session->client;

	return (!client->principal.proof.protects_state && nfs4_may_use(client, compound->rpc)) ||
	       nfs4_session_binding(compound->session, compound->rpc->transport);
}

static uint32_t begin_call(struct compound *compound, struct slot *slot,
			   const struct sequence4args *args, const struct drc_key *key)
{
	const struct channel_attrs4 *fore = &compound->session->terms.fore;
	uint32_t most = args->cachethis ? fore->maxresponsesize_cached : fore->maxresponsesize;

	if (!may_use_connection(compound))
		return NFS4ERR_CONN_NOT_BOUND_TO_SESSION;
	compound->reply_limit = most > RPC_REPLY_HEADER_SIZE ? most - RPC_REPLY_HEADER_SIZE : 0;
	compound->status_at_limit =
		args->cachethis ? NFS4ERR_REP_TOO_BIG_TO_CACHE : NFS4ERR_REP_TOO_BIG;

	/* A SEQUENCE that fails must leave the slot as it was. */
	if (nfs4_operations[OP_SEQUENCE].result_max > nfs4_room_in_session(compound))
		return compound->status_at_limit;
	slot->sequence = args->sequenceid;
	slot->used = slot->running = true;
	slot->may_run_again = false;
	memcpy(slot->digest, key->digest, sizeof(slot->digest));
	compound->slot = slot;
	compound->is_short_of_slots = compound->session->running++ > fore->maxrequests / 2;
	nfs4_session_bind(compound->session, compound->rpc->transport);
	put_result(compound, args);
	return NFS4_OK;
}

static uint32_t enter_slot(struct compound *compound, const struct sequence4args *args,
			   const struct drc_key *key, struct hash_shard *shard)
{
	uint32_t status = check_limits(compound, compound->session, args);

	if (status)
		return status;

	struct slot *slot = &compound->session->slots[args->slotid];

	if (args->sequenceid - slot->sequence > 1)
		return NFS4ERR_SEQ_MISORDERED;
	status = await_slot(compound, slot, shard);
	if (status)
		return status;
	if (args->sequenceid == slot->sequence && slot->may_run_again)
		return begin_call(compound, slot, args, key);
	if (args->sequenceid == slot->sequence && slot->used)
		return answer_retry(compound, slot, args, key);
	return args->sequenceid == slot->sequence + 1 ? begin_call(compound, slot, args, key)
						      : NFS4ERR_SEQ_MISORDERED;
}

uint32_t nfs4_sequence(struct compound *compound, const struct sequence4args *args)
{
	compound->digest_start = xdr_getpos(compound->args);

	struct drc_key key = nfs4_slot_digest(compound);
	struct hash_shard *shard;
	struct nfs4_session *session =
		nfs4_session_lock_by_id(compound->server, &args->sessionid, &shard);
	uint32_t status = NFS4ERR_BADSESSION;

	if (session && !nfs4_client_is_visible(session->client, compound->rpc))
		session = NULL;
	if (session) {
		session->references++;
		compound->session = session;
		status = enter_slot(compound, args, &key, shard);
	}
	hash_unlock(shard);
	if (session && (!status || compound->is_answered)) {
		compound->client = session->client;
		lease_renew(session->client->lease);
	} else {
		nfs4_session_release(session);
		compound->session = NULL;
	}
	return status;
}

static bool needs_its_reply(const struct compound *compound)
{
	return plan_of(compound->rpc)->flags & CHANGES ||
	       compound->status_at_limit == NFS4ERR_REP_TOO_BIG_TO_CACHE;
}

static bool is_worth_keeping(const struct compound *compound, uint32_t length)
{
	if (length > compound->session->terms.fore.maxresponsesize_cached ||
	    compound->rpc->splice.start)
		return false;
	return length <= SHORT_REPLY || needs_its_reply(compound);
}

/* Nobody reads the reply of a slot that is running, so it is copied without the lock. */
static void keep_reply(const struct compound *compound, uint32_t status)
{
	uint32_t length = xdr_getpos(compound->reply) - compound->count_position;
	struct slot *slot = compound->slot;

	slot->status = status;
	slot->reply_length = is_worth_keeping(compound, length) ? length : 0;
	if (slot->reply_length > slot->reply_room) {
		free(slot->reply);
		slot->reply_room =
			(length + REPLY_ROOM_STEP - 1) / REPLY_ROOM_STEP * REPLY_ROOM_STEP;
		slot->reply = must_malloc(slot->reply_room);
	}
	if (slot->reply_length)
		memcpy(slot->reply,
		       (const uint8_t *)rpc_payload(compound->rpc, 0) + compound->count_position,
		       length);
	nfs4_save_slot(compound->session, slot, needs_its_reply(compound));
}

void nfs4_finish_slot(struct compound *compound, uint32_t status)
{
	bool is_void = intent_is_void(compound->rpc->intent);
	struct slot *slot = compound->slot;

	if (!is_void)
		keep_reply(compound, status);

	struct hash_shard *shard = nfs4_session_lock(compound->session);

	slot->may_run_again = is_void;
	slot->running = false;
	compound->session->running--;
	if (slot->awaited)
		pthread_cond_broadcast(&compound->session->slot_finished);
	hash_unlock(shard);
}
