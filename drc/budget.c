/*
 * The byte cap, and who holds how much under it.
 *
 * Every byte of the cap is in the pool, in a stripe's credit, or in an entry. Stripes draw from the
 * pool in batches, so the cap is exact although few calls write to it.
 */
#include "drc/internal.h"

enum {
	BATCH_MAX = 16 * 1024,
	BATCHES_IN_CAP = 64,
	WEIGHT_UNIT = 512,
};

int64_t budget_batch(const struct drc *drc)
{
	uint64_t batch = drc->max_bytes / BATCHES_IN_CAP;

	return (int64_t)(batch < BATCH_MAX ? batch : BATCH_MAX);
}

/* Takes between `least` and `most` bytes from `source`, or none. */
static int64_t take(_Atomic int64_t *source, int64_t least, int64_t most)
{
	int64_t there = *source;

	while (there >= least) {
		int64_t taken = there < most ? there : most;

		if (atomic_compare_exchange_weak(source, &there, there - taken))
			return taken;
	}
	return 0;
}

/* Two clients are mistaken for each other only if they share a cell in both rows. */
static unsigned census_cell(uint32_t account, int row)
{
	return (account >> (16 * row)) % CENSUS_WIDTH;
}

static void census_add(struct stripe *stripe, uint32_t account, int32_t entries)
{
	for (int row = 0; row < 2; row++)
		atomic_fetch_add_explicit(&stripe->census[row][census_cell(account, row)], entries,
					  memory_order_relaxed);
}

/* An ordinary entry weighs 1. A long reply weighs as much as the entries that it displaces. */
static int32_t weight_of(uint32_t bytes)
{
	return bytes < WEIGHT_UNIT ? 1 : (int32_t)(bytes / WEIGHT_UNIT);
}

uint32_t budget_holdings(const struct drc *drc, uint32_t account)
{
	uint32_t least = UINT32_MAX;

	for (int row = 0; row < 2; row++) {
		/* One stripe may only add and another only subtract, until both wrap. */
		uint32_t sum = 0;

		for (unsigned i = 0; i < drc->stripe_count; i++)
			sum += (uint32_t)drc->stripes[i].census[row][census_cell(account, row)];
		if (sum > INT32_MAX)
			return 0;
		if (sum < least)
			least = sum;
	}
	return least;
}

bool budget_spend(const struct visit *visit, uint32_t account, uint32_t bytes)
{
	struct stripe *stripe = visit->stripe;

	if (!take(&stripe->credit, bytes, bytes)) {
		int64_t drawn = take(&visit->drc->pool, bytes, bytes + budget_batch(visit->drc));

		if (!drawn)
			return false;
		stripe->credit += drawn - bytes;
	}
	budget_assign(visit, account, bytes);
	return true;
}

/* Takes whatever is free, up to `most` bytes. The caller must assign them or give them back. */
uint32_t budget_take_some(const struct visit *visit, uint32_t most)
{
	int64_t taken = take(&visit->stripe->credit, 1, most);

	return (uint32_t)(taken + take(&visit->drc->pool, 1, most - taken));
}

void budget_assign(const struct visit *visit, uint32_t account, uint32_t bytes)
{
	census_add(visit->stripe, account, weight_of(bytes));
}

void budget_give_back(const struct visit *visit, uint32_t bytes)
{
	struct drc *drc = visit->drc;
	struct stripe *stripe = visit->stripe;
	int64_t credit = atomic_fetch_add(&stripe->credit, bytes) + bytes;

	if (drc->pool < 0 || credit > 2 * (budget_batch(drc) + bytes))
		drc->pool += atomic_exchange(&stripe->credit, 0);
}

void budget_refund(const struct visit *visit, uint32_t account, uint32_t bytes)
{
	census_add(visit->stripe, account, -weight_of(bytes));
	budget_give_back(visit, bytes);
}

/* Credit that lies idle in other stripes may be all the room that is left. */
void budget_recall(struct drc *drc)
{
	for (unsigned i = 0; i < drc->stripe_count; i++)
		drc->pool += atomic_exchange(&drc->stripes[i].credit, 0);
}

uint64_t budget_spent(const struct drc *drc)
{
	int64_t spent = (int64_t)drc->max_bytes - drc->pool;

	for (unsigned i = 0; i < drc->stripe_count; i++)
		spent -= drc->stripes[i].credit;
	return spent > 0 ? (uint64_t)spent : 0;
}
