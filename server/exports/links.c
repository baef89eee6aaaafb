/* Symbolic links, in the paths of exports and in those that clients mount. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/disks.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/base/symlinks.h"
#include "server/exports/access.h"
#include "server/exports/internal.h"

static void add_alias(struct export_aliases *aliases, const char *written, const char *real)
{
	aliases->items = must_resize(aliases->items, aliases->count + 1, sizeof(*aliases->items));
	aliases->items[aliases->count++] =
		(struct export_alias){ must_strdup(written), must_strdup(real) };
}

static int compare_aliases(const void *a, const void *b)
{
	return strcmp(((const struct export_alias *)a)->written,
		      ((const struct export_alias *)b)->written);
}

static void sort_aliases(struct export_aliases *aliases)
{
	if (aliases->count)
		qsort(aliases->items, aliases->count, sizeof(*aliases->items), compare_aliases);
}

static char *follow(struct export_entry *entry, void *aliases)
{
	char *real;

	entry->unresolved = symlinks_follow_in_time(entry->path, &real, NULL) != SYMLINKS_FOLLOWED;
	if (strcmp(real, entry->path) != 0)
		add_alias(aliases, entry->path, real);
	return real;
}

struct export_aliases *exports_resolve(struct export_table *table,
				       struct export_diagnostics *diagnostics)
{
	struct export_aliases *aliases = must_calloc(1, sizeof(*aliases));

	aliases->loaded_at = time(NULL);
	export_table_resolve_paths(table, follow, aliases, diagnostics);
	sort_aliases(aliases);
	return aliases;
}

/*
 * Links that appear later
 */

struct retry {
	const struct exports_view *in_force;
	struct export_aliases *aliases;
};

static bool is_writable(const struct export_entry *entry)
{
	for (size_t i = 0; i < entry->rule_count; i++)
		for (unsigned flavor = 0; flavor < EXPORT_FLAVORS; flavor++)
			if (entry->rules[i].options.rights[flavor].writable)
				return true;
	return false;
}

static bool is_in_writable_export(const struct export_table *table, const char *path)
{
	const struct export_entry *entry = export_table_innermost(table, path);

	while (entry && !(is_writable(entry) && strcmp(entry->path, path) != 0))
		entry = export_table_outer(table, entry);
	return entry != NULL;
}

/*
 * Whoever makes such a link could export any directory. One that is older than the exports is as
 * good as those that were followed then. Returns the first that is in doubt, or NULL.
 */
static const char *doubtful_link(const struct exports_view *view,
				 const struct followed_links *links)
{
	time_t loaded_at = view->aliases ? view->aliases->loaded_at : 0;

	for (const struct followed_link *link = links->items; link < links->items + links->count;
	     link++)
		if (link->changed >= loaded_at && ((link->owner != 0 && link->owner != geteuid()) ||
						   is_in_writable_export(view->table, link->path)))
			return link->path;
	return NULL;
}

/* Returns where an unresolved export leads now, or NULL if nothing has changed. */
static char *follow_further(const struct exports_view *view, const char *path, bool *unresolved)
{
	struct followed_links links = { 0 };
	char *real;
	bool followed = symlinks_follow_in_time(path, &real, &links) == SYMLINKS_FOLLOWED;
	const char *doubtful = doubtful_link(view, &links);
	bool leads_further = !doubtful && (followed || strcmp(real, path) != 0);

	if (doubtful)
		log_limited("%s now leads to %s, but a client or a user could have made the link "
			    "%s: reload to export it",
			    path, real, doubtful);
	followed_links_clear(&links);
	if (leads_further) {
		*unresolved = !followed;
		return real;
	}
	free(real);
	return NULL;
}

static bool any_leads_further(const struct exports_view *view)
{
	const struct export_table *table = view->table;
	char *real = NULL;

	for (size_t i = 0; !real && i < table->count; i++)
		if (table->exports[i].unresolved)
			real = follow_further(view, table->exports[i].path, &(bool){ false });

	bool found = real != NULL;

	free(real);
	return found;
}

static char *follow_if_unresolved(struct export_entry *entry, void *context)
{
	const struct retry *retry = context;
	char *real = entry->unresolved
			     ? follow_further(retry->in_force, entry->path, &entry->unresolved)
			     : NULL;

	if (real && strcmp(real, entry->path) != 0) {
		log_info("%s now leads to %s", entry->path, real);
		add_alias(retry->aliases, entry->path, real);
	}
	return real;
}

static void install_followed(struct exports *exports, const struct exports_view *view)
{
	struct retry retry = { view, must_calloc(1, sizeof(*retry.aliases)) };
	struct export_table *table = export_table_copy(view->table);
	struct export_diagnostics diagnostics = { 0 };

	retry.aliases->loaded_at = view->aliases ? view->aliases->loaded_at : 0;
	for (size_t i = 0; view->aliases && i < view->aliases->count; i++)
		add_alias(retry.aliases, view->aliases->items[i].written,
			  view->aliases->items[i].real);
	export_table_resolve_paths(table, follow_if_unresolved, &retry, &diagnostics);
	sort_aliases(retry.aliases);
	export_diagnostics_log(&diagnostics);
	export_diagnostics_clear(&diagnostics);
	if (exports_replace(exports, view->serial, table, retry.aliases))
		return;
	export_table_free(table);
	export_aliases_free(retry.aliases);
}

void exports_follow_new_links(struct exports *exports)
{
	pthread_mutex_lock(&exports->following_lock);

	struct exports_view view = exports_view(exports);

	fsal_act_as_self(exports->backend);
	if (view.table->unresolved_count && any_leads_further(&view))
		install_followed(exports, &view);
	exports_view_close(&view);
	pthread_mutex_unlock(&exports->following_lock);
}

/* For a mount that is not of a missing export itself, but might be of where one now leads. */
static void follow_new_links_if_due(struct exports *exports)
{
	uint64_t due = exports->following_due;

	if (clock_now() < due ||
	    !atomic_compare_exchange_strong(&exports->following_due, &due, UINT64_MAX))
		return;
	exports_follow_new_links(exports);
	exports->following_due = clock_now() + NS_PER_SECOND;
}

/*
 * Paths from clients
 */

bool export_caller_may_touch(void *argument, const char *path)
{
	const struct export_caller *caller = argument;

	return !caller->move || caller->move(caller->call, disk_of_path(path));
}

/* An export keeps the directory that its link led to when it was loaded. */
static char *without_alias(const struct exports_view *view, const char *path)
{
	char *tidy = must_format("/%s", path);

	path_tidy(tidy);

	const struct export_alias *alias =
		view->aliases ? path_find_innermost(tidy, strlen(tidy), view->aliases->items,
						    view->aliases->count, sizeof(*alias))
			      : NULL;
	char *real = alias ? must_format("%s/%s", alias->real, path_under(alias->written, tidy))
			   : must_format("/%s", path);

	free(tidy);
	return real;
}

enum fsal_error exports_real_path(struct exports *exports, const struct export_caller *caller,
				  const char *path, char **real)
{
	struct exports_view view = exports_view(exports);
	char *asked = without_alias(&view, path);

	*real = must_strdup(asked);
	path_tidy(*real);

	const struct export_entry *entry = export_table_innermost(view.table, *real);
	bool is_in_unresolved = entry && entry->unresolved;
	bool is_export = entry && !entry->unresolved && strcmp(entry->path, *real) == 0 &&
			 !strstr(asked, "/..");
	bool has_unresolved = view.table->unresolved_count > 0;
	enum symlinks_outcome outcome = SYMLINKS_FOLLOWED;

	exports_view_close(&view);

	/* A stranger must not make the daemon wake disks, or wait for them. */
	if (!is_export && exports_list_client(exports, caller)) {
		if (is_in_unresolved)
			exports_follow_new_links(exports);
		else if (has_unresolved)
			follow_new_links_if_due(exports);
		free(*real);
		fsal_act_as_self(exports->backend);
		outcome = symlinks_follow(asked, export_caller_may_touch, (void *)caller, real);
	}
	free(asked);
	return outcome == SYMLINKS_INTERRUPTED ? FSAL_TRY_LATER : FSAL_OK;
}
