/* What the map records about a file: where it was last seen. This is also the stored format. */
#pragma once

#include "fsal/fsal.h"
#include "fsal/posix/node.h"

struct map_entry {
	struct node parent;
	bool missed_once; /* one search has failed to find the file, and the next deletes this */
	char name[FSAL_NAME_MAX + 1];
};
