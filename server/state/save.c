/* Writing the records of the live state. Each is saved before the reply that tells of it is sent.
 */
#include "server/state/saved.h"

void run_save(struct state *state)
{
	store_put(state->config.store, &state->run_record,
		  &(struct store_content){
			  STORE_PARTS(STORE_RUN, { state->leases.number_key,
						   sizeof(state->leases.number_key) }),
			  .word_count = RUN_WORDS });
}

void lease_save(struct lease *lease)
{
	const struct lease_identity *identity = &lease->identity;
	struct saved_lease saved = { { identity->digest[0], identity->digest[1] },
				     identity->address,
				     lease->serial,
				     identity->minor_version };
	const uint32_t words[LEASE_WORDS] = { [LEASE_SECONDS] = lease->seconds };

	run_set_word(lease->state, RUN_LAST_SERIAL, lease->state->leases.last_serial);
	store_put(lease->state->config.store, &lease->record,
		  &(struct store_content){ STORE_PARTS(STORE_LEASE, { &saved, sizeof(saved) },
						       { lease->name, strlen(lease->name) }),
					   words, LEASE_WORDS });
}

void owner_save(struct lease_owner *owner)
{
	struct saved_owner saved = {
		.unconfirmed_open = owner->unconfirmed_open,
		.closing = owner->closing,
		.lease = (uint32_t)owner->lease->entry.key,
		.seqid = owner->seqid,
		.name_length = (uint16_t)owner->length,
		.kind = (uint8_t)owner->kind,
		.has_seqid = owner->has_seqid,
		.confirmed = owner->confirmed,
	};

	store_put(owner->lease->state->config.store, &owner->record,
		  &(struct store_content){ STORE_PARTS(
			  STORE_OWNER, { &saved, sizeof(saved) }, { owner->bytes, owner->length },
			  { owner->last_reply, owner->last_reply_length }) });
}

static struct saved_file file_of(const struct held_file *file)
{
	struct saved_file saved = { file->inode, .handle_length = file->handle_length };

	memcpy(saved.handle, file->handle, file->handle_length);
	return saved;
}

void holding_save(struct holding *holding)
{
	struct saved_holding saved = {
		.file = file_of(holding->file),
		.key = holding->by_key.key,
		.granted_to = holding->granted_to,
		.seqid = holding->seqid,
		.shares = holding->shares,
		.access_and_deny = (uint8_t)(holding->deny << 4 | holding->access),
		.is_revoked = holding->status == HOLDING_REVOKED,
	};
	struct delegation *delegation = holding->delegation;
	enum store_kind kind = STORE_OPEN;
	struct iovec rest;

	if (delegation) {
		kind = STORE_DELEGATION;
		saved.detail = delegation->ctime;
		rest = (struct iovec){ delegation->notice, delegation->notice_length };
	} else {
		rest = (struct iovec){ holding->owner->bytes, holding->owner->length };
	}
	if (holding->open) {
		kind = STORE_LOCK_STATEID;
		saved.detail = holding->open->by_key.key;
	}
	store_put(holding->lease->state->config.store, &holding->record,
		  &(struct store_content){ STORE_PARTS(kind, { &saved, sizeof(saved) }, rest) });
}

static struct iovec name_of(const struct holder *holder)
{
	char *name = holder->owner.client->id.name;

	if (holder->leased)
		return (struct iovec){ holder->leased->bytes, holder->leased->length };
	return (struct iovec){ name, strlen(name) };
}

static struct iovec bytes_of(const struct ranges *ranges)
{
	return (struct iovec){ ranges->items, ranges->count * sizeof(*ranges->items) };
}

static struct saved_holder holder_with(const struct holder *holder, const struct ranges *ranges)
{
	const struct lock_owner *name = &holder->owner.name;

	return (struct saved_holder){
		.file = file_of(holder->file),
		.address = holder->owner.client->id.address,
		.asked = holder->owner.client->id.asked,
		.digest = { name->digest[0], name->digest[1] },
		.process = name->process,
		.lease = holder->leased ? (uint32_t)holder->leased->lease->entry.key : 0,
		.boot = holder->boot,
		.range_count = (uint32_t)ranges->count,
		.name_length = (uint32_t)name_of(holder).iov_len,
		.monitored = holder->monitored,
		.has_share = holder->has_share,
		.access = (uint8_t)holder->share.access,
		.deny = (uint8_t)holder->share.deny,
	};
}

void holder_save(struct state *state, struct holder *holder)
{
	if (!holder->ranges.count && !holder->has_share) {
		store_drop(state->config.store, &holder->record);
		return;
	}

	struct saved_holder saved = holder_with(holder, &holder->ranges);

	store_put(
		state->config.store, &holder->record,
		&(struct store_content){ STORE_PARTS(STORE_HOLDER, { &saved, sizeof(saved) },
						     name_of(holder), bytes_of(&holder->ranges)) });
}

void waiter_save(struct state *state, struct waiter *waiter, bool is_granted)
{
	struct saved_waiter saved = { waiter->lock, waiter->ticket, waiter->calls, is_granted };
	struct saved_holder holder = holder_with(waiter->holder, &waiter->former);

	store_put(state->config.store, &waiter->record,
		  &(struct store_content){ STORE_PARTS(
			  STORE_WAITER, { &saved, sizeof(saved) }, { &holder, sizeof(holder) },
			  name_of(waiter->holder), bytes_of(&waiter->former),
			  { waiter->notice, waiter->notice_length }) });
}
