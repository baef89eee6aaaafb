/* The results of NFSv3 (RFC 1813), decoded to the last byte whether the call failed or not. */
#pragma once

#include "tests/support/wire/nfs3_calls.h"

struct attributes {
	bool present;
	uint32_t type;
	uint32_t mode;
	uint32_t links;
	uint32_t uid;
	uint32_t gid;
	uint64_t size;
	uint64_t used;
	dev_t device;
	uint64_t fsid;
	uint64_t fileid;
	struct timespec atime;
	struct timespec mtime;
	struct timespec ctime;
};

/* wcc_data */
struct change {
	struct attributes before; /* only size, mtime and ctime */
	struct attributes after;
};

struct entry {
	uint64_t fileid;
	const char *name;
	struct cursor cursor; /* goes on after this entry */
	struct attributes attributes; /* these two with READDIRPLUS */
	struct handle handle;
	struct entry *next;
};

/* Each procedure fills in what it has. */
struct result {
	uint32_t status;
	size_t size; /* in bytes, after the status: what a listing's count limits */
	struct handle handle; /* of length 0 if none came */
	struct attributes attributes; /* of the file asked about, found, made or linked to */
	struct attributes directory; /* LOOKUP */
	struct change change; /* of the file, or of the directory whose names changed */
	struct change target_change; /* RENAME */
	uint32_t rights; /* ACCESS */
	const char *target; /* READLINK */
	struct xdr data; /* READ */
	uint32_t count; /* READ, WRITE */
	uint32_t committed; /* WRITE */
	uint64_t verifier; /* WRITE, COMMIT, listings */
	bool eof; /* READ, listings */
	struct entry *entries; /* listings */
	struct cursor cursor; /* listings: after the last entry */
	struct {
		uint64_t bytes, free_bytes, available_bytes, files, free_files, available_files;
	} space; /* FSSTAT */
	struct {
		uint32_t read_max, read_best, read_unit, write_max, write_best, write_unit;
		uint32_t listing_best;
		uint64_t file_size_max;
		struct timespec time_step;
		uint32_t properties;
	} info; /* FSINFO */
	struct {
		uint32_t links_max, name_max;
		bool no_truncation, chown_restricted, case_insensitive, case_preserving;
	} limits; /* PATHCONF */
};

struct result nfs3_decode(uint32_t procedure, struct reply reply);
struct result nfs3_ask(const struct client *client, struct call call);

struct handle get_handle(struct xdr *xdr);
bool same_handle(struct handle one, struct handle other);
bool same_time(struct timespec one, struct timespec other);
