/* A private daemon, and a client that holds many files open on it over NFSv4.2. */
#pragma once

#include "tools/bench/client/calls.h"
#include "tools/figures/figures.h"

enum {
	OPEN_FILES = 10000
};

struct open_files {
	struct trial trial;
	struct testbed testbed;
	struct builtin *client;
	struct remote_file *files;
};

/* Starts the daemon and mounts, and then opens the files. One owner holds them, as one user's do.
 */
void open_files_mount(struct open_files *self);
void open_files_open(struct open_files *self);

/* It fails unless each is still open. Then it stops the daemon. */
void open_files_close(struct open_files *self);
