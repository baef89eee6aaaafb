/*
 * Opening a node without the map, on a filesystem whose kernel handles follow from its inode
 * numbers. The map then holds only what that cannot open, such as the files in snapshots.
 */
#pragma once

#include "fsal/posix/map/tree.h"

bool by_number_can_open(const struct posix_volume *volume, struct node node);

/*
 * Opens the node as O_PATH. Gives FSAL_STALE if the file is gone, and FSAL_NOENT for a directory
 * that is not where this machine's kernel believes. Another machine has then moved it, and the
 * kernel learns where only when the new name is looked up.
 */
enum fsal_error by_number_open(const struct tree *tree, struct node node, int *fd);

/* For such a directory, finds the nearest of its former ancestors that has not moved. */
bool by_number_find_ancestor(const struct tree *tree, struct node node, struct node *ancestor);
