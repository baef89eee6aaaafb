/*
 * The file `active` in a shared state directory. It names the daemon that has the lock, and says
 * whether that one has saved all that it knew. docs/formats.md has the format.
 */
#pragma once

#include <stdalign.h>

#include "drc/drc.h"
#include "server/base/fence.h"
#include "server/base/state_dir.h"

#define ACTIVE_FILE "active"

enum active_state {
	ACTIVE_NONE, /* no daemon has written the file yet */
	ACTIVE_SERVING, /* or it has died, or the file cannot be understood */
	ACTIVE_RELEASED,
};

struct active_record {
	enum active_state state;
	uint64_t token; /* random, so that no two daemons write the same record */
	uint64_t mount; /* see active_file_mount() */
	char boot_id[DRC_BOOT_ID_SIZE + 1]; /* marks the files that are never synced */
	uint64_t clock_offset;
	uint64_t clock; /* these two at the release: clock_now(), and the time of day */
	uint64_t real_time;
};

struct active_block {
	alignas(FENCE_BLOCK) char text[FENCE_BLOCK];
};

/*
 * Tells this mount of the directory from every other one, also from an earlier one on this machine.
 * What a daemon has written without a sync can be trusted only through the same mount.
 */
uint64_t active_file_mount(const struct state_dir *state_dir);

/*
 * Both return false and set errno on failure. `block` gets the bytes of the file. Nothing is
 * written once the state directory's lock is lost, and errno is then ENOLCK.
 */
bool active_file_read(const struct state_dir *state_dir, struct active_record *record,
		      struct active_block *block);
bool active_file_write(const struct state_dir *state_dir, const struct active_record *record,
		       struct active_block *block);

/* Opens the file for reading past this machine's caches. */
int active_file_open(const struct state_dir *state_dir);
