/* The messages that scripts may look for are worded as those of nfs-utils are. */
#include "tools/exportfs/changes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/directory_check.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/exports/clients/client.h"
#include "tools/exportfs/listing.h"
#include "tools/exportfs/options.h"

/* Clears the list, and returns whether it was free of errors. */
static bool report(struct export_diagnostics *diagnostics)
{
	bool is_clean = !diagnostics->errors;

	export_diagnostics_log(diagnostics);
	export_diagnostics_clear(diagnostics);
	return is_clean;
}

/* The export stays all the same, and is served once the directory is there. */
static bool check_directory(const struct export_entry *entry)
{
	int error = directory_check(entry->path);

	if (error == ENOTDIR)
		log_error("%s is not a directory. Remote access will fail", entry->path);
	else if (error)
		log_error("Failed to stat %s: %s", entry->path, strerror(error));
	return !error;
}

static bool needs_directory(const struct export_entry *entry)
{
	for (size_t i = 0; i < entry->rule_count; i++)
		if (!entry->rules[i].mountpoint)
			return true;
	return false;
}

/* Empty unless the client is one host. */
static struct export_host addresses_of(const struct export_client *client)
{
	struct export_host host = { 0 };

	if (client->kind <= EXPORT_CLIENT_HOST)
		export_system_resolver.addresses_of(client->text, &host);
	return host;
}

static bool check_host(const struct export_client *client)
{
	if (client->kind != EXPORT_CLIENT_HOST || addresses_of(client).count)
		return true;
	log_error("Failed to resolve %s", client->text);
	return false;
}

bool changes_export_files(struct server *server, bool only_those, bool verbose)
{
	struct export_diagnostics diagnostics = { 0 };
	struct export_table *files = server_read_files(server, &diagnostics);
	const struct export_table none = { 0 };
	const struct export_table *table = files          ? files
					   : server->file ? &none
							  : server_exports(server);
	bool is_clean = report(&diagnostics);
	struct export_listed *all = export_table_list(table);

	for (const struct export_listed *each = all; each->rule; each++)
		if (check_host(each->rule->client) && verbose)
			listing_announce("exporting", *each);
	for (size_t i = 0; i < table->count; i++)
		is_clean &=
			!needs_directory(&table->exports[i]) || check_directory(&table->exports[i]);
	if (verbose && !table->count)
		log_error("No file systems exported!");
	by_hand_forget(&server->by_hand, table);
	free(all);
	export_table_free(files);
	return server_commit(server, only_those ? "reread" : "add") && is_clean;
}

struct target {
	char *client;
	const char *path;
};

/* An IPv6 address is in square brackets, which are left out. No client stands for all. */
static bool split(const char *text, struct target *target)
{
	const char *colon = strstr(text, ":/");
	const char *bracket = text[0] == '[' ? strchr(text, ']') : NULL;

	if (!colon || strcspn(text, "()") < (size_t)(colon - text)) {
		log_error("Invalid export syntax: %s", text);
		return false;
	}
	target->path = colon + 1;
	if (bracket && bracket < colon && memchr(text, ':', (size_t)(bracket - text)))
		target->client = must_format("%.*s%.*s", (int)(bracket - text - 1), text + 1,
					     (int)(colon - bracket - 1), bracket + 1);
	else
		target->client = colon == text ? must_strdup("*")
					       : must(strndup(text, (size_t)(colon - text)));
	return true;
}

/* Returns a table with the one rule, or NULL. */
static struct export_table *parse(const struct target *target, const char *first,
				  const char *second)
{
	struct export_diagnostics diagnostics = { 0 };
	char *written = must_format("%s(%s%s%s)", target->client, first,
				    first[0] && second[0] ? "," : "", second);
	struct export_table *table = by_hand_parse(target->path, written, &diagnostics);

	free(written);
	for (size_t i = 0; i < diagnostics.count; i++) {
		free(diagnostics.items[i].place.file);
		diagnostics.items[i].place.file =
			must_format("%s:%s", target->client, target->path);
	}
	if (report(&diagnostics))
		return table;
	export_table_free(table);
	return NULL;
}

/* The rule for that very client, or for a host the one that admits it. */
static const struct export_rule *rule_to_start_from(const struct export_table *files,
						    const struct export_entry *wanted)
{
	const struct export_client *client = wanted->rules->client;
	const struct export_entry *entry = export_table_find(files, wanted->path);
	const struct export_rule *rule = export_table_rule(files, wanted->path, client);
	struct export_host host = entry && !rule ? addresses_of(client) : (struct export_host){ 0 };

	for (size_t i = 0; !rule && i < host.count; i++)
		export_match(entry, &(struct address){ .ip = host.addresses[i] }, true, &rule);
	return rule;
}

static bool export_one(struct server *server, const struct request *request,
		       const struct target *target, const struct export_table *files)
{
	struct export_table *table = parse(target, "", "");

	if (!table)
		return false;

	const struct export_rule *start = files ? rule_to_start_from(files, table->exports) : NULL;
	char *defaults = start ? options_as_written(start) : must_strdup("");

	export_table_free(table);
	table = parse(target, defaults, request->options);
	free(defaults);

	bool is_clean = table != NULL;

	if (table && check_host(table->exports->rules->client)) {
		if (request->verbose)
			listing_announce(
				"exporting",
				(struct export_listed){ target->path, table->exports->rules });
		by_hand_add(&server->by_hand, table->exports->path, table->exports->rules);
		is_clean = !needs_directory(table->exports) || check_directory(table->exports);
	}
	export_table_free(table);
	return is_clean;
}

bool changes_export(struct server *server, const struct request *request)
{
	struct export_diagnostics ignored = { 0 };
	struct export_table *files =
		request->ignores_files ? NULL : server_read_files(server, &ignored);
	bool is_clean = true;

	for (char *const *text = request->targets; *text; text++) {
		struct target target = { 0 };

		is_clean &= split(*text, &target) && export_one(server, request, &target, files);
		free(target.client);
	}
	export_diagnostics_clear(&ignored);
	export_table_free(files);
	return server_commit(server, "keep") && is_clean;
}

static bool share_an_address(const struct export_client *a, const struct export_client *b)
{
	struct export_host first = addresses_of(a);
	struct export_host second = first.count ? addresses_of(b) : first;

	for (size_t i = 0; i < first.count; i++)
		for (size_t j = 0; j < second.count; j++)
			if (IN6_ARE_ADDR_EQUAL(&first.addresses[i], &second.addresses[j]))
				return true;
	return false;
}

static void withdraw(struct server *server, struct export_listed listed, bool verbose)
{
	if (verbose)
		listing_announce("unexporting", listed);
	by_hand_withdraw(&server->by_hand, listed.path, listed.rule);
}

/* A host is unexported under each of its names and addresses. */
static bool unexport_one(struct server *server, const struct target *target, bool verbose)
{
	struct export_table *table = parse(target, "", "");

	if (!table)
		return false;

	const struct export_client *client = table->exports->rules->client;
	const struct export_entry *entry =
		export_table_find(server_exports(server), table->exports->path);
	bool found = false;

	for (size_t i = 0; entry && i < entry->rule_count; i++) {
		const struct export_rule *rule = &entry->rules[i];

		if (export_client_same(client, rule->client) ||
		    share_an_address(client, rule->client)) {
			withdraw(server, (struct export_listed){ entry->path, rule }, verbose);
			found = true;
		}
	}
	if (!found)
		log_error("Could not find '%s:%s' to unexport.", target->client, target->path);
	export_table_free(table);
	return found;
}

bool changes_unexport(struct server *server, const struct request *request)
{
	bool is_clean = true;

	for (char *const *text = request->targets; *text; text++) {
		struct target target = { 0 };

		is_clean &=
			split(*text, &target) && unexport_one(server, &target, request->verbose);
		free(target.client);
	}
	return server_commit(server, "keep") && is_clean;
}

bool changes_unexport_all(struct server *server)
{
	struct export_listed *all = export_table_list(server_exports(server));

	for (const struct export_listed *each = all; each->rule; each++)
		withdraw(server, *each, false);
	free(all);
	return server_commit(server, "keep");
}
