/* Who may use which directory. A table never changes once built, so any thread may read it. */
#pragma once

#include <stddef.h>

#include "server/base/address.h"
#include "server/exports/diagnostics.h"
#include "server/exports/options.h"

struct export_client;

/* One client of one export. */
struct export_rule {
	struct export_client *client;
	char *client_text; /* as showmount -e shows it */
	char *origin; /* "FILE:LINE", or "--allow CLIENT" */
	char *mountpoint; /* NULL, or the path that must be a mount point */
	struct export_options options;
	struct export_place place;
	size_t serial; /* the order of writing, across all files */
};

struct export_entry {
	char *path; /* absolute, with no ".", "..", doubled or final slash */
	struct export_rule *rules; /* in order of precedence */
	size_t rule_count;
};

struct export_table {
	struct export_entry *exports; /* sorted by path, each path once */
	size_t count;
	size_t next_serial;
};

/*
 * The table for `shardnfsd --allow CLIENT... -o OPTIONS DIRECTORY...`. Directories are already in
 * the form of export_entry.path. No clients means this machine only; `options` may be NULL. On a
 * mistake, returns NULL and sets *problem to one line with the cause and the cure, which the caller
 * frees. Warnings and notes are logged. The client `lan` stands for the networks attached at this
 * moment.
 */
struct export_table *export_table_for_directories(char *const *directories, size_t directory_count,
						  char *const *clients, size_t client_count,
						  const char *options, char **problem);

/*
 * Replaces each export's path by what `real_path` returns for it: an allocated path in the form of
 * export_entry.path, or NULL to keep it. Exports that turn out to be one directory are merged as if
 * they had been written so. Call it before the table is shared: it moves exports and rules.
 */
void export_table_resolve_paths(struct export_table *table,
				char *(*real_path)(const char *path, void *context), void *context,
				struct export_diagnostics *diagnostics);

/* Takes NULL too. */
void export_table_free(struct export_table *table);

/* The export with exactly this path, or NULL. */
const struct export_entry *export_table_find(const struct export_table *table, const char *path);

enum export_match {
	EXPORT_MATCH,
	EXPORT_NO_MATCH,
	EXPORT_MATCH_WOULD_BLOCK, /* a name must be looked up, and `may_block` was false */
};

/*
 * Finds the rule that decides for `peer`; *rule is NULL unless one matches. That rule may still
 * allow no flavor. With only addresses and networks it takes no lock.
 */
enum export_match export_match(const struct export_entry *export, const struct address *peer,
			       bool may_block, const struct export_rule **rule);
