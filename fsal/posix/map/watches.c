#include "fsal/posix/map/watches.h"

#include <errno.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "fsal/posix/syscalls.h"

enum {
	USER_SHARE = 4, /* the user's other programs need watches too */
	REVISITS_MAX = 256,
};

struct watch {
	struct node node;
	bool changed;
};

struct watches {
	pthread_mutex_t lock; /* a leaf: guards all below */
	int fd; /* -1 while the watches do not cover the volume */
	struct watch *items; /* by watch descriptor; those count up from 1 */
	size_t count;
	size_t room;
	long most;
	struct node revisits[REVISITS_MAX];
	size_t revisit_count;
};

struct watches *watches_new(void)
{
	struct watches *watches = malloc(sizeof(*watches));

	if (watches)
		*watches = (struct watches){ PTHREAD_MUTEX_INITIALIZER, .fd = -1 };
	return watches;
}

static void stop(struct watches *watches)
{
	if (watches->fd >= 0)
		close(watches->fd);
	free(watches->items);
	watches->fd = -1;
	watches->items = NULL;
	watches->count = watches->room = watches->revisit_count = 0;
}

void watches_free(struct watches *watches)
{
	if (watches)
		stop(watches);
	free(watches);
}

void watches_stop(struct watches *watches)
{
	pthread_mutex_lock(&watches->lock);
	stop(watches);
	pthread_mutex_unlock(&watches->lock);
}

void watches_restart(struct watches *watches)
{
	pthread_mutex_lock(&watches->lock);
	stop(watches);
	watches->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	watches->most = syscall_read_number("/proc/sys/fs/inotify/max_user_watches") / USER_SHARE;
	pthread_mutex_unlock(&watches->lock);
}

static bool remember(struct watches *watches, int number, struct node node)
{
	if (number > watches->most)
		return false;
	if ((size_t)number >= watches->room) {
		size_t room = 2 * (size_t)number;
		struct watch *items = reallocarray(watches->items, room, sizeof(*items));

		if (!items)
			return false;
		memset(items + watches->room, 0, (room - watches->room) * sizeof(*items));
		watches->items = items;
		watches->room = room;
	}
	watches->items[number] = (struct watch){ node, false };
	watches->count = (size_t)number + 1;
	return true;
}

bool watches_add(struct watches *watches, int directory, struct node node)
{
	const uint32_t events = IN_CREATE | IN_MOVED_TO | IN_ONLYDIR | IN_MASK_CREATE;
	bool is_new = true;

	pthread_mutex_lock(&watches->lock);
	if (watches->fd >= 0) {
		int number =
			inotify_add_watch(watches->fd, syscall_proc_path(directory).text, events);

		/* A directory that cannot be read cannot be searched either. */
		if (number < 0 && (errno == EEXIST || errno == EACCES || errno == ENOENT))
			is_new = errno != EEXIST;
		else if (number < 0 || !remember(watches, number, node))
			stop(watches);
	}
	pthread_mutex_unlock(&watches->lock);
	return is_new;
}

void watches_revisit(struct watches *watches, struct node directory)
{
	pthread_mutex_lock(&watches->lock);
	if (watches->revisit_count < REVISITS_MAX)
		watches->revisits[watches->revisit_count++] = directory;
	else
		stop(watches);
	pthread_mutex_unlock(&watches->lock);
}

/* A directory that has moved brings a whole tree along, whose entries may have been pruned. */
static bool take_event(struct watches *watches, const struct inotify_event *event)
{
	if (event->mask & (IN_Q_OVERFLOW | IN_UNMOUNT) ||
	    (event->mask & IN_MOVED_TO && event->mask & IN_ISDIR))
		return false;
	if ((size_t)event->wd < watches->count)
		watches->items[event->wd].changed = !(event->mask & IN_IGNORED);
	return true;
}

static void take_events(struct watches *watches)
{
	alignas(struct inotify_event) char events[16 * 1024];
	const struct inotify_event *event;
	ssize_t got;

	while (watches->fd >= 0 && (got = read(watches->fd, events, sizeof(events))) > 0) {
		for (size_t at = 0; at < (size_t)got; at += sizeof(*event) + event->len) {
			event = (const struct inotify_event *)(events + at);
			if (!take_event(watches, event)) {
				stop(watches);
				return;
			}
		}
	}
}

/* watches_add() may hold the lock while a disk hangs. */
void watches_poll(struct watches *watches)
{
	if (pthread_mutex_trylock(&watches->lock) != 0)
		return;
	take_events(watches);
	pthread_mutex_unlock(&watches->lock);
}

struct node *watches_take_changed(struct watches *watches, size_t *count)
{
	pthread_mutex_lock(&watches->lock);
	take_events(watches);

	size_t most = watches->count + watches->revisit_count;
	struct node *changed = watches->count ? malloc(most * sizeof(*changed)) : NULL;

	*count = 0;
	while (changed && watches->revisit_count)
		changed[(*count)++] = watches->revisits[--watches->revisit_count];
	for (size_t i = 0; changed && i < watches->count; i++) {
		if (watches->items[i].changed)
			changed[(*count)++] = watches->items[i].node;
		watches->items[i].changed = false;
	}
	pthread_mutex_unlock(&watches->lock);
	return changed;
}
