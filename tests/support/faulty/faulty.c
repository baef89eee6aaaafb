#include "tests/support/faulty/faulty.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/wire/basics.h"

static struct faulty_rules *shared;

static struct faulty_rules *rules(void)
{
	require(shared, "call faulty_use() first");
	return shared;
}

/* The daemon inherits a descriptor, since it may be another user or see other mounts. */
static void share_rules(void)
{
	int fd = memfd_create("faults", 0);

	must(fd);
	must(ftruncate(fd, sizeof(*shared)));
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	require(shared != MAP_FAILED, "cannot map the rules: %s", last_error());
	must(setenv(FAULTY_VARIABLE, keep_text("%d", fd), 1));
}

void faulty_use(struct daemon *daemon)
{
	const char **words = keep(2 * sizeof(*words));

	if (!shared)
		share_rules();
	words[0] = program_built("shardnfsd-faulty");
	daemon->program = words;
}

void faulty_omit(size_t operation)
{
	rules()->omitted[operation] = true;
}

struct fault *faulty_arm(struct faulty_rule rule)
{
	require(rules()->count < FAULTY_RULES_MAX, "too many rules for one test");

	struct fault *fault = &rules()->faults[rules()->count];

	fault->rule = rule;
	snprintf(fault->volume, sizeof(fault->volume), "%s", rule.volume ? rule.volume : "");
	fault->armed = true;
	rules()->count++;
	return fault;
}

void faulty_disarm(struct fault *fault)
{
	fault->armed = false;
}

void faulty_forget_rules(void)
{
	memset(rules()->faults, 0, rules()->count * sizeof(struct fault));
	rules()->count = 0;
}

void faulty_await_hanging(const struct fault *fault, unsigned count)
{
	wait_until(fault->hanging >= count);
}

uint64_t faulty_calls(size_t operation)
{
	return rules()->calls[operation];
}
