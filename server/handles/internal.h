/* What the files behind handles.h share. */
#pragma once

#include "server/handles/awaited.h"
#include "server/handles/handles.h"
#include "server/handles/volumes.h"

struct handles {
	struct fsal_backend *backend;
	struct exports *exports;
	struct handle_key key;
	struct volumes *volumes;
	struct awaited *awaited;
};

/* absent.c. Logs that a disk is not mounted and what the owner can do, and gives FSAL_TRY_LATER. */
enum fsal_error handles_wait_for_disk(const char *mount_point);
