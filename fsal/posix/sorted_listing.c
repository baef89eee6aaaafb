#include "fsal/posix/sorted_listing.h"

#include <dirent.h>
#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "fsal/posix/monotonic.h"
#include "fsal/posix/syscalls.h"

#define END ((uint64_t)INT64_MAX)
#define MARGIN (UINT64_C(1) << 32)

enum {
	/* A larger directory is read once for each part of this size: some 500,000 names. */
	PART_BYTES_MAX = 32 << 20,
	PART_BYTES_WHEN_SHORT = 1 << 20,
	KEPT_BYTES_MAX = 2 * PART_BYTES_MAX,
	ALL_BYTES_MAX = 2 * KEPT_BYTES_MAX,
	KEPT_MAX = 256,
	IDLE_MS = 60 * 1000,
	READ_SIZE = 32 * 1024,
};

struct name {
	uint64_t position;
	uint64_t inode;
	uint8_t type;
	bool removed;
	char text[];
};

/* A directory's names with positions from `first` up to `end`, in order. */
struct part {
	TAILQ_ENTRY(part) link;
	const struct fsal_volume *volume;
	struct fsal_id id;
	uint64_t serial; /* rises with the time at which its reading began */
	struct timespec ctime; /* the directory's, as of the last change that this includes */
	uint64_t last_used;
	uint64_t first;
	uint64_t end;
	struct name **names;
	size_t count;
	size_t room;
	size_t bytes;
};

struct sorted_listings {
	_Atomic uint64_t serial;
	_Atomic size_t all_bytes; /* also of the parts that are being read */
	_Atomic unsigned kept_count;
	pthread_mutex_t lock; /* a leaf: guards the parts that are kept */
	TAILQ_HEAD(parts, part) kept; /* one for a directory at most; the last used comes first */
};

static struct sorted_listings *listings_of(const struct fsal_file *directory)
{
	return backend_of(volume_of(directory))->listings;
}

/* "." and ".." come first. No other name's position is small enough to be taken for an index. */
static uint64_t position_of(const char *name)
{
	if (is_dot_or_dot_dot(name))
		return strlen(name);
	return MARGIN + XXH3_64bits(name, strlen(name)) % (END - 2 * MARGIN);
}

static size_t bytes_for(const char *text)
{
	return sizeof(struct name) + strlen(text) + 1 + 2 * sizeof(struct name *);
}

/* Adds the name at the end. Returns false if memory runs out. */
static bool append(struct sorted_listings *listings, struct part *part, const char *text,
		   uint64_t inode, uint8_t type)
{
	if (part->count == part->room) {
		struct name **names =
			reallocarray(part->names, 2 * part->room + 64, sizeof(void *));

		if (!names)
			return false;
		part->names = names;
		part->room = 2 * part->room + 64;
	}

	struct name *name = malloc(sizeof(*name) + strlen(text) + 1);

	if (!name)
		return false;
	*name = (struct name){ position_of(text), inode, type, false };
	memcpy(name->text, text, strlen(text) + 1);
	part->names[part->count++] = name;
	part->bytes += bytes_for(text);
	listings->all_bytes += bytes_for(text);
	return true;
}

static void shorten(struct sorted_listings *listings, struct part *part, size_t count)
{
	size_t before = part->bytes;

	while (part->count > count) {
		part->bytes -= bytes_for(part->names[--part->count]->text);
		free(part->names[part->count]);
	}
	listings->all_bytes -= before - part->bytes;
}

static void free_part(struct sorted_listings *listings, struct part *part)
{
	shorten(listings, part, 0);
	free(part->names);
	free(part);
}

static int compare(const void *one, const void *other)
{
	const struct name *a = *(struct name *const *)one;
	const struct name *b = *(struct name *const *)other;

	return a->position != b->position ? (a->position < b->position ? -1 : 1)
					  : strcmp(a->text, b->text);
}

/* Names whose hashes collide get consecutive positions. */
static void sort(struct part *part)
{
	if (part->count)
		qsort(part->names, part->count, sizeof(void *), compare);
	for (size_t i = 1; i < part->count; i++)
		if (part->names[i]->position <= part->names[i - 1]->position)
			part->names[i]->position = part->names[i - 1]->position + 1;
}

static bool take_entry(struct sorted_listings *listings, struct part *part,
		       const struct dirent64 *entry)
{
	uint64_t position = position_of(entry->d_name);
	size_t most = listings->all_bytes < ALL_BYTES_MAX ? PART_BYTES_MAX : PART_BYTES_WHEN_SHORT;

	/* A collision may move a name up to `first` from just before it. */
	if (position + UINT16_MAX < part->first || position >= part->end)
		return true;
	if (!append(listings, part, entry->d_name, entry->d_ino, entry->d_type))
		return false;
	if (part->bytes > most) {
		sort(part);
		part->end = part->names[part->count / 2]->position;
		shorten(listings, part, part->count / 2);
	}
	return true;
}

static enum fsal_error read_part(struct sorted_listings *listings, int fd, struct part *part)
{
	alignas(struct dirent64) char entries[READ_SIZE];
	const struct dirent64 *entry;
	ssize_t got = lseek(fd, 0, SEEK_SET) == 0 ? 1 : -1;

	while (got > 0 && (got = getdents64(fd, entries, sizeof(entries))) > 0) {
		for (ssize_t at = 0; at < got; at += entry->d_reclen) {
			entry = (const struct dirent64 *)(entries + at);
			if (!take_entry(listings, part, entry))
				return FSAL_TRY_LATER;
		}
	}
	if (got < 0)
		return syscall_error();
	sort(part);
	return FSAL_OK;
}

/* Returns the index of the first name at or after `position`. */
static size_t index_of(const struct part *part, uint64_t position)
{
	size_t low = 0;

	for (size_t high = part->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (part->names[middle]->position < position)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* As on ext4, an entry's d_off is the position of the next name. Returns the bytes used. */
static size_t copy_out(const struct part *part, uint64_t *position, char *entries, size_t size)
{
	size_t used = 0;

	for (size_t i = index_of(part, *position); i < part->count; i++) {
		const struct name *name = part->names[i];
		struct dirent64 *entry = (struct dirent64 *)(entries + used);
		size_t length = offsetof(struct dirent64, d_name) + strlen(name->text) + 1;

		length += -length % alignof(struct dirent64);
		*position = name->position;
		if (name->removed)
			continue;
		if (used + length > size)
			return used;
		entry->d_ino = name->inode;
		entry->d_off =
			(off64_t)(i + 1 < part->count ? part->names[i + 1]->position : part->end);
		entry->d_reclen = (unsigned short)length;
		entry->d_type = name->type;
		memcpy(entries + used + offsetof(struct dirent64, d_name), name->text,
		       strlen(name->text) + 1);
		used += length;
	}
	*position = part->end;
	return used;
}

/* This and the next two need the lock. */
static struct part *find_kept(const struct fsal_file *directory)
{
	struct part *part = TAILQ_FIRST(&listings_of(directory)->kept);

	while (part &&
	       !(part->volume == directory->volume && fsal_same_id(&part->id, &directory->id)))
		part = TAILQ_NEXT(part, link);
	return part;
}

static void drop(struct sorted_listings *listings, struct part *part)
{
	TAILQ_REMOVE(&listings->kept, part, link);
	listings->kept_count--;
	free_part(listings, part);
}

static void drop_unwanted(struct sorted_listings *listings, uint64_t now)
{
	size_t bytes = 0;
	unsigned count = 0;

	for (struct part *part = TAILQ_FIRST(&listings->kept), *next; part; part = next) {
		next = TAILQ_NEXT(part, link);
		bytes += part->bytes;
		if (bytes > KEPT_BYTES_MAX || ++count > KEPT_MAX || part->last_used + IDLE_MS < now)
			drop(listings, part);
	}
}

static bool is_up_to_date(const struct part *part, const struct fsal_file *directory)
{
	return !is_after(directory->attr.ctime, part->ctime);
}

/* Returns false if nothing that is kept can answer. */
static bool read_kept(const struct fsal_file *directory, uint64_t *position, void *entries,
		      size_t *size)
{
	struct sorted_listings *listings = listings_of(directory);

	pthread_mutex_lock(&listings->lock);

	struct part *part = find_kept(directory);
	bool usable = part && is_up_to_date(part, directory) && part->first <= *position &&
		      *position < part->end;

	if (usable) {
		*size = copy_out(part, position, entries, *size);
		part->last_used = monotonic_ms();
		TAILQ_REMOVE(&listings->kept, part, link);
		TAILQ_INSERT_HEAD(&listings->kept, part, link);
	}
	pthread_mutex_unlock(&listings->lock);
	return usable;
}

/*
 * An older part of the directory has to go even if this one is not `wanted`, because the client's
 * next page must not be older than its first.
 */
static void keep(const struct fsal_file *directory, struct part *part, bool wanted)
{
	struct sorted_listings *listings = listings_of(directory);

	pthread_mutex_lock(&listings->lock);

	struct part *other = find_kept(directory);

	if (other && other->serial > part->serial)
		wanted = false;
	else if (other)
		drop(listings, other);
	if (wanted) {
		part->last_used = monotonic_ms();
		TAILQ_INSERT_HEAD(&listings->kept, part, link);
		listings->kept_count++;
		drop_unwanted(listings, part->last_used);
	}
	pthread_mutex_unlock(&listings->lock);
	if (!wanted)
		free_part(listings, part);
}

static enum fsal_error read_afresh(const struct fsal_file *directory, int fd, uint64_t *position,
				   void *entries, size_t *size)
{
	struct sorted_listings *listings = listings_of(directory);
	struct part *part = malloc(sizeof(*part));

	if (!part)
		return FSAL_TRY_LATER;
	*part = (struct part){ .volume = directory->volume,
			       .id = directory->id,
			       .serial = ++listings->serial,
			       .ctime = directory->attr.ctime,
			       .first = *position,
			       .end = END };

	enum fsal_error error = read_part(listings, fd, part);

	if (!error)
		*size = copy_out(part, position, entries, *size);
	keep(directory, part, !error && *position < part->end);
	return error;
}

/* A listing that begins always reads the directory, whose times may not show every change. */
enum fsal_error sorted_listing_read(const struct fsal_file *directory, int fd, uint64_t *position,
				    void *entries, size_t *size)
{
	enum fsal_error error = FSAL_OK;
	size_t room = *size;

	for (*size = 0; !error && !*size && *position < END;) {
		*size = room;
		if (!*position || !read_kept(directory, position, entries, size))
			error = read_afresh(directory, fd, position, entries, size);
	}
	return error;
}

/* Returns false if the part can no longer be used. */
static bool apply_change(struct sorted_listings *listings, struct part *part, const char *text,
			 const struct fsal_entry *entry)
{
	uint64_t position = position_of(text);
	size_t index = index_of(part, position);
	struct name *name = index < part->count ? part->names[index] : NULL;

	if (position < part->first || position >= part->end)
		return true;
	if (!name || name->position != position) {
		/* A removed name that is not here was spelled in another case. */
		if (!entry || part->bytes > PART_BYTES_MAX || !append(listings, part, text, 0, 0))
			return false;
		name = part->names[part->count - 1];
		memmove(&part->names[index + 1], &part->names[index],
			(part->count - 1 - index) * sizeof(void *));
		part->names[index] = name;
	}
	name->removed = !entry;
	if (entry) {
		name->inode = entry->attr.fileid;
		name->type = entry->attr.type == FSAL_DIRECTORY ? DT_DIR : DT_REG;
	}
	return strcmp(name->text, text) == 0;
}

static bool has_kept(const struct fsal_file *directory)
{
	struct sorted_listings *listings = listings_of(directory);

	if (volume_of(directory)->filesystem->offsets != OFFSETS_ARE_INDEXES ||
	    !listings->kept_count)
		return false;
	pthread_mutex_lock(&listings->lock);

	bool has = find_kept(directory) != NULL;

	pthread_mutex_unlock(&listings->lock);
	return has;
}

/* The directory's attributes are from before the change, so they show any other that came first. */
void sorted_listing_note_change(const struct fsal_file *directory, const char *name,
				const struct fsal_entry *entry)
{
	struct sorted_listings *listings = listings_of(directory);
	struct stat status;

	if (!has_kept(directory))
		return;

	bool has_status = fstat(path_fd(directory), &status) == 0;

	pthread_mutex_lock(&listings->lock);

	struct part *part = find_kept(directory);

	if (part && !(has_status && is_up_to_date(part, directory) &&
		      apply_change(listings, part, name, entry)))
		drop(listings, part);
	else if (part && is_after(status.st_ctim, part->ctime))
		part->ctime = status.st_ctim;
	pthread_mutex_unlock(&listings->lock);
}

struct sorted_listings *sorted_listings_new(void)
{
	struct sorted_listings *listings = calloc(1, sizeof(*listings));

	if (listings) {
		pthread_mutex_init(&listings->lock, NULL);
		TAILQ_INIT(&listings->kept);
	}
	return listings;
}

void sorted_listings_expire(struct sorted_listings *listings)
{
	pthread_mutex_lock(&listings->lock);
	drop_unwanted(listings, monotonic_ms());
	pthread_mutex_unlock(&listings->lock);
}

void sorted_listings_free(struct sorted_listings *listings)
{
	if (listings)
		drop_unwanted(listings, UINT64_MAX);
	free(listings);
}
