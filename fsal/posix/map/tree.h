/* Opening a file by the path that the map's entries spell out, from the volume's root down. */
#pragma once

#include <sys/stat.h>

#include "fsal/posix/map/entry.h"
#include "fsal/posix/objects.h"

/* A volume with its root directory open. */
struct tree {
	struct posix_volume *volume;
	int fd;
	struct node node;
	struct node node_by_inode; /* differs if its inode number does not last */
};

/* The caller keeps `root_fd` open for as long as it uses the tree. */
enum fsal_error tree_init(struct posix_volume *volume, int root_fd, struct tree *tree);

/* Opens the node as O_PATH. Gives FSAL_NOENT if it is not in the map, or not where the map says. */
enum fsal_error tree_open_node(const struct tree *tree, struct node node, int *fd,
			       struct statx *status);

/* Whether any file has the entry's name now. */
bool tree_has_name(const struct tree *tree, const struct map_entry *entry);
