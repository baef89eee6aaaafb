/* A private daemon on loopback, and a load for it: 4 connections with 16 calls in flight on each.
 */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "tools/bench/client.h"

enum {
	CONNECTIONS = 4,
	IN_FLIGHT = 16,
};

enum work {
	WRITES, /* unstable, of 8 KiB, to a cached file */
	GETATTRS,
};

struct server {
	const char *name;
	const char *program;
	const char *drc;
	const char *threads;
	const char *preload; /* NULL, or a library for the daemon */
	enum work work;

	pid_t pid;
	FILE *log;
	char *scratch;
	struct client *clients[CONNECTIONS];
	struct nfs_fh3 file;
	unsigned sent;
};

/* In a new folder under `parent`, which server_stop() removes. */
void server_start(struct server *server, const char *parent);
void server_stop(struct server *server);

/* One round of a struct server's work, for run_rounds(). */
double server_measure(void *argument);
