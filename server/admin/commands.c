#include "server/admin/commands.h"

#include <stdlib.h>
#include <string.h>

#include "server/admin/endpoint.h"
#include "server/admin/stats.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/base/state_file.h"
#include "server/base/text.h"
#include "server/exports/render.h"
#include "server/protocols/mount/list.h"

enum {
	LISTED_BUCKETS_MAX = 65536
};

/* Frees `text`. Each line is escaped, which also makes it the valid UTF-8 that JSON needs. */
static json_t *answer(const char *key, char *text)
{
	size_t size = (strlen(text) + 4) * sizeof("\\xNN");
	char *safe = must_calloc(size, 1);
	size_t used = 0;

	for (char *rest = text; rest && *rest;) {
		text_escape(safe + used, size - used, strsep(&rest, "\n"));
		used += strlen(safe + used);
		safe[used++] = '\n';
	}

	json_t *object = must(json_pack("{s:s}", key, safe));

	free(safe);
	free(text);
	return object;
}

static json_t *misuse(char *message)
{
	json_t *object = answer("error", message);

	json_object_set_new(object, "misuse", json_true());
	return object;
}

json_t *command_error(const char *message)
{
	return answer("error", must_strdup(message));
}

json_t *command_misuse(const char *message)
{
	return misuse(must_strdup(message));
}

json_t *command_restart_answer(char *failure)
{
	if (!failure)
		return answer("text", must_strdup(""));

	char *text =
		must_format("not restarted, and the former daemon goes on serving: %s", failure);

	if (text[strlen(text) - 1] == '\n')
		text[strlen(text) - 1] = '\0';
	log_error("%s", text);
	free(failure);
	return answer("error", text);
}

/* An answer that is written as a stream of lines. */
struct lines {
	FILE *out;
	char *text;
	size_t size;
	bool succeeded;
};

static FILE *lines_open(struct lines *lines)
{
	return lines->out = must(open_memstream(&lines->text, &lines->size));
}

static char *lines_close(struct lines *lines)
{
	fclose(lines->out);
	return must(lines->text);
}

/* A step that failed comes first, so that the error does not begin with the other's success. */
static json_t *answer_of_steps(struct lines *first, struct lines *second)
{
	char *texts[] = { lines_close(first), lines_close(second) };
	bool swapped = first->succeeded && !second->succeeded;
	char *text = must_format("%s%s", texts[swapped], texts[!swapped]);

	free(texts[0]);
	free(texts[1]);
	return answer(first->succeeded && second->succeeded ? "text" : "error", text);
}

static json_t *stats(struct daemon *daemon, const char *const *arguments)
{
	struct report report;
	struct section top = report_begin(&report, false);

	(void)arguments;
	stats_gather(&top, daemon);
	return must(json_pack("{s:o}", "stats", report_as_json(&report)));
}

static json_t *health(struct daemon *daemon, const char *const *arguments)
{
	json_t *object = stats(daemon, arguments);

	json_object_set_new(object, "endpoint", endpoint_describe(daemon));
	return object;
}

/* Parses a number from 1 to `most`. Returns NULL on success, or else the error to answer with. */
static json_t *read_count(const char *text, uint32_t most, uint32_t *count)
{
	uint64_t number;

	if (!text_to_size(text, &number) || number < 1 || number > most)
		return misuse(
			must_format("\"%s\" is no number of buckets: give 1 to %u", text, most));
	*count = (uint32_t)number;
	return NULL;
}

static json_t *drc(struct daemon *daemon, const char *const *arguments)
{
	uint32_t hottest = 0;
	json_t *refusal = read_count(arguments[0], LISTED_BUCKETS_MAX, &hottest);

	if (refusal)
		return refusal;

	struct report report;
	struct section top = report_begin(&report, false);

	stats_cache_put(&top, daemon->drc, hottest);
	return must(json_pack("{s:o}", "stats", report_as_json(&report)));
}

static json_t *live_settings(struct daemon *daemon)
{
	struct settings settings = daemon_settings(daemon);
	json_t *object = must(json_object());

	for (const struct setting *setting = setting_table; !setting->flag_only; setting++) {
		char *value = setting->live ? setting_show(setting, &settings) : NULL;

		if (value)
			json_object_set_new(object, setting->name, json_string(value));
		free(value);
	}
	return object;
}

static json_t *heat(struct daemon *daemon, const char *const *arguments)
{
	uint32_t cells = 0;
	json_t *refusal = read_count(arguments[0], LISTED_BUCKETS_MAX, &cells);

	if (refusal)
		return refusal;

	json_t *object = stats(daemon, NULL);

	json_object_set_new(object, "heat", stats_cache_heat(daemon->drc, cells));
	json_object_set_new(object, "settings", live_settings(daemon));
	return object;
}

static json_t *get(struct daemon *daemon, const char *const *arguments)
{
	struct settings settings = daemon_settings(daemon);
	struct lines lines;

	(void)arguments;
	settings_print(&settings, lines_open(&lines));
	return answer("text", lines_close(&lines));
}

static json_t *change(struct daemon *daemon, const char *name, const char *value, bool save)
{
	const struct setting *setting = setting_named(name);
	struct settings values = { 0 };

	if (!setting || setting->flag_only)
		return misuse(must_format("there is no setting \"%s\": `get` lists them", name));
	if (!setting->live)
		return misuse(must_format("%s cannot change while serving: restart with --%s, or "
					  "with a line for it in the settings file",
					  name, name));

	char *problem = setting_apply(setting, &values, value);

	if (problem)
		return misuse(problem);

	struct lines changing;
	struct lines saving;
	FILE *out = lines_open(&saving);

	changing.succeeded = daemon_change_setting(daemon, setting, &values, lines_open(&changing));
	saving.succeeded =
		!save || !changing.succeeded || daemon_save_setting(daemon, setting, &values, out);
	return answer_of_steps(&changing, &saving);
}

static json_t *set(struct daemon *daemon, const char *const *arguments)
{
	return change(daemon, arguments[0], arguments[1], false);
}

static json_t *set_and_save(struct daemon *daemon, const char *const *arguments)
{
	if (strcmp(arguments[0], "--save") != 0)
		return command_misuse("write it as: shardnfsctl set [--save] NAME VALUE");
	return change(daemon, arguments[1], arguments[2], true);
}

static json_t *exports(struct daemon *daemon, const char *const *arguments)
{
	struct exports_view view = exports_view(daemon->exports);
	char *text = export_render_table(view.table);

	(void)arguments;
	exports_view_close(&view);
	return answer("text", text);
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

	json_t *object = answer("text", lines_close(&lines));

	state_file_put_field(lines_open(&lines), file ? file : "");
	json_object_set_new(object, "file", json_string(lines_close(&lines)));
	free(lines.text);
	free(file);
	return object;
}

static json_t *exportfs(struct daemon *daemon, const char *const *arguments)
{
	uint64_t change;

	if (strcmp(arguments[0], "list") == 0)
		return exports_for_exportfs(daemon);
	if (!text_to_choice("keep|add|reread", arguments[0], &change))
		return command_misuse("exportfs takes list, keep, add or reread");
	daemon_change_exports(daemon, (enum exports_change)change);
	return answer("text", must_strdup(""));
}

/* A mistake in one of the two files does not keep the other from being reloaded. */
static json_t *reload(struct daemon *daemon, const char *const *arguments)
{
	struct lines of_exports;
	struct lines of_settings;

	(void)arguments;
	of_exports.succeeded = daemon_reload_exports(daemon, lines_open(&of_exports));
	of_settings.succeeded = daemon_reload_settings(daemon, lines_open(&of_settings));
	return answer_of_steps(&of_exports, &of_settings);
}

/* The next daemon gives the answer, unless there is an error. */
static json_t *restart(struct daemon *daemon, const char *const *arguments)
{
	char *problem = daemon_prepare_restart(daemon);

	(void)arguments;
	return problem ? command_restart_answer(problem) : json_null();
}

static json_t *not_an_address(const char *text)
{
	return misuse(must_format("\"%s\" is not an address: give the client's, in numbers", text));
}

static json_t *why(struct daemon *daemon, const char *const *arguments)
{
	struct address address;

	if (!address_parse(arguments[0], &address))
		return not_an_address(arguments[0]);
	if (arguments[1][0] != '/')
		return misuse(must_format(
			"\"%s\" is not an absolute path: give it as a client would", arguments[1]));
	return answer("text", exports_explain(daemon->exports, &address, arguments[1],
					      serves_nfs_version(&daemon->settings, 4)));
}

static json_t *forget(struct daemon *daemon, const char *const *arguments)
{
	if (arguments[0][0] != '/')
		return misuse(
			must_format("\"%s\" is not an absolute path: give the disk's mount point",
				    arguments[0]));

	char *path = must_strdup(arguments[0]);

	path_tidy(path);

	enum fsal_error error = handles_forget_disk(daemon->handles, path);

	free(path);
	if (error == FSAL_NOENT)
		return answer("error",
			      must_format("no absent disk is waited for at %s: `stats` lists "
					  "those that are",
					  arguments[0]));
	if (error)
		return answer("error", must_format("cannot write to %s, so the disk is waited for "
						   "again after a restart",
						   daemon->state_dir.path));
	return answer("text", must_strdup(""));
}

static bool print_mount(void *out, const struct address *client, struct span path)
{
	char *text = must_format("%.*s", (int)path.length, (const char *)path.data);

	fprintf(out, "%s ", address_show(client).text);
	export_write_word(out, text);
	fputc('\n', out);
	free(text);
	return true;
}

/* The line begins as that of a mount does. */
static void print_nfs4_client(void *out, const struct nfs4_listed_client *client)
{
	fprintf(out, "%s ", address_show(&client->identity->address).text);
	export_write_word(out, client->path);
	fprintf(out, " vers=4.%u opens=%u delegations=%u lease=%s name=",
		client->identity->minor_version, client->opens, client->delegations,
		client->has_lapsed ? "lapsed" : "current");
	export_write_word(out, client->identity->name[0] ? client->identity->name : "-");
	fputc('\n', out);
}

static json_t *clients(struct daemon *daemon, const char *const *arguments)
{
	struct lines lines;

	(void)arguments;
	mount_list_each(daemon->mountd.mounts, print_mount, lines_open(&lines));
	nfs4_each_client(daemon->nfs4, print_nfs4_client, lines.out);
	return answer("text", lines_close(&lines));
}

static json_t *locks(struct daemon *daemon, const char *const *arguments)
{
	(void)arguments;
	return answer("text", locks_text(daemon->state));
}

static json_t *clear_locks(struct daemon *daemon, const char *const *arguments)
{
	struct address address;
	unsigned count;

	if (strcmp(arguments[0], "clear") != 0)
		return command_misuse("write it as: shardnfsctl locks [clear ADDRESS]");
	if (!address_parse(arguments[1], &address))
		return not_an_address(arguments[1]);
	if (!locks_revoke(daemon->state, &address, &count))
		return answer("error", must_format("cannot write to %s, so the locks of %s stay: "
						   "it could reclaim them after a restart",
						   daemon->state_dir.path, arguments[1]));
	if (!count)
		return answer("error", must_format("%s has no locks: `locks` lists those who have",
						   arguments[1]));
	log_info("the locks of %s are cleared", arguments[1]);
	return answer("text", must_strdup(""));
}

static const struct command {
	const char *name;
	json_t *(*run)(struct daemon *daemon, const char *const *arguments);
	size_t argument_count;
	bool may_block;
} commands[] = {
	{ "clients", clients, 0, false },  { "drc", drc, 1, false },
	{ "exports", exports, 0, false },  { "get", get, 0, false },
	{ "heat", heat, 1, false },        { "locks", locks, 0, false },
	{ "locks", clear_locks, 2, true }, { "reload", reload, 0, true },
	{ "set", set, 2, false },          { "set", set_and_save, 3, true },
	{ "stats", stats, 0, false },      { "why", why, 2, true },
	{ "forget", forget, 1, true },     { "restart", restart, 0, true },
	{ "exportfs", exportfs, 1, true }, { "health", health, 0, false },
};

static const struct command *find_command(const char *const *words, size_t count)
{
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (strcmp(commands[i].name, words[0]) == 0 &&
		    commands[i].argument_count == count - 1)
			return &commands[i];
	return NULL;
}

bool command_may_block(const char *const *words, size_t count)
{
	const struct command *command = find_command(words, count);

	return command && command->may_block;
}

json_t *command_run(struct daemon *daemon, const char *const *words, size_t count)
{
	const struct command *command = find_command(words, count);

	if (!command)
		return misuse(must_format("this daemon has no command \"%s\" with %zu arguments",
					  words[0], count - 1));
	return command->run(daemon, words + 1);
}
