/* `advise`: watches the server for a few seconds, and prints what limits it. */
#include <stdlib.h>

#include "tools/ctl/commands.h"
#include "tools/ctl/limits.h"
#include "tools/ctl/query.h"
#include "tools/ctl/show.h"

#define DEFAULT_SECONDS 3

static void print_finding(json_t *found, bool first)
{
	const char *command = json_string_value(snapshot_find(found, "command"));
	const char *remark = json_string_value(snapshot_find(found, "remark"));
	const json_t *share = snapshot_find(found, "share");

	printf("%s %s\n  evidence: %s\n",
	       first ? "limit:" : "\nalso:", json_string_value(snapshot_find(found, "limit")),
	       json_string_value(snapshot_find(found, "evidence")));
	if (json_is_number(share))
		printf("  cost: %.0f%% of a call's time\n", 100 * json_number_value(share));
	if (command)
		printf("  try: %s\n", command);
	if (remark)
		printf("  %s\n", remark);
}

static void print_findings(json_t *findings, bool as_json)
{
	for (size_t i = 0; !as_json && i < json_array_size(findings); i++)
		print_finding(json_array_get(findings, i), i == 0);
	if (as_json)
		show_json(findings);
	json_decref(findings);
}

int ctl_advise(const struct invocation *invocation)
{
	double seconds = DEFAULT_SECONDS;

	if (!invocation_seconds(invocation, 1, &seconds))
		return EXIT_USAGE;

	json_t *before = query_stats_of_serving(invocation->state_dir);

	if (!before)
		return EXIT_FAILURE;
	interval_sleep(seconds);

	json_t *after = query_stats(invocation->state_dir);
	int status = after ? EXIT_SUCCESS : EXIT_FAILURE;

	if (after)
		print_findings(limits_find(interval_between(before, after)), invocation->json);
	json_decref(before);
	json_decref(after);
	return status;
}
