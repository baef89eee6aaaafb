#include "tools/bench/workloads/workload.h"

#include <inttypes.h>
#include <stdio.h>

#include "server/base/memory.h"
#include "tools/bench/workloads/pattern.h"

enum {
	DEFAULT_BLOCK = 8192
};

struct sequence {
	enum step steps[4];
	bool in_order;
};

static const struct sequence sequences[] = {
	[WRITE] = { { STEP_WRITE }, true },
	[REWRITE] = { { STEP_WRITE }, true },
	[READ] = { { STEP_READ }, true },
	[REREAD] = { { STEP_READ }, true },
	[RANDOM_READ] = { { STEP_READ }, false },
	[RANDOM_WRITE] = { { STEP_WRITE }, false },
	[READ_MODIFY_WRITE] = { { STEP_READ, STEP_WRITE }, true },
	[GETATTR] = { { STEP_GETATTR }, false },
	[LOOKUP] = { { STEP_LOOKUP }, false },
	[CREATE_REMOVE] = { { STEP_CREATE, STEP_REMOVE }, false },
	[LISTING] = { { STEP_LIST }, false },
	[MAKE_NAMES] = { { STEP_CREATE }, false },
};

/* A compiler looks for many headers, reads some, and writes one file that is soon replaced. */
static const struct {
	unsigned percent;
	struct sequence sequence;
} compile[] = {
	{ 45, { { STEP_LOOKUP }, false } },
	{ 27, { { STEP_GETATTR }, false } },
	{ 23, { { STEP_READ }, false } },
	{ 5, { { STEP_CREATE, STEP_WRITE, STEP_REMOVE }, false } },
};

static bool has_step(const struct trial *trial, enum step step)
{
	if (trial->workload == COMPILE)
		return step != STEP_LIST;
	for (const enum step *each = sequences[trial->workload].steps; *each; each++)
		if (*each == step)
			return true;
	return false;
}

bool workload_reads(const struct trial *trial)
{
	return has_step(trial, STEP_READ);
}

bool workload_writes(const struct trial *trial)
{
	return has_step(trial, STEP_WRITE);
}

bool workload_changes(const struct trial *trial)
{
	return workload_writes(trial) || has_step(trial, STEP_CREATE);
}

bool workload_reads_in_order(const struct trial *trial)
{
	return trial->workload == READ || trial->workload == REREAD;
}

bool workload_needs_data(const struct trial *trial)
{
	return trial->workload != WRITE && (workload_reads(trial) || workload_writes(trial));
}

bool workload_needs_names(const struct trial *trial)
{
	return has_step(trial, STEP_LOOKUP) || has_step(trial, STEP_LIST);
}

uint64_t workload_file_count(const struct trial *trial)
{
	return trial->shared ? 1 : trial->connections;
}

uint32_t workload_block_size(const struct trial *trial)
{
	uint64_t block =
		trial->block != AUTO ? trial->block : trial_transfer(trial, !workload_reads(trial));

	return block != AUTO ? (uint32_t)block : DEFAULT_BLOCK;
}

static uint64_t blocks_in(const struct trial *trial)
{
	return (trial->file_size + workload_block_size(trial) - 1) / workload_block_size(trial);
}

/* The deadline varies the seed, or a run would read the very blocks that the last one cached. */
struct generator workload_generator(const struct trial *trial, unsigned connection,
				    uint64_t deadline, bool one_pass)
{
	uint64_t pass = trial->workload == MAKE_NAMES ? trial->names : blocks_in(trial);

	return (struct generator){ trial,
				   connection,
				   deadline,
				   one_pass ? pass : UINT64_MAX,
				   .random = deadline + connection,
				   .file = connection % (unsigned)workload_file_count(trial) };
}

static const struct sequence *draw_sequence(struct generator *generator)
{
	if (generator->trial->workload != COMPILE)
		return &sequences[generator->trial->workload];

	uint64_t draw = pattern_random(&generator->random) % 100;
	size_t i = 0;

	for (; draw >= compile[i].percent; i++)
		draw -= compile[i].percent;
	return &compile[i].sequence;
}

static void choose_range(struct generator *generator, const struct sequence *sequence,
			 struct operation *operation)
{
	const struct trial *trial = generator->trial;
	uint64_t number =
		sequence->in_order ? generator->serial : pattern_random(&generator->random);
	uint32_t block = workload_block_size(trial);

	operation->offset =
		sequence->steps[0] == STEP_CREATE ? 0 : number % blocks_in(trial) * block;
	operation->length = trial->file_size - operation->offset < block
				    ? (uint32_t)(trial->file_size - operation->offset)
				    : block;
}

static void choose_name(struct generator *generator, enum step first, struct operation *operation)
{
	if (first == STEP_LOOKUP)
		snprintf(operation->name, NAME_SIZE, "name-%" PRIu64,
			 pattern_random(&generator->random) % generator->trial->names);
	else if (generator->trial->workload == MAKE_NAMES)
		snprintf(operation->name, NAME_SIZE, "name-%" PRIu64, generator->serial);
	else if (first == STEP_CREATE)
		snprintf(operation->name, NAME_SIZE, "new-%u-%" PRIu64, generator->connection,
			 generator->serial);
}

bool workload_next(struct generator *generator, uint64_t now, struct operation *operation)
{
	const struct trial *trial = generator->trial;

	if (!generator->left || (generator->serial && now >= generator->deadline))
		return false;

	const struct sequence *sequence = draw_sequence(generator);
	enum step first = sequence->steps[0];
	bool is_open = first == STEP_CREATE && trial_has_sessions(trial);
	size_t count = 0;

	/* With attribute caching off, a kernel's client sends this GETATTR by itself. */
	if (!trial->attr_cache && trial->client == BUILTIN && first != STEP_GETATTR &&
	    first != STEP_CREATE)
		operation->steps[count++] = STEP_GETATTR;
	for (size_t i = 0; i < COUNT_OF(sequence->steps); i++) {
		enum step step = sequence->steps[i];

		if (is_open && (step == STEP_REMOVE || step == STEP_END)) {
			operation->steps[count++] = STEP_CLOSE;
			is_open = false;
		}
		operation->steps[count++] = step;
	}
	choose_range(generator, sequence, operation);
	choose_name(generator, first, operation);
	generator->serial++;
	generator->left--;
	return true;
}
