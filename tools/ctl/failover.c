/* `role` and `handover`. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/control_path.h"
#include "server/base/log.h"
#include "server/base/state_dir.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/query.h"
#include "tools/ctl/snapshot.h"

enum {
	EXIT_NOT_ACTIVE = 3,
	HANDOVER_SECONDS = STATE_TAKEOVER_SECONDS + 30,
	POLL_US = 100 * 1000,
};

static const char *const ask_role[] = { "role" };

static bool has_role(json_t *answer, const char *wanted)
{
	const char *role = json_string_value(snapshot_find(answer, "json.role"));

	return role && strcmp(role, wanted) == 0;
}

/* keepalived must not take the address for a daemon in another network namespace. */
static bool serves_here(json_t *answer)
{
	if (!json_is_true(snapshot_find(answer, "json.shared")) ||
	    (uint64_t)json_integer_value(json_object_get(answer, "network")) ==
		    control_path_network())
		return has_role(answer, "active");
	log_error("that daemon is in another network namespace");
	return false;
}

int ctl_role(const struct invocation *invocation)
{
	json_t *answer = query_daemon(invocation->state_dir, ask_role, 1);
	int status = query_print(answer, invocation->json);

	if (status == EXIT_SUCCESS && invocation->exit_code && !serves_here(answer))
		status = EXIT_NOT_ACTIVE;
	json_decref(answer);
	return status;
}

/* The daemon is a standby now, and sees its successor's heartbeat once that one serves. */
static int await_successor(const char *state_dir)
{
	uint64_t deadline = clock_now() + HANDOVER_SECONDS * NS_PER_SECOND;

	for (; clock_now() < deadline; usleep(POLL_US)) {
		json_t *answer = query_quietly(state_dir, ask_role, 1);
		bool is_back = has_role(answer, "active");
		bool has_successor = json_is_true(snapshot_find(answer, "json.peer"));

		json_decref(answer);
		if (is_back)
			log_error("the standby did not take over, so this daemon serves again: see "
				  "the standby's log");
		if (is_back || has_successor)
			return is_back ? EXIT_FAILURE : EXIT_SUCCESS;
	}
	log_error("no daemon is seen to serve after %d s: see the logs of both machines",
		  HANDOVER_SECONDS);
	return EXIT_FAILURE;
}

int ctl_handover(const struct invocation *invocation)
{
	json_t *answer = query_daemon(invocation->state_dir, invocation->words, 1);
	int status = query_exit_status(answer);

	json_decref(answer);
	return status == EXIT_SUCCESS ? await_successor(invocation->state_dir) : status;
}
