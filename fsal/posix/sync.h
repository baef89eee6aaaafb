/* Syncing on the back end's own behalf. */
#pragma once

#include "fsal/posix/objects.h"

/* Syncs what was written through the file's cached descriptor. A failure is only counted. */
void sync_cached_writes(struct posix_volume *volume, const struct fsal_id *id);
