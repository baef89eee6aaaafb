/* The table that --allow and -o describe. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/exports/file/build.h"

struct request {
	char *const *directories;
	size_t directory_count;
	struct export_option_parser parser;
	struct export_table *table;
	struct export_diagnostics diagnostics;
};

static bool read_options(struct request *request, const char *options)
{
	const struct export_reporter reporter = { &request->diagnostics, { .file = "-o" } };
	uint64_t noted = 0;
	const struct export_option_list list = { .text = options, .noted = &noted };

	if (strpbrk(options, "()"))
		return export_refuse(&reporter,
				     "the options take no parentheses here: write them "
				     "as in `-o rw,async`, and the client after --allow");
	if (!export_option_parser_apply(&request->parser, &list, &reporter))
		return false;
	if (request->parser.fsid[0] && request->directory_count > 1)
		return export_refuse(&reporter,
				     "several directories cannot share one fsid: leave it "
				     "out, or give each its own in an exports file");
	return true;
}

static bool allow(struct request *request, const char *text, const struct export_reporter *reporter)
{
	struct export_diagnostics repeats = { 0 };
	struct export_client client;

	if (!export_client_parse(text, &client, reporter))
		return false;
	for (size_t i = 0; i < request->directory_count; i++) {
		const char *path = request->directories[i];
		struct export_rule rule =
			export_rule_make(path, &client, &request->parser, &reporter->place);

		if (i == 0)
			export_rule_warn_if_unusable(&rule, reporter->diagnostics);
		/* All clients have the same options, so it does no harm if some overlap. */
		export_table_add(request->table, path, &rule, &repeats);
	}
	export_diagnostics_clear(&repeats);
	return true;
}

static bool allow_lan(struct request *request, const struct export_reporter *reporter)
{
	size_t count;
	struct network *networks = network_list_attached(&count);

	if (!networks)
		return export_refuse(
			reporter,
			"cannot list the network interfaces (%s): name the network, as "
			"ADDRESS/BITS",
			strerror(errno));
	if (!count)
		export_report(
			reporter, EXPORT_WARNING,
			"no network is attached, so only this machine is allowed: start after "
			"the network is up, or name it as ADDRESS/BITS");

	bool good = allow(request, "localhost", reporter);

	for (size_t i = 0; good && i < count; i++)
		good = allow(request, network_show(&networks[i]).text, reporter);
	free(networks);
	return good;
}

static bool read_client(struct request *request, const char *text)
{
	const struct export_reporter reporter = { &request->diagnostics,
						  { .file = must_format("--allow %s", text) } };
	bool good;

	if (strcmp(text, "lan") == 0)
		good = allow_lan(request, &reporter);
	else if (strchr(text, '('))
		good = export_refuse(&reporter,
				     "a client takes no options here: put them after -o");
	else
		good = allow(request, text, &reporter);
	free(reporter.place.file);
	return good;
}

struct export_table *export_table_for_directories(char *const *directories, size_t directory_count,
						  char *const *clients, size_t client_count,
						  const char *options, char **problem)
{
	struct request request = { .directories = directories,
				   .directory_count = directory_count,
				   .table = must_calloc(1, sizeof(*request.table)) };

	export_option_parser_init(&request.parser, true);

	bool good = !options || read_options(&request, options);

	if (good && !client_count)
		good = read_client(&request, "localhost");
	for (size_t i = 0; good && i < client_count; i++)
		good = read_client(&request, clients[i]);

	if (good) {
		export_diagnostics_log(&request.diagnostics);
	} else {
		const struct export_diagnostic *error =
			&request.diagnostics.items[request.diagnostics.count - 1];

		*problem = must_format("%s: %s", error->place.file, error->message);
		export_table_free(request.table);
		request.table = NULL;
	}
	export_diagnostics_clear(&request.diagnostics);
	return request.table;
}
