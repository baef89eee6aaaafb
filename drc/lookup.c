/* Deciding whether a call is new or a retry. docs/drc.md gives the rules. */
#include <string.h>

#include "drc/internal.h"

static bool same_key(const struct drc_entry *entry, const struct drc_key *key, uint32_t filter_bits)
{
	return entry->filter_bits == filter_bits && memcmp(&entry->key, key, sizeof(*key)) == 0;
}

static bool has_port(const struct drc_entry *entry, uint16_t port)
{
	for (int i = 0; i < ENTRY_PORTS; i++)
		if (entry->ports[i] == port)
			return true;
	return false;
}

/*
 * A client may give up a connection while a call is still unread in it, and retry on a new one. The
 * retry then runs first, and the call that is read later from `own` must not run again.
 */
static bool may_be_overtaken(const struct drc_link *own, const struct drc_link *other)
{
	return own->broken || (own->closed && other && own->id < other->id);
}

/*
 * The same call has come from a new port. It is a retry if the first reply may have been lost.
 * Otherwise it is from another program that happens to use the same xids. Both links are probed
 * before that is decided, the caller's own first.
 */
static void decide_for_new_port(struct lookup *lookup, struct drc_entry *latest)
{
	struct drc_link *own = lookup->call->link;
	struct drc_link *link = latest->link;
	bool undecided = link && !link->ended && !link->broken && !latest->running;

	if (!lookup->probed)
		lookup->to_probe = own;
	else if (undecided && link != lookup->probed)
		lookup->to_probe = link;
	else if (drc_entry_is_delivered(latest) && !may_be_overtaken(own, link))
		return;
	else if (undecided && !may_be_overtaken(own, link) &&
		 lookup->now < latest->time + DRC_ACK_TIMEOUT)
		lookup->ack_due = true;
	else
		lookup->original = latest;
}

/*
 * When two programs have each run the same call, says which run a third port is more likely to be
 * retrying. The earlier reply had been delivered, but a reset since may have put that in doubt.
 */
static bool is_likelier_retried(const struct drc_entry *entry, const struct drc_entry *other)
{
	if (entry->running != other->running)
		return entry->running;
	if (drc_entry_is_delivered(entry) != drc_entry_is_delivered(other))
		return drc_entry_is_delivered(other);
	/* A retry that overtook its original call came on the newer link. */
	if (drc_entry_is_delivered(entry) && entry->link && other->link)
		return entry->link->id > other->link->id;
	return entry->time > other->time;
}

void drc_lookup_call(struct lookup *lookup, const struct bucket *bucket)
{
	const struct drc_call *call = lookup->call;
	uint32_t filter_bits = drc_key_filter_bits(&call->key);
	struct drc_entry *latest = NULL;

	if ((bucket->filter & filter_bits) != filter_bits)
		return;
	for (struct drc_entry *entry = bucket->head; entry; entry = entry->next) {
		if (!same_key(entry, &call->key, filter_bits) ||
		    drc_entry_is_expired(entry, lookup->now))
			continue;
		if (has_port(entry, call->port)) {
			lookup->original = entry;
			return;
		}
		if (entry->stream && (!latest || is_likelier_retried(entry, latest)))
			latest = entry;
	}
	if (latest && call->link)
		decide_for_new_port(lookup, latest);
}

/* From now on, the reply counts as delivered only once this call's link has acknowledged it. */
void drc_lookup_note_retry(struct drc_entry *entry, const struct drc_call *call)
{
	if (!has_port(entry, call->port)) {
		memmove(&entry->ports[2], &entry->ports[1], (ENTRY_PORTS - 2) * sizeof(uint16_t));
		entry->ports[1] = call->port;
	}
	if (call->link) {
		drc_link_hold(call->link);
		drc_link_release(entry->link);
		entry->link = call->link;
		entry->stream = true;
		entry->position = POSITION_UNSENT;
	}
}

bool drc_lookup_has_sender(const struct drc_entry *entry, const struct drc_call *call)
{
	return entry->link == call->link && has_port(entry, call->port);
}

struct drc_entry *drc_lookup_reply(const struct drc_call *call, const struct bucket *bucket)
{
	uint32_t filter_bits = drc_key_filter_bits(&call->key);

	for (struct drc_entry *entry = bucket->head; entry; entry = entry->next)
		if (entry->link == call->link && !entry->running &&
		    same_key(entry, &call->key, filter_bits))
			return entry;
	return NULL;
}
