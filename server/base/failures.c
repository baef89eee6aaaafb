#include "server/base/failures.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"

enum {
	FAILURES_MAX = 256,
	FAILURES_OF_ONE_CLIENT = 8,
	CAUSE_MAX = 1024,
};

#define LIFETIME (3600 * NS_PER_SECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* a leaf */
static struct failure failures[FAILURES_MAX]; /* the newest first */

/* Returns the same failure, or the oldest of a client that has many, or else the oldest of all. */
static size_t place_to_reuse(const struct address *client, const char *cause)
{
	size_t of_client = 0;
	size_t i = 0;

	for (; i < FAILURES_MAX - 1 && failures[i].cause; i++)
		if (address_same_host(&failures[i].client, client) &&
		    (++of_client == FAILURES_OF_ONE_CLIENT ||
		     strcmp(failures[i].cause, cause) == 0))
			break;
	return i;
}

void failure_note(const struct address *client, const char *certificate, const char *cause)
{
	char *copy = must(strndup(cause, CAUSE_MAX));

	pthread_mutex_lock(&lock);

	size_t place = place_to_reuse(client, copy);

	free(failures[place].cause);
	free(failures[place].certificate);
	memmove(failures + 1, failures, place * sizeof(*failures));
	failures[0] = (struct failure){ *client, clock_now(),
					must_strdup(certificate ? certificate : ""), copy };
	pthread_mutex_unlock(&lock);
}

void failure_log(const struct address *client, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *cause = must_vformat(format, arguments);

	va_end(arguments);
	failure_note(client, NULL, cause);
	log_limited("%s: %s", address_show(client).text, cause);
	free(cause);
}

void failures_each(void (*visit)(void *context, const struct failure *failure), void *context)
{
	pthread_mutex_lock(&lock);

	uint64_t now = clock_now();

	for (size_t i = 0;
	     i < FAILURES_MAX && failures[i].cause && now - failures[i].last < LIFETIME; i++)
		visit(context, &failures[i]);
	pthread_mutex_unlock(&lock);
}
