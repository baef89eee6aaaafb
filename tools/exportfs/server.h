/* The server's side: its state directory, its exports files, and the daemon if that is running. */
#pragma once

#include "server/exports/file/by_hand.h"

struct server {
	struct state_dir state; /* its descriptor is -1 if there is no such directory yet */
	bool has_standby;
	int lock;
	char *file; /* NULL if the daemon serves directories from its command line */
	struct export_table *served; /* use server_exports() */
	struct by_hand by_hand;
};

enum server_purpose {
	TO_LIST,
	TO_RESET, /* what was changed by hand is not read */
	TO_RELOAD,
	TO_CHANGE, /* the state directory is made if need be */
};

/* `state_dir` may be NULL. On failure, logs why and returns false. Close it even then. */
bool server_open(struct server *server, const char *state_dir, enum server_purpose purpose);
void server_close(struct server *server);

/* Returns the exports files' rules with their links followed, or NULL if there is no file. */
struct export_table *server_read_files(const struct server *server,
				       struct export_diagnostics *diagnostics);

/* Returns what the daemon serves, or else what it would serve if it were started now. */
const struct export_table *server_exports(struct server *server);

/* Stores `by_hand`, and tells the daemon to "keep", "add" or "reread" its files. */
bool server_commit(struct server *server, const char *files);
