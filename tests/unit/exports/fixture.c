#include "tests/unit/exports/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/text.h"
#include "server/exports/render.h"
#include "tests/support/unit/mock_resolver.h"

enum {
	TEXT_MAX = 8192
};

struct export_table *table;
struct export_diagnostics diagnostics;

void forget_table(void)
{
	export_table_free(table);
	table = NULL;
	export_diagnostics_clear(&diagnostics);
}

TCase *exports_case(Suite *suite, const char *name)
{
	TCase *added = test_case(suite, name);

	tcase_add_checked_fixture(added, mock_resolver_install, forget_table);
	return added;
}

void given(const char *text)
{
	forget_table();
	table = export_text_read("f", text, strlen(text), &diagnostics);
}

enum export_match match_peer(const char *path, const char *peer, bool may_block,
			     const struct export_rule **rule)
{
	const struct export_entry *entry = export_table_find(table, path);
	struct address address;

	if (!entry || !address_parse(peer, &address))
		ck_abort_msg("%s is not exported, or %s is no address", path, peer);
	return export_match(entry, &address, may_block, rule);
}

const char *matched_client(const char *path, const char *peer)
{
	const struct export_rule *rule;

	return match_peer(path, peer, true, &rule) == EXPORT_MATCH ? rule->client_text : "no one";
}

const char *grants(void)
{
	static char text[TEXT_MAX];
	FILE *out = must(fmemopen(text, sizeof(text), "w"));

	text[0] = '\0';
	for (size_t i = 0; i < table->count; i++) {
		const struct export_entry *entry = &table->exports[i];

		for (size_t j = 0; j < entry->rule_count; j++) {
			struct export_rights sys = entry->rules[j].options.rights[EXPORT_AUTH_SYS];
			const char *mode = sys.writable ? "rw" : "ro";

			fprintf(out, "%s %s %s;", entry->path, entry->rules[j].client_text,
				sys.allowed ? mode : "denied");
		}
	}
	fclose(out);
	return text;
}

const char *diagnostics_text(void)
{
	static char text[TEXT_MAX];
	FILE *out = must(fmemopen(text, sizeof(text), "w"));

	text[0] = '\0';
	for (size_t i = 0; i < diagnostics.count; i++) {
		char *line = export_diagnostic_text(&diagnostics.items[i]);

		fprintf(out, "%s\n", line);
		free(line);
	}
	fclose(out);
	return text;
}

void assert_has_text(const char *text, const char *part)
{
	ck_assert_msg(strstr(text, part), "\"%s\" is not in \"%s\"", part, text);
}

void assert_one_diagnostic(const char *start, const char *part)
{
	const char *text = diagnostics_text();

	ck_assert_msg(diagnostics.count == 1 && strncmp(text, start, strlen(start)) == 0,
		      "expected one \"%s\", got \"%s\"", start, text);
	assert_has_text(text, part);
}

static bool same_options(const struct export_options *a, const struct export_options *b)
{
	return memcmp(a->rights, b->rights, sizeof(a->rights)) == 0 && a->anonuid == b->anonuid &&
	       a->anongid == b->anongid && a->secure == b->secure && a->async == b->async &&
	       a->crossmnt == b->crossmnt && a->nohide == b->nohide &&
	       a->nordirplus == b->nordirplus && a->insecure_locks == b->insecure_locks &&
	       strcmp(a->fsid, b->fsid) == 0 && a->transports == b->transports &&
	       memcmp(a->flavors, b->flavors, sizeof(a->flavors)) == 0;
}

static void assert_same_exports(const struct export_entry *a, const struct export_entry *b)
{
	ck_assert_str_eq(a->path, b->path);
	ck_assert_uint_eq(a->rule_count, b->rule_count);
	for (size_t i = 0; i < a->rule_count; i++) {
		ck_assert_str_eq(a->rules[i].client_text, b->rules[i].client_text);
		ck_assert_pstr_eq(a->rules[i].mountpoint, b->rules[i].mountpoint);
		ck_assert_msg(same_options(&a->rules[i].options, &b->rules[i].options),
			      "the options of %s for %s differ", a->path, a->rules[i].client_text);
	}
}

void assert_same_tables(const struct export_table *a, const struct export_table *b)
{
	ck_assert_uint_eq(a->count, b->count);
	for (size_t i = 0; i < a->count; i++)
		assert_same_exports(&a->exports[i], &b->exports[i]);
}

void assert_round_trip(void)
{
	struct export_diagnostics again = { 0 };
	char *text = export_render_table(table);
	struct export_table *copy = export_text_read("copy", text, strlen(text), &again);
	char escaped[TEXT_MAX];

	ck_assert_msg(again.errors == 0, "cannot read back \"%.1000s\"", text);
	assert_same_tables(table, copy);
	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");

		text_escape(escaped, sizeof(escaped), line);
		ck_assert_str_eq(escaped, line);
	}
	export_table_free(copy);
	export_diagnostics_clear(&again);
	free(text);
}

void put_file(const char *directory, const char *name, const char *text)
{
	char *path = must_format("%s/%s", directory, name);
	FILE *file = fopen(path, "we");

	ck_assert_msg(file, "cannot create %s", path);
	fputs(text, file);
	ck_assert_int_eq(fclose(file), 0);
	free(path);
}
