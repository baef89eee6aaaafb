/*
 * Accounting for the byte cap, and for how much of it each client uses.
 *
 * Every byte of the cap is in drc.free_bytes, in a CPU's credit, or in an entry. CPUs take credit
 * in batches, so the cap is exact although few calls write to the shared counter.
 */
#include "drc/internal.h"

enum {
	BATCH_MAX = 16 * 1024,
	BATCHES_IN_CAP = 64,
	WEIGHT_UNIT = 512,
};

int64_t drc_budget_batch_size(const struct drc *drc)
{
	uint64_t batch = drc->max_bytes / BATCHES_IN_CAP;

	return (int64_t)(batch < BATCH_MAX ? batch : BATCH_MAX);
}

/* Takes between `least` and `most` bytes from `source`, or none. */
static int64_t take(_Atomic int64_t *source, int64_t least, int64_t most)
{
	int64_t available = *source;

	while (available >= least) {
		int64_t taken = available < most ? available : most;

		if (atomic_compare_exchange_weak(source, &available, available - taken))
			return taken;
	}
	return 0;
}

/* Two clients are mistaken for each other only if they share a column in both rows. */
static unsigned usage_column(uint32_t client_hash, int row)
{
	return (client_hash >> (16 * row)) % USAGE_COLUMNS;
}

static void add_usage(struct per_cpu *cpu, uint32_t client_hash, int32_t weight)
{
	for (int row = 0; row < USAGE_ROWS; row++)
		atomic_fetch_add_explicit(&cpu->usage[row][usage_column(client_hash, row)], weight,
					  memory_order_relaxed);
}

/* An ordinary entry weighs 1. A long reply weighs as much as the entries that it displaces. */
static int32_t weight_of(uint32_t bytes)
{
	return bytes < WEIGHT_UNIT ? 1 : (int32_t)(bytes / WEIGHT_UNIT);
}

uint32_t drc_budget_client_usage(const struct drc *drc, uint32_t client_hash)
{
	uint32_t least = UINT32_MAX;

	for (int row = 0; row < USAGE_ROWS; row++) {
		/* Unsigned, as one CPU may only add and another only subtract until both wrap. */
		uint32_t sum = 0;

		for (unsigned i = 0; i < drc->cpu_count; i++)
			sum += (uint32_t)drc->cpus[i].usage[row][usage_column(client_hash, row)];
		/* Negative: a refund was read, but not the earlier charge on another CPU. */
		if (sum > INT32_MAX)
			return 0;
		if (sum < least)
			least = sum;
	}
	return least;
}

bool drc_budget_charge(const struct access *access, uint32_t client_hash, uint32_t bytes)
{
	struct per_cpu *cpu = access->cpu;

	if (!take(&cpu->credit, bytes, bytes)) {
		int64_t drawn = take(&access->drc->free_bytes, bytes,
				     bytes + drc_budget_batch_size(access->drc));

		if (!drawn)
			return false;
		cpu->credit += drawn - bytes;
	}
	drc_budget_assign(access, client_hash, bytes);
	return true;
}

uint32_t drc_budget_take_some(const struct access *access, uint32_t most)
{
	int64_t taken = take(&access->cpu->credit, 1, most);

	return (uint32_t)(taken + take(&access->drc->free_bytes, 1, most - taken));
}

void drc_budget_assign(const struct access *access, uint32_t client_hash, uint32_t bytes)
{
	add_usage(access->cpu, client_hash, weight_of(bytes));
}

void drc_budget_give_back(const struct access *access, uint32_t bytes)
{
	struct drc *drc = access->drc;
	struct per_cpu *cpu = access->cpu;
	int64_t credit = atomic_fetch_add(&cpu->credit, bytes) + bytes;

	if (drc->free_bytes < 0 || credit > 2 * (drc_budget_batch_size(drc) + bytes))
		drc->free_bytes += atomic_exchange(&cpu->credit, 0);
}

void drc_budget_refund(const struct access *access, uint32_t client_hash, uint32_t bytes)
{
	add_usage(access->cpu, client_hash, -weight_of(bytes));
	drc_budget_give_back(access, bytes);
}

void drc_budget_reclaim_credit(struct drc *drc)
{
	for (unsigned i = 0; i < drc->cpu_count; i++)
		drc->free_bytes += atomic_exchange(&drc->cpus[i].credit, 0);
}

uint64_t drc_budget_bytes_used(const struct drc *drc)
{
	int64_t spent = (int64_t)drc->max_bytes - drc->free_bytes;

	for (unsigned i = 0; i < drc->cpu_count; i++)
		spent -= drc->cpus[i].credit;
	return spent > 0 ? (uint64_t)spent : 0;
}
