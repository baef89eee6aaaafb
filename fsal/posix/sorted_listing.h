/*
 * Listings for filesystems whose directory offsets are only indexes, so that removing one name
 * would make a client skip another. Here a position is the hash of a name, as on ext4, and the
 * names come in the order of their hashes. That needs the whole directory, so what has been read is
 * kept for the listing's next page. Any thread may call anything here.
 */
#pragma once

#include "fsal/posix/objects.h"

/* These return NULL if memory runs out, and accept NULL. */
struct sorted_listings *sorted_listings_new(void);
void sorted_listings_free(struct sorted_listings *listings);

/* Frees what no client has asked for in a while. Never blocks. */
void sorted_listings_expire(struct sorted_listings *listings);

/*
 * Works like getdents64() on `fd`, the open directory, but from *position on, which it advances.
 * *size is the room in `entries`, and becomes the number of bytes used, which is 0 at the end.
 */
enum fsal_error sorted_listing_read(const struct fsal_file *directory, int fd, uint64_t *position,
				    void *entries, size_t *size);

/*
 * Call this when a name has been removed (`entry` is NULL) or has come to lead to `entry`. Any
 * other change makes the next page read the directory again.
 */
void sorted_listing_note_change(const struct fsal_file *directory, const char *name,
				const struct fsal_entry *entry);
