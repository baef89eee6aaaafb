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

/* From a file like /proc/self/uid_map. A kernel without user namespaces has none, and every id. */
void id_ranges_read(struct id_ranges *ranges, const char *path);

/* Never true of -1, which to the kernel means "leave it as it is", and would leave us root. */
bool id_ranges_hold(const struct id_ranges *ranges, uint32_t id);
