/* An input is an exports file. What is read of it must read back the same once it is rendered. */
#include <stdlib.h>
#include <string.h>

#include "server/exports/audit.h"
#include "server/exports/clients/client.h"
#include "server/exports/clients/match.h"
#include "server/exports/exports.h"
#include "server/exports/file/file.h"
#include "server/exports/render.h"
#include "tests/fuzz/target.h"
#include "tests/support/unit/mock_resolver.h"

static bool accepted;
static bool refused;
static bool matched;
static bool certified;

static void ensure_same_rule(const struct export_entry *a, const struct export_entry *b, size_t i)
{
	char *a_options = export_render_options(a, &a->rules[i]);
	char *b_options = export_render_options(b, &b->rules[i]);

	ensure(strcmp(a->rules[i].client_text, b->rules[i].client_text) == 0);
	ensure(strcmp(a_options, b_options) == 0);
	ensure(memcmp(a->rules[i].options.rights, b->rules[i].options.rights,
		      sizeof(a->rules[i].options.rights)) == 0);
	free(a_options);
	free(b_options);
}

static void ensure_round_trip(const struct export_table *table)
{
	struct export_diagnostics said = { 0 };
	char *text = export_render_table(table);
	struct export_table *copy = export_text_read("copy", text, strlen(text), &said);

	ensure(is_safe_to_show(text));
	ensure(!said.errors && copy->count == table->count);
	for (size_t i = 0; i < table->count; i++) {
		const struct export_entry *entry = &table->exports[i];

		ensure(strcmp(entry->path, copy->exports[i].path) == 0);
		ensure(entry->rule_count == copy->exports[i].rule_count);
		for (size_t j = 0; j < entry->rule_count; j++)
			ensure_same_rule(entry, &copy->exports[i], j);
	}
	export_table_free(copy);
	export_diagnostics_clear(&said);
	free(text);
}

static void ensure_sound(const struct export_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct export_entry *entry = &table->exports[i];

		ensure(entry->path[0] == '/' && !strstr(entry->path, "//") &&
		       !strstr(entry->path, "/../"));
		ensure(entry->rule_count && export_table_find(table, entry->path) == entry);
	}
}

static void match_peers(const struct export_entry *entry)
{
	static const char *const peers[] = { "203.0.113.1", "198.51.100.6", "2001:db8:a::1",
					     "127.0.0.1" };

	for (size_t i = 0; i < COUNT_OF(peers); i++) {
		const struct export_rule *hasty;
		const struct export_rule *rule;
		struct address peer;

		address_parse(peers[i], &peer);

		enum export_match at_once = export_match(entry, &peer, false, &hasty);
		enum export_match match = export_match(entry, &peer, true, &rule);

		ensure(match != EXPORT_MATCH_WOULD_BLOCK);
		ensure(at_once == EXPORT_MATCH_WOULD_BLOCK || hasty == rule);
		matched |= match == EXPORT_MATCH;
	}
}

static void match_certificates(const struct export_entry *entry)
{
	for (size_t i = 0; i < entry->rule_count; i++) {
		const struct export_client *client = entry->rules[i].client;

		if (client->kind == EXPORT_CLIENT_CERTIFICATE)
			certified |= export_client_has_certificate(client, "ash.home.test\nash\n");
	}
}

static void run(struct input input)
{
	struct export_diagnostics said = { 0 };
	struct export_table *table =
		export_text_read("exports", (const char *)input.bytes, input.size, &said);

	mock_resolver_install();
	accepted |= table->count && !said.errors;
	refused |= said.errors > 0;
	ensure_sound(table);
	ensure_round_trip(table);
	export_aliases_free(exports_resolve(table, &said));
	ensure_sound(table);
	for (size_t i = 0; i < table->count; i++) {
		match_peers(&table->exports[i]);
		match_certificates(&table->exports[i]);
	}
	export_table_audit(table, NULL, &said);
	for (size_t i = 0; i < said.count; i++)
		free(export_diagnostic_text(&said.items[i]));
	export_table_free(table);
	export_diagnostics_clear(&said);
}

static const char *unreached(void)
{
	return !accepted    ? "a sound file"
	       : !refused   ? "a mistake"
	       : !matched   ? "a client that matches"
	       : !certified ? "a certificate that matches"
			    : NULL;
}

const struct fuzz_target exports_target = { "exports", NULL, run, unreached };
