/* Getting changes onto stable storage. */
#include "fsal/posix/sync.h"

#include <unistd.h>

#include "fsal/posix/descriptor.h"
#include "fsal/posix/descriptor_cache.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/mergerfs.h"
#include "fsal/posix/open.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"
#include "fsal/posix/volume_root.h"

static bool sync_copy(int copy, void *whole_disk)
{
	return (*(const bool *)whole_disk ? syncfs(copy) : fsync(copy)) == 0;
}

/* A directory that has gone has nothing to sync. */
static enum fsal_error sync_branches(const struct posix_volume *volume, int fd, bool whole_disks)
{
	identity_use_own_rights(backend_of(volume));

	enum fsal_error error = mergerfs_each_copy(fd, sync_copy, &whole_disks);

	return error == FSAL_NOENT ? FSAL_OK : error;
}

enum fsal_error posix_sync_volume(struct fsal_volume *volume)
{
	struct descriptor *root;
	enum fsal_error error = volume_root_hold((struct posix_volume *)volume, &root);

	if (error)
		return error;
	error = syscall_result(syncfs(root->fd));
	if (!error && ((struct posix_volume *)volume)->syncs_branches)
		error = sync_branches((struct posix_volume *)volume, root->fd, true);
	if (error)
		volume->backend->sync_failures++;
	descriptor_release(root);
	return error;
}

void sync_cached_writes(struct posix_volume *volume, const struct fsal_id *id)
{
	struct descriptor *written =
		descriptor_cache_find(backend_of(volume)->descriptors,
				      (struct descriptor_key){ &volume->base, id, FOR_WRITE });

	if (written && written->unsynced)
		descriptor_sync(written, NULL);
	descriptor_release(written);
}

/* Prefers the descriptor that was written to, as only that is sure to see a write-back error. */
enum fsal_error posix_sync(struct fsal_file *file, struct fsal_open_file *written)
{
	struct descriptor *held;

	if (written)
		return descriptor_sync((struct descriptor *)written, file);
	/* Opening a device or FIFO could block or have side effects, so the volume is synced. */
	if (file->attr.type != FSAL_REGULAR && file->attr.type != FSAL_DIRECTORY)
		return posix_sync_volume(file->volume);
	if (open_cached_descriptor(file, FOR_WRITE, true, &held) != FSAL_OK &&
	    open_cached_descriptor(file, FOR_READ, false, &held) != FSAL_OK)
		return posix_sync_volume(file->volume);

	enum fsal_error error = file->attr.type == FSAL_DIRECTORY && volume_of(file)->syncs_branches
					? sync_branches(volume_of(file), held->fd, false)
					: descriptor_sync(held, file);

	descriptor_release(held);
	return error;
}
