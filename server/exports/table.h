/* Who may use which folder. A table never changes once built, so any thread may read it. */
#pragma once

#include <stddef.h>

#include "server/base/address.h"
#include "server/exports/options.h"

struct export_client;

/* One client of one export. */
struct export_rule {
	struct export_client *client;
	char *client_text; /* as showmount -e shows it */
	char *origin; /* "FILE:LINE", or "--allow CLIENT" */
	char *mountpoint; /* NULL, or the path that must be a mount point */
	struct export_options options;
};

struct export
{
	char *path; /* absolute, with no ".", "..", doubled or final slash */
	struct export_rule *rules; /* in order of precedence */
	size_t rule_count;
};

struct export_table {
	struct export *exports; /* sorted by path, each path once */
	size_t count;
};

/*
 * The table for `shardnfsd --allow CLIENT... -o OPTIONS FOLDER...`. Folders are already in the form
 * of export.path. No clients means this machine only; `options` may be NULL. On a mistake, returns
 * NULL and sets *problem to one line with the cause and the cure, which the caller frees.
 */
struct export_table *export_table_for_folders(char *const *folders, size_t folder_count,
					      char *const *clients, size_t client_count,
					      const char *options, char **problem);

void export_table_free(struct export_table *table);

/* The export with exactly this path, or NULL. */
const struct export *export_table_find(const struct export_table *table, const char *path);

enum export_match {
	EXPORT_MATCH,
	EXPORT_NO_MATCH,
	EXPORT_MATCH_WOULD_BLOCK, /* a name must be looked up, and `may_block` was false */
};

/* Finds the rule that decides for `peer`. With only addresses and networks it takes no lock. */
enum export_match export_match(const struct export *export, const struct address *peer,
			       bool may_block, const struct export_rule **rule);
