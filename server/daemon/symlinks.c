#include "server/daemon/symlinks.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "server/base/path.h"

enum {
	LINKS_MAX = 40
};

/* Replaces the first symbolic link in the path by its target. Returns NULL if there is none. */
static char *follow_first_link(const char *path)
{
	char target[PATH_MAX];

	for (const char *end = path; *end;) {
		int directory_length = (int)(end - path);

		end = strchrnul(end + 1, '/');

		char *part = must_format("%.*s", (int)(end - path), path);
		ssize_t length = readlink(part, target, sizeof(target));

		free(part);
		if (length > 0)
			return must_format("%.*s/%.*s%s", target[0] == '/' ? 0 : directory_length,
					   path, (int)length, target, end);
	}
	return NULL;
}

char *symlinks_follow(const char *path)
{
	char *way = must_strdup(path);

	for (int links = 0; links <= LINKS_MAX; links++) {
		char *next = follow_first_link(way);

		if (!next) {
			path_tidy(way);
			return way;
		}
		free(way);
		way = next;
	}
	free(way);
	return NULL;
}
