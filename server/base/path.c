#include "server/base/path.h"

#include <stdlib.h>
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

size_t path_parent_length(const char *path, size_t length)
{
	const char *slash = length > 1 ? memrchr(path, '/', length) : NULL;

	return !slash ? 0 : slash == path ? 1 : (size_t)(slash - path);
}

struct path_start {
	const char *path;
	size_t length;
};

static int compare_with_item(const void *key, const void *item)
{
	const struct path_start *start = key;
	const char *other = *(const char *const *)item;
	int order = strncmp(start->path, other, start->length);

	return order ? order : other[start->length] ? -1 : 0;
}

const void *path_find_innermost(const char *path, size_t length, const void *items, size_t count,
				size_t size)
{
	const void *found = NULL;

	for (; count && length && !found; length = path_parent_length(path, length))
		found = bsearch(&(struct path_start){ path, length }, items, count, size,
				compare_with_item);
	return found;
}
