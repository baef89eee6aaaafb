/* The daemon in this process, put together by its own steps, but with no socket for calls. */
#pragma once

#include "server/daemon/daemon.h"

enum server_option {
	SERVER_MAPS = 1 << 0, /* as without privilege */
	SERVER_SAVES_REPLIES = 1 << 1, /* which takes most of the time of a start */
	SERVER_SMALL_TRANSFERS = 1 << 2,
	SERVER_SMALL_CACHE = 1 << 3,
	SERVER_CACHES_ALL = 1 << 4,
	SERVER_SINGLE_MUTEX = 1 << 5,
	SERVER_FEW_DESCRIPTORS = 1 << 6,
};

extern struct daemon server;

/* False if the state directory is refused. Stop it either way. */
bool server_start(unsigned options);

/* Does nothing if it is not running. It must leave no descriptor open. */
void server_stop(void);

/* Stops it, and empties its state directory. */
void server_discard(void);

/* Starts it only now and then, as a start takes as long as hundreds of calls. */
void server_keep_running(void);

struct found_file {
	struct handle handle;
	struct fsal_attr attr;
};

/* What root on ash.home.test finds at `path`, which is changed on the way. */
bool server_look_up(char *path, struct found_file *found);

/* What the same caller finds behind a handle. */
enum fsal_error server_open(const struct handle *handle, struct fsal_attr *attr);

/* Has it read NFSv4's change attribute, if the handle opens. */
void server_read_change(const struct handle *handle);

/* Has it come back as the NFSv4 client with the digest 1 2. Returns whether it was awaited. */
bool server_finish_reclaiming(void);

/* Has that caller hold a lock on the file. */
enum lock_status server_lock(const struct handle *handle);
