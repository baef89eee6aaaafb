/* The state folder: private to the daemon's user, and used by one daemon at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/un.h>

#define STATE_KEY_FILE "handle-key"
#define STATE_CONTROL_SOCKET "control"

struct state {
	int fd;
	char *path;
};

/* The caller frees it. */
char *state_default_path(void);

/* Makes the folder if need be, and locks it. Logs why not. */
bool state_open(struct state *state, const char *path);
void state_close(struct state *state);

bool state_has(const struct state *state, const char *name);

/*
 * Text files that begin with "shardnfs NAME VERSION" and end with a checksum; `body` is the lines
 * between. Both functions log why they fail.
 */

/* The caller frees it. NULL if the file is unreadable, damaged, or of another version. */
char *state_read(const struct state *state, const char *name, unsigned version);

/* Replaces the file at one stroke, and on stable storage. */
bool state_write(const struct state *state, const char *name, unsigned version, const char *body);

/* Reaches the control socket through an open folder, as its own path may be too long. */
struct sockaddr_un state_socket_address(int folder);
