#include "tools/bench/workload.h"

#include <inttypes.h>
#include <stdio.h>

#include "server/base/memory.h"
#include "tools/bench/pattern.h"

enum {
	USUAL_BLOCK = 8192
};

struct recipe {
	enum step steps[4];
	bool in_order;
};

static const struct recipe recipes[] = {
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
	struct recipe recipe;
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
	for (const enum step *each = recipes[trial->workload].steps; *each; each++)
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

bool reads_in_order(const struct trial *trial)
{
	return trial->workload == READ || trial->workload == REREAD;
}

bool needs_data(const struct trial *trial)
{
	return trial->workload != WRITE && (workload_reads(trial) || workload_writes(trial));
}

bool needs_names(const struct trial *trial)
{
	return has_step(trial, STEP_LOOKUP) || has_step(trial, STEP_LIST);
}

uint64_t file_count(const struct trial *trial)
{
	return trial->shared ? 1 : trial->connections;
}

uint32_t block_of(const struct trial *trial)
{
	uint64_t block =
		trial->block != AUTO ? trial->block : trial_transfer(trial, !workload_reads(trial));

	return block != AUTO ? (uint32_t)block : USUAL_BLOCK;
}

static uint64_t blocks_in(const struct trial *trial)
{
	return (trial->file_size + block_of(trial) - 1) / block_of(trial);
}

struct stream stream_new(const struct trial *trial, unsigned connection, uint64_t deadline,
			 bool one_pass)
{
	uint64_t pass = trial->workload == MAKE_NAMES ? trial->names : blocks_in(trial);

	return (struct stream){ trial,
				connection,
				deadline,
				one_pass ? pass : UINT64_MAX,
				.random = connection,
				.file = connection % (unsigned)file_count(trial) };
}

static const struct recipe *draw_recipe(struct stream *stream)
{
	if (stream->trial->workload != COMPILE)
		return &recipes[stream->trial->workload];

	uint64_t draw = next_random(&stream->random) % 100;
	size_t i = 0;

	for (; draw >= compile[i].percent; i++)
		draw -= compile[i].percent;
	return &compile[i].recipe;
}

static void choose_range(struct stream *stream, const struct recipe *recipe,
			 struct operation *operation)
{
	const struct trial *trial = stream->trial;
	uint64_t number = recipe->in_order ? stream->serial : next_random(&stream->random);
	uint32_t block = block_of(trial);

	operation->offset = recipe->steps[0] == STEP_CREATE ? 0 : number % blocks_in(trial) * block;
	operation->length = trial->file_size - operation->offset < block
				    ? (uint32_t)(trial->file_size - operation->offset)
				    : block;
}

static void choose_name(struct stream *stream, enum step first, struct operation *operation)
{
	if (first == STEP_LOOKUP)
		snprintf(operation->name, NAME_SIZE, "name-%" PRIu64,
			 next_random(&stream->random) % stream->trial->names);
	else if (stream->trial->workload == MAKE_NAMES)
		snprintf(operation->name, NAME_SIZE, "name-%" PRIu64, stream->serial);
	else if (first == STEP_CREATE)
		snprintf(operation->name, NAME_SIZE, "new-%u-%" PRIu64, stream->connection,
			 stream->serial);
}

bool stream_next(struct stream *stream, uint64_t now, struct operation *operation)
{
	const struct trial *trial = stream->trial;

	if (!stream->left || (stream->serial && now >= stream->deadline))
		return false;

	const struct recipe *recipe = draw_recipe(stream);
	enum step first = recipe->steps[0];
	size_t count = 0;

	/* A kernel's client does this by itself. */
	if (!trial->attr_cache && trial->client == BUILTIN && first != STEP_GETATTR &&
	    first != STEP_CREATE)
		operation->steps[count++] = STEP_GETATTR;
	for (size_t i = 0; i < COUNT_OF(recipe->steps); i++)
		operation->steps[count++] = recipe->steps[i];
	choose_range(stream, recipe, operation);
	choose_name(stream, first, operation);
	stream->serial++;
	stream->left--;
	return true;
}
