/* What the map records about a file: where it was last seen. This is also the stored format. */
#pragma once

#include "fsal/fsal.h"
#include "fsal/posix/node.h"

struct map_entry {
	struct node parent;
	bool missed_once; /* one search has missed the file; a second miss deletes the entry */
	char name[FSAL_NAME_MAX + 1];
};
