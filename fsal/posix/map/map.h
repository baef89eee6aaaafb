/*
 * Where each file of a volume was last seen: its directory and its name, in a file of the state
 * directory. It is only a hint, and what is damaged in it is dropped. Any thread may call anything
 * here. All but map_knows() may block, and may give the thread the daemon's own identity.
 */
#pragma once

#include "fsal/fsal.h"

/* A subvolume and an inode number, big-endian, so that files made together are stored together. */
struct node {
	uint8_t bytes[12];
};

struct sighting {
	struct node parent;
	bool doubted; /* a search has missed it once */
	char name[FSAL_NAME_MAX + 1];
};

struct map;

/* The file is opened when it is first needed. NULL without memory. */
struct map *map_new(int state_fd, const char *file_name);
void map_free(struct map *map);

bool map_get(struct map *map, struct node node, struct sighting *sighting);
void map_put(struct map *map, struct node node, struct node parent, const char *name);

/* Like map_put(), but does nothing and is false if the map has the node elsewhere. */
bool map_offer(struct map *map, struct node node, struct node parent, const char *name);

/* True only if map_put() would change nothing. */
bool map_knows(const struct map *map, struct node node, struct node parent, const char *name);

/* Both do nothing unless the node is still where `sighting` says. */
void map_doubt(struct map *map, struct node node, const struct sighting *sighting);
void map_delete(struct map *map, struct node node, const struct sighting *sighting);

/* Replaces *node by the one after it, or by the first if `from_start`. False at the end. */
bool map_next(struct map *map, struct node *node, bool from_start);

/* Makes the changes so far outlast the process. */
void map_commit(struct map *map);

uint64_t map_count(const struct map *map);
uint64_t map_count_when_opened(const struct map *map);

/* How often changes may have been lost, as to a full disk. */
uint64_t map_losses(const struct map *map);
