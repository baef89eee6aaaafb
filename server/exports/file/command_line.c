/* Builds the table from the directories, --allow and -o on the command line. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/exports/clients/client.h"
#include "server/exports/file/file.h"
#include "server/exports/file/option_parser.h"

struct command_line {
	char *const *directories;
	size_t directory_count;
	struct export_option_parser options;
	const char *written_options;
	struct export_table *table;
	struct export_diagnostics diagnostics;
};

static bool read_options(struct command_line *command, const char *text)
{
	const struct export_reporter reporter = { &command->diagnostics, { .file = "-o" } };
	uint64_t noted = 0;
	const struct export_option_list list = { .text = text, .noted = &noted };

	if (strpbrk(text, "()"))
		return export_parse_error(&reporter,
					  "the options take no parentheses here: write them "
					  "as in `-o rw,async`, and the client after --allow");
	if (!export_option_parser_apply(&command->options, &list, &reporter))
		return false;
	if (command->options.fsid[0] && command->directory_count > 1)
		return export_parse_error(&reporter,
					  "several directories cannot share one fsid: leave it "
					  "out, or give each its own in an exports file");
	return true;
}

static bool allow(struct command_line *command, const char *text,
		  const struct export_reporter *reporter)
{
	struct export_client client;

	if (!export_client_parse(text, &client, reporter))
		return false;
	for (size_t i = 0; i < command->directory_count; i++) {
		const char *path = command->directories[i];
		struct export_rule rule = export_option_parser_make_rule(&command->options, path,
									 &client, &reporter->place);

		rule.written = must_format("%s(%s)", text, command->written_options);
		export_table_add(command->table, path, &rule);
	}
	return true;
}

static bool allow_lan(struct command_line *command, const struct export_reporter *reporter)
{
	size_t count;
	struct network *networks = network_list_attached(&count);

	if (!networks)
		return export_parse_error(
			reporter,
			"cannot list the network interfaces (%s): name the network, as "
			"ADDRESS/BITS",
			strerror(errno));
	if (!count)
		export_report(
			reporter, EXPORT_WARNING,
			"no network is attached, so only this machine is allowed: start after "
			"the network is up, or name it as ADDRESS/BITS");

	bool ok = allow(command, "localhost", reporter);

	for (size_t i = 0; ok && i < count; i++)
		ok = allow(command, network_show(&networks[i]).text, reporter);
	free(networks);
	return ok;
}

static bool read_client(struct command_line *command, const char *text)
{
	const struct export_reporter reporter = { &command->diagnostics,
						  { .file = must_format("--allow %s", text) } };
	bool ok;

	if (strcmp(text, "lan") == 0)
		ok = allow_lan(command, &reporter);
	else if (strchr(text, '('))
		ok = export_parse_error(&reporter,
					"a client takes no options here: put them after -o");
	else
		ok = allow(command, text, &reporter);
	free(reporter.place.file);
	return ok;
}

struct export_table *export_table_for_directories(char *const *directories, size_t directory_count,
						  char *const *clients, size_t client_count,
						  const char *options, char **problem)
{
	struct command_line command = { .directories = directories,
					.directory_count = directory_count,
					.written_options = options ? options : "",
					.table = must_calloc(1, sizeof(*command.table)) };

	export_option_parser_init(&command.options, true);

	bool ok = !options || read_options(&command, options);

	if (ok && !client_count)
		ok = read_client(&command, "localhost");
	for (size_t i = 0; ok && i < client_count; i++)
		ok = read_client(&command, clients[i]);

	if (ok) {
		/* All clients have the same options, so overlaps deserve no warning. */
		struct export_diagnostics ignored = { 0 };

		export_table_finish(command.table, &ignored);
		export_diagnostics_clear(&ignored);
		export_diagnostics_log(&command.diagnostics);
	} else {
		const struct export_diagnostic *error =
			&command.diagnostics.items[command.diagnostics.count - 1];

		*problem = must_format("%s: %s", error->place.file, error->message);
		export_table_free(command.table);
		command.table = NULL;
	}
	export_diagnostics_clear(&command.diagnostics);
	return command.table;
}
