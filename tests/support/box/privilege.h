/* The user and the capabilities with which the daemon runs. */
#pragma once

#include <sys/types.h>

enum privilege {
	AS_ROOT,
	AS_USER, /* ALICE */
	AS_NAMESPACE_ROOT, /* ALICE again, as root of a user namespace that has no other id */
	AS_CONTAINER_ROOT, /* root of a user namespace that has a range of ids */
	AS_LIMITED_ROOT, /* with the capabilities that a container runtime usually leaves */
	PRIVILEGES,
};

enum {
	CONTAINER_FIRST_ID = 100000,
	CONTAINER_IDS = 65536,
};

void test_needs_privileges(void);

/* Takes effect at the next start of `server`, and gives the state directory to that user. */
void run_daemon(enum privilege privilege);
