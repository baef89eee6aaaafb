/* A trial: the settings of one measurement. parameters.c describes each of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AUTO UINT64_MAX

enum workload {
	WRITE,
	REWRITE,
	READ,
	REREAD,
	RANDOM_READ,
	RANDOM_WRITE,
	READ_MODIFY_WRITE,
	GETATTR,
	LOOKUP,
	CREATE_REMOVE,
	LISTING,
	COMPILE,
	CACHE_ALONE,
	TREE,
	LONG_LISTING,
	READ_BESIDE_WRITE,
	MAKE_NAMES, /* internal: creates the files that LOOKUP and LISTING need */
};

enum nfs_version {
	NFS_2,
	NFS_3,
	NFS_4_1,
	NFS_4_2,
};

enum client_kind {
	BUILTIN,
	KERNEL,
	LOCAL,
};

enum {
	IN_FLIGHT_MAX = 1024,
	TRANSFER_MAX = 1024 * 1024,
	REASON_SIZE = 160, /* for the text that says why a trial cannot run */
};

/* A choice is stored as the index of its word. In a grid, later fields vary faster. */
struct trial {
	uint64_t file_size;
	uint64_t shared;
	uint64_t names;
	uint64_t memory;
	uint64_t max_xfer;
	uint64_t client;
	uint64_t version;
	uint64_t udp;
	uint64_t soft;
	uint64_t timeout_ms;
	uint64_t connections;
	uint64_t in_flight;
	uint64_t read_ahead;
	uint64_t size;
	uint64_t rsize;
	uint64_t wsize;
	uint64_t block;
	uint64_t stable;
	uint64_t attr_cache;
	uint64_t retransmit; /* in thousandths of a percent */
	uint64_t batch;
	uint64_t duration_ms; /* AUTO for one pass over the file */
	uint64_t workload;
	uint64_t cache_full;
	uint64_t threads;
	uint64_t drc_max_bytes;
	uint64_t drc_scope;
	uint64_t drc_hash_size;
	uint64_t drc;
};

struct value_text {
	char text[32];
};

uint64_t trial_get(const struct trial *trial, size_t index);
void trial_set(struct trial *trial, size_t index, uint64_t value);
struct value_text trial_show(const struct trial *trial, size_t index);
struct trial trial_default(void);

/* Such as "3" or "4.2". */
const char *trial_version_name(uint64_t version);

/* Whether it is the built-in client in NFSv4, which holds state on the server while mounted. */
bool trial_has_sessions(const struct trial *trial);

/* A mask with a bit for the index of each setting in which the two differ. */
uint64_t trial_differences(const struct trial *a, const struct trial *b);

/* The READ or WRITE size that is asked for: --rsize or --wsize, or else --size. */
uint64_t trial_transfer(const struct trial *trial, bool writing);

/* NFS settings mean nothing on a local path, except --size, which also sets the block size. */
bool trial_setting_applies(const struct trial *trial, size_t index);
