/* The state of the built-in NFS client, which its files share. */
#pragma once

#include "tools/bench/client/client.h"
#include "tools/bench/client/nfs.h"
#include "tools/bench/client/rpc_socket.h"

struct connection {
	struct rpc_socket sock;
	struct session session;
	struct remote_file file;
	uint32_t next_xid;
	bool has_unstable_data;
	uint64_t verifier; /* the write verifier that came with that data */
};

struct builtin {
	struct client client;
	enum nfs_version version;
	struct address mountd;
	struct remote_file root;
	struct remote_file directory;
	uint32_t rsize;
	uint32_t wsize;
	struct connection connections[];
};

/* Lowers rsize and wsize to the response's limits. */
static inline void builtin_limit_sizes(struct builtin *self, const struct response *response)
{
	if (response->read_max < self->rsize)
		self->rsize = response->read_max;
	if (response->write_max < self->wsize)
		self->wsize = response->write_max;
}
