/* Where the work is done: a directory that an NFS server exports, or one of this machine, or both.
 */
#pragma once

#include "tools/bench/link.h"
#include "tools/bench/workload.h"

struct site {
	struct address server; /* its port is 0 if the portmapper is to be asked */
	uint16_t mount_port; /* likewise */
	bool wants_reserved_port;
	char *export_path; /* NULL if there is no server */
	char *local_path; /* NULL if the directory cannot be reached from here */
	char directory[NAME_SIZE]; /* the scratch directory in it */
};

/* Takes nfs://HOST[:PORT]/PATH[?nfsport=N&mountport=N]. */
void site_read_url(struct site *site, const char *url);

/* Takes the server and the export from the NFS mount that holds `path`. */
void site_read_mount(struct site *site, const char *path);

/* Where a program listens. False, with the reason in `why`, if the server has no such thing. */
enum {
	REASON_SIZE = 160
};

bool site_locate(const struct site *site, struct procedure program, bool stream,
		 struct address *address, char why[REASON_SIZE]);
