#include "server/base/symlinks.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/disk_task.h"
#include "server/base/memory.h"
#include "server/base/path.h"

struct walk {
	bool (*may_touch)(void *context, const char *path);
	void *context;
	enum symlinks_outcome outcome;
	struct followed_links *links; /* or NULL */
};

/* Returns the length of the target, or 0 if `path` is not a link. It has no link before its end. */
static size_t read_link(struct walk *walk, char *path, char target[PATH_MAX])
{
	path_tidy(path);
	if (!walk->may_touch(walk->context, path)) {
		walk->outcome = SYMLINKS_INTERRUPTED;
		return 0;
	}

	int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	ssize_t length = -1;

	if (fd >= 0 && fstat(fd, &status) == 0)
		length = S_ISLNK(status.st_mode) ? readlinkat(fd, "", target, PATH_MAX) : 0;
	if (fd >= 0)
		close(fd);
	if (length < 0)
		walk->outcome = SYMLINKS_MISSING;
	if (length > 0 && walk->links && walk->links->count < SYMLINKS_MAX)
		walk->links->items[walk->links->count++] =
			(struct followed_link){ must_strdup(path), status.st_uid, status.st_ctime };
	return length < 0 ? 0 : (size_t)length;
}

/* Replaces the first symbolic link in the path by its target. Returns NULL if there is none. */
static char *follow_first_link(struct walk *walk, const char *path)
{
	char target[PATH_MAX];

	for (const char *end = path; *end && walk->outcome == SYMLINKS_FOLLOWED;) {
		int directory_length = (int)(end - path);

		end = strchrnul(end + 1, '/');

		char *part = must_format("%.*s", (int)(end - path), path);
		size_t length = read_link(walk, part, target);

		free(part);
		if (length)
			return must_format("%.*s/%.*s%s", target[0] == '/' ? 0 : directory_length,
					   path, (int)length, target, end);
	}
	return NULL;
}

static enum symlinks_outcome follow(struct walk walk, const char *path, char **real)
{
	char *next;

	*real = must_strdup(path);
	for (int links = 0; (next = follow_first_link(&walk, *real)); links++) {
		free(*real);
		*real = next;
		if (links == SYMLINKS_MAX || strlen(next) >= 2 * (size_t)PATH_MAX) {
			free(next);
			*real = must_strdup(path);
			walk.outcome = SYMLINKS_MISSING;
		}
	}
	path_tidy(*real);
	return walk.outcome;
}

enum symlinks_outcome symlinks_follow(const char *path,
				      bool (*may_touch)(void *context, const char *path),
				      void *context, char **real)
{
	return follow((struct walk){ may_touch, context, SYMLINKS_FOLLOWED, NULL }, path, real);
}

void followed_links_clear(struct followed_links *links)
{
	while (links->count)
		free(links->items[--links->count].path);
}

struct following {
	struct followed_links links;
	char *path;
	char *real;
	enum symlinks_outcome outcome;
};

static void follow_as_task(struct disk_task *task, void *argument)
{
	struct following *following = argument;
	struct walk walk = { disk_task_may_touch, task, SYMLINKS_FOLLOWED, &following->links };

	following->outcome = follow(walk, following->path, &following->real);
}

static void free_following(void *argument)
{
	struct following *following = argument;

	followed_links_clear(&following->links);
	free(following->path);
	free(following->real);
	free(following);
}

/* After a disk has hung, the second attempt follows the links up to that disk, and stops there. */
enum symlinks_outcome symlinks_follow_in_time(const char *path, char **real,
					      struct followed_links *links)
{
	for (int attempt = 0; attempt < 2; attempt++) {
		struct following *following = must_calloc(1, sizeof(*following));

		following->path = must_strdup(path);
		if (!disk_task_run(follow_as_task, following, free_following))
			continue;

		enum symlinks_outcome outcome = following->outcome;

		*real = must_strdup(following->real);
		if (links) {
			*links = following->links;
			following->links.count = 0;
		}
		free_following(following);
		return outcome;
	}
	*real = must_strdup(path);
	path_tidy(*real);
	return SYMLINKS_INTERRUPTED;
}
