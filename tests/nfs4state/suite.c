/* NFSv4's clients, sessions, opens, locks and delegations, through a raw client. */
#include "tests/nfs4state/suite.h"

static const char *const *flags_for(const char *lease_seconds, const char *delegations)
{
	const char **flags = keep(5 * sizeof(*flags));

	flags[0] = "--lease-seconds";
	flags[1] = lease_seconds;
	if (delegations) {
		flags[2] = "--delegations";
		flags[3] = delegations;
	}
	return flags;
}

void serve_with(const char *lease_seconds, const char *delegations)
{
	local_file("file", "text", 0666);
	serve_exports(SRV TO_ALL, flags_for(lease_seconds, delegations));
	enter(SRV);
	file = handle_of("file");
}

void serve_state(void)
{
	serve_with(LONG_LEASE, "off");
}

void restart_with(bool by_kill, const char *lease_seconds)
{
	(by_kill ? daemon_kill : daemon_stop)(&server);
	daemon_lose_live_state(&server);
	server.flags = flags_for(lease_seconds, "off");
	start_again();
}

/* The first open of each client costs a sync. */
static void keep_state_in_memory(void)
{
	sandbox_mount_tmpfs(server.state, "mode=700");
}

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = box_suite("nfs4state", &tests);

	tcase_add_checked_fixture(tests, keep_state_in_memory, NULL);
	add_slot_tests(tests);
	add_retry_tests(tests);
	add_open_tests(tests);
	add_stateid_tests(tests);
	add_lock_tests(tests);
	add_lease_tests(tests);
	add_grace_tests(tests);
	add_grace_file_tests(tests);
	add_delegation_tests(tests);
	add_recall_tests(tests);
	add_back_channel_tests(tests);
	add_kernel_tests(tests);
	add_race_tests(tests);
	add_limit_tests(tests);
	add_admin_tests(tests);
	return suite;
}
