/* A shardnfsd of the benchmark's own: on loopback, with no portmapper and no system settings. */
#pragma once

#include <sys/types.h>

#include "tools/bench/site.h"

/* Set the first five, and leave the rest zero. */
struct private_daemon {
	const char *program; /* NULL to look beside this one, and then in PATH */
	const char *preload; /* NULL, or a library for it */
	const char *export_options; /* NULL, or more of them */
	uid_t owner; /* for root to set: the user that all calls are made for */
	bool runs_as_owner;

	char *home; /* holds the export, the state directory and the log */
	char *state_dir;
	char *cgroup;
	pid_t pid;
	struct trial in_force;
};

/* Makes its directories under `parent`, and fills in the site, but for the port. */
void daemon_prepare(struct private_daemon *daemon, const char *parent, struct site *site);

/*
 * Starts it, starts it again or retunes it, as the trial needs. False, with the reason in `why`, if
 * its memory cannot be limited.
 */
bool daemon_suit(struct private_daemon *daemon, const struct trial *trial, struct site *site,
		 char why[REASON_SIZE]);

/* Stops it, and removes its directories. */
void daemon_remove(struct private_daemon *daemon);

/* Or a trial would find the chains as long as those before it have left them. */
void daemon_empty_cache(struct private_daemon *daemon);
