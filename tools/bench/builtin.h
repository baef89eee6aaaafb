/* The client that speaks NFS itself: what its mounting half shares with its running half. */
#pragma once

#include "tools/bench/client.h"
#include "tools/bench/nfs.h"

struct connection {
	struct link link;
	struct nfs_fh3 file;
	uint32_t next_xid;
	bool has_unstable_data;
	uint64_t verifier; /* of that data */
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

/* Fails if the server has lost the connection's unstable data. */
void check_verifier(const struct connection *connection, uint64_t verifier);

/* engine.c */
void engine_run(struct client *client, struct stream *streams, struct tally *tally);
