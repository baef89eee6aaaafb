/* One valid call of each NFSv3 procedure, for rules that have to hold for all of them. */
#pragma once

#include "tests/support/wire/nfs3_calls.h"

enum {
	PROCEDURE_COUNT = NFS3_COMMIT + 1,
	CHANGE_COUNT = 10,
};

/* The procedures whose sample call changes the result of local_snapshot(). */
extern const uint32_t changing_procedures[CHANGE_COUNT];

struct samples {
	struct handle directory;
	struct handle file; /* "file" in that directory */
	struct handle link;
};

/* Makes a directory under `root`, open to everyone, with all that the calls work on. */
struct samples samples_make(const char *directory);

/* Each call succeeds once, in any order. There is none for the NULL procedure. */
struct call sample_call(const struct samples *samples, uint32_t procedure);
