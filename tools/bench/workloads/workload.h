/* Workloads, as an application's operations. Each client turns them into its own kind of call. */
#pragma once

#include "tools/bench/common/parameters.h"

enum {
	NAME_SIZE = 40,
};

enum step {
	STEP_END,
	STEP_GETATTR,
	STEP_READ,
	STEP_WRITE,
	STEP_LOOKUP,
	STEP_CREATE, /* the steps after it work on the new file */
	STEP_REMOVE,
	STEP_LIST,
	STEP_CLOSE, /* only for the built-in client, in NFSv4 */
};

struct operation {
	enum step steps[6];
	uint64_t offset;
	uint32_t length;
	char name[NAME_SIZE];
};

/* Generates the operations of one connection. */
struct generator {
	const struct trial *trial;
	unsigned connection;
	uint64_t deadline;
	uint64_t left;
	uint64_t serial;
	uint64_t random;
	unsigned file;
};

/* `deadline` is AUTO for none. With `one_pass`, it also ends after going over the file once. */
struct generator workload_generator(const struct trial *trial, unsigned connection,
				    uint64_t deadline, bool one_pass);

/* Returns false when there are no more operations. */
bool workload_next(struct generator *generator, uint64_t now, struct operation *operation);

uint64_t workload_file_count(const struct trial *trial);
uint32_t workload_block_size(const struct trial *trial);
bool workload_reads_in_order(const struct trial *trial);
bool workload_reads(const struct trial *trial);
bool workload_writes(const struct trial *trial);
bool workload_changes(const struct trial *trial);
bool workload_needs_data(const struct trial *trial);
bool workload_needs_names(const struct trial *trial);
