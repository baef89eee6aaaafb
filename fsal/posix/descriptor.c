#include "fsal/posix/descriptor.h"

#include <stdlib.h>
#include <unistd.h>

#include "fsal/posix/fence.h"
#include "fsal/posix/syscalls.h"

struct descriptor *descriptor_new(struct descriptor_key key, int fd)
{
	struct descriptor *descriptor = malloc(sizeof(*descriptor));

	if (!descriptor) {
		close(fd);
		return NULL;
	}
	*descriptor = (struct descriptor){
		.base = { key.volume, *key.id },
		.fd = fd,
		.sync = { .lock = PTHREAD_MUTEX_INITIALIZER,
			  .finished_one = PTHREAD_COND_INITIALIZER },
		.purpose = key.purpose,
		.users = 1,
	};
	return descriptor;
}

void descriptor_free(struct descriptor *descriptor)
{
	close(descriptor->fd);
	pthread_mutex_destroy(&descriptor->sync.lock);
	pthread_cond_destroy(&descriptor->sync.finished_one);
	free(descriptor->known_path);
	free(descriptor);
}

void descriptor_release(struct descriptor *descriptor)
{
	if (descriptor)
		descriptor->users--;
}

void descriptor_invalidate(struct descriptor *descriptor)
{
	descriptor->invalid = true;
}

/* Called and returns with the lock held. */
static void run_fsync(struct descriptor *descriptor)
{
	struct shared_sync *sync = &descriptor->sync;

	sync->started = ++descriptor->base.volume->backend->syncs_begun;
	descriptor->unsynced = false;
	pthread_mutex_unlock(&sync->lock);

	/* After a failure the pages are clean, so trying later would falsely succeed. */
	enum fsal_error error = posix_error_after_change(syscall_result(fsync(descriptor->fd)));

	pthread_mutex_lock(&sync->lock);
	/* EINVAL: this filesystem has nothing to sync for a file of this type. */
	if (error && error != FSAL_INVAL) {
		sync->failure = error;
		sync->failure_number = ++descriptor->base.volume->backend->sync_failures;
	}
	sync->finished = sync->started;
	pthread_cond_broadcast(&sync->finished_one);
}

/*
 * Only an fsync that begins after a change covers it. The kernel reports a write-back error to just
 * one fsync, so any failure since the caller found the file may have lost the caller's data.
 */
enum fsal_error descriptor_sync(struct descriptor *descriptor, const struct fsal_file *changed)
{
	struct shared_sync *sync = &descriptor->sync;
	uint64_t earlier_failures = changed ? changed->earlier_sync_failures : 0;
	uint64_t needed = changed && changed->first_covering_sync
				  ? changed->first_covering_sync
				  : descriptor->base.volume->backend->syncs_begun + 1;

	pthread_mutex_lock(&sync->lock);
	while (sync->finished < needed) {
		if (sync->started == sync->finished)
			run_fsync(descriptor);
		else
			pthread_cond_wait(&sync->finished_one, &sync->lock);
	}

	enum fsal_error error = sync->failure_number > earlier_failures ? sync->failure : FSAL_OK;

	pthread_mutex_unlock(&sync->lock);
	return error;
}
