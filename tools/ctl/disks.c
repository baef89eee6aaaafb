#include "tools/ctl/disks.h"

#include "server/base/memory.h"
#include "tools/ctl/snapshot.h"

bool disk_is_absent(json_t *disk)
{
	return snapshot_number(disk, "absent") > 0;
}

char *disk_trouble(const char *mount_point, json_t *disk)
{
	double seconds = snapshot_number(disk, "silent_ns") / 1e9;

	if (disk_is_absent(disk))
		return must_format("%s is not mounted, so its clients wait", mount_point);
	if (seconds <= 0)
		return NULL;
	return must_format("%s has not answered for %.0f s (calls in it: %.0f, put off: %.0f)",
			   mount_point, seconds, snapshot_number(disk, "stalled_calls"),
			   snapshot_number(disk, "refused_calls"));
}
