/* The commands that list the exports, and that shardnfs-exportfs uses. */
#include <stdlib.h>
#include <string.h>

#include "server/admin/handlers.h"
#include "server/base/memory.h"
#include "server/base/state_file.h"
#include "server/base/text.h"
#include "server/exports/render.h"

static json_t *describe_rule(const struct export_entry *entry, const struct export_rule *rule)
{
	char *options = export_render_options(entry, rule);
	json_t *described =
		must(json_pack("{s:o s:o s:o s:o}", "path", answer_name(entry->path), "client",
			       answer_name(rule->client_text), "options", answer_name(options),
			       "origin", answer_name(rule->origin)));

	free(options);
	return described;
}

json_t *command_exports(struct daemon *daemon, const char *const *arguments)
{
	struct exports_view view = exports_view(daemon->exports);
	const struct export_table *table = view.table;
	char *text = export_render_table(table);
	json_t *rules = must(json_array());

	(void)arguments;
	for (size_t i = 0; i < table->count; i++)
		for (size_t j = 0; j < table->exports[i].rule_count; j++)
			json_array_append_new(rules, describe_rule(&table->exports[i],
								   &table->exports[i].rules[j]));
	exports_view_close(&view);
	return answer_with_json(text, rules);
}

/* The text has the rules as they were written. The file's name is escaped as in a state file. */
static json_t *exports_for_exportfs(struct daemon *daemon)
{
	struct exports_view view = exports_view(daemon->exports);
	char *file = daemon_exports_file(&daemon->settings);
	struct lines lines;
	struct export_listed *all = export_table_list(view.table);

	lines_open(&lines);
	for (const struct export_listed *each = all; each->rule; each++)
		export_write_line(lines.out, each->path, each->rule->written);
	free(all);
	exports_view_close(&view);

	json_t *object = answer_text(lines_close(&lines));

	state_file_put_field(lines_open(&lines), file ? file : "");
	json_object_set_new(object, "file", json_string(lines_close(&lines)));
	free(lines.text);
	free(file);
	return object;
}

json_t *command_exportfs(struct daemon *daemon, const char *const *arguments)
{
	uint64_t change;

	if (strcmp(arguments[0], "list") == 0)
		return exports_for_exportfs(daemon);
	if (!text_to_choice("keep|add|reread", arguments[0], &change))
		return command_misuse("exportfs takes list, keep, add or reread");
	daemon_change_exports(daemon, (enum exports_change)change);
	return answer_text(must_strdup(""));
}
