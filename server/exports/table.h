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
	char *written; /* "CLIENT(OPTIONS)" as it was written, with its line's defaults in front */
	char *origin; /* "FILE:LINE", or "--allow CLIENT" */
	char *mountpoint; /* NULL, or the path that must be a mount point */
	struct export_options options;
	struct export_place place;
	size_t serial; /* the order in which the rules were written, across all files */
	bool warned; /* that it is shadowed */
};

/* One exported directory. */
struct export_entry {
	char *path; /* absolute, with no ".", "..", doubled or final slash */
	struct export_rule *rules; /* in order of precedence */
	size_t rule_count;
	struct rule_index *index;
	bool unresolved; /* its path could not be followed to the end, and may yet be a link */
};

struct export_table {
	struct export_entry *exports; /* sorted by path, each path once */
	size_t count;
	size_t next_serial;
	size_t unresolved_count;
};

/* Returns the export with exactly this path, or NULL. */
const struct export_entry *export_table_find(const struct export_table *table, const char *path);

/* These return the innermost export that contains the path, and the next one out, or NULL. */
const struct export_entry *export_table_innermost(const struct export_table *table,
						  const char *path);
const struct export_entry *export_table_outer(const struct export_table *table,
					      const struct export_entry *entry);

/*
 * Finds the first rule that matches the address, and sets *rule to it or to NULL.
 * Takes no lock if the rules name only addresses and networks,
 * and then no longer for many rules than for a few.
 */
enum export_match export_match(const struct export_entry *entry, const struct address *peer,
			       bool may_block, const struct export_rule **rule);

/* Accepts NULL. */
void export_table_free(struct export_table *table);

/* The rest builds a table, starting from all zeros. Use it only before the table is shared. */

/* Copies its arguments; `mountpoint` may be NULL. Set `written`, and add the rule to a table. */
struct export_rule export_rule_make(const struct export_client *client,
				    const struct export_options *options, const char *mountpoint,
				    const struct export_place *place);
void export_rule_clear(struct export_rule *rule);

/* Takes ownership of the rule. The table can be used only after export_table_finish(). */
void export_table_add(struct export_table *table, const char *path, struct export_rule *rule);

/*
 * Copies the rules of `other` into a finished table, which has to be finished again. Where both
 * have a rule for one path and client, `replaces` chooses that of `other`, in the place of the
 * first.
 */
void export_table_merge(struct export_table *table, const struct export_table *other,
			bool replaces);

/* Returns the rule for just that client, or NULL. */
const struct export_rule *export_table_rule(const struct export_table *table, const char *path,
					    const struct export_client *client);

/* Removes that rule, if there is one. The table has to be finished again. */
void export_table_remove(struct export_table *table, const char *path,
			 const struct export_client *client);

/* Sorts and indexes it. Warns of duplicate and shadowed rules, and of shared fsids. */
void export_table_finish(struct export_table *table, struct export_diagnostics *diagnostics);

/* Returns a table with the same rules, which is not finished yet. */
struct export_table *export_table_copy(const struct export_table *table);

/*
 * Replaces each export's path by what `real_path` returns for it: an allocated path in the form of
 * export_entry.path, or NULL to keep it. It may also set `unresolved`. This finishes the table,
 * which merges exports that turn out to be the same directory.
 */
void export_table_resolve_paths(struct export_table *table,
				char *(*real_path)(struct export_entry *entry, void *context),
				void *context, struct export_diagnostics *diagnostics);
