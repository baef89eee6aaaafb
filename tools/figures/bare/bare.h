/*
 * The limit that the daemon is measured against: a responder for NFSv3 that makes one call of the
 * filesystem for each request, and nothing else. It checks no rights, remembers nothing, and sends
 * no attributes that it would have to ask for. A file handle is a path below its directory.
 */
#pragma once

#include "server/xdr/nfs3.h"

enum {
	BARE_TRANSFER_MAX = 1024 * 1024,
	BARE_COPIED_MAX = 64 * 1024, /* a longer READ is sent from the page cache */
	BARE_RESULT_MAX = BARE_COPIED_MAX + 1024,
};

/* One for each connection. Set `fd` to -1 and the rest to zeros. */
struct bare_files {
	/* The file of the last call stays open. */
	struct nfs_fh3 handle;
	int fd;

	bool needs_sync; /* of that file, before any reply leaves */

	/* Data of that file which is to follow the last result. */
	uint64_t data_offset;
	uint32_t data_length;
};

/* Works below the working directory. False if the procedure or its arguments are unknown. */
bool bare_answer(struct bare_files *files, uint32_t procedure, XDR *args, XDR *result);

void bare_sync_if_needed(struct bare_files *files);
