/* The state directory: private to the daemon's user, and used by one daemon at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define STATE_DIR_OF_ROOT "/var/lib/shardnfs"
#define STATE_KEY_FILE "handle-key"
#define STATE_REPLIES_FILE "replies"
#define STATE_LIVE_FILE "live-state"
#define STATE_IDLE_MARKS_FILE "nfs4-idle"
#define STATE_CONTROL_SOCKET "control"
#define STATE_LOCK_FILE "lock"

/*
 * How long a daemon that takes over from another machine waits for the exports. A dead client of
 * Ceph holds files up for the session timeout, which is 60 seconds by default.
 */
enum {
	STATE_TAKEOVER_SECONDS = 90
};

struct state_dir {
	int fd;
	char *path;
	bool has_lock_file;
	int lock_fd;
};

/* Returns the path to use without --state-dir. The caller frees it. */
char *state_dir_default_path(void);

/* Like mkdir -p, with private directories. Returns the errno of the first failure, or 0. */
int state_dir_make(char *path);

/* False also if it cannot be read. */
bool state_dir_is_empty(const char *path);

/* Checks the open directory's owner and mode. On failure, logs why and returns false. */
bool state_dir_make_private(const struct state_dir *state);

/* Creates the directory if necessary, and locks it. On failure, logs why and returns false. */
bool state_dir_open(struct state_dir *state, const char *path);
void state_dir_close(struct state_dir *state);

/* Whether the last program in this process has passed the locked directory on. */
bool state_dir_is_inherited(void);

/*
 * For a standby, which has opened the directory itself. The first returns 0, or an errno value:
 * EWOULDBLOCK while another daemon has it. After 0, either keep the lock, or let the directory go,
 * which closes all but its path.
 */
int state_dir_try_lock(struct state_dir *state);
void state_dir_keep_lock(const struct state_dir *state);
void state_dir_let_go(struct state_dir *state);

/* A cluster takes the lock from a machine that it evicts, and says so only when it is asked. */
bool state_dir_is_still_locked(const struct state_dir *state);

/* What is stored without a sync is trusted only on the boot that stored it. Zero `id` first. */
void state_dir_read_boot_id(char *id, size_t room);

bool state_dir_has(const struct state_dir *state, const char *name);

/*
 * These two pass the fence (base/fence.h), since a name that is used after an eviction is the
 * successor's file. The first makes a missing file, and for the second that is no failure.
 */
int state_dir_open_to_write(const struct state_dir *state, const char *name, int flags);
bool state_dir_remove(const struct state_dir *state, const char *name);
