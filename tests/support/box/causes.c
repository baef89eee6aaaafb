#include "tests/support/box/causes.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/box/box.h"

static const char *control_output(const char *const *words)
{
	struct outcome answer = daemon_control(&server, words);

	require(answer.status == 0, "why ended with %d: %.1000s", answer.status, answer.errors);
	return answer.output;
}

const char *why_for(const char *host)
{
	return control_output(WORDS("why", host, SRV));
}

void expect_cause_at(const char *host, const char *cause, int line)
{
	/* The client can hear of a failure before the daemon has written it down. */
	wait_until(times_logged(cause) > 0);
	expect_in_at(why_for(host), cause, line);

	const char *json = control_output(WORDS("why", "--json", host, SRV));
	json_t *answer = json_loads(json, 0, NULL);
	char *failures =
		json_dumps(json_object_get(json_array_get(answer, 0), "recent_failures"), 0);

	require(failures, "line %d: there is no recent_failures in %.1000s", line, json);
	expect_in_at(failures, cause, line);
	free(failures);
	json_decref(answer);
}

struct outcome check_setup(const char *const *flags)
{
	struct daemon checker = server;

	checker.program = WORDS(program_built("shardnfsd"), "--check");

	struct outcome outcome = daemon_try(&checker, flags);

	outcome.output = keep_text("%s%s", outcome.output, outcome.errors);
	return outcome;
}
