/* `trace`: prints a line for each call, until it is interrupted. */
#include <stdlib.h>
#include <time.h>

#include "server/base/log.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/interval.h"
#include "tools/ctl/query.h"
#include "tools/ctl/show.h"
#include "tools/ctl/watching.h"

#define PAUSE_SECONDS 0.05
#define COLUMNS "%-15s %-15s %-8s %-7s %-11s %6s %6s %-6s"

/* The daemon goes on gathering this long for a reader that has paused. */
enum {
	PATIENCE_SECONDS = 5
};

static const char *text_at(const json_t *call, const char *key, const char *otherwise)
{
	const char *text = json_string_value(json_object_get(call, key));

	return text ? text : otherwise;
}

static void print_call(json_t *call)
{
	json_int_t microseconds = json_integer_value(json_object_get(call, "time_us"));
	double bytes = snapshot_number(call, "read_bytes") + snapshot_number(call, "written_bytes");
	const char *new_path = text_at(call, "new_path", NULL);
	time_t seconds = (time_t)(microseconds / 1000000);
	struct tm local;
	char time_of_day[32];

	localtime_r(&seconds, &local);
	snprintf(time_of_day, sizeof(time_of_day), "%02d:%02d:%02d.%06d", local.tm_hour,
		 local.tm_min, local.tm_sec, (int)(microseconds % 1000000));
	printf(COLUMNS " %s%s%s%s\n", time_of_day, text_at(call, "client", ""),
	       watching_user_text(call), text_at(call, "protocol", ""),
	       text_at(call, "operation", ""), show_time(snapshot_number(call, "duration_ns")).text,
	       bytes > 0 ? show_bytes(bytes).text : "-", text_at(call, "error", "ok"),
	       text_at(call, "path", "-"), new_path ? " -> " : "", new_path ? new_path : "",
	       json_is_true(json_object_get(call, "is_retry")) ? " (a retry)" : "");
}

static void print_calls(json_t *gathered, bool as_json)
{
	json_t *calls = json_object_get(gathered, "calls");
	double missed = snapshot_number(gathered, "missed");

	for (size_t i = 0; i < json_array_size(calls); i++) {
		json_t *call = json_array_get(calls, i);

		watching_name_user(call);
		if (as_json) {
			json_dumpf(call, stdout, JSON_COMPACT);
			putchar('\n');
		} else {
			print_call(call);
		}
	}
	fflush(stdout);
	if (missed > 0)
		log_warning("%.0f calls were left out, as they came faster than they were read: "
			    "add a filter",
			    missed);
}

int ctl_trace(const struct invocation *invocation)
{
	struct watching watching = watching_new(invocation->state_dir, "trace");
	int status = EXIT_SUCCESS;

	for (bool is_first = true; status == EXIT_SUCCESS && !ferror(stdout); is_first = false) {
		json_t *answer = watching_ask(&watching, PATIENCE_SECONDS, invocation->words + 1,
					      invocation->word_count - 1, false);
		json_t *gathered = json_object_get(answer, "json");

		status = query_exit_status(answer);
		if (gathered && is_first && !invocation->json)
			printf(COLUMNS " PATH\n", "TIME", "CLIENT", "USER", "VERSION", "OPERATION",
			       "TOOK", "BYTES", "RESULT");
		if (watching.was_interrupted)
			log_warning("calls may have been left out, as the daemon has restarted or "
				    "the output was not read");
		print_calls(gathered, invocation->json);
		if (gathered && snapshot_number(gathered, "missed") <= 0)
			interval_sleep(PAUSE_SECONDS);
		json_decref(answer);
	}
	return status;
}
