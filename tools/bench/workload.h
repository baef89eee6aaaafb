/* Workloads, as operations of an application. Each client carries them out in its own way. */
#pragma once

#include "tools/bench/trial.h"

enum {
	NAME_SIZE = 40,
};

enum step {
	STEP_END,
	STEP_GETATTR,
	STEP_READ,
	STEP_WRITE,
	STEP_LOOKUP,
	STEP_CREATE, /* the steps after it are on the new file */
	STEP_REMOVE,
	STEP_LIST,
};

struct operation {
	enum step steps[6];
	uint64_t offset;
	uint32_t length;
	char name[NAME_SIZE];
};

/* One connection's operations. */
struct stream {
	const struct trial *trial;
	unsigned connection;
	uint64_t deadline;
	uint64_t left;
	uint64_t serial;
	uint64_t random;
	unsigned file;
};

/* `deadline` may be AUTO. With `one_pass`, it also ends when it has gone over the file once. */
struct stream stream_new(const struct trial *trial, unsigned connection, uint64_t deadline,
			 bool one_pass);

/* False at its end. */
bool stream_next(struct stream *stream, uint64_t now, struct operation *operation);

uint64_t file_count(const struct trial *trial);
uint32_t block_of(const struct trial *trial);
bool reads_in_order(const struct trial *trial);
bool workload_reads(const struct trial *trial);
bool workload_writes(const struct trial *trial);
bool workload_changes(const struct trial *trial);
bool needs_data(const struct trial *trial);
bool needs_names(const struct trial *trial);
