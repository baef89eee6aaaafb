/* A target with its scratch directory and files, on which trials are measured one at a time. */
#pragma once

#include "tools/bench/client/client.h"
#include "tools/bench/common/result.h"
#include "tools/bench/testbed/daemon.h"

/*
 * Set the fields down to `server_pid`, and zero the rest. Without `url` or `dir`, it starts a
 * daemon of its own.
 */
struct testbed {
	const char *url;
	const char *dir;
	const char *scratch; /* the parent of a private daemon's directory */
	const char *state_dir; /* of the daemon behind `url` or `dir`, for its counters */
	struct private_daemon daemon;
	bool keeps_cache; /* do not empty the private daemon's cache, even if a trial says so */
	bool makes_names_locally; /* in the target's `local_path`, though there is a `url` */
	pid_t server_pid; /* of any server on this machine, for its CPU time */

	struct target target;
	char *own_state_dir;
	struct trial working_trial; /* settings with which the target could be mounted */
	bool has_directory;
	uint64_t names;
	uint64_t data_files;
	uint64_t data_size;
};

bool testbed_is_private(const struct testbed *testbed);

/* Mounts with the first trial that works, checks the space, and makes the scratch directory. */
void testbed_open(struct testbed *testbed, const struct trial *trials, size_t count);
void testbed_close(struct testbed *testbed);

/* Configures a private daemon, and mounts. Returns NULL, with the reason in `why`, if it can't. */
struct client *testbed_mount(struct testbed *testbed, const struct trial *trial,
			     char why[REASON_SIZE]);

/* These two are in warm_up.c. The first runs the trial once. */
struct result testbed_measure(struct testbed *testbed, const struct trial *trial);

/* Fills the private daemon's cache as the trial needs it. False if the deadline came first. */
bool testbed_fill_cache(struct testbed *testbed, const struct trial *trial, uint64_t deadline);
