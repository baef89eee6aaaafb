#include "server/net/quota.h"

#include <xxhash.h>

enum {
	LARGEST_REQUEST = 2 * 1024 * 1024
};

struct quota quota_of(struct quotas *quotas, const struct address *address)
{
	uint64_t hash = XXH3_64bits_withSeed(&address->ip, sizeof(address->ip), quotas->seed);

	return (struct quota){ quotas, &quotas->by_address[hash % QUOTAS] };
}

/* While connections wait, some memory is kept for them. Otherwise busy ones would always get it. */
static bool fits(const struct usage *usage, size_t bytes, size_t most, bool has_waited)
{
	size_t kept = usage->waiters && !has_waited ? LARGEST_REQUEST : 0;

	return usage->bytes + bytes + kept <= most;
}

/* The check is not atomic, so each loop may exceed the limit by one call. */
bool quota_take(struct quota quota, size_t bytes, bool has_waited)
{
	size_t most = quota.quotas->limits.buffered;

	if (!fits(quota.own, bytes, most / 2, has_waited) ||
	    !fits(&quota.quotas->all, bytes, most, has_waited))
		return false;
	quota_overdraw(quota, bytes);
	return true;
}

void quota_overdraw(struct quota quota, size_t bytes)
{
	quota.own->bytes += bytes;
	quota.quotas->all.bytes += bytes;
}

void quota_give(struct quota quota, size_t bytes)
{
	quota.own->bytes -= bytes;
	quota.quotas->all.bytes -= bytes;
}

/* What a hung disk holds is left out, so that its clients can go on using the other disks. */
static size_t threshold(const struct quotas *quotas, unsigned quarters)
{
	return quotas->limits.buffered / 4 * quarters +
	       (quotas->stalled_bytes ? *quotas->stalled_bytes : 0);
}

bool quota_holds_much(struct quota quota)
{
	return quota.own->bytes >= threshold(quota.quotas, 1);
}

bool quota_is_tight(struct quota quota)
{
	return quota_holds_much(quota) || quota.quotas->all.bytes >= threshold(quota.quotas, 3);
}

bool quota_blocks_others(struct quota quota)
{
	const struct usage *all = &quota.quotas->all;
	size_t most = quota.quotas->limits.buffered;

	return quota_holds_much(quota) &&
	       (quota.own->waiters || (all->waiters && all->bytes + LARGEST_REQUEST > most));
}
