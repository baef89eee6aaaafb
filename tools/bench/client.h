/*
 * The ways to reach a site: NFS spoken here, or system calls on a directory. A client is mounted
 * for one trial. Whatever goes wrong ends the program, with the cause.
 */
#pragma once

#include "tools/bench/site.h"
#include "tools/bench/tally.h"

struct client {
	const struct client_operations *operations;
	const struct site *site;
	const struct trial *trial;
};

struct client_operations {
	/* NULL, with the reason in `why`, if this protocol or server cannot carry the trial. */
	struct client *(*mount)(const struct site *site, const struct trial *trial,
				char why[REASON_SIZE]);

	/* Frees it. */
	void (*unmount)(struct client *client);
	uint64_t (*free_bytes)(struct client *client);

	/* The scratch directory. The operations after these need it entered. */
	void (*enter_directory)(struct client *client, bool is_new);
	void (*remove_directory)(struct client *client);

	/* Makes that file, empty if `afresh`, the one on which the connection works. */
	void (*open)(struct client *client, unsigned connection, const char *name, bool afresh);

	/* With a stream for each connection, until all have ended. */
	void (*run)(struct client *client, struct stream *streams, struct tally *tally);
	void (*commit)(struct client *client);
};

extern const struct client_operations builtin_client;
extern const struct client_operations directory_client;

/* Fails with where the data differs from what was written. */
void fail_with_mismatch(unsigned file, uint64_t offset) __attribute__((noreturn));

/* remount.c: as root, in a mount namespace of our own. The caller frees the mount point's path. */
char *kernel_mount(const struct site *site, const struct trial *trial, char why[REASON_SIZE]);
void kernel_unmount(const char *mount_point);

void remove_tree(const char *path);
