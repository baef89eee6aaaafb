/* NFS version 2 and MOUNT versions 1 and 2 (RFC 1094): building calls, and decoding all results. */
#pragma once

#include "tests/support/wire/nfs3_results.h"

/* Constants that libnfs does not define. */
enum {
	NFS2_ROOT = 3,
	NFS2_WRITECACHE = 7,
	NF2SOCK = 6,
	MOUNT1_EXPORTALL = 6,
	MOUNT2_PATHCONF = 7,
	DATA_MAX = 8192,
	NOW = 1000000, /* as microseconds: the server's own time */
};

#define UNSET UINT32_MAX

/* Each of these leaves all other attributes unset. */
sattr2 no_change(void);
sattr2 new_mode(uint32_t mode);
sattr2 new_size(uint32_t size);

/* A call with a file handle as its first argument. GETATTR, READLINK and STATFS need no more. */
struct call nfs2_on(uint32_t procedure, struct handle handle);

/* A call with a directory and a name, which is all that LOOKUP, REMOVE and RMDIR take. */
struct call nfs2_at(uint32_t procedure, struct handle directory, const char *name);

struct call nfs2_setattr(struct handle file, sattr2 attributes);
struct call nfs2_read(struct handle file, uint32_t offset, uint32_t count);
struct call nfs2_write(struct handle file, uint32_t offset, const void *data, uint32_t count);
struct call nfs2_create(struct handle directory, const char *name, sattr2 attributes);
struct call nfs2_mkdir(struct handle directory, const char *name, sattr2 attributes);
struct call nfs2_symlink(struct handle directory, const char *name, const char *target);
struct call nfs2_rename(struct handle from, const char *old_name, struct handle to,
			const char *new_name);
struct call nfs2_link(struct handle file, struct handle directory, const char *name);
struct call nfs2_readdir(struct handle directory, uint32_t cookie, uint32_t count);

struct name2 {
	uint32_t fileid;
	const char *name;
	uint32_t cookie;
	struct name2 *next;
};

/* Each procedure fills in what it has. The errors have the numbers of version 3. */
struct result2 {
	uint32_t status;
	size_t size; /* in bytes, after the status */
	struct handle handle;
	fattr2 attributes; /* with microseconds for `nseconds` */
	const char *target;
	struct xdr data;
	struct name2 *names;
	bool eof;
	STATFS2resok space;
};

struct result2 nfs2_decode(uint32_t procedure, struct reply reply);
struct result2 nfs2_ask(const struct client *client, struct call call);

/* `path` may be NULL. */
struct call old_mount_call(uint32_t version, uint32_t procedure, const char *path);

/* MNT. It fills in the status and the handle. */
struct result2 old_mount(const struct client *client, uint32_t version, const char *path);
