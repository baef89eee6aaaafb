/* The shardnfsd that the benchmark starts: on loopback, with no portmapper or settings file. */
#pragma once

#include <sys/types.h>

#include "tools/bench/client/target.h"

/* Set the fields down to `runs_as_owner`, and leave the rest zero. */
struct private_daemon {
	const char *program; /* NULL to look beside this program, and then in PATH */
	const char *preload; /* NULL, or a library for LD_PRELOAD */
	const char *export_options; /* NULL, or further export options */
	const char *exports_file; /* NULL, or what it serves, with locks, in place of the export */
	uid_t owner; /* 0, or the user that all calls are squashed to; needs root */
	bool runs_as_owner;

	char *home; /* holds the export, the state directory and the log */
	char *state_dir;
	char *cgroup;
	pid_t pid;
	struct trial current;
};

/*
 * Makes its directories under `parent`, or if that is NULL under $TMPDIR or /var/tmp, and fills in
 * all of the target except the port.
 */
void daemon_prepare(struct private_daemon *daemon, const char *parent, struct target *target);

/*
 * Gives the daemon the trial's settings, starting or restarting it if need be. Returns false, with
 * the reason in `why`, if its memory cannot be limited.
 */
bool daemon_configure(struct private_daemon *daemon, const struct trial *trial,
		      struct target *target, char why[REASON_SIZE]);

/* Stops it, and removes its directories. */
void daemon_remove(struct private_daemon *daemon);

/* Keeps a trial from searching the long hash chains that earlier trials have left. */
void daemon_empty_cache(struct private_daemon *daemon);
