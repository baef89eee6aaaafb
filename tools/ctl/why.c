/* `why`: prints the daemon's explanation, and may turn it into an exit status. */
#include <stdlib.h>

#include "server/base/log.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/query.h"

enum {
	EXIT_REFUSED = 3
};

/* A client may call from any of its addresses, so all must be allowed. */
static bool all_may(const json_t *answers, const char *key)
{
	for (size_t i = 0; i < json_array_size(answers); i++)
		if (!json_is_true(json_object_get(json_array_get(answers, i), key)))
			return false;
	return json_array_size(answers) > 0;
}

int ctl_why(const struct invocation *invocation)
{
	const char *words[] = { "why", invocation->words[1], invocation->words[2],
				invocation->user };

	if (invocation->write && !invocation->exit_code) {
		log_error("--write only changes what --exit-code tells: give both");
		return EXIT_USAGE;
	}

	json_t *answer = query_daemon(invocation->state_dir, words, invocation->user ? 4 : 3);
	int status = query_print(answer, invocation->json);

	if (status == EXIT_SUCCESS && invocation->exit_code &&
	    !all_may(json_object_get(answer, "json"), invocation->write ? "may_write" : "may_read"))
		status = EXIT_REFUSED;
	json_decref(answer);
	return status;
}
