/*
 * Lasting numbers for files whose inode numbers do not last, as on FAT and mergerfs. A second store
 * leads from a directory's node and a name to the node that was given to the file there, and a
 * rename by a client takes the node along. A new name's node follows from the name, so a search
 * gives most files the same one again if the store is lost.
 */
#pragma once

#include "fsal/posix/map/state.h"

/* Returns false if no node has been given to the name. */
bool numbers_find(const struct posix_volume *volume, struct node parent, const char *name,
		  struct node *node);

/* As map_number_for(). With `assigns` it may take the map's change_lock. */
struct node numbers_get(const struct posix_volume *volume, struct node parent, const char *name,
			uint64_t inode, bool assigns);

void numbers_put(const struct posix_volume *volume, struct node parent, const char *name,
		 struct node node);
void numbers_delete(const struct posix_volume *volume, struct node parent, const char *name);

/*
 * A file has lost one of several names. If that is the one in the map, its entry is made to lead
 * nowhere, which keeps the node from a new file of that name until a search finds another.
 */
void numbers_reserve(const struct posix_volume *volume, struct node node, struct node parent,
		     const char *name);
bool numbers_is_reservation(const struct map_entry *entry);

/* Deletes the names whose nodes are no longer in the map. */
void numbers_prune(const struct posix_volume *volume);
