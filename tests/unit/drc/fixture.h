/* A cache with fake clients, links and time. Any thread may make calls. */
#pragma once

#include "drc/drc.h"
#include "tests/support/suite.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* ck_assert_msg() for hot paths: Check writes to a file at each assertion that passes. */
#define require(condition, ...) \
	do { \
		if (!(condition)) \
			ck_abort_msg(__VA_ARGS__); \
	} while (0)

#define SECOND UINT64_C(1000000000)

enum {
	KIB = 1024,
	MIB = 1024 * KIB,
	LARGE_CAP = 32 * MIB,
	REPLY_ROOM = 100,
	LONGEST_REPLY = MIB,
	PORT = 700,
	OTHER_PORT = 701,
	THIRD_PORT = 702,
	QUIET = 1, /* this and FLOODER are client numbers */
	FLOODER = 2,
};

extern struct drc *cache;
extern _Atomic uint64_t now; /* each call advances it by a nanosecond */

/* A case whose tests each end with close_cache(). */
TCase *cache_case(Suite *suite, const char *name);

void open_cache(enum drc_mode mode, uint32_t hash_size, uint64_t max_bytes);
void reconfigure(enum drc_mode mode, uint32_t hash_size, uint64_t max_bytes);

/* Resets the links that are still open. */
void close_cache(void);

/* The cache learns of a change to these fields only by probing. */
struct fake_link {
	struct drc_link *link; /* NULL once it has ended */
	_Atomic uint64_t sent;
	_Atomic uint64_t acknowledged;
	_Atomic bool broken;
	_Atomic bool closed; /* by the client, with calls that may still be unread */
	uint64_t number; /* higher for a newer link */
	struct fake_link *older;
};

/* It lasts until close_cache(). */
struct fake_link *link_open(void);
void link_acknowledge(struct fake_link *link);
void link_close(struct fake_link *link);
void link_reset(struct fake_link *link);

struct request {
	uint8_t client;
	uint32_t xid;
	uint16_t port;
	struct fake_link *link; /* NULL for a datagram */
	uint32_t reply_max; /* 0 means REPLY_ROOM */
	uint32_t reply_length; /* give or take 8 bytes; 0 means reply_max */
	bool is_plentiful;
};

struct request datagram(uint8_t client, uint32_t xid);

/* The same call with the largest reply bound, and a reply of about `length` bytes. */
struct request with_long_bound(struct request request, uint32_t length);

/* The same call from another port or link. */
struct request via(struct request request, uint16_t port, struct fake_link *link);

struct pending {
	struct drc_call call;
	struct request request;
	uint64_t run; /* the serial number of the run that made its reply; 0 until then */
	uint64_t position; /* where that reply ends on the link */
};

/* Calls drc_begin(). A replay is compared byte for byte with the original reply, and sent. */
enum drc_verdict begin(struct pending *pending, struct request request);

/* Saves and sends a new reply. The calls that joined get it too, and are returned as a chain. */
struct pending *finish(struct pending *pending);
struct pending *next_joined(const struct pending *pending);

/* Makes a whole call, which must neither wait nor join. Returns pending.run. */
uint64_t ask(struct request request);

/* Like ask(), but returns whether the call ran. Only for tests with one thread. */
bool runs(struct request request);

/* These make `count` calls with consecutive xids, which must all run or all be replayed. */
void run_all(struct request first, uint32_t count);
void replay_all(struct request first, uint32_t count);

/* Returns how many are replayed. The rest are not kept, but may still evict other entries. */
uint32_t count_remembered(struct request first, uint32_t count);

/* Pseudo-random, so that a seed gives the same numbers on every run. */
uint32_t random_below(uint64_t *seed, uint32_t limit);

/* Calls `work` on `count` threads, each with its own number from 0, and waits for them. */
void on_threads(int count, void (*work)(int number));
