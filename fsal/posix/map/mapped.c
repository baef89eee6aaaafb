/* Following the map to a file, and keeping the map in step with clients' changes. */
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "fsal/posix/map/mapped.h"

enum {
	DEPTH_MAX = 16384, /* an outdated map may go round in a circle */
	PATIENCE_MS = 5000,
	LOOK_AGAIN_MS = 50,
};

bool mapping_new(struct posix_volume *volume)
{
	struct mapping *mapping = calloc(1, sizeof(*mapping));
	pthread_rwlockattr_t attributes;
	char name[64];

	if (!mapping)
		return false;
	snprintf(name, sizeof(name), "map-1-%" PRIu32 "-%08" PRIx32, volume->number,
		 (uint32_t)XXH3_64bits(volume->identity, strlen(volume->identity)));
	mapping->map = map_new(backend_of(volume)->state_fd, name);
	mapping->patience_ms = PATIENCE_MS;
	pthread_rwlockattr_init(&attributes);
	pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
	pthread_rwlock_init(&mapping->changing, &attributes);
	pthread_rwlockattr_destroy(&attributes);
	pthread_mutex_init(&mapping->lock, NULL);
	pthread_cond_init(&mapping->search_ended, NULL);
	volume->mapping = mapping;
	return mapping->map != NULL;
}

void mapping_free(struct mapping *mapping)
{
	if (!mapping)
		return;
	map_free(mapping->map);
	free(mapping);
}

uint64_t mapping_count(const struct mapping *mapping)
{
	return map_count(mapping->map);
}

static enum fsal_error node_at(const struct posix_volume *volume, int fd, struct statx *status,
			       struct node *node)
{
	enum fsal_error error = stat_fd(fd, status);

	if (!error)
		*node = node_from(subvolume_at(volume, fd, status), status->stx_ino);
	return error;
}

enum fsal_error tree_at(struct posix_volume *volume, int root_fd, struct tree *tree)
{
	struct statx status;

	*tree = (struct tree){ .volume = volume, .fd = root_fd };
	return node_at(volume, root_fd, &status, &tree->node);
}

/* A path of any length, built from its end. */
struct trail {
	char *memory;
	size_t size;
	size_t length; /* with the NUL */
};

static bool prepend(struct trail *trail, const char *name)
{
	size_t length = strlen(name) + 1;

	if (trail->length + length > trail->size) {
		size_t size = 2 * trail->size + length + FSAL_NAME_MAX;
		char *memory = realloc(trail->memory, size);

		if (!memory)
			return false;
		memmove(memory + size - trail->length, memory + trail->size - trail->length,
			trail->length);
		trail->memory = memory;
		trail->size = size;
	}

	char *start = trail->memory + trail->size - trail->length - length;

	memcpy(start, name, length - 1);
	start[length - 1] = trail->length ? '/' : '\0';
	trail->length += length;
	return true;
}

static enum fsal_error trace(const struct tree *tree, struct node node, struct trail *trail)
{
	struct sighting sighting;

	for (unsigned depth = 0; !same_node(node, tree->node); depth++, node = sighting.parent) {
		if (depth == DEPTH_MAX || !map_get(tree->volume->mapping->map, node, &sighting))
			return FSAL_NOENT;
		if (!prepend(trail, sighting.name))
			return FSAL_TRY_LATER;
	}
	return trail->length || prepend(trail, ".") ? FSAL_OK : FSAL_TRY_LATER;
}

static enum fsal_error open_long_path(int root_fd, char *path, int *fd)
{
	enum fsal_error error = FSAL_OK;

	*fd = root_fd;
	for (char *rest; path && !error; path = rest) {
		int from = *fd;

		rest = strlen(path) < FSAL_PATH_MAX ? NULL : memrchr(path, '/', FSAL_PATH_MAX);
		if (rest)
			*rest++ = '\0';
		*fd = open_resolving(from, path, O_PATH, RESOLVE_NO_XDEV);
		error = checked(*fd);
		if (from != root_fd)
			close(from);
	}
	return error == FSAL_NOTDIR || error == FSAL_XDEV || error == FSAL_STALE ? FSAL_NOENT
										 : error;
}

enum fsal_error open_node(const struct tree *tree, struct node node, int *fd, struct statx *status)
{
	struct trail trail = { 0 };
	enum fsal_error error = trace(tree, node, &trail);
	struct node found;

	if (!error)
		error = open_long_path(tree->fd, trail.memory + trail.size - trail.length, fd);
	free(trail.memory);
	if (error)
		return error;
	error = node_at(tree->volume, *fd, status, &found);
	if (!error && !same_node(found, node))
		error = FSAL_NOENT;
	if (error)
		close(*fd);
	return error;
}

struct quest {
	struct tree tree;
	const struct fsal_id *id;
	struct node node;
	int *fd;
};

/* FSAL_NOENT leaves it open whether the file exists. */
static enum fsal_error look(const struct quest *quest)
{
	struct statx status;
	enum fsal_error error = open_node(&quest->tree, quest->node, quest->fd, &status);

	if (error)
		return error;
	error = id_verify(quest->tree.volume, *quest->fd, &status, quest->id);
	if (error)
		close(*quest->fd);
	return error;
}

static enum fsal_error look_between_changes(const struct quest *quest)
{
	pthread_rwlock_t *changing = &quest->tree.volume->mapping->changing;

	pthread_rwlock_wrlock(changing);
	enum fsal_error error = look(quest);
	pthread_rwlock_unlock(changing);
	return error;
}

/* With the mapping's lock. A map that has lost changes since a search began proves nothing. */
static bool is_intact(const struct mapping *mapping)
{
	return map_losses(mapping->map) == mapping->losses_before_search;
}

static enum fsal_error give_up(const struct quest *quest)
{
	struct map *map = quest->tree.volume->mapping->map;
	struct sighting sighting;

	if (map_get(map, quest->node, &sighting))
		map_delete(map, quest->node, &sighting);
	return FSAL_STALE;
}

/*
 * Only a search that begins after now can show that the file is gone. One that takes longer than a
 * call should goes on, and the call's retry finds its result.
 */
static enum fsal_error await_search(const struct quest *quest, bool in_map)
{
	struct posix_volume *volume = quest->tree.volume;
	struct mapping *mapping = volume->mapping;
	uint64_t deadline = now_ms() + mapping->patience_ms;
	enum fsal_error error = FSAL_NOENT;

	pthread_mutex_lock(&mapping->lock);
	uint64_t needed = mapping->searches_begun + 1;
	bool searched = !in_map && now_ms() < mapping->complete_until && is_intact(mapping);

	while (error == FSAL_NOENT && !searched && search_up_to(volume, needed)) {
		if (mapping->searches_ended < needed)
			wait_until(&mapping->search_ended, &mapping->lock,
				   now_ms() + LOOK_AGAIN_MS);
		if (mapping->searches_ended >= needed && !mapping->last_search_whole)
			break;
		searched = mapping->searches_ended >= needed;
		pthread_mutex_unlock(&mapping->lock);
		error = look_between_changes(quest);
		if (error == FSAL_NOENT && !searched && now_ms() >= deadline)
			error = FSAL_WOULD_BLOCK;
		pthread_mutex_lock(&mapping->lock);
	}
	if (error == FSAL_NOENT && searched && !is_intact(mapping))
		error = FSAL_IO;
	pthread_mutex_unlock(&mapping->lock);
	if (error != FSAL_NOENT)
		return error;
	return searched ? give_up(quest) : FSAL_TRY_LATER;
}

static uint64_t digest_of(const struct fsal_id *id)
{
	return XXH3_64bits(id->bytes, id->length);
}

static _Atomic uint64_t *removed_slot(struct mapping *mapping, const struct fsal_id *id)
{
	return &mapping->removed[digest_of(id) % REMOVED_SLOTS];
}

enum fsal_error mapped_open(struct posix_volume *volume, int root_fd, const struct fsal_id *id,
			    int *fd)
{
	struct quest quest = { .id = id, .node = id_node(volume, id), .fd = fd };
	enum fsal_error error = tree_at(volume, root_fd, &quest.tree);
	struct sighting sighting;

	if (error)
		return error;
	error = look(&quest);
	if (error == FSAL_NOENT)
		error = look_between_changes(&quest);
	if (error != FSAL_NOENT)
		return error;

	bool in_map = map_get(volume->mapping->map, quest.node, &sighting);

	if (!in_map && *removed_slot(volume->mapping, id) == digest_of(id))
		return FSAL_STALE;
	/* Most renames stay within one directory. */
	if (in_map) {
		search_directory(&quest.tree, sighting.parent);
		error = look(&quest);
	}
	return error == FSAL_NOENT ? await_search(&quest, in_map) : error;
}

static struct mapping *mapping_kept(const struct fsal_file *directory)
{
	return directory->volume->id_kind == FSAL_ID_MAPPED ? volume_of(directory)->mapping : NULL;
}

enum fsal_error mapping_note(const struct fsal_file *directory, const char *name,
			     const struct fsal_id *id, bool nowait)
{
	struct mapping *mapping = mapping_kept(directory);

	if (!mapping || is_dot_or_dots(name))
		return FSAL_OK;

	struct node node = id_node(volume_of(directory), id);
	struct node parent = id_node(volume_of(directory), &directory->id);

	if (nowait)
		return map_knows(mapping->map, node, parent, name) ? FSAL_OK : FSAL_WOULD_BLOCK;
	map_put(mapping->map, node, parent, name);
	/* Its removal was refused. */
	if (*removed_slot(mapping, id) == digest_of(id))
		*removed_slot(mapping, id) = 0;
	return FSAL_OK;
}

void mapping_begin_change(const struct fsal_file *directory)
{
	if (mapping_kept(directory))
		pthread_rwlock_rdlock(&mapping_kept(directory)->changing);
}

void mapping_end_change(const struct fsal_file *directory)
{
	if (mapping_kept(directory))
		pthread_rwlock_unlock(&mapping_kept(directory)->changing);
}

void mapping_forget(const struct fsal_file *directory, const struct fsal_id *id)
{
	struct mapping *mapping = mapping_kept(directory);
	struct sighting sighting;

	if (!mapping)
		return;

	struct node node = id_node(volume_of(directory), id);

	if (map_get(mapping->map, node, &sighting))
		map_delete(mapping->map, node, &sighting);
	*removed_slot(mapping, id) = digest_of(id);
}
