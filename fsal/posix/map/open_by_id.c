/* Opening a file by its id through the map, with a search if the map is out of date. */
#include <unistd.h>

#include "fsal/posix/ids.h"
#include "fsal/posix/map/by_number.h"
#include "fsal/posix/map/search.h"
#include "fsal/posix/map/search_thread.h"
#include "fsal/posix/map/state.h"
#include "fsal/posix/map/tree.h"
#include "fsal/posix/monotonic.h"

enum {
	RETRY_MS = 50
};

struct wanted_file {
	struct tree tree;
	const struct fsal_id *id;
	struct node node;
	int *fd;
};

/* FSAL_NOENT means only that the map does not lead to the file, which may still exist. */
static enum fsal_error try_open(const struct wanted_file *wanted)
{
	struct statx status;
	enum fsal_error error = tree_open_node(&wanted->tree, wanted->node, wanted->fd, &status);

	if (error)
		return error;
	error = id_verify(wanted->tree.volume, *wanted->fd, &status, wanted->id);
	if (error)
		close(*wanted->fd);
	return error;
}

/* A change that is half done could make the file seem lost or removed. */
static enum fsal_error try_open_between_changes(const struct wanted_file *wanted)
{
	struct map *map = wanted->tree.volume->map;

	pthread_rwlock_wrlock(&map->change_lock);

	enum fsal_error error = try_open(wanted);

	if (error == FSAL_NOENT && map_was_removed(map, wanted->id->bytes, wanted->id->length))
		error = FSAL_STALE;
	pthread_rwlock_unlock(&map->change_lock);
	return error;
}

/*
 * Needs the map's lock. If the store has lost changes since the last search began, a missing entry
 * does not prove that the file is gone.
 */
static bool is_intact(const struct map *map)
{
	return map_store_losses(map->store) == map->losses_before_search;
}

static enum fsal_error declare_stale(const struct wanted_file *wanted)
{
	struct map_store *store = wanted->tree.volume->map->store;
	struct map_entry entry;

	if (map_store_get(store, wanted->node, &entry))
		map_store_delete(store, wanted->node, &entry);
	return FSAL_STALE;
}

/*
 * Only a search that begins after now can show that the file is gone. If the wait times out, the
 * search continues, and the client's retry finds its result.
 */
static enum fsal_error await_search(const struct wanted_file *wanted, bool in_map, bool whole)
{
	struct posix_volume *volume = wanted->tree.volume;
	struct map *map = volume->map;
	uint64_t deadline = monotonic_ms() + map->search_timeout_ms;
	enum fsal_error error = FSAL_NOENT;

	pthread_mutex_lock(&map->lock);
	uint64_t needed = map->searches_begun + 1;
	bool searched = !in_map && monotonic_ms() < map->complete_until && is_intact(map);

	map->whole_search_wanted |= whole && !searched;
	while (error == FSAL_NOENT && !searched && search_thread_request(volume, needed)) {
		if (map->searches_ended < needed)
			monotonic_wait_until(&map->search_ended, &map->lock,
					     monotonic_ms() + RETRY_MS);
		if (map->searches_ended >= needed && !map->last_search_complete)
			break;
		if (map->searches_ended >= needed && !is_intact(map))
			needed = map->searches_begun + 1;
		searched = map->searches_ended >= needed;
		pthread_mutex_unlock(&map->lock);
		error = try_open_between_changes(wanted);
		if (error == FSAL_NOENT && !searched && monotonic_ms() >= deadline)
			error = FSAL_WOULD_BLOCK;
		pthread_mutex_lock(&map->lock);
		searched &= is_intact(map);
	}
	pthread_mutex_unlock(&map->lock);
	if (error != FSAL_NOENT)
		return error;
	return searched ? declare_stale(wanted) : FSAL_TRY_LATER;
}

/*
 * The map holds one name of a file, so another may be in a directory that has not changed. And
 * where some changes are not reported, only a file whose name another has taken is presumed gone.
 */
static bool needs_whole_search(const struct wanted_file *wanted, const struct map_entry *entry)
{
	struct posix_volume *volume = wanted->tree.volume;

	return *map_linked_mark(volume->map, wanted->node) ||
	       (volume->filesystem->reports != REPORTS_ALL &&
		!(entry && tree_has_name(&wanted->tree, entry)));
}

/* Reading the directory that has its new name shows the kernel where a moved directory is. */
static enum fsal_error follow_moved_directory(const struct wanted_file *wanted)
{
	struct node ancestor;

	if (by_number_find_ancestor(&wanted->tree, wanted->node, &ancestor))
		search_directory(&wanted->tree, ancestor);

	enum fsal_error error = try_open(wanted);

	return error == FSAL_NOENT ? await_search(wanted, true, true) : error;
}

enum fsal_error map_open_id(struct posix_volume *volume, int root_fd, const struct fsal_id *id,
			    int *fd)
{
	struct wanted_file wanted = { .id = id, .node = id_node(volume, id), .fd = fd };
	enum fsal_error error = tree_init(volume, root_fd, &wanted.tree);
	struct map_entry entry;

	if (error)
		return error;
	error = try_open(&wanted);
	if (error == FSAL_NOENT && by_number_can_open(volume, wanted.node))
		return follow_moved_directory(&wanted);
	if (error == FSAL_NOENT)
		error = try_open_between_changes(&wanted);
	if (error != FSAL_NOENT)
		return error;

	bool in_map = map_store_get(volume->map->store, wanted.node, &entry);

	/* Most renames stay within one directory. */
	if (in_map) {
		search_directory(&wanted.tree, entry.parent);
		error = try_open(&wanted);
	}
	if (error != FSAL_NOENT)
		return error;
	return await_search(&wanted, in_map, needs_whole_search(&wanted, in_map ? &entry : NULL));
}
