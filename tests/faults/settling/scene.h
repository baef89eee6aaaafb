/*
 * The files and the client that a change starts from. Each scene is a new working directory with
 * the files "file" and "other" and the directories "empty" and "sub", which all belong to ALICE.
 * Changes may also make "new" and "sub/new".
 */
#pragma once

#include "tests/faults/death.h"
#include "tests/support/wire/nfs4.h"
#include "tests/support/wire/nlm.h"

#define SCENE_NAMES WORDS("file", "other", "empty", "sub", "new", "sub/new")

enum version {
	V2 = 1 << 0,
	V3 = 1 << 1,
	V4_0 = 1 << 2,
	V4_2 = 1 << 3,
	V4 = V4_0 | V4_2,
	NOT_V2 = V3 | V4,
	ALL_VERSIONS = V2 | NOT_V2,
};

enum {
	FILE_SIZE = 3 * 4096,
	LONG_AGO = 1000 * 1000 * 1000, /* every time that a test sets is before this one */
};

extern struct scene {
	enum version version;
	uid_t new_owner; /* one that the daemon can give a file to */
	struct handle directory;
	struct handle file;
	struct handle other;
	struct handle sub;
	struct client4 *self; /* in version 4. It has no state yet. */
	struct owner *locker;
} scene;

void scene_set(enum version version);

const char *version_name(enum version version);

/* By a LOOKUP in the scene's directory. Its length is 0 if there is no such name. */
struct handle scene_handle(const char *name);

/* A client of NLM that calls through `client`. */
struct machine *scene_machine(const char *name);

/* start_after_death(), for the scene's client too. Returns once no call is left to settle. */
void scene_resume(void);

/* Sends the call until it is not put off. */
struct reply scene_ask(struct call call);

uint32_t status_of(struct call call, struct reply reply);

/* A number from the "recovery" part of the statistics. */
int64_t recovery(const char *name);
