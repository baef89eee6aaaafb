#include "fsal/posix/volume_root.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "fsal/posix/descriptor_cache.h"
#include "fsal/posix/fence.h"
#include "fsal/posix/filesystems.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/syscalls.h"

enum fsal_error volume_root_open(const struct posix_backend *backend, const char *path,
				 struct volume_root *root)
{
	identity_use_own_rights(backend);
	*root = (struct volume_root){ .fd = syscall_open_no_symlinks(AT_FDCWD, path,
								     O_RDONLY | O_DIRECTORY, 0) };
	if (root->fd < 0)
		return syscall_error();
	root->filesystem = filesystem_identify(root->fd, root->identity);
	if (root->filesystem && syscall_statx(root->fd, &root->status) == FSAL_OK)
		return FSAL_OK;
	close(root->fd);
	return posix_fence_vet(FSAL_IO);
}

/*
 * The device number tells a disk from its clone, which has the same UUID. It is left out on btrfs,
 * where each subvolume has a device number of its own. An earlier release names the
 * descriptors that it hands over by this number, so the identity is the one that it knew.
 */
static uint64_t filesystem_number(const struct volume_root *root)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): syscall_error() is never FSAL_OK */
	uint64_t device = root->filesystem->has_subvolumes ? 0 : inode_key_of(&root->status).device;
	char former[FSAL_IDENTITY_MAX];

	filesystem_former_identity(root->filesystem, former);

	const char *identity = former[0] ? former : root->identity;

	return XXH3_64bits_withSeed(identity, strlen(identity), device);
}

enum fsal_error volume_root_reopen(struct posix_volume *volume, struct volume_root *root)
{
	enum fsal_error error = volume_root_open(backend_of(volume), volume->path->text, root);

	if (error)
		return error == FSAL_NOENT || error == FSAL_NOTDIR ? FSAL_STALE : error;
	if (strcmp(root->identity, volume->identity) != 0) {
		close(root->fd);
		return FSAL_STALE;
	}
	volume->device_minor = root->status.stx_dev_minor;
	/* Locks are kept under this number, so it stays if the disk returns as another device. */
	if (!volume->base.filesystem)
		volume->base.filesystem = filesystem_number(root);
	return FSAL_OK;
}

enum fsal_error volume_root_hold(struct posix_volume *volume, struct descriptor **held)
{
	struct descriptor_cache *cache = backend_of(volume)->descriptors;
	struct descriptor_key key = { &volume->base, &volume->root_key, FOR_ROOT };
	struct volume_root root;

	*held = descriptor_cache_find(cache, key);
	if (*held)
		return FSAL_OK;

	enum fsal_error error = volume_root_reopen(volume, &root);

	if (error)
		return error;
	*held = descriptor_cache_add(cache, key, root.fd, false);
	return *held ? FSAL_OK : FSAL_TRY_LATER;
}
