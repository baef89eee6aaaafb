#include "tools/ctl/snapshot.h"

#include <string.h>

json_t *snapshot_find(json_t *object, const char *path)
{
	for (;;) {
		size_t length = strcspn(path, ".");

		object = json_object_getn(object, path, length);
		if (!path[length])
			return object;
		path += length + 1;
	}
}

double snapshot_number(json_t *object, const char *path)
{
	return json_number_value(snapshot_find(object, path));
}

double snapshot_mean_chain(json_t *snapshot)
{
	double buckets = snapshot_number(snapshot, "drc.hash_size");

	return buckets > 0 ? snapshot_number(snapshot, "drc.entries") / buckets : 0;
}
