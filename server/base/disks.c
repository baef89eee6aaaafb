#include "server/base/disks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/mount_table.h"

enum {
	BUCKETS = 1021
};

struct disk {
	struct disk *next;
	uint64_t number;
	char *name;
	unsigned waiting_calls;
	uint64_t waiting_since; /* when the first of those began, or the last one ended */
	uint64_t refused_calls;
	bool has_been_silent;
	bool logged_as_silent;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* taken before the mount table's */
static struct disk *disks[BUCKETS];

static struct disk *lock_disk(uint64_t number)
{
	struct disk **link = &disks[number % BUCKETS];

	pthread_mutex_lock(&lock);
	while (*link && (*link)->number != number)
		link = &(*link)->next;
	if (!*link) {
		*link = must_calloc(1, sizeof(**link));
		(*link)->number = number;
	}
	return *link;
}

/* Of several mount points, the first stays the name for as long as the disk is mounted there. */
uint64_t disk_of_path(const char *path)
{
	struct mount_found mount = mount_table_find(path);
	struct disk *disk = lock_disk(mount.device);
	bool is_name = disk->name && strlen(disk->name) == mount.length &&
		       memcmp(disk->name, path, mount.length) == 0;

	if (!is_name && (!disk->name || mount_table_find(disk->name).device != mount.device)) {
		free(disk->name);
		disk->name = must(strndup(path, mount.length));
	}
	pthread_mutex_unlock(&lock);
	return mount.device;
}

void disk_wait_begin(uint64_t number, uint64_t since)
{
	struct disk *disk = lock_disk(number);

	if (!disk->waiting_calls++)
		disk->waiting_since = since;
	pthread_mutex_unlock(&lock);
}

void disk_wait_end(uint64_t number)
{
	struct disk *disk = lock_disk(number);

	disk->waiting_calls--;
	disk->waiting_since = clock_now();
	pthread_mutex_unlock(&lock);
}

void disk_count_refusal(uint64_t number)
{
	lock_disk(number)->refused_calls++;
	pthread_mutex_unlock(&lock);
}

static uint64_t silence_of(const struct disk *disk)
{
	uint64_t waited = disk->name && disk->waiting_calls ? clock_now() - disk->waiting_since : 0;

	return waited >= DISK_SILENT_SECONDS * NS_PER_SECOND ? waited : 0;
}

bool disk_is_silent(uint64_t number)
{
	bool silent = silence_of(lock_disk(number)) > 0;

	pthread_mutex_unlock(&lock);
	return silent;
}

void disks_each(void (*visit)(void *context, const struct disk_stats *stats), void *context)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < BUCKETS; i++) {
		for (struct disk *disk = disks[i]; disk; disk = disk->next) {
			struct disk_stats stats = { disk->name, disk->waiting_calls,
						    silence_of(disk), disk->refused_calls };

			disk->has_been_silent |= stats.silent_ns > 0;
			if (disk->name && (disk->has_been_silent || disk->refused_calls))
				visit(context, &stats);
		}
	}
	pthread_mutex_unlock(&lock);
}

static void log_change(struct disk *disk)
{
	bool silent = silence_of(disk) > 0;

	if (silent && !disk->logged_as_silent)
		log_limited("the disk at %s is not answering: its calls wait, and other disks are "
			    "served: if it is not just slow or asleep, check dmesg",
			    disk->name);
	if (!silent && disk->logged_as_silent)
		log_limited_at(LOG_LEVEL_INFO, NULL, "the disk at %s answers again", disk->name);
	disk->logged_as_silent = silent;
	disk->has_been_silent |= silent;
}

void disks_log_changes(void)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < BUCKETS; i++)
		for (struct disk *disk = disks[i]; disk; disk = disk->next)
			log_change(disk);
	pthread_mutex_unlock(&lock);
}
