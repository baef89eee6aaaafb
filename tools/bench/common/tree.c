#include "tools/bench/common/tree.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "tools/bench/common/fail.h"

enum {
	OPEN_DIRECTORIES = 8
};

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	(void)status;
	(void)type;
	(void)position;
	return remove(path) != 0 && errno != ENOENT;
}

void tree_remove(const char *path)
{
	if (nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) != 0)
		fail("cannot remove %s: %s", path, strerror(errno));
}
