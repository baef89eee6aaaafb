/* What the files behind handles.h share. */
#pragma once

#include "server/handles/handles.h"
#include "server/handles/volumes.h"

struct handles {
	struct fsal_backend *backend;
	struct exports *exports;
	struct handle_key key;
	struct volumes *volumes;
};
