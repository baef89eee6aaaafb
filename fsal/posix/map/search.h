/*
 * Bringing a map up to date with what local programs have done. A search records every name on the
 * volume, so one search serves all the ids that are being looked for. Then it prunes the entries of
 * files that it has not seen.
 */
#pragma once

#include "fsal/posix/map/tree.h"

/* Records the names in one directory, without going into its subdirectories. */
void search_directory(const struct tree *tree, struct node directory);

/*
 * Searches only the directories that have gained a name since the last search. Returns false if
 * those are not known, or if an error hid one. Only the search thread calls this.
 */
bool search_changed_directories(struct posix_volume *volume);

/*
 * Runs the search with this number, or only prunes if `number` is 0. Returns false if an error hid
 * part of the volume. Only the search thread calls this.
 */
bool search_volume(struct posix_volume *volume, uint64_t number);
