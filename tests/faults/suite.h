/* The setting of a fault test: that of a wire test, with shardnfsd-faulty as `server`. */
#pragma once

#include "tests/support/faulty/faulty.h"
#include "tests/support/wire/wire.h"

/* Receives the reply to a call that was sent through `client` with rpc_send(). */
struct result result_of(struct call call);

/* Each file's tests. */
void add_error_tests(TCase *tests);
void add_kill_tests(TCase *tests);
void add_lease_tests(TCase *tests);
void add_optional_tests(TCase *tests);
void add_rule_tests(TCase *tests);
void add_stall_tests(TCase *tests);
void add_truncation_tests(TCase *tests);
