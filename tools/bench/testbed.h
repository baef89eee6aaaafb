/* A site with its scratch directory and files, on which trials are measured one after another. */
#pragma once

#include "tools/bench/client.h"
#include "tools/bench/daemon.h"
#include "tools/bench/result.h"

/* Set the first seven, and leave the rest zero. With no URL or directory, it has a daemon. */
struct testbed {
	const char *url;
	const char *dir;
	const char *scratch; /* the parent of a private daemon's directory */
	const char *state_dir; /* of the daemon behind `url` or `dir`, for its counters */
	struct private_daemon daemon;
	bool keeps_cache; /* that daemon's, from one trial to the next */
	pid_t server_pid; /* of any server on this machine, for its processor time */

	struct site site;
	char *own_state_dir;
	struct trial usable; /* one with which the site was reached */
	bool has_directory;
	uint64_t names;
	uint64_t data_files;
	uint64_t data_size;
};

bool testbed_is_private(const struct testbed *testbed);

/* Reaches the site as the first trial that can, checks its free space, and makes the directory. */
void testbed_open(struct testbed *testbed, const struct trial *trials, size_t count);
void testbed_close(struct testbed *testbed);

/* Suits the testbed's own daemon to the trial first. NULL, with the reason in `why`. */
struct client *testbed_mount(struct testbed *testbed, const struct trial *trial,
			     char why[REASON_SIZE]);

/* measure.c */
struct result testbed_measure(struct testbed *testbed, const struct trial *trial);
