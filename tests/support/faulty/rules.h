/* The rules for injecting faults. A test and its daemon share them in memory. */
#pragma once

#include "fsal/backend.h"

/* Holds the number of the descriptor from which the daemon maps its struct faulty_rules. */
#define FAULTY_VARIABLE "SHARDNFS_FAULTS"

/* The number of a member of struct fsal_operations, like FAULTY_OP(write). */
#define FAULTY_OP(name) (offsetof(struct fsal_operations, name) / sizeof(void (*)(void)))

#define FAULTY_BIT(name) (1ULL << FAULTY_OP(name))

enum {
	FAULTY_OPERATIONS = sizeof(struct fsal_operations) / sizeof(void (*)(void)),

	/* The moment between telling a fsal_observer and the system call. It cannot fail. */
	FAULTY_ANNOUNCEMENT = FAULTY_OPERATIONS,

	/* Matches every moment: before and after each operation, and each announcement. */
	FAULTY_ANY,

	FAULTY_RULES_MAX = 32,
};

_Static_assert(FAULTY_ANNOUNCEMENT < 64, "each operation needs a bit");

enum faulty_action {
	FAULTY_FAIL, /* does nothing to an operation that gives no fsal_error */
	FAULTY_HANG, /* until the rule is disarmed, even under `nowait`, as a stalled disk does */
	FAULTY_DELAY, /* as a slow disk does */
	FAULTY_KILL, /* the daemon, with SIGKILL */
	FAULTY_ABORT, /* as a failed assertion does */
};

struct faulty_rule {
	size_t operation; /* from FAULTY_OP(), or FAULTY_ANNOUNCEMENT or FAULTY_ANY */
	_Static_assert(FAULTY_ANNOUNCEMENT < 64, "each operation needs a bit");

	enum faulty_action action;
	enum fsal_error error; /* for FAULTY_FAIL; 0 means FSAL_IO */
	unsigned delay_ms; /* for FAULTY_DELAY */
	bool after; /* act once the operation has succeeded, and count only such calls */
	uint64_t among; /* for FAULTY_ANY: a FAULTY_BIT() for each operation to match, or 0 for all
			 */
	const char *volume; /* the path of the only volume to match, or NULL for all */
	unsigned skip; /* how many matching calls pass first */
	unsigned times; /* how many are hit after those; 0 means all */
};

/* A rule that a test has armed. */
struct fault {
	struct faulty_rule rule;
	char volume[FSAL_PATH_MAX]; /* a copy, as the daemon cannot follow the test's pointer */
	_Atomic bool armed;
	_Atomic unsigned matched;
	_Atomic unsigned hits;
	_Atomic unsigned hanging;
};

struct faulty_rules {
	bool omitted[FAULTY_OPERATIONS];
	_Atomic uint64_t calls[FAULTY_ANNOUNCEMENT + 1];
	_Atomic unsigned count;
	struct fault faults[FAULTY_RULES_MAX];
};

/* A path as one word, which can be replaced while other threads read it. NULL gives 0. */
uint64_t faulty_hash_path(const char *path);

/* The back end calls these around each operation. They give the error to inject, or FSAL_OK. */
enum fsal_error faulty_before(struct faulty_rules *rules, size_t operation, uint64_t path_hash);
enum fsal_error faulty_after(struct faulty_rules *rules, size_t operation, uint64_t path_hash);
