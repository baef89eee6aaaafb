#include "server/base/path.h"

#include <string.h>

void path_tidy(char *path)
{
	char *end = path;

	for (const char *next = path; *next;) {
		const char *name = next + strspn(next, "/");
		size_t length = strcspn(name, "/");

		next = name + length;
		if (length == 2 && name[0] == '.' && name[1] == '.') {
			while (end > path && *--end != '/')
				continue;
		} else if (length > 1 || (length == 1 && name[0] != '.')) {
			*end++ = '/';
			memmove(end, name, length);
			end += length;
		}
	}
	if (end == path)
		*end++ = '/';
	*end = '\0';
}

const char *path_under(const char *directory, const char *path)
{
	size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);

	if (strncmp(path, directory, length) != 0)
		return NULL;
	if (path[length] == '\0')
		return path + length;
	return path[length] == '/' ? path + length + 1 : NULL;
}
