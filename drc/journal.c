/*
 * Saving replies. The file is mapped and shared, so a record is safe from kill -9 as soon as it has
 * been copied: there is no system call, and no lock that calls share.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "drc/journal_format.h"

enum {
	QUIET_HOLDINGS = JOURNAL_RECORDS / 16,
	SKIPS_MAX = 2 * QUIET_HOLDINGS,
};

static size_t record_length(const struct journal_record *record)
{
	return offsetof(struct journal_record, reply) + record->reply_length;
}

uint64_t record_checksum(const struct drc *drc, const struct journal_record *record)
{
	return XXH3_64bits_withSecret((const uint8_t *)record + sizeof(record->checksum),
				      record_length(record) - sizeof(record->checksum), drc->secret,
				      SECRET_SIZE);
}

/* An idle stripe gives up the rest of its run, which the ring may have come round to. */
static uint32_t next_place(struct journal *journal, struct stripe *stripe)
{
	uint32_t ticket = stripe->journal_next;

	for (;;) {
		if (ticket % JOURNAL_RUN == 0 ||
		    journal->next_run - ticket > STRIPES_MAX * JOURNAL_RUN) {
			ticket = atomic_fetch_add(&journal->next_run, JOURNAL_RUN);
			stripe->journal_next = ticket + 1;
			return ticket % JOURNAL_RECORDS;
		}
		if (atomic_compare_exchange_weak(&stripe->journal_next, &ticket, ticket + 1))
			return ticket % JOURNAL_RECORDS;
	}
}

/* As in the cache itself, a busy client does not push out a quiet one's few replies. */
static bool is_spared(const struct drc *drc, const struct journal_slot *slot,
		      const struct journal_record *record)
{
	uint32_t owner = slot->account;

	if (slot->expiry <= record->time || owner == record->key.account)
		return false;

	uint32_t held = budget_holdings(drc, owner);

	return held > 0 && held < QUIET_HOLDINGS &&
	       held < budget_holdings(drc, record->key.account) / 2;
}

static uint32_t append(struct drc *drc, struct journal_record *record)
{
	struct journal *journal = drc->journal;
	struct stripe *stripe = stripe_here(drc);

	record->checksum = record_checksum(drc, record);
	for (unsigned skips = 0;; skips++) {
		uint32_t place = next_place(journal, stripe);
		struct journal_slot *slot = &journal->slots[place];

		if (skips < SKIPS_MAX && is_spared(drc, slot, record))
			continue;
		/* Its last writer may still be waiting for the page, a whole lap later. */
		if (atomic_exchange(&slot->busy, true))
			continue;
		memcpy(&journal->file->records[place], record, record_length(record));
		slot->account = record->key.account;
		slot->expiry = record->time + DRC_LIFETIME;
		slot->busy = false;
		return place;
	}
}

/* The caller has set the slot's `busy`. */
static void erase(struct journal *journal, uint32_t place)
{
	memset(&journal->file->records[place], 0, sizeof(struct journal_record));
	journal->slots[place].expiry = 0;
}

/* Erases a reply that `call` saved, unless the ring has come round and overwritten it. */
static void withdraw(struct journal *journal, uint32_t place, const struct drc_call *call)
{
	struct journal_slot *slot = &journal->slots[place];
	const struct journal_record *record = &journal->file->records[place];

	while (atomic_exchange(&slot->busy, true))
		sched_yield();
	if (record->kind == RECORD_REPLY && record->port == call->port &&
	    memcmp(&record->key, &call->key, sizeof(call->key)) == 0)
		erase(journal, place);
	slot->busy = false;
}

/* Returns the record's place. */
static uint32_t append_reply(struct drc *drc, const struct drc_call *call, struct drc_bytes reply,
			     uint64_t now)
{
	struct journal_record record = {
		.time = now,
		.link_id = call->link ? call->link->id : 0,
		.key = call->key,
		.port = call->port,
		.reply_length = (uint16_t)reply.length,
		.kind = RECORD_REPLY,
	};

	memcpy(record.reply, reply.data, reply.length);
	if (call->link && !call->link->saved) {
		call->link->account = call->key.account;
		call->link->saved = true;
	}
	return append(drc, &record);
}

void drc_save(struct drc *drc, const struct drc_call *call, struct drc_bytes reply, uint64_t now)
{
	if (!drc->journal || !call->entry || drc_is_off(drc))
		return;

	uint32_t earlier = call->entry->saved_record;
	uint32_t place = reply.length <= DRC_SAVED_REPLY_MAX ? append_reply(drc, call, reply, now)
							     : NOT_SAVED;

	/* The new record is written first, so that a crash in between leaves one of the two. */
	if (earlier != NOT_SAVED && earlier != place)
		withdraw(drc->journal, earlier, call);
	call->entry->saved_record = place;
}

void journal_note_delivered(struct drc *drc, const struct drc_link *link, uint64_t now)
{
	struct journal_record record = {
		.time = now,
		.link_id = link->id,
		.key.account = link->account,
		.kind = RECORD_LINK_DELIVERED,
	};

	append(drc, &record);
}

void journal_clear(struct journal *journal)
{
	for (unsigned i = 0; journal && i < JOURNAL_RECORDS; i++) {
		struct journal_slot *slot = &journal->slots[i];

		if (!slot->expiry || atomic_exchange(&slot->busy, true))
			continue;
		erase(journal, i);
		slot->busy = false;
	}
}

bool drc_journal_rescue(struct drc *drc, const void *address)
{
	struct journal *journal = drc->journal;

	if (!journal || (uintptr_t)address - (uintptr_t)journal->file >= sizeof(*journal->file))
		return false;
	journal->lost = true;
	return map_zeroes(journal->file, sizeof(*journal->file)) != NULL;
}

bool drc_is_saving(const struct drc *drc)
{
	return drc->journal && !drc->journal->lost;
}

void journal_close(struct journal *journal)
{
	if (journal)
		munmap(journal->file, sizeof(*journal->file));
	free(journal);
}
