/*
 * Bringing a volume's map up to date with what local programs have done. A search enters every name
 * on the volume, so that one serves all the ids that are being looked for, and then prunes what it
 * has not met. It runs on a thread of its own, one at a time for each volume.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "fsal/posix/map/mapped.h"

enum {
	/* Spares most entries a check, and with a new seed each time, not the same wrong ones. */
	MET_BITS = 1 << 25,
	/* Ids that the map lacks cause searches for at most one part in so many of the time. */
	REST_FACTOR = 20,
	CHEAP_MS = 100, /* a shorter search is simply made again */
	PRUNE_AT_LEAST = 4096,
};

struct search {
	struct tree tree;
	uint64_t seed;
	uint8_t *met; /* NULL unless the whole volume is searched */
	struct node *pending; /* directories */
	size_t pending_count;
	size_t pending_room;
	bool flawed; /* an error has hidden part of the tree */
};

static uint32_t met_bit(const struct search *search, struct node node)
{
	return (uint32_t)(XXH3_64bits_withSeed(&node, sizeof(node), search->seed) % MET_BITS);
}

static void push(struct search *search, struct node directory)
{
	if (search->pending_count == search->pending_room) {
		size_t room = 2 * search->pending_room + 64;
		struct node *pending = reallocarray(search->pending, room, sizeof(*pending));

		if (!pending) {
			search->flawed = true;
			return;
		}
		search->pending = pending;
		search->pending_room = room;
	}
	search->pending[search->pending_count++] = directory;
}

/* What is gone, closed to us or on another mount hides nothing that could be served. */
static bool succeeded(struct search *search, enum fsal_error error)
{
	if (error && error != FSAL_NOENT && error != FSAL_NOTDIR && error != FSAL_STALE &&
	    error != FSAL_ACCES && error != FSAL_PERM && error != FSAL_XDEV)
		search->flawed = true;
	return !error;
}

static enum fsal_error examine(const struct posix_volume *volume, int directory, const char *name,
			       struct node *node, bool *is_directory)
{
	int fd = open_resolving(directory, name, O_PATH, RESOLVE_NO_XDEV);
	struct statx status;

	if (fd < 0)
		return last_error();

	enum fsal_error error = stat_fd(fd, &status);

	if (!error) {
		*node = node_from(subvolume_at(volume, fd, &status), status.stx_ino);
		*is_directory = S_ISDIR(status.stx_mode);
		error = is_state_dir(volume, fd, &status) ? FSAL_ACCES : FSAL_OK;
	}
	close(fd);
	return error;
}

/* FSAL_NOENT if the node is not where the map says. */
static enum fsal_error check_node(const struct tree *tree, struct node node, struct statx *status)
{
	int fd;
	enum fsal_error error = open_node(tree, node, &fd, status);

	if (!error)
		close(fd);
	return error;
}

/* A caller may have moved the file since its name was read, so a place that holds true is kept. */
static void enter_name(const struct tree *tree, struct node node, struct node parent,
		       const char *name)
{
	struct mapping *mapping = tree->volume->mapping;
	struct sighting sighting;
	struct statx status;

	if (map_offer(mapping->map, node, parent, name))
		return;
	pthread_rwlock_wrlock(&mapping->changing);
	if (check_node(tree, node, &status) == FSAL_OK && map_get(mapping->map, node, &sighting))
		map_put(mapping->map, node, sighting.parent, sighting.name);
	else
		map_put(mapping->map, node, parent, name);
	pthread_rwlock_unlock(&mapping->changing);
}

static void mark_met(struct search *search, struct node node, bool is_directory)
{
	uint32_t bit = met_bit(search, node);

	search->met[bit / 8] |= (uint8_t)(1 << bit % 8);
	if (is_directory)
		push(search, node);
}

static const struct dirent *next_name(struct search *search, DIR *listing)
{
	errno = 0;

	const struct dirent *entry = readdir(listing);

	if (!entry && errno)
		succeeded(search, last_error());
	return entry;
}

static void enter_names(struct search *search, DIR *listing, struct node parent, uint32_t subvolume)
{
	const struct posix_volume *volume = search->tree.volume;

	for (const struct dirent *entry;
	     !volume->mapping->stopping && (entry = next_name(search, listing));) {
		bool plain = volume->filesystem->local && entry->d_type != DT_DIR &&
			     entry->d_type != DT_UNKNOWN;
		struct node node = node_from(subvolume, entry->d_ino);
		bool is_directory = false;

		if (is_dot_or_dots(entry->d_name) ||
		    (!plain && !succeeded(search, examine(volume, dirfd(listing), entry->d_name,
							  &node, &is_directory))))
			continue;
		enter_name(&search->tree, node, parent, entry->d_name);
		if (search->met)
			mark_met(search, node, is_directory);
	}
}

static void enter_directory(struct search *search, struct node directory)
{
	const struct posix_volume *volume = search->tree.volume;
	struct statx status;
	int path;

	pthread_rwlock_wrlock(&volume->mapping->changing);
	enum fsal_error error = open_node(&search->tree, directory, &path, &status);
	pthread_rwlock_unlock(&volume->mapping->changing);
	if (!succeeded(search, error))
		return;

	uint32_t subvolume = subvolume_at(volume, path, &status);
	int fd = open_resolving(path, ".", O_RDONLY | O_DIRECTORY, 0);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	if (listing) {
		enter_names(search, listing, directory, subvolume);
		closedir(listing);
	} else {
		succeeded(search, last_error());
		if (fd >= 0)
			close(fd);
	}
	close(path);
}

void search_directory(const struct tree *tree, struct node directory)
{
	enter_directory(&(struct search){ .tree = *tree }, directory);
}

static void enter_pending(struct search *search)
{
	while (search->pending_count && !search->tree.volume->mapping->stopping)
		enter_directory(search, search->pending[--search->pending_count]);
}

/* A search misses a file that moves behind it, so one miss is not enough to give the file up. */
static enum fsal_error prune_node(const struct search *search, struct node node,
				  struct statx *status)
{
	struct mapping *mapping = search->tree.volume->mapping;
	struct sighting sighting;
	enum fsal_error error = check_node(&search->tree, node, status);

	if (error != FSAL_NOENT)
		return error;
	pthread_rwlock_wrlock(&mapping->changing);

	bool in_map = map_get(mapping->map, node, &sighting);

	error = check_node(&search->tree, node, status);
	if (in_map && error == FSAL_NOENT) {
		if (search->met && !sighting.doubted)
			map_doubt(mapping->map, node, &sighting);
		else
			map_delete(mapping->map, node, &sighting);
	}
	pthread_rwlock_unlock(&mapping->changing);
	return error;
}

/* A directory that the search has not met, but that is there, was moved behind it by a caller. */
static void prune(struct search *search)
{
	struct mapping *mapping = search->tree.volume->mapping;
	struct statx status;
	struct node node;

	for (bool first = true; !mapping->stopping && map_next(mapping->map, &node, first);
	     first = false) {
		uint32_t bit = met_bit(search, node);

		if (search->met && search->met[bit / 8] >> bit % 8 & 1)
			continue;
		if (prune_node(search, node, &status) == FSAL_OK && search->met) {
			mark_met(search, node, S_ISDIR(status.stx_mode));
			enter_pending(search);
		}
	}
}

/* Only prunes if `number` is 0. False if it could not see everything. */
static bool run_search(struct posix_volume *volume, uint64_t number)
{
	struct search search = { .seed = number, .met = number ? calloc(MET_BITS / 8, 1) : NULL };
	struct descriptor *root = NULL;

	act_as_self();
	search.flawed = (number && !search.met) || volume_hold_root(volume, &root) != FSAL_OK ||
			tree_at(volume, root->fd, &search.tree) != FSAL_OK;
	if (number && !search.flawed)
		push(&search, search.tree.node);
	enter_pending(&search);
	if (!search.flawed)
		prune(&search);
	descriptor_release(root);
	free(search.pending);
	free(search.met);
	return !search.flawed;
}

/* A power of two, so that restarts do not put the next pruning off for ever. */
static uint64_t next_pruning(uint64_t entries)
{
	uint64_t at = PRUNE_AT_LEAST;

	while (at <= entries)
		at *= 2;
	return at;
}

static void *run_searcher(void *argument)
{
	struct posix_volume *volume = argument;
	struct mapping *mapping = volume->mapping;

	pthread_setname_np(pthread_self(), "searcher");
	pthread_mutex_lock(&mapping->lock);
	do {
		uint64_t number = mapping->searches_begun < mapping->searches_wanted
					  ? ++mapping->searches_begun
					  : 0;
		uint64_t start = now_ms();
		uint64_t losses = map_losses(mapping->map);

		/* Unlike a search, pruning alone drops files that have only moved. */
		if (!number)
			mapping->complete_until = 0;
		pthread_mutex_unlock(&mapping->lock);

		bool whole = run_search(volume, number);
		uint64_t end = now_ms();
		uint64_t entries = map_count(mapping->map);

		pthread_mutex_lock(&mapping->lock);
		mapping->prune_at = next_pruning(entries + entries / 2);
		if (number) {
			mapping->searches_ended = number;
			mapping->last_search_whole = whole;
			mapping->losses_before_search = losses;
			mapping->complete_until = whole && end - start >= CHEAP_MS
							  ? end + REST_FACTOR * (end - start)
							  : 0;
			pthread_cond_broadcast(&mapping->search_ended);
		}
	} while (mapping->searches_begun < mapping->searches_wanted && !mapping->stopping);
	mapping->searcher_state = SEARCHER_ENDED;
	pthread_mutex_unlock(&mapping->lock);
	return NULL;
}

static bool start_searcher(struct posix_volume *volume)
{
	struct mapping *mapping = volume->mapping;

	if (mapping->searcher_state == SEARCHER_RUNNING)
		return true;
	if (mapping->searcher_state == SEARCHER_ENDED)
		pthread_join(mapping->searcher, NULL);

	bool started = pthread_create(&mapping->searcher, NULL, run_searcher, volume) == 0;

	mapping->searcher_state = started ? SEARCHER_RUNNING : NO_SEARCHER;
	return started;
}

bool search_up_to(struct posix_volume *volume, uint64_t number)
{
	struct mapping *mapping = volume->mapping;

	if (mapping->searches_wanted < number)
		mapping->searches_wanted = number;
	return mapping->searches_ended >= number || start_searcher(volume);
}

/* Files that local programs remove would pile up, so the map is pruned whenever it has doubled. */
void mapping_tend(struct posix_volume *volume)
{
	struct mapping *mapping = volume->mapping;
	uint64_t entries = map_count(mapping->map);

	map_commit(mapping->map);
	pthread_mutex_lock(&mapping->lock);
	if (entries && !mapping->prune_at)
		mapping->prune_at = next_pruning(map_count_when_opened(mapping->map));
	if (entries && entries >= mapping->prune_at)
		start_searcher(volume);
	pthread_mutex_unlock(&mapping->lock);
}

void mapping_stop(struct mapping *mapping)
{
	mapping->stopping = true;
	pthread_mutex_lock(&mapping->lock);
	bool started = mapping->searcher_state != NO_SEARCHER;
	pthread_mutex_unlock(&mapping->lock);
	if (started)
		pthread_join(mapping->searcher, NULL);
}
