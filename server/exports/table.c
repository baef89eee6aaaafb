#include "server/exports/table.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/exports/clients/client.h"
#include "server/exports/rule_index.h"

struct export_rule export_rule_make(const struct export_client *client,
				    const struct export_options *options, const char *mountpoint,
				    const struct export_place *place)
{
	struct export_rule rule = {
		.client = must_malloc(sizeof(*client)),
		.origin = place->line ? must_format("%s:%u", place->file, place->line)
				      : must_strdup(place->file),
		.mountpoint = mountpoint ? must_strdup(mountpoint) : NULL,
		.options = *options,
		.place = { must_strdup(place->file), place->line, place->column },
	};

	*rule.client = *client;
	rule.client_text = rule.client->text;
	return rule;
}

void export_rule_clear(struct export_rule *rule)
{
	free(rule->client);
	free(rule->written);
	free(rule->origin);
	free(rule->mountpoint);
	free(rule->place.file);
}

const struct export_entry *export_table_innermost(const struct export_table *table,
						  const char *path)
{
	return path_find_innermost(path, strlen(path), table->exports, table->count,
				   sizeof(*table->exports));
}

const struct export_entry *export_table_outer(const struct export_table *table,
					      const struct export_entry *entry)
{
	return path_find_innermost(entry->path,
				   path_parent_length(entry->path, strlen(entry->path)),
				   table->exports, table->count, sizeof(*table->exports));
}

const struct export_entry *export_table_find(const struct export_table *table, const char *path)
{
	const struct export_entry *entry = export_table_innermost(table, path);

	return entry && strcmp(entry->path, path) == 0 ? entry : NULL;
}

enum export_match export_match(const struct export_entry *entry, const struct address *peer,
			       bool may_block, const struct export_rule **rule)
{
	return rule_index_match(entry->index, entry->rules, peer, may_block, rule);
}

static void append_rule(struct export_entry *entry, const struct export_rule *rule)
{
	entry->rules = must_resize(entry->rules, entry->rule_count + 1, sizeof(*entry->rules));
	entry->rules[entry->rule_count++] = *rule;
}

/* Returns the last entry if it has this path, and otherwise a new one. */
static struct export_entry *append_entry(struct export_table *table, const char *path)
{
	if (!table->count || strcmp(table->exports[table->count - 1].path, path) != 0) {
		table->exports =
			must_resize(table->exports, table->count + 1, sizeof(*table->exports));
		table->exports[table->count++] = (struct export_entry){ .path = must_strdup(path) };
	}
	return &table->exports[table->count - 1];
}

void export_table_add(struct export_table *table, const char *path, struct export_rule *rule)
{
	rule->serial = table->next_serial++;
	append_rule(append_entry(table, path), rule);
}

static struct export_rule copy_of(const struct export_rule *rule)
{
	struct export_rule copy =
		export_rule_make(rule->client, &rule->options, rule->mountpoint, &rule->place);

	copy.written = must_strdup(rule->written);
	copy.serial = rule->serial;
	copy.warned = rule->warned;
	return copy;
}

struct export_table *export_table_copy(const struct export_table *table)
{
	struct export_table *copy = must_calloc(1, sizeof(*copy));

	for (const struct export_entry *from = table->exports; copy->count < table->count; from++) {
		struct export_entry *to = append_entry(copy, from->path);

		to->unresolved = from->unresolved;
		for (const struct export_rule *rule = from->rules;
		     to->rule_count < from->rule_count; rule++) {
			struct export_rule same = copy_of(rule);

			append_rule(to, &same);
		}
	}
	copy->next_serial = table->next_serial;
	return copy;
}

static struct export_rule *find_rule(const struct export_entry *entry,
				     const struct export_client *client)
{
	for (size_t i = 0; entry && i < entry->rule_count; i++)
		if (export_client_same(entry->rules[i].client, client))
			return &entry->rules[i];
	return NULL;
}

const struct export_rule *export_table_rule(const struct export_table *table, const char *path,
					    const struct export_client *client)
{
	return find_rule(export_table_find(table, path), client);
}

void export_table_remove(struct export_table *table, const char *path,
			 const struct export_client *client)
{
	struct export_entry *entry = (struct export_entry *)export_table_find(table, path);
	struct export_rule *rule = find_rule(entry, client);

	if (!rule)
		return;
	export_rule_clear(rule);
	*rule = entry->rules[--entry->rule_count];
}

/* New entries go behind the sorted ones, so only those are searched. */
void export_table_merge(struct export_table *table, const struct export_table *other, bool replaces)
{
	size_t sorted = table->count;

	for (size_t i = 0; i < other->count; i++) {
		const struct export_entry *from = &other->exports[i];

		for (size_t j = 0; j < from->rule_count; j++) {
			const struct export_table searched = { table->exports, .count = sorted };
			struct export_rule *same = find_rule(
				export_table_find(&searched, from->path), from->rules[j].client);

			if (same && !replaces)
				continue;

			struct export_rule rule = copy_of(&from->rules[j]);

			if (same) {
				rule.serial = same->serial;
				export_rule_clear(same);
				*same = rule;
			} else {
				export_table_add(table, from->path, &rule);
				table->exports[table->count - 1].unresolved |= from->unresolved;
			}
		}
	}
}

static int compare_entries(const void *a, const void *b)
{
	return strcmp(((const struct export_entry *)a)->path,
		      ((const struct export_entry *)b)->path);
}

static void merge_entries(struct export_table *table)
{
	struct export_table merged = { .next_serial = table->next_serial };

	if (table->count)
		qsort(table->exports, table->count, sizeof(*table->exports), compare_entries);
	for (size_t i = 0; i < table->count; i++) {
		struct export_entry *from = &table->exports[i];

		for (size_t j = 0; j < from->rule_count; j++) {
			struct export_entry *to = append_entry(&merged, from->path);

			merged.unresolved_count += from->unresolved && !to->unresolved;
			to->unresolved |= from->unresolved;
			append_rule(to, &from->rules[j]);
		}
		rule_index_free(from->index);
		free(from->rules);
		free(from->path);
	}
	free(table->exports);
	*table = merged;
}

static int compare_precedence(const void *one, const void *other)
{
	const struct export_rule *a = one;
	const struct export_rule *b = other;
	int order = (int)export_client_rank(a->client) - (int)export_client_rank(b->client);

	return order ? order : a->serial < b->serial ? -1 : 1;
}

/* Returns false for a duplicate. Of two rules for one client, the one written first stays. */
static bool check_against_earlier(const struct export_entry *entry, struct export_rule *rule,
				  struct export_diagnostics *diagnostics)
{
	const struct export_reporter reporter = { diagnostics, rule->place };
	const struct export_rule *same = rule_index_same(entry->index, entry->rules, rule->client);
	const struct export_rule *larger =
		rule->warned ? NULL
			     : rule_index_shadowing(entry->index, entry->rules, rule->client);

	if (same)
		export_report(&reporter, EXPORT_WARNING,
			      "%s is already exported to `%s` (%s), so this duplicate is ignored: "
			      "remove one of them",
			      entry->path, rule->client_text, same->origin);
	else if (larger)
		export_report(&reporter, EXPORT_WARNING,
			      "`%s` is shadowed by `%s` (%s), as the first network listed decides: "
			      "put the smaller one first",
			      rule->client_text, larger->client_text, larger->origin);
	rule->warned |= larger != NULL;
	return !same;
}

static void index_rules(struct export_entry *entry, struct export_diagnostics *diagnostics)
{
	size_t count = entry->rule_count;

	qsort(entry->rules, count, sizeof(*entry->rules), compare_precedence);
	entry->index = rule_index_new(count);
	entry->rule_count = 0;
	for (size_t i = 0; i < count; i++) {
		if (check_against_earlier(entry, &entry->rules[i], diagnostics)) {
			entry->rules[entry->rule_count] = entry->rules[i];
			rule_index_add(entry->index, entry->rules, entry->rule_count++);
		} else {
			export_rule_clear(&entry->rules[i]);
		}
	}
}

struct fsid_use {
	const struct export_entry *entry;
	struct export_rule *rule;
};

static int compare_fsids(const void *one, const void *other)
{
	const struct export_rule *a = ((const struct fsid_use *)one)->rule;
	const struct export_rule *b = ((const struct fsid_use *)other)->rule;
	int order = strcmp(a->options.fsid, b->options.fsid);

	return order ? order : a->serial < b->serial ? -1 : 1;
}

/* Clients take two directories with one fsid for one filesystem, so only the first keeps it. */
static void note_shared_fsid(struct fsid_use use, struct fsid_use first,
			     struct export_diagnostics *diagnostics)
{
	struct export_options *options = &use.rule->options;
	bool is_taken = use.entry != first.entry;

	if (is_taken && !options->fsid_is_taken)
		export_report(
			&(struct export_reporter){ diagnostics, use.rule->place }, EXPORT_WARNING,
			"fsid=%s already belongs to %s (%s), so %s gets another: give each "
			"path an fsid of its own, or none",
			options->fsid, first.entry->path, first.rule->origin, use.entry->path);
	options->fsid_is_taken = is_taken;
}

static void find_shared_fsids(struct export_table *table, struct export_diagnostics *diagnostics)
{
	struct fsid_use *uses = NULL;
	size_t count = 0;

	for (size_t i = 0; i < table->count; i++) {
		struct export_entry *entry = &table->exports[i];

		for (size_t j = 0; j < entry->rule_count; j++) {
			if (!entry->rules[j].options.fsid[0])
				continue;
			uses = must_resize(uses, count + 1, sizeof(*uses));
			uses[count++] = (struct fsid_use){ entry, &entry->rules[j] };
		}
	}
	if (count)
		qsort(uses, count, sizeof(*uses), compare_fsids);
	for (size_t i = 0, first = 0; i < count; i++) {
		if (strcmp(uses[i].rule->options.fsid, uses[first].rule->options.fsid) != 0)
			first = i;
		note_shared_fsid(uses[i], uses[first], diagnostics);
	}
	free(uses);
}

void export_table_finish(struct export_table *table, struct export_diagnostics *diagnostics)
{
	merge_entries(table);
	for (size_t i = 0; i < table->count; i++)
		index_rules(&table->exports[i], diagnostics);
	find_shared_fsids(table, diagnostics);
}

/* Takes ownership of `path`. */
static void move_entry(struct export_entry *entry, char *path)
{
	for (size_t i = 0; i < entry->rule_count; i++) {
		struct export_rule *rule = &entry->rules[i];

		if (rule->mountpoint && strcmp(rule->mountpoint, entry->path) == 0) {
			free(rule->mountpoint);
			rule->mountpoint = must_strdup(path);
		}
	}
	free(entry->path);
	entry->path = path;
}

void export_table_resolve_paths(struct export_table *table,
				char *(*real_path)(struct export_entry *entry, void *context),
				void *context, struct export_diagnostics *diagnostics)
{
	for (size_t i = 0; i < table->count; i++) {
		char *real = real_path(&table->exports[i], context);

		if (real)
			move_entry(&table->exports[i], real);
	}
	export_table_finish(table, diagnostics);
}

void export_table_free(struct export_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < table->count; i++) {
		struct export_entry *entry = &table->exports[i];

		for (size_t j = 0; j < entry->rule_count; j++)
			export_rule_clear(&entry->rules[j]);
		rule_index_free(entry->index);
		free(entry->rules);
		free(entry->path);
	}
	free(table->exports);
	free(table);
}
