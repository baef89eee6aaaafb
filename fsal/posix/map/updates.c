/* Keeping the map in step with the names that clients look up and change. */
#include "fsal/posix/ids.h"
#include "fsal/posix/map/by_number.h"
#include "fsal/posix/map/numbers.h"
#include "fsal/posix/syscalls.h"

static struct map *map_to_update(const struct fsal_file *directory)
{
	return directory->volume->id_kind == FSAL_ID_MAPPED ? volume_of(directory)->map : NULL;
}

static struct node node_of(const struct fsal_file *directory, const struct fsal_id *id)
{
	return id_node(volume_of(directory), id);
}

static struct map *map_for_entry(const struct fsal_file *directory, const struct fsal_entry *entry)
{
	struct map *map = map_to_update(directory);

	return map && !by_number_can_open(volume_of(directory), node_of(directory, &entry->id))
		       ? map
		       : NULL;
}

static bool is_numbered_by_name(const struct fsal_file *directory, const struct fsal_entry *entry)
{
	return id_is_numbered_by_name(volume_of(directory), entry->attr.type == FSAL_DIRECTORY);
}

static void record(struct map *map, const struct fsal_file *directory, const char *name,
		   const struct fsal_entry *entry)
{
	struct node node = node_of(directory, &entry->id);

	if (entry->attr.nlink > 1 && entry->attr.type != FSAL_DIRECTORY)
		*map_linked_mark(map, node) = true;
	pthread_mutex_lock(&map->naming_lock);
	map->named_at[map_slot_of(node, NAMED_SLOTS)] = ++map->clock;
	map_store_put(map->store, node, node_of(directory, &directory->id), name);
	map_mark_removed(map, entry->id.bytes, entry->id.length, false);
	pthread_mutex_unlock(&map->naming_lock);
}

enum fsal_error map_record_lookup(const struct fsal_file *directory, const char *name,
				  const struct fsal_entry *entry, bool nowait)
{
	struct map *map = map_for_entry(directory, entry);

	if (!map || is_dot_or_dot_dot(name) ||
	    map_store_has_recent(map->store, node_of(directory, &entry->id),
				 node_of(directory, &directory->id), name))
		return FSAL_OK;
	if (nowait)
		return FSAL_WOULD_BLOCK;
	record(map, directory, name, entry);
	return FSAL_OK;
}

void map_record_new_name(const struct fsal_file *directory, const char *name,
			 const struct fsal_entry *entry)
{
	struct map *map = map_for_entry(directory, entry);

	if (!map)
		return;
	record(map, directory, name, entry);
	if (is_numbered_by_name(directory, entry))
		numbers_put(volume_of(directory), node_of(directory, &directory->id), name,
			    node_of(directory, &entry->id));
}

void map_record_rename(const struct fsal_file *from, const char *from_name,
		       const struct fsal_file *to, const char *to_name,
		       const struct fsal_entry *entry, bool durably)
{
	struct map *map = map_to_update(to);

	if (!map || !is_numbered_by_name(to, entry)) {
		map_record_new_name(to, to_name, entry);
		return;
	}

	/* If a commit finds the disk full, the store moves to memory without its latest changes. */
	for (int attempt = 0; attempt < 2; attempt++) {
		numbers_delete(volume_of(from), node_of(from, &from->id), from_name);
		map_record_new_name(to, to_name, entry);
		if (durably && !attempt) {
			map_store_commit(map->store);
			map_store_commit(map->numbers);
		}
	}
}

uint64_t map_clock(const struct fsal_file *directory)
{
	return map_to_update(directory) ? map_to_update(directory)->clock : 0;
}

static void record_removal(struct map *map, const struct posix_volume *volume,
			   const struct fsal_id *id)
{
	struct node node = id_node(volume, id);
	struct map_entry entry;

	if (map_store_get(map->store, node, &entry))
		map_store_delete(map->store, node, &entry);
	map_mark_removed(map, id->bytes, id->length, true);
	if (map->numbers && !ids_detect_reuse(volume))
		map_mark_removed(map, &node, sizeof(node), true);
}

void map_record_unlink(const struct fsal_file *directory, const char *name,
		       const struct fsal_entry *entry, bool was_last, uint64_t found_at)
{
	struct map *map = map_for_entry(directory, entry);

	if (!map)
		return;

	const struct posix_volume *volume = volume_of(directory);
	struct node parent = node_of(directory, &directory->id);
	struct node node = node_of(directory, &entry->id);
	bool by_name = is_numbered_by_name(directory, entry);

	pthread_mutex_lock(&map->naming_lock);

	/* A name that is locked cannot have been moved meanwhile, but only linked. */
	bool may_have_new_name =
		map->named_at[map_slot_of(node, NAMED_SLOTS)] > found_at &&
		!(by_name && (volume->link_max == 1 || entry->attr.type == FSAL_DIRECTORY));

	if (by_name)
		numbers_delete(volume, parent, name);
	if (was_last && !may_have_new_name)
		record_removal(map, volume, &entry->id);
	else if (by_name)
		numbers_reserve(volume, node, parent, name);
	pthread_mutex_unlock(&map->naming_lock);
}

/* Where names carry the numbers, renames must be recorded in the order in which they are made. */
void map_begin_change(const struct fsal_file *directory, bool is_rename)
{
	struct map *map = map_to_update(directory);

	if (map && is_rename && map->numbers)
		pthread_rwlock_wrlock(&map->change_lock);
	else if (map)
		pthread_rwlock_rdlock(&map->change_lock);
}

void map_end_change(const struct fsal_file *directory)
{
	if (map_to_update(directory))
		pthread_rwlock_unlock(&map_to_update(directory)->change_lock);
}
