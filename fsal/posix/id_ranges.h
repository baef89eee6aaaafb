/* The user or group ids that a thread can take: in a container, only some. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	ID_RANGES_MAX = 340 /* the kernel's limit */
};

struct id_ranges {
	struct id_range {
		uint32_t first;
		uint32_t count;
	} items[ID_RANGES_MAX];
	unsigned count;
};

/* Reads a file like /proc/self/uid_map. If the kernel has no such file, every id is valid. */
void id_ranges_read(struct id_ranges *ranges, const char *path);

/* Always false for -1, which the kernel takes as "no change", so that the thread stays root. */
bool id_ranges_hold(const struct id_ranges *ranges, uint32_t id);
