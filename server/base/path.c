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

const char *path_under(const char *folder, const char *path)
{
	size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);

	if (strncmp(path, folder, length) != 0)
		return NULL;
	if (path[length] == '\0')
		return path + length;
	return path[length] == '/' ? path + length + 1 : NULL;
}
