/* Version 4.0 numbers each owner's calls, and the last one may be sent again: RFC 7530, 9.1.7. */
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/protocols/nfs4/compound.h"

/* It is saved with its owner, so its layout is fixed. A struct proven_caller may follow. */
struct last_reply {
	uint32_t operation;
	uint32_t status;
	struct handle current; /* which an OPEN changes */
	uint32_t length;
	uint8_t result[];
};

/* Who has had the reply, if that caller used TLS or Kerberos. No other may have it again. */
struct proven_caller {
	struct proof proof;
	uint64_t flavor;
};

/* Returns its size, which is 0 for a caller that has proved nothing. */
static size_t describe_caller(const struct compound *compound, struct proven_caller *caller)
{
	*caller = (struct proven_caller){ nfs4_principal_of(compound->rpc).proof,
					  compound->rpc->flavor->number };
	return proof_is_empty(&caller->proof) ? 0 : sizeof(*caller);
}

static bool is_for_caller(const struct compound *compound, const struct lease_owner *owner)
{
	const struct last_reply *last = owner->last_reply;
	size_t saved_size = owner->last_reply_length - sizeof(*last) - last->length;
	struct proven_caller caller;

	return !saved_size || (saved_size == describe_caller(compound, &caller) &&
			       memcmp(last->result + last->length, &caller, saved_size) == 0);
}

static bool uses_up_seqid(uint32_t status)
{
	switch (status) {
	case NFS4ERR_STALE_CLIENTID:
	case NFS4ERR_STALE_STATEID:
	case NFS4ERR_BAD_STATEID:
	case NFS4ERR_BAD_SEQID:
	case NFS4ERR_BADXDR:
	case NFS4ERR_RESOURCE:
	case NFS4ERR_NOFILEHANDLE:
		return false;
	default:
		return true;
	}
}

static void remember(const struct compound *compound, struct lease_owner *owner, uint32_t start,
		     uint32_t status)
{
	uint32_t length =
		!status || compound->has_error_body ? xdr_getpos(compound->reply) - start : 0;
	struct proven_caller caller;
	size_t caller_size = describe_caller(compound, &caller);
	struct last_reply *last = must_malloc(sizeof(*last) + length + caller_size);

	*last = (struct last_reply){ compound->running.operation, status,
				     compound->current.object.handle, length };
	memcpy(last->result, (const uint8_t *)rpc_payload(compound->rpc, 0) + start, length);
	memcpy(last->result + length, &caller, caller_size);
	free(owner->last_reply);
	owner->last_reply = last;
	owner->last_reply_length = (uint32_t)(sizeof(*last) + length + caller_size);
	owner_save(owner);
}

static uint32_t replay(struct compound *compound, const struct lease_owner *owner)
{
	const struct last_reply *last = owner->last_reply;
	enum fsal_error error = FSAL_OK;
	struct ops_place opened;

	if (!last || last->operation != compound->running.operation ||
	    !is_for_caller(compound, owner))
		return NFS4ERR_BAD_SEQID;
	if (last->operation == OP_OPEN && !last->status) {
		ops_place_init(&opened);
		error = ops_place_of_handle(
			&compound->request,
			(struct ops_bytes){ last->current.bytes, last->current.length }, &opened);
		nfs4_set_current(compound, &opened);
	}
	if (error)
		return nfs4_status(error);
	xdr_opaque(compound->reply, (char *)last->result, last->length);
	compound->has_error_body = last->status && last->length;
	return last->status;
}

/* An OPEN by an owner that has not been confirmed starts it afresh (RFC 7530, 16.18.5). */
static void forget_unconfirmed(const struct compound *compound, struct lease_owner *owner)
{
	struct holding *open = holding_find(state_of(compound), owner->unconfirmed_open);

	if (open)
		holding_end(open);
	holding_release(open);
	owner->unconfirmed_open = 0;
	owner->has_seqid = false;
}

/* libnfs does not count the LOCK that makes a lock's owner, and could never close its file. */
static bool follows_uncounted_lock(const struct compound *compound, const struct last_reply *last)
{
	uint32_t operation = compound->running.operation;

	return last && last->operation == OP_LOCK &&
	       (operation == OP_CLOSE || operation == OP_OPEN);
}

static uint32_t take_turn(struct compound *compound, struct lease_owner *owner, uint32_t seqid,
			  owner_step *step, void *context)
{
	uint32_t start = xdr_getpos(compound->reply);

	if (!owner->confirmed && compound->running.operation == OP_OPEN)
		forget_unconfirmed(compound, owner);
	if (owner->has_seqid && seqid == owner->seqid &&
	    !follows_uncounted_lock(compound, owner->last_reply))
		return replay(compound, owner);
	if (owner->has_seqid && seqid - owner->seqid > 1)
		return NFS4ERR_BAD_SEQID;

	uint32_t status = step(compound, context);

	if (uses_up_seqid(status) && (!status || !intent_is_void(compound->rpc->intent))) {
		owner->seqid = seqid;
		owner->has_seqid = true;
		remember(compound, owner, start, status);
	}
	return status;
}

uint32_t nfs4_in_sequence(struct compound *compound, struct lease_owner *owner, uint32_t seqid,
			  owner_step *step, void *context)
{
	if (compound->minor_version)
		return step(compound, context);
	pthread_mutex_lock(&owner->turn);

	uint32_t status = take_turn(compound, owner, seqid, step, context);

	pthread_mutex_unlock(&owner->turn);
	return status;
}

uint32_t nfs4_in_new_sequence(struct compound *compound, struct lease_owner *owner, uint32_t seqid,
			      owner_step *step, void *context)
{
	if (compound->minor_version)
		return step(compound, context);
	pthread_mutex_lock(&owner->turn);
	owner->has_seqid = false;

	uint32_t status = take_turn(compound, owner, seqid, step, context);

	pthread_mutex_unlock(&owner->turn);
	return status;
}
