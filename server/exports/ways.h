/*
 * The directories that lead from "/" to a client's exports, by their real paths and as they were
 * written. NFSv4 shows them as its pseudo filesystem. All paths are tidy. Everything here may wait
 * for the name service, unless it says otherwise.
 */
#pragma once

#include "server/base/text.h"
#include "server/exports/access.h"

enum export_relation {
	EXPORT_IS_ELSEWHERE,
	EXPORT_IS_BELOW, /* the path leads to one of the client's exports */
	EXPORT_IS_HERE,
};

enum export_relation exports_relation(struct exports *exports, const struct export_caller *client,
				      const char *path);

/* Whether the path is one of the client's exports, or lies in one. */
bool exports_contain(struct exports *exports, const struct export_caller *client, const char *path);

/* Returns the names in `path` that lead on to the client's exports, sorted. Clear the list. */
struct text_list exports_names_below(struct exports *exports, const struct export_caller *client,
				     const char *path);

/*
 * Returns the path with this length and XXH3 that leads to the client's exports, or NULL. Free it.
 */
char *exports_find_way(struct exports *exports, const struct export_caller *client, size_t length,
		       uint64_t digest);

/*
 * Returns the path of the client's export with fsid=0, or NULL. Free it. Sets *is_only to whether
 * the client has no other export.
 */
char *exports_short_root(struct exports *exports, const struct export_caller *client,
			 bool *is_only);

/* Whether any client has an export below the path, or exactly there. These two never wait. */
bool exports_are_below(struct exports *exports, const char *path);
bool exports_are_at(struct exports *exports, const char *path);
