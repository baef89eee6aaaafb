/* What is measured: a directory that is reached over NFS, by a local path, or both ways. */
#pragma once

#include "tools/bench/client/rpc_socket.h"
#include "tools/bench/workloads/workload.h"

struct target {
	struct address server; /* its port is 0 if the portmapper is to be asked */
	uint16_t mount_port; /* likewise */
	bool wants_reserved_port;
	char *export_path; /* NULL if there is no server */
	char *local_path; /* NULL if the directory cannot be reached from here */
	char directory[NAME_SIZE]; /* the name of the scratch directory inside it */
};

/* Takes nfs://HOST[:PORT]/PATH[?nfsport=N&mountport=N]. */
void target_read_url(struct target *target, const char *url);

/* Takes the server and the export from the NFS mount that holds `path`. */
void target_read_mount(struct target *target, const char *path);

/* Finds an RPC program's address. Returns false, with the reason in `why`, if it is not served. */
bool target_locate(const struct target *target, struct procedure program, bool tcp,
		   struct address *address, char why[REASON_SIZE]);
