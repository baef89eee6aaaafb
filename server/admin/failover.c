/* The commands and the statistics of failover. */
#include <stdlib.h>

#include "server/admin/handlers.h"
#include "server/admin/stats.h"
#include "server/base/control_path.h"
#include "server/base/fence.h"
#include "server/base/log.h"
#include "server/base/memory.h"

void stats_failover_put(const struct section *top, const struct daemon *daemon)
{
	struct section group = report_group(top, "failover");

	report_word(&group, "role", daemon_role(daemon),
		    "Whether the daemon is active, paused or a standby.");
	report_gauge(&group, "shared", daemon->failover.is_shared,
		     "1 if other machines can use the state directory.");
	report_gauge(&group, "peer", daemon_has_peer(daemon),
		     "1 if the active daemon sees a standby, or a standby the active daemon.");
	report_counter(&group, "pauses", fence_pauses(),
		       "Times that calls waited to know that no other machine had taken over.");
}

json_t *command_role(struct daemon *daemon, const char *const *arguments)
{
	const struct failover *failover = &daemon->failover;
	const char *role = daemon_role(daemon);
	bool has_peer = daemon_has_peer(daemon);
	const char *of_standby =
		has_peer ? "another daemon is active\n" : "no active daemon is seen\n";
	const char *of_active = has_peer ? "a standby is waiting\n" : "no standby is seen\n";

	(void)arguments;

	json_t *answer = answer_with_json(must_format("%s\n%s", role,
						      !failover->is_shared   ? ""
						      : failover->is_standby ? of_standby
									     : of_active),
					  must(json_pack("{s:s, s:b, s:b}", "role", role, "shared",
							 failover->is_shared, "peer", has_peer)));

	json_object_set_new(answer, "network", json_integer((json_int_t)control_path_network()));
	return answer;
}

static const char *obstacle_to_handover(const struct daemon *daemon)
{
	if (daemon->failover.is_standby)
		return "this daemon is a standby: ask the active one";
	if (!daemon->failover.is_shared)
		return "the state directory is not on a shared filesystem: see `restart`";
	if (!daemon->settings.standby)
		return "this daemon was started without --standby: stop it, and a standby takes "
		       "over";
	return NULL;
}

/* The check of the disks comes first, since the standby is not seen while a heartbeat is late. */
static char *check_readiness(const struct daemon *daemon)
{
	char *problem = daemon_check_disks(daemon);

	if (problem)
		return problem;
	if (fence_is_closed())
		return must_strdup("the state directory's filesystem does not answer");
	return daemon_has_peer(daemon) ? NULL : must_strdup("no standby is waiting");
}

/* As after a restart, the next program in this process gives the answer. */
json_t *command_handover(struct daemon *daemon, const char *const *arguments)
{
	const char *obstacle = obstacle_to_handover(daemon);
	char *problem = obstacle ? must_strdup(obstacle) : check_readiness(daemon);

	(void)arguments;
	if (!problem && atomic_exchange(&daemon->restart.is_under_way, true))
		problem = must_strdup("a restart is under way");
	if (problem) {
		json_t *answer = answer_error(must_format("not handed over: %s", problem));

		free(problem);
		return answer;
	}
	daemon->failover.is_handing_over = true;
	return json_null();
}

/* A standby reads the files when it takes over, so all that is left to do is to check them. */
json_t *command_reload_standby(struct daemon *daemon, const char *const *arguments)
{
	char *problem = daemon_try_program(daemon);

	(void)arguments;
	if (!problem)
		return answer_text(must_strdup("this standby will read the settings and the "
					       "exports when it takes over\n"));

	char *text = must_format("this standby may be unable to take over: %s", problem);

	log_error("%s", text);
	free(problem);
	return answer_error(text);
}
