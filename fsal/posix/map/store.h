/*
 * The map's table from nodes to entries, kept in a file of the state directory. It is only a hint,
 * so entries that are damaged are dropped. Any thread may call anything here. Except for
 * map_store_has_recent() and the counts, each function may block, and may give the thread the
 * daemon's own identity.
 */
#pragma once

#include "fsal/posix/map/entry.h"

struct map_store;

/* The file is opened when it is first needed. Returns NULL if memory runs out. */
struct map_store *map_store_new(int state_fd, const char *file_name);
void map_store_free(struct map_store *store);

bool map_store_get(struct map_store *store, struct node node, struct map_entry *entry);
void map_store_put(struct map_store *store, struct node node, struct node parent, const char *name);

/* Does nothing and returns false if the node is recorded under another parent or name. */
bool map_store_put_unless_elsewhere(struct map_store *store, struct node node, struct node parent,
				    const char *name);

/* True only if map_store_put() would change nothing. It asks a cache, so false proves nothing. */
bool map_store_has_recent(const struct map_store *store, struct node node, struct node parent,
			  const char *name);

/* These two do nothing unless the node still has the parent and the name of `entry`. */
void map_store_mark_missed(struct map_store *store, struct node node,
			   const struct map_entry *entry);
void map_store_delete(struct map_store *store, struct node node, const struct map_entry *entry);

/* Replaces *node by the next one, or by the first if `from_start`. Returns false at the end. */
bool map_store_next(struct map_store *store, struct node *node, bool from_start);

/* Writes the changes so far to the file, so that they survive the end of the process. */
void map_store_commit(struct map_store *store);

uint64_t map_store_count(const struct map_store *store);
uint64_t map_store_count_when_opened(const struct map_store *store);

/* How often changes may have been lost, for example because the disk was full. */
uint64_t map_store_losses(const struct map_store *store);
