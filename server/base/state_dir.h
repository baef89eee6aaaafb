/* The state directory: private to the daemon's user, and used by one daemon at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/un.h>

#define STATE_DIR_OF_ROOT "/var/lib/shardnfs"
#define STATE_KEY_FILE "handle-key"
#define STATE_REPLIES_FILE "replies"
#define STATE_LIVE_FILE "live-state"
#define STATE_CONTROL_SOCKET "control"
#define STATE_LOCK_FILE "lock"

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

/* Checks the open directory's owner and mode. On failure, logs why and returns false. */
bool state_dir_make_private(const struct state_dir *state);

/* Creates the directory if necessary, and locks it. On failure, logs why and returns false. */
bool state_dir_open(struct state_dir *state, const char *path);
void state_dir_close(struct state_dir *state);

/* What is stored without a sync is trusted only on the boot that stored it. Zero `id` first. */
void state_dir_read_boot_id(char *id, size_t room);

bool state_dir_has(const struct state_dir *state, const char *name);

/*
 * Returns the control socket's address by way of /proc/self/fd and the open state directory,
 * because its real path may be too long for sun_path.
 */
struct sockaddr_un state_dir_socket_address(int directory);
