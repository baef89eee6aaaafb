/*
 * The journal's layout: a header, a ring of records, and the header again. It is trusted only on
 * the boot that wrote it, so numbers are in the machine's own byte order. See docs/formats.md.
 */
#pragma once

#include <assert.h>

#include "drc/internal.h"

#define JOURNAL_MAGIC "shardrc"

enum {
	JOURNAL_VERSION = 1,
	JOURNAL_RECORDS = 16384,
	JOURNAL_HEADER_ROOM = 4096,
	RECORD_REPLY_ROOM = 312,
	RECORD_PIECE = RECORD_REPLY_ROOM - sizeof(uint32_t),
	JOURNAL_BATCH = 32, /* records that a CPU claims at a time; not part of the format */
};

/* Every version keeps this layout, so that a newer file can be told from a damaged one. */
struct journal_header {
	uint64_t checksum; /* XXH3 of the rest */
	char magic[sizeof(JOURNAL_MAGIC)];
	uint32_t version;
	uint32_t mark;
	char boot_id[DRC_BOOT_ID_SIZE];
	uint8_t secret[SECRET_SIZE];
};

/*
 * A reply that is too long for one record takes several. All but the last hold RECORD_PIECE bytes
 * of it, and then the index of the next record.
 */
enum record_kind {
	RECORD_EMPTY,
	RECORD_REPLY,
	RECORD_LINK_DELIVERED, /* the link closed cleanly, with every reply acknowledged */
	RECORD_FIRST_PIECE,
	RECORD_MIDDLE_PIECE,
	RECORD_LAST_PIECE,
};

struct journal_record {
	uint64_t checksum; /* XXH3 with the secret, from the next field to the reply's end */
	uint64_t time;
	uint64_t link_id; /* 0 for a datagram */
	struct drc_key key;
	uint16_t port;
	uint16_t reply_length;
	uint32_t kind;
	uint8_t reply[RECORD_REPLY_ROOM];
};

union journal_header_room {
	struct journal_header header;
	uint8_t room[JOURNAL_HEADER_ROOM];
};

struct journal_file {
	union journal_header_room first;
	struct journal_record records[JOURNAL_RECORDS];
	union journal_header_room last;
};

static_assert(sizeof(struct journal_header) == 256, "the format is fixed");
static_assert(sizeof(struct journal_record) == 384, "the format is fixed");

static inline bool record_begins_reply(const struct journal_record *record)
{
	return record->kind == RECORD_REPLY || record->kind == RECORD_FIRST_PIECE;
}

/* What is known about a record in memory, so that choosing one to overwrite causes no I/O. */
struct journal_slot {
	_Atomic uint64_t expiry; /* 0 if it is empty */
	_Atomic uint32_t client_hash;
	_Atomic bool busy; /* a thread is writing or erasing the record */
	_Atomic bool is_scarce; /* it is not that of a plentiful call */
};

struct journal {
	struct journal_file *file;
	_Atomic bool lost; /* drc_journal_rescue() has replaced the file with plain memory */
	_Atomic uint32_t next_batch; /* the first record that no CPU has claimed, before wrapping */
	_Atomic uint32_t scarce_count;
	uint32_t batch_at_tick; /* these two are only for drc_journal_tick() */
	unsigned idle_ticks;
	struct journal_slot slots[JOURNAL_RECORDS];
};

uint64_t drc_record_checksum(const struct drc *drc, const struct journal_record *record);
