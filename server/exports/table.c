#include "server/exports/table.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/exports/clients/client.h"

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
	free(rule->origin);
	free(rule->mountpoint);
	free(rule->place.file);
}

void export_rule_warn_if_unusable(const struct export_rule *rule,
				  struct export_diagnostics *diagnostics)
{
	const struct export_reporter reporter = { diagnostics, rule->place };
	const char *unmet = rule->options.unmet;
	bool tls = strncmp(unmet, "xprtsec=", strlen("xprtsec=")) == 0;

	if (rule->client->kind == EXPORT_CLIENT_KERBEROS)
		export_report(&reporter, EXPORT_WARNING,
			      "no client can use `%s`, as this server has no Kerberos: name hosts "
			      "or networks, if they may do without",
			      rule->client_text);
	else if (unmet[0])
		export_report(&reporter, EXPORT_WARNING,
			      "`%s` denies `%s`, as this server has no %s: add `:%s` to it, if "
			      "that client may do without",
			      unmet, rule->client_text, tls ? "TLS" : "Kerberos",
			      tls ? "none" : "sys");
}

/* Returns the index of `path`, or the index at which to insert it. */
static size_t position_of(const struct export_table *table, const char *path)
{
	size_t low = 0;
	size_t high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(table->exports[middle].path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct export_entry *export_table_find(const struct export_table *table, const char *path)
{
	size_t position = position_of(table, path);

	if (position == table->count || strcmp(table->exports[position].path, path) != 0)
		return NULL;
	return &table->exports[position];
}

enum export_match export_match(const struct export_entry *entry, const struct address *peer,
			       bool may_block, const struct export_rule **rule)
{
	*rule = NULL;
	for (size_t i = 0; i < entry->rule_count; i++) {
		enum export_match result =
			export_client_match(entry->rules[i].client, peer, may_block);

		if (result == EXPORT_MATCH)
			*rule = &entry->rules[i];
		if (result != EXPORT_NO_MATCH)
			return result;
	}
	return EXPORT_NO_MATCH;
}

static struct export_entry *find_or_add(struct export_table *table, const char *path)
{
	size_t position = position_of(table, path);

	if (export_table_find(table, path))
		return &table->exports[position];
	table->exports = must_resize(table->exports, table->count + 1, sizeof(*table->exports));

	struct export_entry *added = &table->exports[position];

	memmove(added + 1, added, (table->count++ - position) * sizeof(*added));
	*added = (struct export_entry){ .path = must_strdup(path) };
	return added;
}

static const struct export_rule *rule_with_fsid(const struct export_entry *entry, const char *fsid)
{
	for (size_t i = 0; i < entry->rule_count; i++)
		if (strcmp(entry->rules[i].options.fsid, fsid) == 0)
			return &entry->rules[i];
	return NULL;
}

bool export_table_check_fsid(const struct export_table *table, const char *path,
			     const struct export_rule *rule, struct export_diagnostics *diagnostics)
{
	const struct export_reporter reporter = { diagnostics, rule->place };
	const char *fsid = rule->options.fsid;

	for (size_t i = 0; fsid[0] && i < table->count; i++) {
		const struct export_entry *other = &table->exports[i];
		const struct export_rule *holder = rule_with_fsid(other, fsid);

		if (holder && strcmp(other->path, path) != 0)
			return export_parse_error(
				&reporter,
				"fsid=%s already belongs to %s (%s): give each path "
				"an fsid of its own, or none",
				fsid, other->path, holder->origin);
	}
	return true;
}

static bool precedes(const struct export_rule *a, const struct export_rule *b)
{
	unsigned a_rank = export_client_rank(a->client);
	unsigned b_rank = export_client_rank(b->client);

	return a_rank != b_rank ? a_rank < b_rank : a->serial < b->serial;
}

static void insert_rule(struct export_entry *entry, const struct export_rule *rule)
{
	size_t position = entry->rule_count++;

	entry->rules = must_resize(entry->rules, entry->rule_count, sizeof(*entry->rules));
	for (; position > 0 && precedes(rule, &entry->rules[position - 1]); position--)
		entry->rules[position] = entry->rules[position - 1];
	entry->rules[position] = *rule;
}

static bool shadows(const struct export_client *earlier, const struct export_client *later)
{
	return earlier->kind == EXPORT_CLIENT_NETWORK && later->kind == EXPORT_CLIENT_NETWORK &&
	       earlier->network.bits < later->network.bits &&
	       network_contains(&earlier->network, &later->network.base);
}

static void warn_if_shadowed(const struct export_entry *entry, const struct export_rule *rule,
			     struct export_diagnostics *diagnostics)
{
	for (size_t i = 0; i < entry->rule_count; i++) {
		const struct export_rule *earlier = &entry->rules[i];

		if (!shadows(earlier->client, rule->client))
			continue;
		export_report(&(struct export_reporter){ diagnostics, rule->place }, EXPORT_WARNING,
			      "`%s` is shadowed by `%s` (%s), as the first network listed decides: "
			      "put the smaller one first",
			      rule->client_text, earlier->client_text, earlier->origin);
		return;
	}
}

static bool is_duplicate(const struct export_entry *entry, const struct export_rule *rule,
			 struct export_diagnostics *diagnostics)
{
	for (size_t i = 0; i < entry->rule_count; i++) {
		if (!export_client_same(entry->rules[i].client, rule->client))
			continue;
		export_report(&(struct export_reporter){ diagnostics, rule->place }, EXPORT_WARNING,
			      "%s is already exported to `%s` (%s), so this duplicate is ignored: "
			      "remove one of them",
			      entry->path, rule->client_text, entry->rules[i].origin);
		return true;
	}
	return false;
}

void export_table_add(struct export_table *table, const char *path, struct export_rule *rule,
		      struct export_diagnostics *diagnostics)
{
	struct export_entry *entry = find_or_add(table, path);

	if (is_duplicate(entry, rule, diagnostics)) {
		export_rule_clear(rule);
		return;
	}
	warn_if_shadowed(entry, rule, diagnostics);
	rule->serial = table->next_serial++;
	insert_rule(entry, rule);
}

/* Of two rules for one client, the one written first stays. */
static void drop_duplicates(struct export_entry *entry, struct export_diagnostics *diagnostics)
{
	size_t count = entry->rule_count;

	entry->rule_count = 0;
	for (size_t i = 0; i < count; i++) {
		if (is_duplicate(entry, &entry->rules[i], diagnostics))
			export_rule_clear(&entry->rules[i]);
		else
			entry->rules[entry->rule_count++] = entry->rules[i];
	}
}

static void move_rules(struct export_entry *from, struct export_entry *to)
{
	for (size_t i = 0; i < from->rule_count; i++) {
		struct export_rule *rule = &from->rules[i];

		if (rule->mountpoint && strcmp(rule->mountpoint, from->path) == 0) {
			free(rule->mountpoint);
			rule->mountpoint = must_strdup(to->path);
		}
		insert_rule(to, rule);
	}
	free(from->rules);
	free(from->path);
}

void export_table_resolve_paths(struct export_table *table,
				char *(*real_path)(const char *path, void *context), void *context,
				struct export_diagnostics *diagnostics)
{
	struct export_table resolved = { .next_serial = table->next_serial };

	for (size_t i = 0; i < table->count; i++) {
		struct export_entry *entry = &table->exports[i];
		char *real = real_path(entry->path, context);

		move_rules(entry, find_or_add(&resolved, real ? real : entry->path));
		free(real);
	}
	for (size_t i = 0; i < resolved.count; i++)
		drop_duplicates(&resolved.exports[i], diagnostics);
	free(table->exports);
	*table = resolved;
}

void export_table_free(struct export_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < table->count; i++) {
		struct export_entry *entry = &table->exports[i];

		for (size_t j = 0; j < entry->rule_count; j++)
			export_rule_clear(&entry->rules[j]);
		free(entry->rules);
		free(entry->path);
	}
	free(table->exports);
	free(table);
}
