#include "server/admin/watchers.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/base/text.h"

enum {
	WATCHERS_MAX = 8,
	SECONDS_MAX = 2 * 86400,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct place {
	struct watcher *watcher;
	const void *kind; /* so that no command is given another's watcher */
} places[WATCHERS_MAX];

static void end(struct place *place)
{
	struct watcher *watcher = place->watcher;

	tracing_remove(&watcher->tracer);
	free(watcher->name);
	watcher->free(watcher);
	*place = (struct place){ 0 };
}

/* Returns the request's own place, or else a free one, or NULL. */
static struct place *place_for(const struct watcher_request *request)
{
	struct place *vacant = NULL;

	for (struct place *place = places; place < places + WATCHERS_MAX; place++) {
		if (!place->watcher)
			vacant = place;
		else if (place->kind == (const void *)request->make &&
			 strcmp(place->watcher->name, request->name) == 0)
			return place;
	}
	return vacant;
}

static bool is_known(const struct watcher_request *request)
{
	pthread_mutex_lock(&lock);

	const struct place *place = place_for(request);
	bool known = place && place->watcher;

	pthread_mutex_unlock(&lock);
	return known;
}

/* It takes *made if it needs that. */
static json_t *answer_locked(const struct watcher_request *request, uint64_t seconds,
			     struct watcher **made)
{
	struct place *place = place_for(request);
	bool is_new = place && !place->watcher;

	if (!place || (is_new && !*made))
		return command_error("too many programs are watching the calls: end a `top`, "
				     "`trace` or `files`");
	if (is_new) {
		*place = (struct place){ *made, (const void *)request->make };
		*made = NULL;
		place->watcher->name = must_strdup(request->name);
		pthread_mutex_init(&place->watcher->lock, NULL);
		tracing_add(&place->watcher->tracer);
	}

	json_t *answer = answer_with_json(must_strdup(""),
					  request->take(place->watcher, request->arguments));

	json_object_set_new(answer, "is_new", json_boolean(is_new));
	place->watcher->deadline = clock_now() + seconds * NS_PER_SECOND;
	if (!seconds)
		end(place);
	return answer;
}

/* Making one may ask the name service, so that is done without the lock. */
json_t *watchers_answer(const struct watcher_request *request)
{
	struct watcher *made = NULL;
	json_t *answer = NULL;
	uint64_t seconds;

	if (!text_to_number(request->seconds, &seconds) || seconds > SECONDS_MAX)
		return answer_misuse(
			must_format("\"%s\" is no number of seconds", request->seconds));
	if (!is_known(request))
		made = request->make(request, &answer);
	if (answer)
		return answer;
	pthread_mutex_lock(&lock);
	answer = answer_locked(request, seconds, &made);
	pthread_mutex_unlock(&lock);
	if (made)
		made->free(made);
	return answer;
}

static void end_those_due_before(uint64_t time)
{
	pthread_mutex_lock(&lock);
	for (struct place *place = places; place < places + WATCHERS_MAX; place++)
		if (place->watcher && place->watcher->deadline < time)
			end(place);
	pthread_mutex_unlock(&lock);
}

void watchers_end_abandoned(void)
{
	end_those_due_before(clock_now());
}

void watchers_end_all(void)
{
	end_those_due_before(UINT64_MAX);
}
