#include "fsal/posix/map/numbers.h"

#include "fsal/posix/ids.h"
#include "fsal/posix/syscalls.h"

/* An entry of this store has the hash of a parent and a name as its key, and a node as `parent`. */
static struct node key_of(const struct posix_volume *volume, struct node parent, const char *name)
{
	bool folds = volume->filesystem->letter_case == CASE_INSENSITIVE;
	uint8_t text[sizeof(parent) + FSAL_NAME_MAX];
	size_t length = sizeof(parent);

	memcpy(text, &parent, sizeof(parent));
	for (; *name && length < sizeof(text); name++)
		text[length++] = (uint8_t)(folds && *name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a'
										 : *name);

	XXH128_hash_t hash = XXH3_128bits(text, length);

	return node_from((uint32_t)hash.high64, hash.low64);
}

static pthread_mutex_t *lock_of(const struct fsal_file *directory, const char *name)
{
	const struct posix_volume *volume = volume_of(directory);
	struct node key = key_of(volume, id_node(volume, &directory->id), name);

	return &volume->map->name_locks[node_inode(key) % NAME_LOCKS];
}

struct map_name_locks map_lock_names(const struct fsal_file *directory, const char *name,
				     const struct fsal_file *other_directory,
				     const char *other_name)
{
	if (directory->volume->id_kind != FSAL_ID_MAPPED || !volume_of(directory)->map->numbers)
		return (struct map_name_locks){ 0 };

	pthread_mutex_t *one = lock_of(directory, name);
	pthread_mutex_t *other = lock_of(other_directory, other_name);
	struct map_name_locks locks = { { one < other ? one : other } };

	pthread_mutex_lock(locks.held[0]);
	if (one != other) {
		locks.held[1] = one < other ? other : one;
		pthread_mutex_lock(locks.held[1]);
	}
	return locks;
}

void map_unlock_names(struct map_name_locks locks)
{
	for (size_t i = 0; i < 2 && locks.held[i]; i++)
		pthread_mutex_unlock(locks.held[i]);
}

bool numbers_find(const struct posix_volume *volume, struct node parent, const char *name,
		  struct node *node)
{
	struct map_entry entry;

	if (!map_store_get(volume->map->numbers, key_of(volume, parent, name), &entry))
		return false;
	*node = entry.parent;
	return true;
}

void numbers_put(const struct posix_volume *volume, struct node parent, const char *name,
		 struct node node)
{
	map_store_put(volume->map->numbers, key_of(volume, parent, name), node, name);
}

void numbers_delete(const struct posix_volume *volume, struct node parent, const char *name)
{
	struct node key = key_of(volume, parent, name);
	struct map_entry entry;

	if (map_store_get(volume->map->numbers, key, &entry))
		map_store_delete(volume->map->numbers, key, &entry);
}

#define NOWHERE node_from(UINT32_MAX, 0)

void numbers_reserve(const struct posix_volume *volume, struct node node, struct node parent,
		     const char *name)
{
	struct map_entry entry;

	if (!map_store_get(volume->map->store, node, &entry) ||
	    same_node(key_of(volume, entry.parent, entry.name), key_of(volume, parent, name)))
		map_store_put(volume->map->store, node, NOWHERE, name);
}

bool numbers_is_reservation(const struct map_entry *entry)
{
	return same_node(entry->parent, NOWHERE);
}

/* A file that has been renamed still has the node that follows from its old name. */
static bool is_taken(const struct posix_volume *volume, struct node node, struct node key)
{
	struct map_entry entry;

	return map_was_removed(volume->map, &node, sizeof(node)) ||
	       (map_store_get(volume->map->store, node, &entry) &&
		!same_node(key_of(volume, entry.parent, entry.name), key));
}

static struct node choose(const struct posix_volume *volume, struct node parent, const char *name,
			  uint64_t inode)
{
	struct node key = key_of(volume, parent, name);
	struct node node = volume->filesystem->numbers == NUMBERS_ARE_TRANSIENT
				   ? node_from(0, node_inode(key))
				   : node_from(0, inode);

	while (is_taken(volume, node, key))
		node = node_from(0, XXH3_64bits(&node, sizeof(node)));
	return node;
}

struct node numbers_get(const struct posix_volume *volume, struct node parent, const char *name,
			uint64_t inode, bool assigns)
{
	struct map *map = volume->map;
	struct node node;

	if (numbers_find(volume, parent, name, &node))
		return node;
	if (!assigns)
		return choose(volume, parent, name, inode);

	/* The name may come from a rename that is about to be recorded. */
	pthread_rwlock_wrlock(&map->change_lock);
	if (!numbers_find(volume, parent, name, &node)) {
		node = choose(volume, parent, name, inode);
		map_store_put(map->store, node, parent, name);
		numbers_put(volume, parent, name, node);
	}
	pthread_rwlock_unlock(&map->change_lock);
	return node;
}

struct node map_number_for(const struct fsal_file *directory, const char *name, uint64_t inode,
			   bool assigns)
{
	const struct posix_volume *volume = volume_of(directory);
	struct node own = id_node(volume, &directory->id);
	struct map_entry entry;

	if (!is_dot_or_dot_dot(name))
		return numbers_get(volume, own, name, inode, assigns);
	if (strcmp(name, ".") == 0)
		return own;
	return map_store_get(volume->map->store, own, &entry) ? entry.parent : node_from(0, inode);
}

void numbers_prune(const struct posix_volume *volume)
{
	struct map *map = volume->map;
	struct map_entry numbered;
	struct map_entry entry;
	struct node key;

	for (bool first = true; !map->stopping && map_store_next(map->numbers, &key, first);
	     first = false)
		if (map_store_get(map->numbers, key, &numbered) &&
		    !map_store_get(map->store, numbered.parent, &entry))
			map_store_delete(map->numbers, key, &numbered);
}
