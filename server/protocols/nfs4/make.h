/* The step that CREATE and OPEN share. */
#pragma once

#include "server/protocols/nfs4/attributes.h"

struct making {
	struct span name;
	struct ops_new_file what; /* its attributes are set from `attrs` */
	const struct fattr4 *attrs;

	/* The results. `made` must be empty, and is to be released. */
	struct ops_place *made;
	struct ops_change change;
	struct bitmap4 attrset;
};

/* Makes a file in the current directory, and syncs both. */
uint32_t nfs4_make(struct compound *compound, struct making *making);
