/* Applying the rules. No lock is shared with the test, as the daemon may be killed at any time. */
#include "tests/support/faulty/rules.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum {
	POLL_US = 1000
};

uint64_t faulty_hash_path(const char *path)
{
	return path ? XXH3_64bits(path, strlen(path)) : 0;
}

static bool is_its_moment(const struct faulty_rule *rule, size_t operation, bool after)
{
	if (rule->operation == FAULTY_ANY)
		return !rule->among || rule->among >> operation & 1;
	return rule->operation == operation && rule->after == after;
}

static bool is_hit(struct fault *fault, size_t operation, uint64_t path_hash, bool after)
{
	const struct faulty_rule *rule = &fault->rule;

	if (!fault->armed || !is_its_moment(rule, operation, after) ||
	    (rule->volume && faulty_hash_path(fault->volume) != path_hash))
		return false;

	unsigned earlier = fault->matched++;

	return earlier >= rule->skip && (!rule->times || earlier - rule->skip < rule->times);
}

static enum fsal_error inject(struct fault *fault)
{
	fault->hits++;
	if (fault->rule.action == FAULTY_FAIL)
		return fault->rule.error ? fault->rule.error : FSAL_IO;
	if (fault->rule.action == FAULTY_KILL)
		raise(SIGKILL);
	if (fault->rule.action == FAULTY_ABORT)
		abort();
	if (fault->rule.action == FAULTY_DELAY) {
		usleep(fault->rule.delay_ms * 1000);
		return FSAL_OK;
	}
	fault->hanging++;
	while (fault->armed)
		usleep(POLL_US);
	fault->hanging--;
	return FSAL_OK;
}

static enum fsal_error apply(struct faulty_rules *rules, size_t operation, uint64_t path_hash,
			     bool after)
{
	enum fsal_error error = FSAL_OK;

	for (unsigned i = 0; i < rules->count && !error; i++)
		if (is_hit(&rules->faults[i], operation, path_hash, after))
			error = inject(&rules->faults[i]);
	return error;
}

enum fsal_error faulty_before(struct faulty_rules *rules, size_t operation, uint64_t path_hash)
{
	/* Relaxed, so that counting does not hide the daemon's races from ThreadSanitizer. */
	atomic_fetch_add_explicit(&rules->calls[operation], 1, memory_order_relaxed);
	return apply(rules, operation, path_hash, false);
}

enum fsal_error faulty_after(struct faulty_rules *rules, size_t operation, uint64_t path_hash)
{
	return apply(rules, operation, path_hash, true);
}
