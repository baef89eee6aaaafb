/*
 * Keeps descriptors open for a second after their last use. Any thread may call anything here.
 * Finding a descriptor gives a caller no rights: those are checked on every call.
 *
 * The kernel reliably reports a failed write-back only to descriptors that were open at the time,
 * so a descriptor that has been written to is synced before it is closed.
 *
 * Syncing and closing can hang with the disk. So a call does that only to descriptors of its own
 * filesystem, and each filesystem has background threads of its own while it has such work.
 */
#pragma once

#include "fsal/posix/descriptor.h"

struct descriptor_cache;

/* Starts a thread. Returns NULL on failure. */
struct descriptor_cache *descriptor_cache_new(unsigned limit);
void descriptor_cache_free(struct descriptor_cache *cache);

/* Returns NULL, or a descriptor to pass to descriptor_release(). Never blocks. */
struct descriptor *descriptor_cache_find(struct descriptor_cache *cache, struct descriptor_key key);

/*
 * Takes over `fd`, and returns a descriptor to pass to descriptor_release(). It may sync and close
 * others to make room. Unless the descriptor is `renewable`, it expires a second from now however
 * much it is used. If memory runs out, this closes `fd` and returns NULL.
 */
struct descriptor *descriptor_cache_add(struct descriptor_cache *cache, struct descriptor_key key,
					int fd, bool renewable);

/*
 * Invalidates a file's descriptors, and closes the idle ones now. The one for writing is included
 * only if `with_writes` is set, and is then closed without a sync.
 */
void descriptor_cache_forget(struct descriptor_cache *cache, const struct fsal_volume *volume,
			     const struct fsal_id *id, bool with_writes);

/*
 * Syncs and closes all idle descriptors, for when a call on `volume` has run out of them. It waits
 * only a moment for those of other filesystems.
 */
void descriptor_cache_close_idle(struct descriptor_cache *cache, const struct fsal_volume *volume);

struct fsal_stats descriptor_cache_stats(const struct descriptor_cache *cache);
