/* The state of the built-in NFS client, which builtin.c and engine.c share. */
#pragma once

#include "tools/bench/client/client.h"
#include "tools/bench/client/nfs.h"
#include "tools/bench/client/rpc_socket.h"

struct connection {
	struct rpc_socket sock;
	struct nfs_fh3 file;
	uint32_t next_xid;
	bool has_unstable_data;
	uint64_t verifier; /* the write verifier that came with that data */
};

struct builtin {
	struct client client;
	unsigned version;
	struct address mountd;
	struct nfs_fh3 root;
	struct nfs_fh3 directory;
	uint32_t rsize;
	uint32_t wsize;
	struct connection connections[];
};
