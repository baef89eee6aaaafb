/*
 * The exports in force, which a reload replaces while calls are reading them. access.h decides
 * what they allow. Any thread may call anything here, unless a function says otherwise.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "fsal/fsal.h"
#include "server/exports/protections.h"

struct exports;
struct export_aliases;

/* Nothing is exported until exports_install(). */
struct exports *exports_new(struct fsal_backend *backend, bool manage_gids);
void exports_free(struct exports *exports);

/*
 * Follows the symbolic links in the exports' paths, and waits only so long for a disk. The result
 * remembers the paths as they were written, since clients may mount by either (links.c).
 */
struct export_aliases *exports_resolve(struct export_table *table,
				       struct export_diagnostics *diagnostics);
void export_aliases_free(struct export_aliases *aliases);

/* Takes ownership of both, and uses them for all later checks. */
void exports_install(struct exports *exports, struct export_table *table,
		     struct export_aliases *aliases);

/* A mask of enum export_protection. A rule that demands one that is lacking admits nobody. */
void exports_set_protections(struct exports *exports, unsigned protections);
unsigned exports_protections(const struct exports *exports);

/* Counts the tables that have been installed, so it is never 0. */
uint64_t exports_serial(const struct exports *exports);

/* The table in force, which stays valid until the view is closed. */
struct exports_view {
	const struct export_table *table;
	const struct export_aliases *aliases;
	uint64_t serial;
	_Atomic int *readers;
};

struct exports_view exports_view(struct exports *exports);
void exports_view_close(struct exports_view *view);

/* Tries the paths that were unresolved again, and installs a new table if any leads further. */
void exports_follow_new_links(struct exports *exports);
