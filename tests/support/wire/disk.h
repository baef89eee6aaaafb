/* A small ext4 disk on a loop device, which a test can cut off or break. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct disk {
	const char *directory; /* where it is mounted */
	char store[PATH_MAX]; /* the tmpfs that holds its image */
	bool journal;
};

/* Calls test_needs() for the devices and programs that these disks need. */
void test_needs_disk(void);

/*
 * Mounts a new disk on `directory`. Its journal is committed only on demand; without one, the disk
 * stays writable after an I/O error.
 */
struct disk disk_create(const char *directory, bool journal);

void disk_mount(const struct disk *disk);
void disk_unmount(const struct disk *disk);
void disk_flush(const struct disk *disk);

/* Simulates a power cut: whatever has not reached the disk is gone at the next mount. */
void disk_cut_off(const struct disk *disk);

/* While `failing`, writes reach the page cache, but writeback to any new block fails. */
void disk_set_failing(const struct disk *disk, bool failing);

/* From now on, reading any block that is not cached gives an I/O error. */
void disk_lose_blocks(const struct disk *disk);

/* Unmounts it, and mounts a copy from a device of another number. */
void disk_move_to_another_device(struct disk *disk);
