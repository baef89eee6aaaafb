/* What can become of `grace-files`, the list of the files that wait in a grace period. */
#pragma once

#include <stdbool.h>

enum list_mishap {
	LIST_REMOVED,
	LIST_DAMAGED,
	LIST_LEFT_BY_OLDER_RELEASE, /* which has run since, and has not kept it up to date */
	LIST_MISHAPS,
};

bool grace_list_exists(void);

/* While `server` does not run. */
void grace_list_befall(enum list_mishap mishap);
