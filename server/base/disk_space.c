#include "server/base/disk_space.h"

#include <stdlib.h>
#include <sys/statvfs.h>

#include "server/base/memory.h"
#include "server/base/wait.h"

struct disk_space_monitor {
	int fd;
	pthread_t thread;
	pthread_mutex_t lock; /* guards the rest, and is not held while the disk is asked */
	pthread_cond_t told_to_stop;
	bool stopping;
	struct statvfs figures;
	uint64_t answered_at;
};

/* After a failure the former figures stay, and their age tells of it. */
static void ask(struct disk_space_monitor *monitor)
{
	struct statvfs figures;

	if (fstatvfs(monitor->fd, &figures) != 0)
		return;
	pthread_mutex_lock(&monitor->lock);
	monitor->figures = figures;
	monitor->answered_at = clock_now();
	pthread_mutex_unlock(&monitor->lock);
}

/* Returns false once it is time to stop. */
static bool sleep_a_second(struct disk_space_monitor *monitor)
{
	pthread_mutex_lock(&monitor->lock);
	if (!monitor->stopping)
		wait_at_most(&monitor->told_to_stop, &monitor->lock, NS_PER_SECOND);

	bool goes_on = !monitor->stopping;

	pthread_mutex_unlock(&monitor->lock);
	return goes_on;
}

static void *run(void *monitor)
{
	while (sleep_a_second(monitor))
		ask(monitor);
	return NULL;
}

struct disk_space_monitor *disk_space_start(int fd)
{
	struct disk_space_monitor *monitor = must_malloc(sizeof(*monitor));

	*monitor = (struct disk_space_monitor){ .fd = fd,
						.lock = PTHREAD_MUTEX_INITIALIZER,
						.told_to_stop = PTHREAD_COND_INITIALIZER,
						.answered_at = clock_now() };
	ask(monitor);
	if (pthread_create(&monitor->thread, NULL, run, monitor) == 0)
		return monitor;
	free(monitor);
	return NULL;
}

void disk_space_stop(struct disk_space_monitor *monitor)
{
	if (!monitor)
		return;
	pthread_mutex_lock(&monitor->lock);
	monitor->stopping = true;
	pthread_cond_signal(&monitor->told_to_stop);
	pthread_mutex_unlock(&monitor->lock);
	pthread_join(monitor->thread, NULL);
	free(monitor);
}

struct disk_space disk_space_read(struct disk_space_monitor *monitor)
{
	const struct statvfs *figures = &monitor->figures;

	pthread_mutex_lock(&monitor->lock);

	struct disk_space space = {
		.size_bytes = (uint64_t)figures->f_blocks * figures->f_frsize,
		.available_bytes = (uint64_t)figures->f_bavail * figures->f_frsize,
		.inodes = figures->f_files,
		.available_inodes = figures->f_favail,
		.age_ns = clock_now() - monitor->answered_at,
	};

	pthread_mutex_unlock(&monitor->lock);
	return space;
}
