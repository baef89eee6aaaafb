#include "tools/bench/testbed/cgroup.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/memory.h"

static bool write_number(const char *cgroup, const char *name, uint64_t number)
{
	char *path = must_format("%s/%s", cgroup, name);
	FILE *file = fopen(path, "r+e");

	free(path);
	if (!file)
		return false;
	fprintf(file, "%" PRIu64 "\n", number);
	return fclose(file) == 0;
}

static char *try_under(const char *root, const char *parent, size_t length, const char *limit,
		       uint64_t memory)
{
	char *path =
		must_format("%s%.*s/shardnfs-bench-%d", root, (int)length, parent, (int)getpid());

	if (mkdir(path, S_IRWXU) == 0 && write_number(path, limit, memory))
		return path;

	int error = errno;

	rmdir(path);
	free(path);
	errno = error;
	return NULL;
}

/* In cgroup v2 a group with processes cannot limit a child, so the new group is our sibling. */
static char *try_line(char *line, uint64_t memory)
{
	line[strcspn(line, "\n")] = '\0';

	const char *first = strstr(line, ":memory:");

	if (first)
		return try_under("/sys/fs/cgroup/memory", first + strlen(":memory:"),
				 strlen(first + strlen(":memory:")), "memory.limit_in_bytes",
				 memory);
	if (strncmp(line, "0::/", strlen("0::/")) != 0)
		return NULL;
	line += strlen("0::");
	return try_under("/sys/fs/cgroup", line, (size_t)(strrchr(line, '/') - line), "memory.max",
			 memory);
}

char *cgroup_new(uint64_t memory)
{
	FILE *groups = fopen("/proc/self/cgroup", "re");
	char line[PATH_MAX];
	char *made = NULL;

	if (!groups)
		return NULL;
	errno = ENOENT;
	while (!made && fgets(line, sizeof(line), groups))
		made = try_line(line, memory);

	int error = errno;

	fclose(groups);
	errno = error;
	return made;
}

bool cgroup_join(const char *cgroup)
{
	return write_number(cgroup, "cgroup.procs", (uint64_t)getpid());
}
