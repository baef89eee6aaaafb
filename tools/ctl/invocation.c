#include "tools/ctl/invocation.h"

#include <stdlib.h>

#include "server/base/log.h"

#define SECONDS_MIN 0.1
#define SECONDS_MAX 86400

bool invocation_seconds(const struct invocation *invocation, size_t word, double *seconds)
{
	char *end;

	if (word >= invocation->word_count)
		return true;
	*seconds = strtod(invocation->words[word], &end);
	if (!*end && *seconds >= SECONDS_MIN && *seconds <= SECONDS_MAX)
		return true;
	log_error("\"%s\" is no number of seconds: give %g to %d", invocation->words[word],
		  SECONDS_MIN, SECONDS_MAX);
	return false;
}
