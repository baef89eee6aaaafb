#include "fsal/posix/map/by_number.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <unistd.h>

#include "fsal/posix/confine.h"
#include "fsal/posix/ids.h"
#include "fsal/posix/kernel_handles.h"
#include "fsal/posix/syscalls.h"

enum {
	ANCESTORS_MAX = 64
};

bool by_number_can_open(const struct posix_volume *volume, struct node node)
{
	return volume->opens_by_number && same_node(node, node_from(0, node_inode(node))) &&
	       volume->filesystem->handle_of(node_inode(node), &(struct fsal_id){ 0 });
}

static enum fsal_error open_anywhere(const struct tree *tree, struct node node, int *fd)
{
	struct fsal_id handle;

	tree->volume->filesystem->handle_of(node_inode(node), &handle);
	return kernel_handle_open(tree->fd, &handle, fd);
}

static enum fsal_error check_place(const struct tree *tree, int fd, struct statx *status)
{
	enum fsal_error error = syscall_statx(fd, status);

	if (error || !status->stx_nlink)
		return error && error != FSAL_NOENT ? error : FSAL_STALE;
	if (S_ISDIR(status->stx_mode))
		error = confine_check_reachable(tree->volume, fd);
	return error == FSAL_STALE ? FSAL_NOENT : error;
}

static enum fsal_error open_in_place(const struct tree *tree, struct node node, int *fd)
{
	struct statx status;
	enum fsal_error error = open_anywhere(tree, node, fd);

	if (error)
		return error;
	error = check_place(tree, *fd, &status);
	if (error)
		close(*fd);
	return error;
}

/* The failed check makes the kernel forget the former place, unless a file in it is open. */
enum fsal_error by_number_open(const struct tree *tree, struct node node, int *fd)
{
	enum fsal_error error = open_in_place(tree, node, fd);

	return error == FSAL_NOENT ? open_in_place(tree, node, fd) : error;
}

bool by_number_find_ancestor(const struct tree *tree, struct node node, struct node *ancestor)
{
	struct statx status;
	bool found = false;
	int at;

	if (open_anywhere(tree, node, &at) != FSAL_OK)
		return false;
	for (int depth = 0; at >= 0 && !found && depth < ANCESTORS_MAX; depth++) {
		int parent = syscall_open_no_symlinks(at, "..", O_PATH, RESOLVE_NO_XDEV);

		close(at);
		at = parent;
		found = at >= 0 && check_place(tree, at, &status) == FSAL_OK;
	}
	if (found)
		*ancestor = id_node_of_file(tree->volume, at, &status);
	if (at >= 0)
		close(at);
	return found;
}
