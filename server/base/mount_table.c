#include "server/base/mount_table.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/base/path.h"

#define DEVICE_MARK (UINT64_C(1) << 63)
#define USUAL_AGE_MAX NS_PER_SECOND

struct mount {
	char *path;
	char *root;
	uint64_t device;
	size_t line;
};

static struct {
	pthread_mutex_t lock; /* a leaf: guards all below */
	FILE *file;
	struct mount *mounts; /* sorted by path; of several on one path, only the topmost */
	size_t count;
	uint64_t read_at;
} table = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* The kernel writes whitespace and backslashes as three octal digits after a backslash. */
static char *unescaped(const char *field)
{
	char *text = must_strdup(field);
	char *out = text;

	for (const char *in = field; *in; in++) {
		bool is_escape = *in == '\\' && strspn(in + 1, "01234567") >= 3;

		*out++ =
			(char)(is_escape ? (in[1] & 7) << 6 | (in[2] & 7) << 3 | (in[3] & 7) : *in);
		in += is_escape ? 3 : 0;
	}
	*out = '\0';
	return text;
}

/* See proc_pid_mountinfo(5). An autofs mount only marks where another will be. */
static void add_line(char *line)
{
	bool is_autofs = strstr(line, " - autofs ");
	char *fields[5];

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		fields[i] = strsep(&line, " ");
	if (!line || is_autofs)
		return;

	char *colon;
	uint64_t major = strtoul(fields[2], &colon, 10);
	uint64_t minor = strtoul(colon + (*colon == ':'), NULL, 10);

	table.mounts = must_resize(table.mounts, table.count + 1, sizeof(*table.mounts));
	table.mounts[table.count] =
		(struct mount){ unescaped(fields[4]), unescaped(fields[3]),
				DEVICE_MARK | major << 32 | minor, table.count };
	table.count++;
}

static int compare(const void *one, const void *other)
{
	const struct mount *a = one;
	const struct mount *b = other;
	int order = strcmp(a->path, b->path);

	return order ? order : a->line < b->line ? -1 : 1;
}

static void clear_mount(const struct mount *mount)
{
	free(mount->path);
	free(mount->root);
}

static void read_table(void)
{
	char *line = NULL;
	size_t size = 0;
	size_t kept = 0;

	while (table.count)
		clear_mount(&table.mounts[--table.count]);
	rewind(table.file);
	while (getline(&line, &size, table.file) > 0)
		add_line(line);
	free(line);
	if (table.count)
		qsort(table.mounts, table.count, sizeof(*table.mounts), compare);
	for (size_t i = 0; i < table.count; i++) {
		if (i + 1 < table.count &&
		    strcmp(table.mounts[i].path, table.mounts[i + 1].path) == 0)
			clear_mount(&table.mounts[i]);
		else
			table.mounts[kept++] = table.mounts[i];
	}
	table.count = kept;
	table.read_at = clock_now();
}

/* poll() tells of mounts and unmounts, but not that a directory above a mount has been renamed. */
static void lock_and_update(uint64_t age_max)
{
	pthread_mutex_lock(&table.lock);
	if (!table.file)
		table.file = fopen("/proc/self/mountinfo", "re");
	if (table.file &&
	    (poll(&(struct pollfd){ fileno(table.file), .events = POLLPRI }, 1, 0) > 0 ||
	     !table.read_at || clock_now() - table.read_at >= age_max))
		read_table();
}

struct mount_found mount_table_find(const char *path)
{
	lock_and_update(USUAL_AGE_MAX);

	const struct mount *mount =
		path_find_innermost(path, strlen(path), table.mounts, table.count, sizeof(*mount));
	/* In a chroot, the root directory is not listed. */
	struct mount_found found = { mount ? strlen(mount->path) : 1,
				     mount ? mount->device : DEVICE_MARK };

	pthread_mutex_unlock(&table.lock);
	return found;
}

char *mount_table_root_at(const char *mount_point)
{
	lock_and_update(USUAL_AGE_MAX);

	const struct mount *mount = path_find_innermost(mount_point, strlen(mount_point),
							table.mounts, table.count, sizeof(*mount));
	char *root =
		mount && strcmp(mount->path, mount_point) == 0 ? must_strdup(mount->root) : NULL;

	pthread_mutex_unlock(&table.lock);
	return root;
}

struct text_list mount_table_below(const char *directory)
{
	struct text_list list = { 0 };

	lock_and_update(0);
	for (size_t i = 0; i < table.count; i++) {
		const char *rest = path_under(directory, table.mounts[i].path);

		if (rest && rest[0])
			text_list_add(&list, table.mounts[i].path);
	}
	pthread_mutex_unlock(&table.lock);
	return list;
}
