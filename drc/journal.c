/*
 * Saving replies to the journal. The file is a shared mapping, so a record survives kill -9 as soon
 * as it has been copied. That takes no system call, and no lock that calls share.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "drc/journal_format.h"

enum {
	QUIET_USAGE = JOURNAL_RECORDS / 16, /* a quiet client has fewer entries than this */
	SKIPS_MAX = 2 * QUIET_USAGE,
	IDLE_TICKS = 10,
};

static size_t record_length(const struct journal_record *record)
{
	return offsetof(struct journal_record, reply) + record->reply_length;
}

uint64_t drc_record_checksum(const struct drc *drc, const struct journal_record *record)
{
	return XXH3_64bits_withSecret((const uint8_t *)record + sizeof(record->checksum),
				      record_length(record) - sizeof(record->checksum), drc->secret,
				      SECRET_SIZE);
}

/*
 * Each CPU claims JOURNAL_BATCH records at a time. One that has been idle drops the rest of its
 * batch, because the ring may have wrapped around and put new records there.
 */
static uint32_t next_index(struct journal *journal, struct per_cpu *cpu)
{
	uint32_t ticket = cpu->journal_next;

	for (;;) {
		if (ticket % JOURNAL_BATCH == 0 ||
		    journal->next_batch - ticket > CPUS_MAX * JOURNAL_BATCH) {
			ticket = atomic_fetch_add(&journal->next_batch, JOURNAL_BATCH);
			cpu->journal_next = ticket + 1;
			return ticket % JOURNAL_RECORDS;
		}
		if (atomic_compare_exchange_weak(&cpu->journal_next, &ticket, ticket + 1))
			return ticket % JOURNAL_RECORDS;
	}
}

/* As in the cache itself, a busy client must not overwrite a quiet client's few replies. */
static bool is_spared(const struct drc *drc, const struct journal_slot *slot,
		      const struct journal_record *record)
{
	uint32_t owner = slot->client_hash;

	if (slot->expiry <= record->time || owner == record->key.client_hash)
		return false;

	uint32_t usage = drc_budget_client_usage(drc, owner);

	return usage > 0 && usage < QUIET_USAGE &&
	       usage < drc_budget_client_usage(drc, record->key.client_hash) / 2;
}

/* A flood of WRITEs leaves up to half of the records to the other calls. */
static bool is_reserved(const struct journal *journal, const struct journal_slot *slot,
			uint64_t now)
{
	return slot->is_scarce && slot->expiry > now &&
	       journal->scarce_count <= JOURNAL_RECORDS / 2;
}

/* The caller has set the slot's `busy`. */
static void note_kind(struct journal *journal, struct journal_slot *slot, bool is_scarce)
{
	if (slot->is_scarce == is_scarce)
		return;
	slot->is_scarce = is_scarce;
	journal->scarce_count += is_scarce ? 1 : (uint32_t)-1;
}

/* Returns the record's index. */
static uint32_t append(struct drc *drc, struct journal_record *record, bool is_plentiful)
{
	struct journal *journal = drc->journal;
	struct per_cpu *cpu = drc_this_cpu(drc);

	record->checksum = drc_record_checksum(drc, record);
	for (unsigned skips = 0;; skips++) {
		uint32_t index = next_index(journal, cpu);
		struct journal_slot *slot = &journal->slots[index];

		if ((is_plentiful && is_reserved(journal, slot, record->time)) ||
		    (skips < SKIPS_MAX && is_spared(drc, slot, record)))
			continue;
		/* A writer from the previous lap of the ring may still be in a page fault here. */
		if (atomic_exchange(&slot->busy, true))
			continue;
		memcpy(&journal->file->records[index], record, record_length(record));
		atomic_store_explicit(&slot->client_hash, record->key.client_hash,
				      memory_order_relaxed);
		atomic_store_explicit(&slot->expiry, record->time + DRC_LIFETIME,
				      memory_order_relaxed);
		note_kind(journal, slot, !is_plentiful);
		atomic_store_explicit(&slot->busy, false, memory_order_release);
		return index;
	}
}

/* The caller has set the slot's `busy`. */
static void erase(struct journal *journal, uint32_t index)
{
	memset(&journal->file->records[index], 0, sizeof(struct journal_record));
	journal->slots[index].expiry = 0;
}

/* Erases a reply that `call` saved, unless the ring has wrapped around and overwritten it. */
static void withdraw(struct journal *journal, uint32_t index, const struct drc_call *call)
{
	struct journal_slot *slot = &journal->slots[index];
	const struct journal_record *record = &journal->file->records[index];

	while (atomic_exchange(&slot->busy, true))
		sched_yield();
	if (record_begins_reply(record) && record->port == call->port &&
	    memcmp(&record->key, &call->key, sizeof(call->key)) == 0)
		erase(journal, index);
	slot->busy = false;
}

/* The first piece is written last, so that it is never found without the others. */
static uint32_t append_reply(struct drc *drc, const struct drc_call *call, struct drc_bytes reply,
			     uint64_t now)
{
	struct journal_record record = {
		.time = now,
		.link_id = call->link ? call->link->id : 0,
		.key = call->key,
		.port = call->port,
	};
	size_t pieces =
		reply.length <= RECORD_REPLY_ROOM
			? 0
			: (reply.length - RECORD_REPLY_ROOM + RECORD_PIECE - 1) / RECORD_PIECE;

	if (call->link && !call->link->saved) {
		call->link->client_hash = call->key.client_hash;
		call->link->saved = true;
	}
	record.kind = pieces ? RECORD_LAST_PIECE : RECORD_REPLY;
	record.reply_length = (uint16_t)(reply.length - pieces * RECORD_PIECE);
	memcpy(record.reply, (const uint8_t *)reply.data + pieces * RECORD_PIECE,
	       record.reply_length);

	uint32_t index = append(drc, &record, call->is_plentiful);

	while (pieces--) {
		record.kind = pieces ? RECORD_MIDDLE_PIECE : RECORD_FIRST_PIECE;
		record.reply_length = RECORD_REPLY_ROOM;
		memcpy(record.reply, (const uint8_t *)reply.data + pieces * RECORD_PIECE,
		       RECORD_PIECE);
		memcpy(record.reply + RECORD_PIECE, &index, sizeof(index));
		index = append(drc, &record, call->is_plentiful);
	}
	return index;
}

void drc_save(struct drc *drc, const struct drc_call *call, struct drc_bytes reply, uint64_t now)
{
	if (!drc->journal || !call->entry || drc->mode == DRC_OFF)
		return;

	uint32_t earlier = call->entry->saved_record;
	uint32_t index = reply.length <= DRC_SAVED_REPLY_MAX ? append_reply(drc, call, reply, now)
							     : NOT_SAVED;

	/* The new record is written first, so that a crash in between leaves one of the two. */
	if (earlier != NOT_SAVED && earlier != index)
		withdraw(drc->journal, earlier, call);
	call->entry->saved_record = index;
}

void drc_journal_note_delivered(struct drc *drc, const struct drc_link *link, uint64_t now)
{
	struct journal_record record = {
		.time = now,
		.link_id = link->id,
		.key.client_hash = link->client_hash,
		.kind = RECORD_LINK_DELIVERED,
	};

	append(drc, &record, false);
}

void drc_journal_clear(struct journal *journal)
{
	for (unsigned i = 0; journal && i < JOURNAL_RECORDS; i++) {
		struct journal_slot *slot = &journal->slots[i];

		if (!slot->expiry || atomic_exchange(&slot->busy, true))
			continue;
		erase(journal, i);
		slot->busy = false;
	}
}

/* When few replies are saved, the file's pages are left to the page cache, with their bytes. */
void drc_journal_tick(struct journal *journal)
{
	if (!journal)
		return;

	uint32_t batch = journal->next_batch;

	journal->idle_ticks = batch == journal->batch_at_tick ? journal->idle_ticks + 1 : 0;
	journal->batch_at_tick = batch;
	if (journal->idle_ticks == IDLE_TICKS)
		madvise(journal->file, sizeof(*journal->file), MADV_DONTNEED);
}

bool drc_journal_rescue(struct drc *drc, const void *address)
{
	struct journal *journal = drc->journal;

	if (!journal || (uintptr_t)address - (uintptr_t)journal->file >= sizeof(*journal->file))
		return false;
	journal->lost = true;
	return drc_map_zeroes(journal->file, sizeof(*journal->file)) != NULL;
}

bool drc_is_saving(const struct drc *drc)
{
	return drc->journal && !drc->journal->lost;
}

void drc_journal_close(struct journal *journal)
{
	if (journal)
		munmap(journal->file, sizeof(*journal->file));
	free(journal);
}
