/* Opening a file for its data or for a sync, through the descriptor cache. */
#pragma once

#include "fsal/posix/objects.h"

/*
 * Gives a descriptor for a regular file or a directory, to be passed to descriptor_release().
 * `purpose` is FOR_READ or FOR_WRITE. With `nowait` it gives only a descriptor that is cached, or
 * else FSAL_WOULD_BLOCK. It checks no rights, and may change the thread's identity.
 */
enum fsal_error open_cached_descriptor(const struct fsal_file *file,
				       enum descriptor_purpose purpose, bool nowait,
				       struct descriptor **held);
