/*
 * Which disks are keeping calls waiting, for the log and the statistics. A disk is one mounted
 * filesystem. It has a number, and its mount point as its name. Any thread may call anything here,
 * and nothing here touches a disk. The number 0 stands for none, and is ignored.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	DISK_SILENT_SECONDS = 2 /* after this long, it counts as not answering */
};

/*
 * These are no disks, but the thread pool keeps the calls that wait for them apart in the same way.
 */
#define DISK_OF_NAME_SERVICE UINT64_MAX
#define DISK_OF_HANDSHAKES (UINT64_MAX - 1)

/* For a call that has moved to the name service: the disk that it was on before. */
#define DISK_AS_BEFORE (UINT64_MAX - 2)

/* The disk that holds a tidy path, if there is no symbolic link in that. */
uint64_t disk_of_path(const char *path);

/* A call is found to have been waiting for the disk `since` then. Later, it ends. */
void disk_wait_begin(uint64_t number, uint64_t since);
void disk_wait_end(uint64_t number);

/* Counts a call that was told to try later, because the disk had all the calls that it may have. */
void disk_count_refusal(uint64_t number);

bool disk_is_silent(uint64_t number);

struct disk_stats {
	const char *name;
	unsigned waiting_calls;
	uint64_t silent_ns; /* 0 while it answers */
	uint64_t refused_calls;
};

/* Visits each disk that has ever been silent or refused a call. `visit` must not use this file. */
void disks_each(void (*visit)(void *context, const struct disk_stats *stats), void *context);

/* Logs the disks that have fallen silent or answer again. Call it once a second. */
void disks_log_changes(void);
