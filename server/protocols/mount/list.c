#include "server/protocols/mount/list.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "server/base/memory.h"

enum {
	MOUNTS_MAX = 4096
};

struct mount {
	TAILQ_ENTRY(mount) neighbours;
	struct address client;
	uint32_t length;
	char path[];
};

struct mount_list {
	pthread_mutex_t lock;
	TAILQ_HEAD(, mount) mounts; /* oldest first */
	unsigned count;
};

struct mount_list *mount_list_new(void)
{
	struct mount_list *list = must_calloc(1, sizeof(*list));

	pthread_mutex_init(&list->lock, NULL);
	TAILQ_INIT(&list->mounts);
	return list;
}

void mount_list_free(struct mount_list *list)
{
	if (!list)
		return;
	for (struct mount *mount = TAILQ_FIRST(&list->mounts), *next; mount; mount = next) {
		next = TAILQ_NEXT(mount, neighbours);
		free(mount);
	}
	free(list);
}

static bool matches(const struct mount *mount, const struct address *client,
		    const struct span *path)
{
	return address_same_host(&mount->client, client) &&
	       (!path || (mount->length == path->length &&
			  memcmp(mount->path, path->data, path->length) == 0));
}

/* Also drops the oldest while there are more than `most`. */
static void drop(struct mount_list *list, const struct address *client, const struct span *path,
		 unsigned most)
{
	for (struct mount *mount = TAILQ_FIRST(&list->mounts), *next; mount; mount = next) {
		next = TAILQ_NEXT(mount, neighbours);
		if (list->count > most || matches(mount, client, path)) {
			TAILQ_REMOVE(&list->mounts, mount, neighbours);
			list->count--;
			free(mount);
		}
	}
}

void mount_list_add(struct mount_list *list, const struct address *client, struct span path)
{
	struct mount *mount = must_malloc(sizeof(*mount) + path.length);

	mount->client = *client;
	mount->length = path.length;
	memcpy(mount->path, path.data, path.length);

	pthread_mutex_lock(&list->lock);
	drop(list, client, &path, MOUNTS_MAX - 1);
	TAILQ_INSERT_TAIL(&list->mounts, mount, neighbours);
	list->count++;
	pthread_mutex_unlock(&list->lock);
}

void mount_list_remove(struct mount_list *list, const struct address *client,
		       const struct span *path)
{
	pthread_mutex_lock(&list->lock);
	drop(list, client, path, MOUNTS_MAX);
	pthread_mutex_unlock(&list->lock);
}

bool mount_list_each(struct mount_list *list,
		     bool (*visit)(void *context, const struct address *client, struct span path),
		     void *context)
{
	const struct mount *mount;

	pthread_mutex_lock(&list->lock);
	TAILQ_FOREACH (mount, &list->mounts, neighbours)
		if (!visit(context, &mount->client, (struct span){ mount->path, mount->length }))
			break;
	pthread_mutex_unlock(&list->lock);
	return mount == NULL;
}
