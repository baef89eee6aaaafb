/* Opening the journal, and taking in what an earlier process saved there. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "drc/journal_format.h"

/* The file as it was found. It is read and not mapped, so that a bad sector is no SIGBUS. */
struct found {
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

static const struct journal_header *trusted_header(const struct journal_file *file,
						   const char *boot_id)
{
	const struct journal_header *copies[] = { &file->first.header, &file->last.header };

	for (int i = 0; i < 2; i++)
		if (copies[i]->checksum == header_checksum(copies[i]) &&
		    memcmp(copies[i]->magic, JOURNAL_MAGIC, sizeof(JOURNAL_MAGIC)) == 0 &&
		    memcmp(copies[i]->boot_id, boot_id, DRC_BOOT_ID_SIZE) == 0)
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

/* Sorts out the live records, and returns how many were damaged. */
static unsigned survey(struct drc *drc, struct found *found, uint64_t now)
{
	struct journal *journal = drc->journal;
	uint64_t newest = 0;
	unsigned damaged = 0;

	for (uint32_t place = 0; place < JOURNAL_RECORDS; place++) {
		const struct journal_record *record = &found->file.records[place];

		if (record->kind == RECORD_EMPTY && !record->checksum)
			continue;
		if (record->reply_length > DRC_SAVED_REPLY_MAX ||
		    record->checksum != record_checksum(drc, record)) {
			damaged++;
			continue;
		}
		if (record->time > now || now >= record->time + DRC_LIFETIME)
			continue;
		if (record->kind == RECORD_REPLY)
			found->replies[found->reply_count++] = record;
		else
			found->delivered_links[found->link_count++] = record->link_id;
		journal->slots[place].account = record->key.account;
		journal->slots[place].expiry = record->time + DRC_LIFETIME;
		if (record->time >= newest) {
			newest = record->time;
			/* Past every run that the stripes may have had in hand. */
			journal->next_run = (place / JOURNAL_RUN + STRIPES_MAX) * JOURNAL_RUN;
		}
	}
	return damaged;
}

/* Newest first: a later reply to one call wins, and a smaller cache keeps what matters most. */
static unsigned restore_replies(struct drc *drc, struct found *found, uint64_t now)
{
	unsigned restored = 0;

	qsort(found->replies, found->reply_count, sizeof(void *), newest_first);
	qsort(found->delivered_links, found->link_count, sizeof(uint64_t), by_id);
	for (size_t i = 0; i < found->reply_count; i++) {
		const struct journal_record *record = found->replies[i];
		struct drc_entry model = {
			.time = record->time,
			.reply_length = record->reply_length,
			.stream = record->link_id != 0,
			.delivered = bsearch(&record->link_id, found->delivered_links,
					     found->link_count, sizeof(uint64_t), by_id) != NULL,
			.ports = { record->port },
			.key = record->key,
		};

		restored += restore(drc, &model, record->reply, now);
	}
	return restored;
}

static int write_headers(const struct drc *drc, int fd, const char *boot_id)
{
	struct journal_header header = { .magic = JOURNAL_MAGIC, .version = JOURNAL_VERSION };
	const off_t places[] = { 0, offsetof(struct journal_file, last) };

	memcpy(header.boot_id, boot_id, DRC_BOOT_ID_SIZE);
	memcpy(header.secret, drc->secret, SECRET_SIZE);
	header.checksum = header_checksum(&header);
	for (int i = 0; i < 2; i++) {
		ssize_t written = pwrite(fd, &header, sizeof(header), places[i]);

		if (written != sizeof(header))
			return written < 0 ? errno : ENOSPC;
	}
	return 0;
}

static int map_file(struct drc *drc, int fd, const char *boot_id)
{
	/* Claim the blocks now: a disk that fills up later could only answer with SIGBUS. */
	int error = posix_fallocate(fd, 0, sizeof(struct journal_file));

	if (!error)
		error = write_headers(drc, fd, boot_id);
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

static int open_found(struct drc *drc, int fd, const char *boot_id, uint64_t now,
		      struct found *found, struct drc_restored *restored)
{
	const struct journal_header *header = trusted_header(&found->file, boot_id);

	restored->version = header ? header->version : JOURNAL_VERSION;
	if (restored->version != JOURNAL_VERSION)
		return EPROTONOSUPPORT;

	bool resume = header && !drc_is_off(drc);

	if (resume)
		memcpy(drc->secret, header->secret, SECRET_SIZE);
	else if (ftruncate(fd, 0) != 0)
		return errno;

	int error = map_file(drc, fd, boot_id);

	if (resume && !error) {
		restored->damaged = survey(drc, found, now);
		restored->replies = restore_replies(drc, found, now);
	}
	return error;
}

int drc_journal_open(struct drc *drc, int fd, const char boot_id[DRC_BOOT_ID_SIZE], uint64_t now,
		     struct drc_restored *restored)
{
	/* Mapped and not allocated, so that all of it goes back to the system at once. */
	struct found *found = map_zeroes(NULL, sizeof(*found));

	*restored = (struct drc_restored){ 0 };
	if (!found)
		return errno;
	read_file(fd, &found->file);

	int error = open_found(drc, fd, boot_id, now, found, restored);

	munmap(found, sizeof(*found));
	return error;
}
