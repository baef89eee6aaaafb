/*
 * Accounts for the memory and connections that clients use, in total and for each address. Any
 * thread may call anything here.
 */
#pragma once

#include <stddef.h>

#include "server/base/address.h"

enum {
	QUOTAS = 4096, /* the hash is seeded, so a client cannot choose whose quota it shares */
	/* A call and a reply of this size, with their headers, never wait for large ones. */
	SMALL_SIZE = 4096 + 512,
};

struct net_limits {
	size_t buffered; /* bytes of calls and replies */
	unsigned connections;
	unsigned idle_seconds;
	unsigned stall_seconds;
};

struct usage {
	_Atomic size_t bytes;
	_Atomic unsigned connections;
	_Atomic unsigned waiters; /* connections that wait for memory */
	_Atomic unsigned served_waiters; /* those of them that have had all their calls answered */
	_Atomic unsigned datagram_calls;
	_Atomic unsigned handshakes;
};

struct quotas {
	struct net_limits limits;
	const _Atomic size_t *stalled_bytes; /* NULL, or the part that calls to hung disks hold */
	uint64_t seed;
	struct usage all;
	struct usage by_address[QUOTAS];
};

/* One address's share of the quotas. */
struct quota {
	struct quotas *quotas;
	struct usage *own;
};

struct quota quota_of(struct quotas *quotas, const struct address *address);

/* Returns false, and takes nothing, if that would exceed the address's limit or the total limit. */
bool quota_take(struct quota quota, size_t bytes, bool has_waited);
void quota_overdraw(struct quota quota, size_t bytes);
void quota_give(struct quota quota, size_t bytes);

bool quota_holds_much(struct quota quota);

/* While this is true, a connection gets one large call at a time, which leaves room for others. */
bool quota_is_tight(struct quota quota);

/* Whether the address uses a quarter of the buffer memory while connections wait for it. */
bool quota_blocks_others(struct quota quota);

static inline unsigned connections_for_one_address(const struct net_limits *limits)
{
	return limits->connections - limits->connections / 4;
}
