/* The setting of a fault test: that of a wire test, with shardnfsd-faulty as `server`. */
#pragma once

#include "tests/faults/death.h"

/* Receives the reply to a call that was sent through `client` with rpc_send(). */
struct result await_result(struct call call);

enum {
	POOL_SLOTS = 2 /* after serve_two_disks() */
};

/* `server.directory` is the disk that hangs. Returns the root of one on another filesystem. */
struct handle serve_two_disks(void);

/* Each file's tests. */
void add_error_tests(TCase *tests);
void add_kill_tests(TCase *tests);
void add_lease_tests(TCase *tests);
void add_optional_tests(TCase *tests);
void add_rule_tests(TCase *tests);
void add_shared_sync_tests(TCase *tests);
void add_stall_tests(TCase *tests);
void add_truncation_tests(TCase *tests);
void add_version4_tests(TCase *tests);
void add_version4_stall_tests(TCase *tests);
