#include "server/admin/commands.h"

#include <stdlib.h>
#include <string.h>

#include "server/admin/endpoint.h"
#include "server/admin/handlers.h"
#include "server/admin/stats.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/base/text.h"

enum {
	LISTED_BUCKETS_MAX = 65536
};

json_t *command_restart_answer(char *failure)
{
	if (!failure)
		return answer_text(must_strdup(""));

	char *text =
		must_format("not restarted, and the former daemon goes on serving: %s", failure);

	if (text[strlen(text) - 1] == '\n')
		text[strlen(text) - 1] = '\0';
	log_error("%s", text);
	free(failure);
	return answer_error(text);
}

/* A step that failed comes first, so that the error does not begin with the other's success. */
static json_t *answer_of_steps(struct lines *first, struct lines *second)
{
	char *texts[] = { lines_close(first), lines_close(second) };
	bool swapped = first->succeeded && !second->succeeded;
	char *text = must_format("%s%s", texts[swapped], texts[!swapped]);

	free(texts[0]);
	free(texts[1]);
	return (first->succeeded && second->succeeded ? answer_text : answer_error)(text);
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
		return answer_misuse(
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

static json_t *value_of(const struct setting *setting, const struct settings *settings)
{
	bool is_list;
	struct text_list values = setting_values(setting, settings, &is_list);
	json_t *value =
		is_list ? must(json_array()) : answer_name(values.count ? values.items[0] : NULL);

	for (size_t i = 0; is_list && i < values.count; i++)
		json_array_append_new(value, answer_name(values.items[i]));
	text_list_clear(&values);
	return value;
}

static json_t *get(struct daemon *daemon, const char *const *arguments)
{
	struct settings settings = daemon_settings(daemon);
	json_t *values = must(json_object());
	struct lines lines;

	(void)arguments;
	for (const struct setting *setting = setting_table; !setting->flag_only; setting++)
		json_object_set_new(values, setting->name, value_of(setting, &settings));
	settings_print(&settings, lines_open(&lines));
	return answer_with_json(lines_close(&lines), values);
}

static json_t *change(struct daemon *daemon, const char *name, const char *value, bool save)
{
	const struct setting *setting = setting_named(name);
	struct settings values = { 0 };

	if (!setting || setting->flag_only)
		return answer_misuse(
			must_format("there is no setting \"%s\": `get` lists them", name));
	if (!setting->live)
		return answer_misuse(
			must_format("%s cannot change while serving: restart with --%s, or "
				    "with a line for it in the settings file",
				    name, name));

	char *problem = setting_apply(setting, &values, value);

	if (problem)
		return answer_misuse(problem);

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

static json_t *reload_keys(struct daemon *daemon, const char *const *arguments)
{
	struct lines lines;
	bool is_reloaded = daemon_reload_keys(daemon, lines_open(&lines));

	(void)arguments;
	return (is_reloaded ? answer_text : answer_error)(lines_close(&lines));
}

/* A mistake in one file does not keep the others from being reloaded. */
static json_t *reload(struct daemon *daemon, const char *const *arguments)
{
	struct lines of_exports;
	struct lines of_settings;
	bool has_keys = daemon_reload_keys(daemon, lines_open(&of_settings));

	(void)arguments;
	of_exports.succeeded = daemon_reload_exports(daemon, lines_open(&of_exports));
	of_settings.succeeded = daemon_reload_settings(daemon, of_settings.out) && has_keys;
	return answer_of_steps(&of_exports, &of_settings);
}

/* The next daemon gives the answer, unless there is an error. */
static json_t *restart(struct daemon *daemon, const char *const *arguments)
{
	char *problem = daemon_prepare_restart(daemon);

	(void)arguments;
	return problem ? command_restart_answer(problem) : json_null();
}

static json_t *forget(struct daemon *daemon, const char *const *arguments)
{
	if (arguments[0][0] != '/')
		return answer_misuse(
			must_format("\"%s\" is not an absolute path: give the disk's mount point",
				    arguments[0]));

	char *path = must_strdup(arguments[0]);

	path_tidy(path);

	enum fsal_error error = handles_forget_disk(daemon->handles, path);

	free(path);
	if (error == FSAL_NOENT)
		return answer_error(must_format("no absent disk is waited for at %s: `stats` lists "
						"those that are",
						arguments[0]));
	if (error)
		return answer_error(must_format("cannot write to %s, so the disk is waited for "
						"again after a restart",
						daemon->state_dir.path));
	return answer_text(must_strdup(""));
}

static json_t *clear_locks(struct daemon *daemon, const char *const *arguments)
{
	struct address address;
	unsigned count;

	if (strcmp(arguments[0], "clear") != 0)
		return command_misuse("write it as: shardnfsctl locks [clear ADDRESS]");
	if (!address_parse(arguments[1], &address))
		return answer_misuse(must_format(
			"\"%s\" is not an address: give the client's, in numbers", arguments[1]));
	if (!locks_revoke(daemon->state, &address, &count))
		return answer_error(must_format("cannot write to %s, so the locks of %s stay: "
						"it could reclaim them after a restart",
						daemon->state_dir.path, arguments[1]));
	if (!count)
		return answer_error(
			must_format("%s has no locks: `locks` lists those who have", arguments[1]));
	log_info("the locks of %s are cleared", arguments[1]);
	return answer_text(must_strdup(""));
}

/* clang-format off */
static const struct command {
	const char *name;
	command_handler *run;
	size_t fewest_arguments;
	size_t most_arguments;
	bool may_block;
} commands[] = {
	{ "clients", command_clients, 0, 1, false },
	{ "drc", drc, 1, 1, false },
	{ "exportfs", command_exportfs, 1, 1, true },
	{ "exports", command_exports, 0, 0, false },
	{ "files", command_files, 3, 3, false },
	{ "forget", forget, 1, 1, true },
	{ "get", get, 0, 0, false },
	{ "handover", command_handover, 0, 0, true },
	{ "health", health, 0, 0, false },
	{ "heat", heat, 1, 1, false },
	{ "locks", command_locks, 0, 0, false },
	{ "locks", clear_locks, 2, 2, true },
	{ "reload", reload, 0, 0, true },
	{ "reload-keys", reload_keys, 0, 0, true },
	{ "restart", restart, 0, 0, true },
	{ "role", command_role, 0, 0, false },
	{ "set", set, 2, 2, false },
	{ "set", set_and_save, 3, 3, true },
	{ "stats", stats, 0, 0, false },
	{ "trace", command_trace, 2, 12, true },
	{ "why", command_why, 2, 3, true },
};

/* A standby has only these. */
static const struct command standby_commands[] = {
	{ "get", get, 0, 0, false },
	{ "handover", command_handover, 0, 0, true },
	{ "reload", command_reload_standby, 0, 0, true },
	{ "restart", restart, 0, 0, true },
	{ "role", command_role, 0, 0, false },
	{ "stats", stats, 0, 0, false },
};
/* clang-format on */

static const struct command *find_in(const struct command *table, size_t rows,
				     const char *const *words, size_t count)
{
	for (const struct command *each = table; each < table + rows; each++)
		if (strcmp(each->name, words[0]) == 0 && count > each->fewest_arguments &&
		    count - 1 <= each->most_arguments)
			return each;
	return NULL;
}

static const struct command *find_command(const char *const *words, size_t count)
{
	return find_in(commands, COUNT_OF(commands), words, count);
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
		return answer_misuse(
			must_format("this daemon has no command \"%s\" with %zu arguments",
				    words[0], count - 1));
	if (daemon->failover.is_standby)
		command = find_in(standby_commands, COUNT_OF(standby_commands), words, count);
	return command ? command->run(daemon, words + 1)
		       : command_error("this daemon is a standby, and serves nothing: ask the "
				       "active one");
}
