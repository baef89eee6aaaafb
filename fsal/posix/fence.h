/* The back end's use of `struct fsal_fence`. There is one for the process, or none. */
#pragma once

#include "fsal/posix/posix.h"

/* FSAL_NOENT is common, so it is checked only where an eviction can cause it. */
void posix_fence_set(struct fsal_fence fence, bool is_noent_in_doubt);

/* Call it before anything is written to the state directory. */
void posix_fence_await(void);

/* Returns `error`, but only once it is known not to come from this machine's eviction. */
enum fsal_error posix_fence_vet(enum fsal_error error);

/* FSAL_TRY_LATER says that nothing has happened, so after a change it becomes a vetted FSAL_IO. */
enum fsal_error posix_error_after_change(enum fsal_error error);
