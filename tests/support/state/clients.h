/* Clients that open and lock one file, on top of the box tests' fixture. */
#pragma once

#include <fcntl.h>

#include "tests/support/box/box.h"
#include "tests/support/wire/nfs4.h"
#include "tests/support/wire/nlm.h"

#define ANN "127.0.0.2"
#define BEN "127.0.0.3"
#define CAT "127.0.0.4"

#define TO_ALL " 127.0.0.0/8(rw,no_root_squash,insecure)\n"

/* No test lasts this long, so neither such a lease nor its grace period ends by itself. */
#define LONG_LEASE "600"

enum {
	MINORS = 3,
	DENY_READ = OPEN4_SHARE_DENY_READ,
	DENY_WRITE = OPEN4_SHARE_DENY_WRITE,
	DENY_BOTH = OPEN4_SHARE_DENY_BOTH,
};

/* SRV/file, which holds "text" and which everyone may write to. */
extern struct handle file;

/* A client that is named after its address. new_client() has sent nothing yet. */
struct client4 *new_client(const char *address, uint32_t minor);
struct client4 *join(const char *address, uint32_t minor);
struct client4 *join_with_callbacks(const char *address, uint32_t minor);

/* Connects and registers again, as after a restart of the daemon. */
void come_back(struct client4 *self);

/* Makes a call that only renews the lease, and returns its status. */
uint32_t renew(struct client4 *self);

/* What a client is told once it has lost its state. */
uint32_t status_when_ended(const struct client4 *self);

/* Opens "file" with the other fields of a struct opening, and asserts the status. */
#define opens(status, self, ...) \
	expect_open(status, self, root, (struct opening){ .name = "file", __VA_ARGS__ }, __LINE__)
#define reclaims(status, self, ...) \
	expect_open(status, self, file, (struct opening){ .claim = CLAIM_PREVIOUS, __VA_ARGS__ }, \
		    __LINE__)
struct open_file expect_open(uint32_t status, struct client4 *self, struct handle at,
			     struct opening opening, int line);

/* A lock-owner with an open file. */
struct locker {
	struct open_file open;
	struct owner *owner;
	bool has_stateid;
	struct stateid stateid;
};

struct locker *new_locker(struct open_file open, const char *name);

/* Opens "file" to read and write. */
struct locker *locker_of(struct client4 *self);

struct result4 try_lock(struct locker *locker, struct range range);

/* These take the fields of a struct range, like locks(NFS4_OK, ann, 0, 10, .shared = true). */
#define locks(status, locker, ...) \
	expect_result(status, try_lock(locker, (struct range){ .offset = __VA_ARGS__ }), __LINE__)
#define unlocks(locker, ...) unlock(locker, (struct range){ .offset = __VA_ARGS__ })
struct result4 expect_result(uint32_t status, struct result4 result, int line);
void unlock(struct locker *locker, struct range range);

/* Asserts the status of an NLM call on `file`, which takes the fields of a struct lock. */
#define nlm_gives(answer, procedure, machine, ...) \
	ck_assert_uint_eq(nlm_ask(machine, nlm_call(machine, NLM4_##procedure, file, \
						    (struct lock){ .offset = __VA_ARGS__ })) \
				  .status, \
			  NLM4_##answer)

/* A client of version 3 that the daemon can call. */
struct machine *nlm_machine(const char *address);

/* Awaits a callback with this operation, and accepts it. */
struct callback4 take_callback(struct client4 *self, uint32_t operation);

/* What TEST_STATEID says. */
uint32_t tested(struct client4 *self, struct stateid stateid);

/* A number from the "nfs4" part of the statistics. */
int64_t nfs4_statistic(const char *name);
void await_lapsed_clients(int count);

/* Runs shardnfsctl, asserts success, and returns the output. */
const char *control(const char *const *words);
