/* The fixture of the tests of NFSv4's state: the box tests' fixture, plus one file. */
#pragma once

#include "tests/support/state/delegated.h"

/* Exports SRV to all loopback addresses. serve_state() gives long leases and no delegations. */
void serve_with(const char *lease_seconds, const char *delegations);
void serve_state(void);

/*
 * Stops or kills the daemon, takes its live state away, and starts it with another lease and no
 * delegations.
 */
void restart_with(bool by_kill, const char *lease_seconds);

/* Each file's tests. */
void add_slot_tests(TCase *tests);
void add_retry_tests(TCase *tests);
void add_open_tests(TCase *tests);
void add_stateid_tests(TCase *tests);
void add_lock_tests(TCase *tests);
void add_lease_tests(TCase *tests);
void add_grace_tests(TCase *tests);
void add_grace_file_tests(TCase *tests);
void add_delegation_tests(TCase *tests);
void add_recall_tests(TCase *tests);
void add_back_channel_tests(TCase *tests);
void add_kernel_tests(TCase *tests);
void add_race_tests(TCase *tests);
void add_limit_tests(TCase *tests);
void add_admin_tests(TCase *tests);
