#include "server/net/quota.h"

#include <xxhash.h>

enum {
	LARGEST_TAKING = 2 * 1024 * 1024
};

struct quota quota_of(struct quotas *quotas, const struct address *address)
{
	uint64_t hash = XXH3_64bits_withSeed(&address->ip, sizeof(address->ip), quotas->seed);

	return (struct quota){ quotas, &quotas->by_address[hash % QUOTAS] };
}

/* Loops that take at the same moment may each go one call over. */
bool quota_take(struct quota quota, size_t bytes)
{
	size_t most = quota.quotas->limits.buffered;

	if (quota.own->bytes + bytes > most / 2 || quota.quotas->all.bytes + bytes > most)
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

bool quota_is_tight(struct quota quota)
{
	size_t quarter = quota.quotas->limits.buffered / 4;

	return quota.own->bytes >= quarter || quota.quotas->all.bytes >= 3 * quarter;
}

bool quota_is_in_the_way(struct quota quota)
{
	const struct holdings *all = &quota.quotas->all;
	size_t most = quota.quotas->limits.buffered;

	return quota.own->bytes >= most / 4 &&
	       (quota.own->waiters || (all->waiters && all->bytes + LARGEST_TAKING > most));
}
