#include "server/exports/ways.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/exports/internal.h"

/* Goes through the paths of all exports, and then through the links that lead to some of them. */
struct search {
	struct exports *exports;
	const struct export_caller *client;
	struct exports_view view;
	size_t next;
	const char *path;
	const char *real;
};

static struct search begin_search(struct exports *exports, const struct export_caller *client)
{
	return (struct search){ exports, client, .view = exports_view(exports) };
}

static bool next_path(struct search *search)
{
	const struct export_aliases *aliases = search->view.aliases;
	const struct export_table *table = search->view.table;
	size_t index = search->next++;

	if (index < table->count) {
		search->path = search->real = table->exports[index].path;
		return true;
	}
	if (!aliases || index - table->count >= aliases->count)
		return false;
	search->path = aliases->items[index - table->count].written;
	search->real = aliases->items[index - table->count].real;
	return true;
}

static const struct export_rule *clients_rule(const struct search *search)
{
	return exports_rule_for(search->exports,
				export_table_find(search->view.table, search->real),
				search->client);
}

static bool has_flavor_below(struct exports *exports, const struct export_caller *client,
			     const char *path)
{
	struct search search = begin_search(exports, client);
	bool found = false;

	while (!found && next_path(&search)) {
		const char *rest = path_under(path, search.path);
		const struct export_rule *rule = rest && rest[0] ? clients_rule(&search) : NULL;

		found = rule && rule->options.rights[client->flavor].allowed;
	}
	exports_view_close(&search.view);
	return found;
}

/* An export that lacks a Kerberos flavor must not bar the way to one below it that has it. */
static bool only_leads_on(const struct search *search, const struct export_rule *rule)
{
	enum export_flavor flavor = search->client->flavor;

	if (!export_is_kerberos(flavor) || rule->options.rights[flavor].allowed ||
	    !has_flavor_below(search->exports, search->client, search->path))
		return false;
	log_limited_at(LOG_LEVEL_INFO, NULL,
		       "%s lacks `%s`, so under that it shows only the exports below it: to see "
		       "its files, mount "
		       "with `%s` (%s)",
		       search->path, export_flavor_names[flavor],
		       export_show_sec(&rule->options).text, rule->origin);
	return true;
}

enum export_relation exports_relation(struct exports *exports, const struct export_caller *client,
				      const char *path)
{
	struct search search = begin_search(exports, client);
	enum export_relation relation = EXPORT_IS_ELSEWHERE;

	while (relation != EXPORT_IS_HERE && next_path(&search)) {
		const char *rest = path_under(path, search.path);
		const struct export_rule *rule =
			rest && (!rest[0] || !relation) ? clients_rule(&search) : NULL;

		if (rule)
			relation = rest[0] || only_leads_on(&search, rule) ? EXPORT_IS_BELOW
									   : EXPORT_IS_HERE;
	}
	exports_view_close(&search.view);
	return relation;
}

bool exports_contain(struct exports *exports, const struct export_caller *client, const char *path)
{
	struct exports_view view = exports_view(exports);
	const struct export_entry *entry = export_table_innermost(view.table, path);

	while (entry && !exports_rule_for(exports, entry, client))
		entry = export_table_outer(view.table, entry);
	exports_view_close(&view);
	return entry != NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_and_merge(struct text_list *names)
{
	size_t kept = 0;

	if (names->count)
		qsort(names->items, names->count, sizeof(char *), compare_names);
	for (size_t i = 0; i < names->count; i++) {
		if (kept && strcmp(names->items[kept - 1], names->items[i]) == 0)
			free(names->items[i]);
		else
			names->items[kept++] = names->items[i];
	}
	names->count = kept;
}

struct text_list exports_names_below(struct exports *exports, const struct export_caller *client,
				     const char *path)
{
	struct search search = begin_search(exports, client);
	struct text_list names = { 0 };

	while (next_path(&search)) {
		const char *rest = path_under(path, search.path);

		if (!rest || !rest[0] || !clients_rule(&search))
			continue;
		text_list_add(&names, rest);
		*strchrnul(names.items[names.count - 1], '/') = '\0';
	}
	exports_view_close(&search.view);
	sort_and_merge(&names);
	return names;
}

char *exports_find_way(struct exports *exports, const struct export_caller *client, size_t length,
		       uint64_t digest)
{
	struct search search = begin_search(exports, client);
	char *found = NULL;

	while (!found && next_path(&search))
		if (strlen(search.path) > length && (length == 1 || search.path[length] == '/') &&
		    XXH3_64bits(search.path, length) == digest && clients_rule(&search))
			found = must_format("%.*s", (int)length, search.path);
	exports_view_close(&search.view);
	return found;
}

static bool has_fsid_0(const struct export_rule *rule)
{
	return rule && strcmp(rule->options.fsid, "0") == 0;
}

static bool may_be_short_root(const struct export_entry *entry)
{
	for (size_t i = 0; i < entry->rule_count; i++)
		if (has_fsid_0(&entry->rules[i]))
			return true;
	return false;
}

char *exports_short_root(struct exports *exports, const struct export_caller *client, bool *is_only)
{
	struct exports_view view = exports_view(exports);
	const struct export_entry *first = view.table->exports;
	const struct export_entry *root = NULL;

	for (size_t i = 0; !root && i < view.table->count; i++)
		if (may_be_short_root(&first[i]) &&
		    has_fsid_0(exports_rule_for(exports, &first[i], client)))
			root = &first[i];
	*is_only = true;
	for (size_t i = 0; root && *is_only && i < view.table->count; i++)
		*is_only = path_under(root->path, first[i].path) ||
			   !exports_rule_for(exports, &first[i], client);

	char *path = root ? must_strdup(root->path) : NULL;

	exports_view_close(&view);
	return path;
}

/* The table is sorted, so the paths that begin with "PATH/" stand together. */
bool exports_are_below(struct exports *exports, const char *path)
{
	struct exports_view view = exports_view(exports);
	size_t length = strcmp(path, "/") == 0 ? 0 : strlen(path);
	size_t low = 0;
	size_t high = view.table->count;
	bool found = false;

	while (!found && low < high) {
		size_t middle = low + (high - low) / 2;
		const char *other = view.table->exports[middle].path;
		int order = strncmp(other, path, length);

		if (!order)
			order = (unsigned char)other[length] - '/';
		found = !order && other[length + 1];
		if (order <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	exports_view_close(&view);
	return found;
}

bool exports_are_at(struct exports *exports, const char *path)
{
	struct exports_view view = exports_view(exports);
	bool found = export_table_find(view.table, path) != NULL;

	exports_view_close(&view);
	return found;
}
