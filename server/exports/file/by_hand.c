#include "server/exports/file/by_hand.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/state_file.h"
#include "server/exports/clients/client.h"
#include "server/exports/exports.h"
#include "server/exports/file/file.h"
#include "server/exports/render.h"

#define ORIGIN "exportfs"

enum {
	FILE_VERSION = 1,
	BOOT_LINE_MAX = 64,
};

static void append(struct by_hand *by_hand, const char *path, const char *written)
{
	by_hand->changes =
		must_resize(by_hand->changes, by_hand->count + 1, sizeof(*by_hand->changes));
	by_hand->changes[by_hand->count++] =
		(struct by_hand_change){ must_strdup(path), must_strdup(written) };
}

static void clear_change(struct by_hand_change *change)
{
	free(change->path);
	free(change->written);
}

void by_hand_clear(struct by_hand *by_hand)
{
	for (size_t i = 0; i < by_hand->count; i++)
		clear_change(&by_hand->changes[i]);
	free(by_hand->changes);
	*by_hand = (struct by_hand){ 0 };
}

/* The first line is the boot id, which ends in a newline. */
bool by_hand_read(struct by_hand *by_hand, const struct state_dir *state)
{
	char boot[BOOT_LINE_MAX] = "";

	if (state->fd < 0 || !state_dir_has(state, BY_HAND_FILE))
		return true;
	state_dir_read_boot_id(boot, sizeof(boot) - 1);

	char *body =
		state_file_read_advising(state, BY_HAND_FILE, FILE_VERSION,
					 "what exportfs has changed is lost: run `exportfs -r`");

	if (!body)
		return false;
	for (char *rest = strncmp(body, boot, strlen(boot)) == 0 ? body + strlen(boot) : NULL;
	     rest;) {
		char *line = strsep(&rest, "\n");
		const char *path = state_file_take_field(&line);
		const char *written = state_file_take_field(&line);

		if (written)
			append(by_hand, path, written);
	}
	free(body);
	return true;
}

/* A removal needs no room on the disk. */
static bool remove_file(const struct state_dir *state)
{
	if (state_dir_remove(state, BY_HAND_FILE))
		return true;
	log_error("cannot remove %s/" BY_HAND_FILE ": %s", state->path, strerror(errno));
	return false;
}

bool by_hand_write(const struct by_hand *by_hand, const struct state_dir *state)
{
	char boot[BOOT_LINE_MAX] = "";
	char *body;
	size_t size;

	if (!by_hand->count)
		return remove_file(state);

	FILE *out = must(open_memstream(&body, &size));

	state_dir_read_boot_id(boot, sizeof(boot) - 1);
	fputs(boot, out);
	for (size_t i = 0; i < by_hand->count; i++) {
		state_file_put_field(out, by_hand->changes[i].path);
		fputc(' ', out);
		state_file_put_field(out, by_hand->changes[i].written);
		fputc('\n', out);
	}
	fclose(out);

	bool written = state_file_write(state, BY_HAND_FILE, FILE_VERSION, must(body));

	free(body);
	return written;
}

static bool client_of(const struct by_hand_change *change, struct export_client *client)
{
	struct export_diagnostics ignored = { 0 };
	char *name = must(strndup(change->written, strcspn(change->written, "(")));
	bool parsed = export_client_parse(
		name, client, &(struct export_reporter){ &ignored, { .file = ORIGIN } });

	export_diagnostics_clear(&ignored);
	free(name);
	return parsed;
}

static void forget(struct by_hand *by_hand, const char *path, const struct export_rule *rule)
{
	for (size_t i = 0; i < by_hand->count; i++) {
		struct by_hand_change change = by_hand->changes[i];
		struct export_client client;

		if (strcmp(change.path, path) != 0 || !client_of(&change, &client) ||
		    !export_client_same(&client, rule->client))
			continue;
		memmove(&by_hand->changes[i], &by_hand->changes[i + 1],
			(--by_hand->count - i) * sizeof(change));
		clear_change(&change);
		return;
	}
}

void by_hand_add(struct by_hand *by_hand, const char *path, const struct export_rule *rule)
{
	forget(by_hand, path, rule);
	append(by_hand, path, rule->written);
}

void by_hand_withdraw(struct by_hand *by_hand, const char *path, const struct export_rule *rule)
{
	forget(by_hand, path, rule);
	append(by_hand, path, rule->client_text);
}

void by_hand_forget(struct by_hand *by_hand, const struct export_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		for (size_t j = 0; j < table->exports[i].rule_count; j++)
			forget(by_hand, table->exports[i].path, &table->exports[i].rules[j]);
}

/* The line is in no file, so its numbers would only mislead. */
static void drop_positions(struct export_table *table, struct export_diagnostics *diagnostics,
			   size_t first)
{
	for (size_t i = first; i < diagnostics->count; i++)
		diagnostics->items[i].place.line = 0;
	if (!table->count)
		return;

	struct export_rule *rule = table->exports->rules;

	rule->place.line = 0;
	free(rule->origin);
	rule->origin = must_strdup(ORIGIN);
}

struct export_table *by_hand_parse(const char *path, const char *written,
				   struct export_diagnostics *diagnostics)
{
	size_t first = diagnostics->count;
	char *line;
	size_t size;
	FILE *out = must(open_memstream(&line, &size));

	export_write_line(out, path, written);
	fclose(out);

	struct export_table *table = export_text_read(ORIGIN, must(line), size, diagnostics);

	free(line);
	drop_positions(table, diagnostics, first);
	export_aliases_free(exports_resolve(table, diagnostics));
	return table;
}

static void withdraw(const struct by_hand_change *change, struct export_table *table,
		     struct export_diagnostics *diagnostics)
{
	struct export_client client;
	const struct export_rule *rule =
		client_of(change, &client) ? export_table_rule(table, change->path, &client) : NULL;

	if (!rule)
		return;
	export_report(
		&(struct export_reporter){ diagnostics, rule->place }, EXPORT_NOTE,
		"`exportfs -u` has withdrawn %s from `%s`: to serve it again, run `exportfs -r`",
		change->path, rule->client_text);
	export_table_remove(table, change->path, &client);
}

void by_hand_apply(const struct by_hand *by_hand, struct export_table *table,
		   struct export_diagnostics *diagnostics)
{
	struct export_table *added = must_calloc(1, sizeof(*added));

	for (size_t i = 0; i < by_hand->count; i++) {
		const struct by_hand_change *change = &by_hand->changes[i];

		if (!strchr(change->written, '(')) {
			withdraw(change, table, diagnostics);
			continue;
		}

		struct export_table *one =
			by_hand_parse(change->path, change->written, diagnostics);

		export_table_merge(added, one, true);
		export_table_finish(added, diagnostics);
		export_table_free(one);
	}
	export_table_merge(table, added, true);
	export_table_finish(table, diagnostics);
	export_table_free(added);
}
