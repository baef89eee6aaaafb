/*
 * The table of exports: which clients may use which directories, and with which options. It does
 * not change once it is in force, so any thread may read it.
 */
#pragma once

#include <stddef.h>

#include "server/base/address.h"
#include "server/exports/clients/match.h"
#include "server/exports/diagnostics.h"
#include "server/exports/options.h"

/* One client of one export. */
struct export_rule {
	struct export_client *client;
	char *client_text; /* as showmount -e shows it */
	char *origin; /* "FILE:LINE", or "--allow CLIENT" */
	char *mountpoint; /* NULL, or the path that must be a mount point */
	struct export_options options;
	struct export_place place;
	size_t serial; /* the order in which the rules were written, across all files */
};

/* One exported directory. */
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

/* Returns the export with exactly this path, or NULL. */
const struct export_entry *export_table_find(const struct export_table *table, const char *path);

/*
 * Finds the first rule that matches `peer`, and sets *rule to it or to NULL. A rule that matches
 * may still allow no flavor. Takes no lock if the rules name only addresses and networks.
 */
enum export_match export_match(const struct export_entry *entry, const struct address *peer,
			       bool may_block, const struct export_rule **rule);

/* Accepts NULL. */
void export_table_free(struct export_table *table);

/* The rest builds a table, starting from all zeros. Use it only before the table is shared. */

/* Copies its arguments; `mountpoint` may be NULL. Add the rule to a table, or clear it. */
struct export_rule export_rule_make(const struct export_client *client,
				    const struct export_options *options, const char *mountpoint,
				    const struct export_place *place);
void export_rule_clear(struct export_rule *rule);

/* Warns if the rule admits no client because it requires Kerberos or TLS. */
void export_rule_warn_if_unusable(const struct export_rule *rule,
				  struct export_diagnostics *diagnostics);

/* Reports an error and returns false if another path already has the rule's fsid. */
bool export_table_check_fsid(const struct export_table *table, const char *path,
			     const struct export_rule *rule,
			     struct export_diagnostics *diagnostics);

/* Takes ownership of the rule. Warns if an earlier rule duplicates or shadows it. */
void export_table_add(struct export_table *table, const char *path, struct export_rule *rule,
		      struct export_diagnostics *diagnostics);

/*
 * Replaces each export's path by what `real_path` returns for it: an allocated path in the form of
 * export_entry.path, or NULL to keep it. Exports that turn out to be the same directory are merged.
 * Pointers to exports and rules become invalid.
 */
void export_table_resolve_paths(struct export_table *table,
				char *(*real_path)(const char *path, void *context), void *context,
				struct export_diagnostics *diagnostics);
