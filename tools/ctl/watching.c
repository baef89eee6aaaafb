#include "tools/ctl/watching.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/text.h"
#include "tools/ctl/invocation.h"
#include "tools/ctl/query.h"

enum {
	SPARE_SECONDS = 3,
	NAMES_KEPT = 64,
};

/* Process ids alone would repeat between containers. */
struct watching watching_new(const char *state_dir, const char *command)
{
	struct watching watching = { state_dir, .command = command };

	snprintf(watching.name, sizeof(watching.name), "%" PRIx64,
		 clock_now() ^ (uint64_t)getpid() << 40);
	return watching;
}

json_t *watching_ask(struct watching *watching, double seconds, const char *const *words,
		     size_t count, bool quiet)
{
	char deadline[16];
	const char *request[3 + WORDS_MAX] = { watching->command, watching->name, deadline };

	snprintf(deadline, sizeof(deadline), "%.0f", seconds > 0 ? seconds + SPARE_SECONDS : 0);
	memcpy(request + 3, words, count * sizeof(*words));

	/* A restart may cut one request off. */
	json_t *answer = query_quietly(watching->state_dir, request, 3 + count);

	if (!answer && !quiet)
		answer = query_daemon(watching->state_dir, request, 3 + count);
	watching->was_interrupted =
		watching->has_begun && json_is_true(json_object_get(answer, "is_new"));
	watching->has_begun = true;
	return answer;
}

/* A look-up for each call would make a trace fall behind. */
static json_t *name_of(uint32_t uid)
{
	static struct {
		uint32_t uid;
		json_t *name;
	} kept[NAMES_KEPT];
	size_t slot = uid % NAMES_KEPT;

	if (kept[slot].name && kept[slot].uid == uid)
		return kept[slot].name;

	/* cppcheck-suppress getpwuidCalled ; there is one thread */
	const struct passwd *user = getpwuid(uid);
	char *name = user ? text_escaped_reversibly(user->pw_name) : NULL;

	json_decref(kept[slot].name);
	kept[slot].uid = uid;
	kept[slot].name = name ? json_string(name) : json_null();
	free(name);
	return kept[slot].name;
}

void watching_name_user(json_t *row)
{
	const json_t *uid = json_object_get(row, "uid");

	json_object_set(row, "user",
			json_is_integer(uid) ? name_of((uint32_t)json_integer_value(uid))
					     : json_null());
}

const char *watching_user_text(const json_t *row)
{
	static char number[24];
	const char *name = json_string_value(json_object_get(row, "user"));
	const json_t *uid = json_object_get(row, "uid");

	if (name || !json_is_integer(uid))
		return name ? name : "-";
	snprintf(number, sizeof(number), "%" JSON_INTEGER_FORMAT, json_integer_value(uid));
	return number;
}
