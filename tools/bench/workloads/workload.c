#include "tools/bench/workloads/workload.h"

#include <inttypes.h>
#include <stdio.h>

#include "server/base/memory.h"
#include "tools/bench/workloads/pattern.h"

enum {
	DEFAULT_BLOCK = 8192,
	BULK_WRITE = 16 * 1024 * 1024, /* between two commits */
};

#define LARGE_PRIME UINT64_C(2654435761)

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
	[TREE] = { { STEP_CREATE, STEP_WRITE, STEP_SETATTR }, false }, /* for each file */
	[LONG_LISTING] = { { STEP_LIST_LONG }, false },
	[READ_BESIDE_WRITE] = { { STEP_READ }, false }, /* for the first connection */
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
		return step != STEP_LIST && step != STEP_LIST_LONG;
	if (trial->workload == READ_BESIDE_WRITE && step == STEP_WRITE)
		return true;
	for (const enum step *each = sequences[trial->workload].steps; *each; each++)
		if (*each == step)
			return true;
	return false;
}

bool workload_reads(const struct trial *trial)
{
	return has_step(trial, STEP_READ);
}

bool workload_reads_from_disk(const struct trial *trial)
{
	return trial->workload == READ || trial->workload == READ_BESIDE_WRITE;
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
	return trial->workload != WRITE && trial->workload != TREE &&
	       (workload_reads(trial) || workload_writes(trial));
}

bool workload_needs_names(const struct trial *trial)
{
	return has_step(trial, STEP_LOOKUP) || has_step(trial, STEP_LIST) ||
	       has_step(trial, STEP_LIST_LONG);
}

uint64_t workload_file_count(const struct trial *trial)
{
	return trial->shared ? 1 : trial->connections;
}

const char *workload_check(const struct trial *trial)
{
	if (trial->workload == READ_BESIDE_WRITE && (trial->connections < 2 || trial->shared))
		return "read-beside-write needs --connections 2 or more, and --files own";
	if (trial->workload == LONG_LISTING && trial->client == BUILTIN && trial->version == NFS_2)
		return "NFSv2 has no listing with attributes";
	return NULL;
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

	if (trial->workload == TREE)
		pass = (pass + TREE_FILES - 1) / TREE_FILES;
	if (trial->workload == READ_BESIDE_WRITE && connection)
		pass = UINT64_MAX;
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

	/* Steps of a prime length visit each block once in a pass, so none is in the cache yet. */
	if (trial->workload == READ_BESIDE_WRITE)
		number = generator->serial * LARGE_PRIME;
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
		snprintf(operation->name, NAME_SIZE, "%s%u-%" PRIu64,
			 generator->trial->workload == TREE ? TREE_PREFIX : "new-",
			 generator->connection, generator->serial);
}

void workload_tree_name(unsigned number, char name[NAME_SIZE])
{
	snprintf(name, NAME_SIZE, "file-%u", number % TREE_FILES);
}

/* Returns the end of the steps, where it has put STEP_END. */
static enum step *add_steps(const struct trial *trial, const struct sequence *sequence,
			    enum step *end)
{
	bool is_open = sequence->steps[0] == STEP_CREATE && trial_has_sessions(trial);

	for (const enum step *step = sequence->steps;; step++) {
		if (is_open && (*step == STEP_REMOVE || *step == STEP_END)) {
			*end++ = STEP_CLOSE;
			is_open = false;
		}
		*end = *step;
		if (*step == STEP_END)
			return end;
		end++;
	}
}

/* A kernel's client sends the only WRITE to a small file as a stable one. */
static void plan_tree(const struct trial *trial, struct operation *operation)
{
	enum step *end = operation->steps;

	*end++ = STEP_MKDIR;
	for (unsigned i = 0; i < TREE_FILES; i++)
		end = add_steps(trial, &sequences[TREE], end);
	for (unsigned i = 0; i < TREE_FILES; i++)
		*end++ = STEP_REMOVE;
	*end++ = STEP_RMDIR;
	*end = STEP_END;
	operation->stable = true;
}

static void plan_bulk_write(const struct generator *generator, struct operation *operation)
{
	static const struct sequence committed = { { STEP_WRITE, STEP_COMMIT }, true };
	const struct trial *trial = generator->trial;
	uint64_t length = trial->file_size < BULK_WRITE ? trial->file_size : BULK_WRITE;
	bool can_commit = trial->client != BUILTIN || trial->version != NFS_2;

	add_steps(trial, can_commit ? &committed : &sequences[REWRITE], operation->steps);
	operation->offset = generator->serial % (trial->file_size / length) * length;
	operation->length = (uint32_t)length;
	operation->is_counted = false;
}

bool workload_next(struct generator *generator, uint64_t now, struct operation *operation)
{
	const struct trial *trial = generator->trial;

	if (!generator->left || (generator->serial && now >= generator->deadline))
		return false;
	if (trial->workload == READ_BESIDE_WRITE && generator->serial && !generator->first->left)
		return false;

	const struct sequence *sequence = draw_sequence(generator);
	enum step first = sequence->steps[0];
	enum step *end = operation->steps;

	/* With attribute caching off, a kernel's client sends this GETATTR by itself. */
	if (!trial->attr_cache && trial->client == BUILTIN && first != STEP_GETATTR &&
	    first != STEP_CREATE)
		*end++ = STEP_GETATTR;
	add_steps(trial, sequence, end);
	operation->stable = trial->stable;
	operation->is_counted = true;
	choose_range(generator, sequence, operation);
	choose_name(generator, first, operation);
	if (trial->workload == TREE)
		plan_tree(trial, operation);
	if (trial->workload == READ_BESIDE_WRITE && generator->connection)
		plan_bulk_write(generator, operation);
	generator->serial++;
	generator->left--;
	return true;
}
