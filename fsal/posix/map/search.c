#include "fsal/posix/map/search.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "fsal/posix/descriptor.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/ids.h"
#include "fsal/posix/map/by_number.h"
#include "fsal/posix/map/numbers.h"
#include "fsal/posix/map/tree.h"
#include "fsal/posix/map/watches.h"
#include "fsal/posix/state_guard.h"
#include "fsal/posix/syscalls.h"
#include "fsal/posix/volume_root.h"

enum {
	/*
	 * The size of a bitmap of hashed nodes, which lets pruning skip the files that the search
	 * has seen. Each search has a new seed, so a collision does not hide the same entry twice.
	 */
	SEEN_BITS = 1 << 25,
};

struct search {
	struct tree tree;
	uint64_t seed;
	uint8_t *seen; /* NULL unless the whole volume is searched */
	bool descends; /* it goes on into subdirectories, and watches what it reads */
	bool skips_watched;
	struct node *pending; /* directories */
	size_t pending_count;
	size_t pending_room;
	bool refused; /* permissions have hidden part of the current directory */
	bool incomplete; /* an error has hidden part of the tree */
};

static uint32_t seen_bit(const struct search *search, struct node node)
{
	return (uint32_t)(XXH3_64bits_withSeed(&node, sizeof(node), search->seed) % SEEN_BITS);
}

static void push(struct search *search, struct node directory)
{
	if (search->pending_count == search->pending_room) {
		size_t room = 2 * search->pending_room + 64;
		struct node *pending = reallocarray(search->pending, room, sizeof(*pending));

		if (!pending) {
			search->incomplete = true;
			return;
		}
		search->pending = pending;
		search->pending_room = room;
	}
	search->pending[search->pending_count++] = directory;
}

/*
 * Marks the search as incomplete on an error, unless the file is gone, inaccessible or on another
 * mount. Such a file could not be served anyway.
 */
static bool succeeded(struct search *search, enum fsal_error error)
{
	if (error && error != FSAL_NOENT && error != FSAL_NOTDIR && error != FSAL_STALE &&
	    error != FSAL_ACCES && error != FSAL_PERM && error != FSAL_XDEV)
		search->incomplete = true;
	search->refused |= error == FSAL_ACCES || error == FSAL_PERM;
	return !error;
}

static enum fsal_error examine(const struct posix_volume *volume, int directory, struct node parent,
			       const char *name, struct node *node, bool *is_directory)
{
	int fd = syscall_open_no_symlinks(directory, name, O_PATH, RESOLVE_NO_XDEV);
	struct statx status;

	if (fd < 0)
		return syscall_error();

	enum fsal_error error = syscall_statx(fd, &status);

	if (!error) {
		*node = id_node_of_file(volume, fd, &status);
		*is_directory = S_ISDIR(status.stx_mode);
		error = state_guard_is_state_dir(volume, fd, &status) ? FSAL_ACCES : FSAL_OK;
	}
	close(fd);
	if (!error && id_is_numbered_by_name(volume, *is_directory))
		*node = numbers_get(volume, parent, name, status.stx_ino, true);
	return error;
}

/* FSAL_NOENT if the node is not where the map says. */
static enum fsal_error check_node(const struct tree *tree, struct node node, struct statx *status)
{
	int fd;
	enum fsal_error error = tree_open_node(tree, node, &fd, status);

	if (!error)
		close(fd);
	return error;
}

/* A client may have moved the file since its name was read, so a valid entry is not replaced. */
static void record_name(const struct tree *tree, struct node node, struct node parent,
			const char *name)
{
	struct map *map = tree->volume->map;
	struct map_entry entry;
	struct statx status;

	if (by_number_can_open(tree->volume, node) ||
	    map_store_put_unless_elsewhere(map->store, node, parent, name))
		return;
	pthread_rwlock_wrlock(&map->change_lock);
	if (check_node(tree, node, &status) == FSAL_OK && map_store_get(map->store, node, &entry)) {
		map_store_put(map->store, node, entry.parent, entry.name);
		*map_linked_mark(map, node) = true;
	} else {
		map_store_put(map->store, node, parent, name);
	}
	pthread_rwlock_unlock(&map->change_lock);
}

static void mark_seen(struct search *search, struct node node, bool is_directory)
{
	uint32_t bit = seen_bit(search, node);

	if (search->seen)
		search->seen[bit / 8] |= (uint8_t)(1 << bit % 8);
	if (is_directory && search->descends)
		push(search, node);
}

static const struct dirent *next_name(struct search *search, DIR *listing)
{
	errno = 0;

	const struct dirent *entry = readdir(listing);

	if (!entry && errno)
		succeeded(search, syscall_error());
	return entry;
}

static void record_names(struct search *search, DIR *listing, struct node parent,
			 uint32_t subvolume)
{
	const struct posix_volume *volume = search->tree.volume;

	for (const struct dirent *entry;
	     !volume->map->stopping && (entry = next_name(search, listing));) {
		bool plain = (volume->filesystem->local || volume->opens_by_number) &&
			     entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN;
		struct node node =
			node_from(subvolume, filesystem_inode(volume->filesystem, entry->d_ino));
		bool is_directory = false;

		if (is_dot_or_dot_dot(entry->d_name) ||
		    (!plain && !succeeded(search, examine(volume, dirfd(listing), parent,
							  entry->d_name, &node, &is_directory))))
			continue;
		record_name(&search->tree, node, parent, entry->d_name);
		mark_seen(search, node, is_directory);
	}
}

static void read_directory(struct search *search, struct node directory)
{
	const struct posix_volume *volume = search->tree.volume;
	struct statx status;
	int path;

	pthread_rwlock_wrlock(&volume->map->change_lock);
	enum fsal_error error = tree_open_node(&search->tree, directory, &path, &status);
	pthread_rwlock_unlock(&volume->map->change_lock);
	if (!succeeded(search, error))
		return;
	if (search->descends && !watches_add(volume->map->watches, path, directory) &&
	    search->skips_watched) {
		close(path);
		return;
	}

	uint32_t subvolume = id_subvolume_of_file(volume, path, &status);
	int fd = syscall_open_no_symlinks(path, ".", O_RDONLY | O_DIRECTORY, 0);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	if (listing) {
		record_names(search, listing, directory, subvolume);
		closedir(listing);
	} else {
		succeeded(search, syscall_error());
		if (fd >= 0)
			close(fd);
	}
	close(path);
}

static void scan_directory(struct search *search, struct node directory)
{
	search->refused = false;
	read_directory(search, directory);
	if (search->refused && search->descends)
		watches_revisit(search->tree.volume->map->watches, directory);
}

void search_directory(const struct tree *tree, struct node directory)
{
	scan_directory(&(struct search){ .tree = *tree }, directory);
}

static void scan_pending(struct search *search)
{
	while (search->pending_count && !search->tree.volume->map->stopping)
		scan_directory(search, search->pending[--search->pending_count]);
}

/*
 * A search misses a file that is moved into a directory it has already scanned, so it deletes an
 * entry only at the second miss.
 */
static enum fsal_error prune_node(const struct search *search, struct node node,
				  struct statx *status)
{
	struct map *map = search->tree.volume->map;
	struct map_entry entry;
	enum fsal_error error = check_node(&search->tree, node, status);

	if (error != FSAL_NOENT)
		return error;
	pthread_rwlock_wrlock(&map->change_lock);

	bool in_map = map_store_get(map->store, node, &entry);

	error = check_node(&search->tree, node, status);
	if (in_map && error == FSAL_NOENT && (search->seen || !numbers_is_reservation(&entry))) {
		if (search->seen && !entry.missed_once)
			map_store_mark_missed(map->store, node, &entry);
		else
			map_store_delete(map->store, node, &entry);
	}
	pthread_rwlock_unlock(&map->change_lock);
	return error;
}

static bool is_in_snapshot(const struct search *search, struct node node)
{
	return search->tree.volume->filesystem->snapshot_of &&
	       !same_node(node, node_from(0, node_inode(node)));
}

/*
 * Prunes the entries that the search has not seen. If such a directory still exists, a client has
 * moved it during the search, so it is scanned now. Snapshots are in no listing, and never move.
 */
static void prune(struct search *search)
{
	struct map *map = search->tree.volume->map;
	struct statx status;
	struct node node;

	for (bool first = true; !map->stopping && map_store_next(map->store, &node, first);
	     first = false) {
		uint32_t bit = seen_bit(search, node);

		if (search->seen && search->seen[bit / 8] >> bit % 8 & 1)
			continue;
		if (prune_node(search, node, &status) == FSAL_OK && search->seen &&
		    !is_in_snapshot(search, node)) {
			mark_seen(search, node, S_ISDIR(status.stx_mode));
			scan_pending(search);
		}
	}
}

/* Pass *root to descriptor_release() afterwards, even on failure. */
static bool begin(struct search *search, struct posix_volume *volume, struct descriptor **root)
{
	identity_act_as_self();
	search->incomplete = volume_root_hold(volume, root) != FSAL_OK ||
			     tree_init(volume, (*root)->fd, &search->tree) != FSAL_OK;
	return !search->incomplete;
}

/* Pruning alone drops the entries below a directory that has moved, changed or not. */
static bool end(struct search *search, struct posix_volume *volume, struct descriptor *root)
{
	if (search->incomplete || !search->descends)
		watches_stop(volume->map->watches);
	descriptor_release(root);
	free(search->pending);
	free(search->seen);
	return !search->incomplete;
}

bool search_changed_directories(struct posix_volume *volume)
{
	struct search search = { .descends = true };
	struct descriptor *root = NULL;
	size_t count;
	struct node *changed = watches_take_changed(volume->map->watches, &count);

	if (!changed)
		return false;
	if (begin(&search, volume, &root)) {
		for (size_t i = 0; i < count && !volume->map->stopping; i++)
			scan_directory(&search, changed[i]);
		search.skips_watched = true;
		scan_pending(&search);
	}
	free(changed);
	return end(&search, volume, root);
}

bool search_volume(struct posix_volume *volume, uint64_t number)
{
	struct search search = { .seed = number, .descends = number != 0 };
	struct descriptor *root = NULL;

	if (number && !(search.seen = calloc(SEEN_BITS / 8, 1)))
		return false;
	if (number && volume->filesystem->reports != REPORTS_UNRELIABLE)
		watches_restart(volume->map->watches);
	if (begin(&search, volume, &root) && number)
		push(&search, search.tree.node);
	scan_pending(&search);
	if (!search.incomplete)
		prune(&search);
	if (!search.incomplete && volume->map->numbers)
		numbers_prune(volume);
	return end(&search, volume, root);
}
