/*
 * The interface of both clients: the built-in one, which speaks NFS itself, and the one that makes
 * system calls. A client is mounted for one trial. Any error ends the program.
 */
#pragma once

#include "tools/bench/client/iostats.h"
#include "tools/bench/client/target.h"

struct client {
	const struct client_operations *operations;
	const struct target *target;
	const struct trial *trial;
};

struct client_operations {
	/* Returns NULL, with the reason in `why`, if protocol or server cannot run the trial. */
	struct client *(*mount)(const struct target *target, const struct trial *trial,
				char why[REASON_SIZE]);

	/* Also frees the client. */
	void (*unmount)(struct client *client);
	uint64_t (*free_bytes)(struct client *client);

	/* Enters the scratch directory, making it if `is_new`. All below need this first. */
	void (*enter_directory)(struct client *client, bool is_new);
	void (*remove_directory)(struct client *client);

	/* Chooses the file on which a connection works. `recreate` makes a new, empty one. */
	void (*open)(struct client *client, unsigned connection, const char *name, bool recreate);

	/* Takes a generator for each connection, and returns when all have ended. */
	void (*run)(struct client *client, struct generator *generators, struct iostats *stats);
	void (*commit)(struct client *client);
};

extern const struct client_operations builtin_client;
extern const struct client_operations syscalls_client;
