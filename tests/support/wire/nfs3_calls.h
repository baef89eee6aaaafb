/* The calls of NFSv3 (RFC 1813). These functions only build them. */
#pragma once

#include <time.h>

#include "tests/support/wire/rpc.h"

struct handle {
	uint32_t length;
	uint8_t bytes[NFS3_FHSIZE + 4]; /* room for one that is too long */
};

enum {
	SET_MODE = 1 << 0,
	SET_UID = 1 << 1,
	SET_GID = 1 << 2,
	SET_SIZE = 1 << 3,
};

/* sattr3. All zero changes nothing. */
struct settings {
	unsigned which; /* SET_MODE and the like */
	uint32_t mode;
	uint32_t uid;
	uint32_t gid;
	uint64_t size;
	time_how atime_how;
	time_how mtime_how;
	struct timespec atime;
	struct timespec mtime;
};

struct settings with_mode(uint32_t mode);
struct settings with_size(uint64_t size);
struct settings with_owner(uint32_t uid, uint32_t gid);

/* The position at which a listing resumes. All zero is the start. */
struct cursor {
	uint64_t cookie;
	uint64_t verifier;
};

/*
 * A call with a file handle as its first argument. READLINK, FSSTAT, FSINFO and PATHCONF need no
 * more.
 */
struct call nfs3_on(uint32_t procedure, struct handle handle);

struct call nfs3_getattr(struct handle file);
struct call nfs3_setattr(struct handle file, struct settings settings);
struct call nfs3_setattr_if(struct handle file, struct settings settings, struct timespec ctime);
struct call nfs3_lookup(struct handle directory, const char *name);
struct call nfs3_access(struct handle file, uint32_t rights);
struct call nfs3_read(struct handle file, uint64_t offset, uint32_t count);
struct call nfs3_write(struct handle file, uint64_t offset, const void *data, uint32_t count,
		       stable_how stable);
struct call nfs3_write_text(struct handle file, uint64_t offset, const char *text); /* FILE_SYNC */
struct call nfs3_create(struct handle directory, const char *name, createmode3 how,
			struct settings settings);
struct call nfs3_create_exclusive(struct handle directory, const char *name, uint64_t verifier);
struct call nfs3_mkdir(struct handle directory, const char *name, struct settings settings);
struct call nfs3_symlink(struct handle directory, const char *name, const char *target);
struct call nfs3_mknod(struct handle directory, const char *name, ftype3 type, uint32_t mode,
		       dev_t device);
struct call nfs3_remove(struct handle directory, const char *name);
struct call nfs3_rmdir(struct handle directory, const char *name);
struct call nfs3_rename(struct handle from, const char *old_name, struct handle to,
			const char *new_name);
struct call nfs3_link(struct handle file, struct handle directory, const char *name);
struct call nfs3_readdir(struct handle directory, struct cursor cursor, uint32_t count);
struct call nfs3_readdirplus(struct handle directory, struct cursor cursor, uint32_t names_count,
			     uint32_t count);
struct call nfs3_commit(struct handle file, uint64_t offset, uint32_t count);
