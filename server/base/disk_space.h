/* How full one disk is. A thread asks once a second, so that a reader never waits for the disk. */
#pragma once

#include <stdint.h>

struct disk_space {
	uint64_t size_bytes;
	uint64_t available_bytes; /* without what is reserved for root, as in df(1) */
	uint64_t inodes; /* 0 if the filesystem has no fixed number */
	uint64_t available_inodes;
	uint64_t age_ns; /* the time since the disk last gave these figures */
};

struct disk_space_monitor;

/*
 * Asks once before it returns. `fd` is any file on the disk, and must stay open. Returns NULL if no
 * thread can be started.
 */
struct disk_space_monitor *disk_space_start(int fd);

/* Accepts NULL. It waits for the disk, if that is being asked. */
void disk_space_stop(struct disk_space_monitor *monitor);

/* Any thread may call this. */
struct disk_space disk_space_read(struct disk_space_monitor *monitor);
