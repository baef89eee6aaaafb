/* Opening the journal, and restoring the replies that an earlier process saved there. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "drc/journal_format.h"

/* A copy of the file. It is read rather than mapped, so that a bad sector raises no SIGBUS. */
struct recovery {
	struct journal_file file;
	const struct journal_record *replies[JOURNAL_RECORDS];
	uint64_t delivered_links[JOURNAL_RECORDS];
	size_t reply_count;
	size_t link_count;
};

static uint64_t header_checksum(const struct journal_header *header)
{
	return XXH3_64bits((const uint8_t *)header + sizeof(header->checksum),
			   sizeof(*header) - sizeof(header->checksum));
}

/* `boot_id` is NULL for any boot. */
static const struct journal_header *trusted_header(const struct journal_file *file,
						   const char *boot_id)
{
	const struct journal_header *copies[] = { &file->first.header, &file->last.header };

	for (int i = 0; i < 2; i++)
		if (copies[i]->checksum == header_checksum(copies[i]) &&
		    memcmp(copies[i]->magic, JOURNAL_MAGIC, sizeof(JOURNAL_MAGIC)) == 0 &&
		    (!boot_id || memcmp(copies[i]->boot_id, boot_id, DRC_BOOT_ID_SIZE) == 0))
			return copies[i];
	return NULL;
}

/* What cannot be read stays zero. */
static void read_file(int fd, struct journal_file *file)
{
	for (size_t at = 0; at < sizeof(*file); at += JOURNAL_HEADER_ROOM)
		if (pread(fd, (uint8_t *)file + at, JOURNAL_HEADER_ROOM, (off_t)at) == 0)
			return;
}

static int newest_first(const void *a, const void *b)
{
	uint64_t time_a = (*(const struct journal_record *const *)a)->time;
	uint64_t time_b = (*(const struct journal_record *const *)b)->time;

	return (time_a < time_b) - (time_a > time_b);
}

static int by_id(const void *a, const void *b)
{
	uint64_t id_a = *(const uint64_t *)a;
	uint64_t id_b = *(const uint64_t *)b;

	return (id_a > id_b) - (id_a < id_b);
}

static bool is_intact(const struct drc *drc, const struct journal_record *record)
{
	return record->reply_length <= RECORD_REPLY_ROOM &&
	       record->checksum == drc_record_checksum(drc, record);
}

/* Lists the records that are intact and have not expired. Returns how many were damaged. */
static unsigned scan_records(struct drc *drc, struct recovery *recovery, uint64_t now)
{
	struct journal *journal = drc->journal;
	uint64_t newest = 0;
	unsigned damaged = 0;

	for (uint32_t index = 0; index < JOURNAL_RECORDS; index++) {
		const struct journal_record *record = &recovery->file.records[index];

		if (record->kind == RECORD_EMPTY && !record->checksum)
			continue;
		if (!is_intact(drc, record)) {
			damaged++;
			continue;
		}
		if (record->time > now || now >= record->time + DRC_LIFETIME)
			continue;
		if (record_begins_reply(record))
			recovery->replies[recovery->reply_count++] = record;
		else if (record->kind == RECORD_LINK_DELIVERED)
			recovery->delivered_links[recovery->link_count++] = record->link_id;
		journal->slots[index].client_hash = record->key.client_hash;
		journal->slots[index].expiry = record->time + DRC_LIFETIME;
		journal->slots[index].is_scarce = true;
		journal->scarce_count++;
		if (record->time >= newest) {
			newest = record->time;
			/* Resume past every batch that a CPU may have been filling. */
			journal->next_batch = (index / JOURNAL_BATCH + CPUS_MAX) * JOURNAL_BATCH;
		}
	}
	return damaged;
}

struct whole_reply {
	size_t length;
	uint8_t bytes[DRC_SAVED_REPLY_MAX];
};

/* False if one of the reply's pieces has been overwritten or is damaged. */
static bool join_pieces(const struct drc *drc, const struct journal_file *file,
			const struct journal_record *first, struct whole_reply *reply)
{
	const struct journal_record *piece = first;
	uint32_t next;

	reply->length = 0;
	while (piece->kind == RECORD_FIRST_PIECE || piece->kind == RECORD_MIDDLE_PIECE) {
		if (reply->length + RECORD_PIECE + RECORD_REPLY_ROOM > sizeof(reply->bytes))
			return false;
		memcpy(reply->bytes + reply->length, piece->reply, RECORD_PIECE);
		reply->length += RECORD_PIECE;
		memcpy(&next, piece->reply + RECORD_PIECE, sizeof(next));
		piece = &file->records[next % JOURNAL_RECORDS];
		if (!is_intact(drc, piece) || record_begins_reply(piece) ||
		    piece->time != first->time ||
		    memcmp(&piece->key, &first->key, sizeof(first->key)) != 0)
			return false;
	}
	memcpy(reply->bytes + reply->length, piece->reply, piece->reply_length);
	reply->length += piece->reply_length;
	return true;
}

/* Adds a saved reply, unless the cache has that call or is full. No other thread uses it yet. */
static bool restore_reply(struct drc *drc, const struct journal_record *record,
			  const struct whole_reply *reply, bool delivered, uint64_t now)
{
	struct drc_call call = { .key = record->key,
				 .port = record->port,
				 .reply_max = (uint32_t)reply->length };
	struct lookup lookup = { .call = &call, .now = now };
	struct access access = drc_access_begin(drc, now);
	struct bucket *bucket = drc_bucket_of(&drc->table, &call.key);

	drc_lookup_call(&lookup, bucket);

	struct drc_entry *entry =
		lookup.original ? NULL : drc_entry_new(&access, &call, call.reply_max);

	if (entry) {
		memcpy(entry->reply, reply->bytes, reply->length);
		entry->reply_length = (uint32_t)reply->length;
		entry->time = record->time;
		entry->stream = record->link_id != 0;
		entry->delivered = delivered;
		entry->running = false;
		entry->restored = true;
		drc_chain_add(&drc->table, bucket, entry);
	}
	drc_access_end(&access);
	return entry != NULL;
}

/* Newest first, so that a call's last reply wins, and a smaller cache keeps the most recent. */
static unsigned restore_replies(struct drc *drc, struct recovery *recovery, uint64_t now)
{
	unsigned restored = 0;

	qsort(recovery->replies, recovery->reply_count, sizeof(void *), newest_first);
	qsort(recovery->delivered_links, recovery->link_count, sizeof(uint64_t), by_id);
	for (size_t i = 0; i < recovery->reply_count; i++) {
		const struct journal_record *record = recovery->replies[i];
		bool delivered = bsearch(&record->link_id, recovery->delivered_links,
					 recovery->link_count, sizeof(uint64_t), by_id) != NULL;
		struct whole_reply reply;

		restored += join_pieces(drc, &recovery->file, record, &reply) &&
			    restore_reply(drc, record, &reply, delivered, now);
	}
	return restored;
}

static int write_headers(const struct drc *drc, int fd, const char *boot_id, uint32_t mark)
{
	struct journal_header header = { .magic = JOURNAL_MAGIC,
					 .version = JOURNAL_VERSION,
					 .mark = mark };
	const off_t offsets[] = { 0, offsetof(struct journal_file, last) };

	memcpy(header.boot_id, boot_id, DRC_BOOT_ID_SIZE);
	memcpy(header.secret, drc->secret, SECRET_SIZE);
	header.checksum = header_checksum(&header);
	for (int i = 0; i < 2; i++) {
		ssize_t written = pwrite(fd, &header, sizeof(header), offsets[i]);

		if (written != sizeof(header))
			return written < 0 ? errno : ENOSPC;
	}
	return 0;
}

static int map_file(struct drc *drc, int fd, const char *boot_id, uint32_t mark)
{
	/* Allocate the blocks now, or a disk that fills up later would raise SIGBUS. */
	int error = posix_fallocate(fd, 0, sizeof(struct journal_file));

	if (!error)
		error = write_headers(drc, fd, boot_id, mark);
	if (error)
		return error;

	struct journal *journal = calloc(1, sizeof(*journal));

	if (!journal)
		return ENOMEM;
	journal->file =
		mmap(NULL, sizeof(struct journal_file), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (journal->file == MAP_FAILED) {
		error = errno;
		free(journal);
		return error;
	}
	drc->journal = journal;
	return 0;
}

static int recover_and_map(struct drc *drc, int fd, const char *boot_id, uint64_t now,
			   struct recovery *recovery, struct drc_restored *restored)
{
	const struct journal_header *header = trusted_header(&recovery->file, boot_id);
	const struct journal_header *of_any_boot = trusted_header(&recovery->file, NULL);

	restored->mark = of_any_boot ? of_any_boot->mark : 0;
	restored->version = header ? header->version : JOURNAL_VERSION;
	if (restored->version != JOURNAL_VERSION)
		return EPROTONOSUPPORT;

	bool resume = header && !drc_is_off(drc);

	/* Sessions use the digests even while the cache is off. */
	if (header)
		memcpy(drc->secret, header->secret, SECRET_SIZE);
	if (!resume && ftruncate(fd, 0) != 0)
		return errno;

	int error = map_file(drc, fd, boot_id, restored->mark);

	if (resume && !error) {
		restored->damaged = scan_records(drc, recovery, now);
		restored->replies = restore_replies(drc, recovery, now);
	}
	return error;
}

int drc_journal_open(struct drc *drc, int fd, const char boot_id[DRC_BOOT_ID_SIZE], uint64_t now,
		     struct drc_restored *restored)
{
	/* Mapped rather than allocated, so that all of it goes back to the system at once. */
	struct recovery *recovery = drc_map_zeroes(NULL, sizeof(*recovery));

	*restored = (struct drc_restored){ 0 };
	if (!recovery)
		return errno;
	read_file(fd, &recovery->file);

	int error = recover_and_map(drc, fd, boot_id, now, recovery, restored);

	munmap(recovery, sizeof(*recovery));
	return error;
}

void drc_journal_mark(struct drc *drc, uint32_t mark)
{
	if (!drc->journal)
		return;

	struct journal_header *copies[] = { &drc->journal->file->first.header,
					    &drc->journal->file->last.header };

	/* One copy is whole at any moment. */
	for (int i = 0; i < 2; i++) {
		copies[i]->mark = mark;
		copies[i]->checksum = header_checksum(copies[i]);
		atomic_signal_fence(memory_order_seq_cst);
	}
}
