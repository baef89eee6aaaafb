/* Going on with a COMPOUND after a kill, at the operation that was cut off. */
#include <assert.h>
#include <string.h>

#include "server/protocols/nfs4/compound.h"

static_assert(sizeof(struct compound_position) == 232, "the format is fixed");

static void copy_handle(struct handle *to, const struct ops_place *place)
{
	to->length = place->object.handle.length;
	memcpy(to->bytes, place->object.handle.bytes, to->length);
}

void nfs4_note_position(struct compound *compound, uint32_t args_position, bool changes,
			struct compound_position *position)
{
	struct intent *intent = compound->rpc->intent;
	const struct slot *slot = compound->slot;

	if (!intent || compound->is_resuming)
		return;
	intent_next_operation(
		intent, (struct iovec){ position, changes ? sizeof(*position) : 0 },
		(struct iovec){ rpc_payload(compound->rpc, 0), xdr_getpos(compound->reply) });
	if (!changes)
		return;
	*position = (struct compound_position){
		.digest_start = compound->digest_start,
		.args_position = args_position,
		.index = compound->running.index,
		.payload_left = compound->payload_left,
		.reply_limit = compound->reply_limit,
		.status_at_limit = compound->status_at_limit,
		.current_stateid = compound->current_stateid,
		.saved_stateid = compound->saved_stateid,
	};
	copy_handle(&position->current, &compound->current);
	copy_handle(&position->saved, &compound->saved);
	if (!slot)
		return;
	position->session = compound->session->terms.id;
	position->slot = (uint32_t)(slot - compound->session->slots);
	position->sequence = slot->sequence;
	memcpy(position->digest, slot->digest, sizeof(position->digest));
}

static bool has_slot_digest(void *context)
{
	const struct compound *compound = context;
	struct drc_key key = nfs4_slot_digest(compound);

	return memcmp(key.digest, compound->slot->digest, sizeof(key.digest)) == 0;
}

/* False if the session has ended, or if the slot has the call's reply already. */
static bool return_to_slot(struct compound *compound, const struct compound_position *position)
{
	struct hash_shard *shard;
	struct nfs4_session *session =
		nfs4_session_lock_by_id(compound->server, &position->session, &shard);
	struct slot *slot = session && position->slot < session->terms.fore.maxrequests
				    ? &session->slots[position->slot]
				    : NULL;

	if (slot && !slot->running &&
	    (slot->sequence != position->sequence || slot->may_run_again)) {
		slot->sequence = position->sequence;
		slot->used = slot->running = true;
		slot->may_run_again = false;
		memcpy(slot->digest, position->digest, sizeof(slot->digest));
		session->references++;
		session->running++;
		compound->session = session;
		compound->client = session->client;
		compound->request.lease = session->client->lease;
		compound->slot = slot;
		compound->rpc->intent->has_its_arguments = has_slot_digest;
		compound->rpc->intent->context = compound;
	}
	hash_unlock(shard);
	return compound->slot != NULL;
}

static bool return_to_place(const struct compound *compound, const struct handle *handle,
			    struct ops_place *place)
{
	return !handle->length ||
	       !ops_place_of_handle(&compound->request,
				    (struct ops_bytes){ handle->bytes, handle->length }, place);
}

bool nfs4_return_to_position(struct compound *compound)
{
	struct intent *intent = compound->rpc->intent;
	const struct compound_position *position = intent->position.iov_base;

	if (intent->position.iov_len != sizeof(*position) ||
	    (compound->minor_version && !return_to_slot(compound, position)) ||
	    !return_to_place(compound, &position->current, &compound->current) ||
	    !return_to_place(compound, &position->saved, &compound->saved) ||
	    !xdr_setpos(compound->args, position->args_position) ||
	    !xdr_setpos(compound->reply, 0) ||
	    !xdr_opaque(compound->reply, intent->results.iov_base,
			(unsigned)intent->results.iov_len)) {
		intent->has_begun = false;
		return false;
	}
	compound->digest_start = position->digest_start;
	compound->running.index = position->index;
	compound->payload_left = position->payload_left;
	compound->reply_limit = position->reply_limit;
	compound->status_at_limit = position->status_at_limit;
	compound->current_stateid = position->current_stateid;
	compound->saved_stateid = position->saved_stateid;
	compound->is_resuming = true;
	intent->has_begun |= nfs4_resumes(compound);
	return true;
}
