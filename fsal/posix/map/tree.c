#include "fsal/posix/map/tree.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fsal/posix/ids.h"
#include "fsal/posix/map/by_number.h"
#include "fsal/posix/map/numbers.h"
#include "fsal/posix/syscalls.h"

enum {
	DEPTH_MAX = 16384 /* an outdated map may contain a cycle */
};

static enum fsal_error node_at(const struct posix_volume *volume, int fd, struct statx *status,
			       struct node *node)
{
	enum fsal_error error = syscall_statx(fd, status);

	if (!error)
		*node = id_node_of_file(volume, fd, status);
	return error;
}

enum fsal_error tree_init(struct posix_volume *volume, int root_fd, struct tree *tree)
{
	struct statx status;

	*tree = (struct tree){ .volume = volume, .fd = root_fd };

	enum fsal_error error = node_at(volume, root_fd, &status, &tree->node_by_inode);

	tree->node = !error && id_is_numbered_by_name(volume, true)
			     ? node_from(0, id_number_of_root(volume->filesystem, &status))
			     : tree->node_by_inode;
	return error;
}

static bool is_root(const struct tree *tree, struct node node)
{
	return same_node(node, tree->node) || same_node(node, tree->node_by_inode);
}

/* A path of any length, built from its end. */
struct path_buffer {
	char *memory;
	size_t size;
	size_t length; /* with the NUL */
};

static bool prepend(struct path_buffer *buffer, const char *name)
{
	size_t length = strlen(name) + 1;

	if (buffer->length + length > buffer->size) {
		size_t size = 2 * buffer->size + length + FSAL_NAME_MAX;
		char *memory = realloc(buffer->memory, size);

		if (!memory)
			return false;
		memmove(memory + size - buffer->length, memory + buffer->size - buffer->length,
			buffer->length);
		buffer->memory = memory;
		buffer->size = size;
	}

	char *start = buffer->memory + buffer->size - buffer->length - length;

	memcpy(start, name, length - 1);
	start[length - 1] = buffer->length ? '/' : '\0';
	buffer->length += length;
	return true;
}

/* The path begins at the root or at a directory that needs no map, which *node becomes. */
static enum fsal_error build_path(const struct tree *tree, struct node *node,
				  struct path_buffer *buffer)
{
	struct map_entry entry;

	for (unsigned depth = 0; !is_root(tree, *node) && !by_number_can_open(tree->volume, *node);
	     depth++, *node = entry.parent) {
		if (depth == DEPTH_MAX || !map_store_get(tree->volume->map->store, *node, &entry))
			return FSAL_NOENT;
		if (!prepend(buffer, entry.name))
			return FSAL_TRY_LATER;
	}
	return buffer->length || prepend(buffer, ".") ? FSAL_OK : FSAL_TRY_LATER;
}

static enum fsal_error open_long_path(int root_fd, char *path, int *fd)
{
	enum fsal_error error = FSAL_OK;

	*fd = root_fd;
	for (char *rest; path && !error; path = rest) {
		int from = *fd;

		rest = strlen(path) < FSAL_PATH_MAX ? NULL : memrchr(path, '/', FSAL_PATH_MAX);
		if (rest)
			*rest++ = '\0';
		*fd = syscall_open_no_symlinks(from, path, O_PATH, RESOLVE_NO_XDEV);
		error = syscall_result(*fd);
		if (from != root_fd)
			close(from);
	}
	return error == FSAL_NOTDIR || error == FSAL_XDEV || error == FSAL_STALE ? FSAL_NOENT
										 : error;
}

static enum fsal_error open_by_path(const struct tree *tree, struct node node, int *fd)
{
	struct path_buffer buffer = { 0 };
	enum fsal_error error = build_path(tree, &node, &buffer);
	int start = -1;

	if (!error && !is_root(tree, node) &&
	    (error = by_number_open(tree, node, &start)) == FSAL_STALE)
		error = FSAL_NOENT;
	if (!error) {
		error = open_long_path(start < 0 ? tree->fd : start,
				       buffer.memory + buffer.size - buffer.length, fd);
		if (start >= 0)
			close(start);
	}
	free(buffer.memory);
	return error;
}

/* Whether the name that the map has for the node still stands for it, whatever its inode number. */
static bool keeps_its_name(const struct tree *tree, struct node node)
{
	struct map_entry entry;
	struct node named;

	return is_root(tree, node) ||
	       (map_store_get(tree->volume->map->store, node, &entry) &&
		(!numbers_find(tree->volume, entry.parent, entry.name, &named) ||
		 same_node(named, node)));
}

enum fsal_error tree_open_node(const struct tree *tree, struct node node, int *fd,
			       struct statx *status)
{
	enum fsal_error error = by_number_can_open(tree->volume, node) && !is_root(tree, node)
					? by_number_open(tree, node, fd)
					: open_by_path(tree, node, fd);
	struct node found;

	if (error)
		return error;
	error = node_at(tree->volume, *fd, status, &found);
	if (!error && !same_node(found, node) &&
	    !(id_is_numbered_by_name(tree->volume, S_ISDIR(status->stx_mode)) &&
	      keeps_its_name(tree, node)))
		error = FSAL_NOENT;
	if (error)
		close(*fd);
	return error;
}

bool tree_has_name(const struct tree *tree, const struct map_entry *entry)
{
	struct statx status;
	int directory;

	if (tree_open_node(tree, entry->parent, &directory, &status) != FSAL_OK)
		return false;

	bool has = statx(directory, entry->name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, 0,
			 &status) == 0;

	close(directory);
	return has;
}
