/* The state directory: private to the daemon's user, and used by one daemon at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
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

/*
 * Text files that begin with "shardnfs NAME VERSION" and end with a checksum; `body` is the lines
 * between. Both functions log why they fail.
 */

/* The caller frees it. NULL if the file is unreadable, damaged, or of another version. */
char *state_dir_read(const struct state_dir *state, const char *name, unsigned version);

/* The same for a file whose damage has a milder cure than starting afresh. */
char *state_dir_read_or(const struct state_dir *state, const char *name, unsigned version,
			const char *cure);

/* Replaces the file at one stroke, and on stable storage. */
bool state_dir_write(const struct state_dir *state, const char *name, unsigned version,
		     const char *body);

/* A field of a line, with blanks, '%' and all outside ASCII as %xx. */
void state_dir_put_field(FILE *out, const char *text);

/* Undoes that in place, and moves *line past the blank after it. NULL if there is none left. */
char *state_dir_take_field(char **line);

/* Reaches the control socket through an open directory, as its own path may be too long. */
struct sockaddr_un state_dir_socket_address(int directory);
