/* Getting changes onto stable storage. */
#include <unistd.h>

#include "fsal/posix/internal.h"

/* A directory that has gone has nothing to sync. */
static enum fsal_error sync_branches(const struct posix_volume *volume, int fd, int (*sync)(int))
{
	use_own_rights(backend_of(volume));

	enum fsal_error error = pool_sync(fd, sync);

	return error == FSAL_NOENT ? FSAL_OK : error;
}

enum fsal_error posix_sync_volume(struct fsal_volume *volume)
{
	struct descriptor *root;
	enum fsal_error error = volume_hold_root((struct posix_volume *)volume, &root);

	if (error)
		return error;
	error = checked(syncfs(root->fd));
	if (!error && ((struct posix_volume *)volume)->is_pool)
		error = sync_branches((struct posix_volume *)volume, root->fd, syncfs);
	if (error)
		volume->backend->sync_failures++;
	descriptor_release(root);
	return error;
}

/* Called and returns with the lock held. */
static void run_fsync(struct descriptor *descriptor)
{
	struct shared_sync *sync = &descriptor->sync;

	sync->started++;
	descriptor->unsynced = false;
	pthread_mutex_unlock(&sync->lock);

	enum fsal_error error = checked(fsync(descriptor->fd));

	pthread_mutex_lock(&sync->lock);
	/* EINVAL: this filesystem has nothing to sync for a file of this type. */
	if (error && error != FSAL_INVAL) {
		/* The pages are clean now, so trying later would falsely succeed. */
		sync->failure = error == FSAL_TRY_LATER ? FSAL_IO : error;
		sync->failure_number = ++descriptor->base.volume->backend->sync_failures;
	}
	sync->finished++;
	pthread_cond_broadcast(&sync->finished_one);
}

/*
 * Only an fsync that begins after a change covers it. The kernel reports a loss to one fsync alone,
 * so any failure since the caller opened the file may have been the caller's data.
 */
enum fsal_error descriptor_sync(struct descriptor *descriptor, uint64_t earlier_failures)
{
	struct shared_sync *sync = &descriptor->sync;

	pthread_mutex_lock(&sync->lock);
	for (uint64_t needed = sync->started + 1; sync->finished < needed;) {
		if (sync->started == sync->finished)
			run_fsync(descriptor);
		else
			pthread_cond_wait(&sync->finished_one, &sync->lock);
	}

	enum fsal_error error = sync->failure_number > earlier_failures ? sync->failure : FSAL_OK;

	pthread_mutex_unlock(&sync->lock);
	return error;
}

void sync_cached_writes(struct posix_volume *volume, const struct fsal_id *id)
{
	struct descriptor *written =
		descriptor_find(backend_of(volume)->descriptors,
				(struct descriptor_key){ &volume->base, id, FOR_WRITE });

	if (written && written->unsynced)
		descriptor_sync(written, 0);
	descriptor_release(written);
}

/* Only the descriptor that took the writes is sure to be told of their loss, so it is preferred. */
enum fsal_error posix_sync(struct fsal_file *file, struct fsal_open_file *written)
{
	struct descriptor *held;

	if (written)
		return descriptor_sync((struct descriptor *)written, file->earlier_sync_failures);
	/* Opening anything else could block or have effects. */
	if (file->attr.type != FSAL_REGULAR && file->attr.type != FSAL_DIRECTORY)
		return posix_sync_volume(file->volume);
	if (posix_hold_data(file, FOR_WRITE, true, &held) != FSAL_OK &&
	    posix_hold_data(file, FOR_READ, false, &held) != FSAL_OK)
		return posix_sync_volume(file->volume);

	enum fsal_error error = file->attr.type == FSAL_DIRECTORY && volume_of(file)->is_pool
					? sync_branches(volume_of(file), held->fd, fsync)
					: descriptor_sync(held, file->earlier_sync_failures);

	descriptor_release(held);
	return error;
}
