/* Keeping the map in step with the names that clients look up and change. */
#include <xxhash.h>

#include "fsal/posix/ids.h"
#include "fsal/posix/map/state.h"
#include "fsal/posix/syscalls.h"

static uint64_t digest_of(const struct fsal_id *id)
{
	return XXH3_64bits(id->bytes, id->length);
}

static _Atomic uint64_t *removed_slot(struct map *map, const struct fsal_id *id)
{
	return &map->removed[digest_of(id) % REMOVED_SLOTS];
}

bool map_was_removed(struct map *map, const struct fsal_id *id)
{
	return *removed_slot(map, id) == digest_of(id);
}

static struct map *map_to_update(const struct fsal_file *directory)
{
	return directory->volume->id_kind == FSAL_ID_MAPPED ? volume_of(directory)->map : NULL;
}

enum fsal_error map_record_name(const struct fsal_file *directory, const char *name,
				const struct fsal_id *id, bool nowait)
{
	struct map *map = map_to_update(directory);

	if (!map || is_dot_or_dot_dot(name))
		return FSAL_OK;

	struct node node = id_node(volume_of(directory), id);
	struct node parent = id_node(volume_of(directory), &directory->id);

	if (nowait)
		return map_store_has_recent(map->store, node, parent, name) ? FSAL_OK
									    : FSAL_WOULD_BLOCK;
	map_store_put(map->store, node, parent, name);
	/* The file has a name after all, as when its removal has failed. */
	if (map_was_removed(map, id))
		*removed_slot(map, id) = 0;
	return FSAL_OK;
}

void map_begin_change(const struct fsal_file *directory)
{
	if (map_to_update(directory))
		pthread_rwlock_rdlock(&map_to_update(directory)->change_lock);
}

void map_end_change(const struct fsal_file *directory)
{
	if (map_to_update(directory))
		pthread_rwlock_unlock(&map_to_update(directory)->change_lock);
}

void map_record_removal(const struct fsal_file *directory, const struct fsal_id *id)
{
	struct map *map = map_to_update(directory);
	struct map_entry entry;

	if (!map)
		return;

	struct node node = id_node(volume_of(directory), id);

	if (map_store_get(map->store, node, &entry))
		map_store_delete(map->store, node, &entry);
	*removed_slot(map, id) = digest_of(id);
}
