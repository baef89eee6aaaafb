/* Workloads, as an application's operations. Each client turns them into its own kind of call. */
#pragma once

#include "tools/bench/common/parameters.h"

#define TREE_PREFIX "tree-" /* of the directories that the `tree` workload makes */

enum {
	NAME_SIZE = 40,
	TREE_FILES = 16, /* in each directory of the `tree` workload */
	STEPS_MAX = 5 * TREE_FILES + 3,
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
	STEP_SETATTR,
	STEP_MKDIR, /* the files of the steps after it are in the new directory */
	STEP_RMDIR,
	STEP_LIST_LONG, /* with each file's attributes */
	STEP_COMMIT,
};

struct operation {
	enum step steps[STEPS_MAX];
	uint64_t offset;
	uint32_t length;
	bool stable;
	bool is_counted; /* else it only makes the load beside which others are measured */
	char name[NAME_SIZE];
};

/* Generates the operations of one connection. */
struct generator {
	const struct trial *trial;
	unsigned connection;
	uint64_t deadline;
	_Atomic uint64_t left;
	uint64_t serial;
	uint64_t random;
	unsigned file;
	const struct generator *first; /* the first connection's, for `read-beside-write` */
};

/* `deadline` is AUTO for none. With `one_pass`, it also ends after going over the file once. */
struct generator workload_generator(const struct trial *trial, unsigned connection,
				    uint64_t deadline, bool one_pass);

/* Returns false when there are no more operations. */
bool workload_next(struct generator *generator, uint64_t now, struct operation *operation);

/* The name in a new directory for its CREATE or REMOVE of this number. */
void workload_tree_name(unsigned number, char name[NAME_SIZE]);

/* NULL, or why the trial's settings do not suit its workload. */
const char *workload_check(const struct trial *trial);

uint64_t workload_file_count(const struct trial *trial);
uint32_t workload_block_size(const struct trial *trial);
bool workload_reads_in_order(const struct trial *trial);
bool workload_reads(const struct trial *trial);
bool workload_reads_from_disk(const struct trial *trial);
bool workload_writes(const struct trial *trial);
bool workload_changes(const struct trial *trial);
bool workload_needs_data(const struct trial *trial);
bool workload_needs_names(const struct trial *trial);
