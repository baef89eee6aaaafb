/*
 * Put these around any change of a file's mode. Without privilege, open.c changes modes for a
 * moment, and would otherwise undo the change when it puts the old mode back.
 */
#pragma once

#include "fsal/posix/objects.h"

static inline void mode_lock(const struct fsal_file *file)
{
	if (!file->volume->backend->acts_as_callers)
		pthread_mutex_lock(&volume_of(file)->mounted->mode_lock);
}

static inline void mode_unlock(const struct fsal_file *file)
{
	if (!file->volume->backend->acts_as_callers)
		pthread_mutex_unlock(&volume_of(file)->mounted->mode_lock);
}
