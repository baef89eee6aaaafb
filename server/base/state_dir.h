/* The state directory: private to the daemon's user, and used by one daemon at a time. */
#pragma once

#include <stdbool.h>
#include <sys/un.h>

#define STATE_KEY_FILE "handle-key"
#define STATE_REPLIES_FILE "replies"
#define STATE_CONTROL_SOCKET "control"

struct state_dir {
	int fd;
	char *path;
};

/* The caller frees it. */
char *state_dir_default_path(void);

/* Makes the directory if need be, and locks it. Logs why not. */
bool state_dir_open(struct state_dir *state, const char *path);
void state_dir_close(struct state_dir *state);

bool state_dir_has(const struct state_dir *state, const char *name);

/* Reaches the control socket through an open directory, as its own path may be too long. */
struct sockaddr_un state_dir_socket_address(int directory);
