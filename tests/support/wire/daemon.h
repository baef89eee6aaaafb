/* The real shardnfsd, as a child of the test. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "tests/support/wire/program.h"

struct daemon {
	char directory[PATH_MAX]; /* to export; "" if the test has its own exports */
	char state[PATH_MAX]; /* the state directory; "" for the daemon's default */
	const char *log_path; /* holds the log of its latest start */
	const char *const *program; /* a command to run in place of "shardnfsd", or NULL */
	int descriptor_limit; /* RLIMIT_NOFILE for the next start, or 0 to inherit it */
	const char *const *flags; /* of its latest start */
	uint16_t port; /* chosen by its first start, and then kept */
	pid_t pid; /* 0 while it does not run */
};

/* Makes the directory to export and the state directory. */
void daemon_prepare(struct daemon *daemon, const char *log_path);

/*
 * Returns once it is ready. `flags` may be NULL. Those that it lacks of these are added:
 * --state-dir STATE -p PORT --portmap off -o rw,no_root_squash,insecure
 */
void daemon_start(struct daemon *daemon, const char *const *flags);

/* Like daemon_start(), but it returns at once. */
void daemon_launch(struct daemon *daemon, const char *const *flags);

/* Like daemon_start(), for a start that should fail: it waits for the daemon to exit. */
struct outcome daemon_try(const struct daemon *daemon, const char *const *flags);

/* Asserts exit status 0, which also tells that no sanitizer had anything to report. */
void daemon_await_exit(struct daemon *daemon);

/* SIGTERM and daemon_await_exit(). */
void daemon_stop(struct daemon *daemon);

/* SIGKILL. Asserts that it was still running, with no report from a sanitizer so far. */
void daemon_kill(struct daemon *daemon);

/* `shardnfsctl restart`, which has to succeed. The process and its log stay the same. */
void daemon_restart(const struct daemon *daemon);

/* While it does not run: the next start finds no live state, as after a reboot. */
void daemon_lose_live_state(const struct daemon *daemon);

char *daemon_log(const struct daemon *daemon);

/* Runs shardnfsctl. */
struct outcome daemon_control(const struct daemon *daemon, const char *const *words);

/* A statistic from the control socket, named as in `stats --json`, like "drc.lock.contended". */
int64_t daemon_statistic(const struct daemon *daemon, const char *name);

/* How many descriptors it holds on files whose path begins with `prefix`. */
int daemon_open_files(const struct daemon *daemon, const char *prefix);
