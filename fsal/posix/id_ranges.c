#include "fsal/posix/id_ranges.h"

#include <stdio.h>
#include <stdlib.h>

void id_ranges_read(struct id_ranges *ranges, const char *path)
{
	FILE *map = fopen(path, "re");
	char line[64];

	*ranges = (struct id_ranges){ .items = { { 0, UINT32_MAX } }, .count = map ? 0 : 1 };
	if (!map)
		return;
	while (ranges->count < ID_RANGES_MAX && fgets(line, sizeof(line), map)) {
		struct id_range *range = &ranges->items[ranges->count++];
		char *rest;

		range->first = (uint32_t)strtoul(line, &rest, 10);
		strtoul(rest, &rest, 10); /* skips the id outside the namespace */
		range->count = (uint32_t)strtoul(rest, NULL, 10);
	}
	fclose(map);
}

bool id_ranges_hold(const struct id_ranges *ranges, uint32_t id)
{
	for (unsigned i = 0; i < ranges->count; i++)
		if (id - ranges->items[i].first < ranges->items[i].count)
			return true;
	return false;
}
