/* Opening a file by its node, where the kernel will not open it by a handle. */
#pragma once

#include <string.h>

#include "fsal/posix/internal.h"
#include "fsal/posix/map/map.h"

enum {
	REMOVED_SLOTS = 4096
};

/* One for each volume. */
struct mapping {
	struct map *map;
	unsigned patience_ms; /* how long a call waits for a search */

	/* Read-held from a change of names until the map shows it. Whoever doubts the map writes.
	 */
	pthread_rwlock_t changing;

	/* Digests of ids whose last name a client removed, which saves searching for them. */
	_Atomic uint64_t removed[REMOVED_SLOTS];

	pthread_mutex_t lock; /* guards all below */
	pthread_cond_t search_ended;
	pthread_t searcher;
	enum {
		NO_SEARCHER,
		SEARCHER_RUNNING,
		SEARCHER_ENDED
	} searcher_state;
	_Atomic bool stopping;
	uint64_t searches_wanted;
	uint64_t searches_begun;
	uint64_t searches_ended;
	bool last_search_whole;
	uint64_t losses_before_search; /* the map's, when the last search that ended began */
	uint64_t complete_until; /* till then, a node that is not in the map is taken to be gone */
	uint64_t prune_at; /* entries */
};

/* The top of the tree, as it is open now. */
struct tree {
	struct posix_volume *volume;
	int fd;
	struct node node;
};

static inline bool same_node(struct node a, struct node b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}

/* ids.c */
struct node node_from(uint32_t subvolume, uint64_t inode);
struct node id_node(const struct posix_volume *volume, const struct fsal_id *id);
uint32_t subvolume_at(const struct posix_volume *volume, int fd, const struct statx *status);

/* FSAL_STALE if the file has the id's node, but is a later one. */
enum fsal_error id_verify(const struct posix_volume *volume, int fd, const struct statx *status,
			  const struct fsal_id *id);

/* mapped.c */
enum fsal_error mapped_open(struct posix_volume *volume, int root_fd, const struct fsal_id *id,
			    int *fd);
enum fsal_error tree_at(struct posix_volume *volume, int root_fd, struct tree *tree);

/* As O_PATH. FSAL_NOENT if the node is not where the map says. */
enum fsal_error open_node(const struct tree *tree, struct node node, int *fd, struct statx *status);

/* search.c */

/* Enters the names in one directory. */
void search_directory(const struct tree *tree, struct node directory);

/* With the mapping's lock: has the whole volume searched until searches_ended reaches `number`. */
bool search_up_to(struct posix_volume *volume, uint64_t number);
