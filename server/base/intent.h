/*
 * What a call is about to change, saved before its system calls. If the daemon is killed, the next
 * one runs the call again before it serves, which is called settling it. Each step then looks at
 * what was noted and at the filesystem, and is skipped if it has been made.
 *
 * An intent belongs to one call's thread. All functions accept NULL, for a call that has none.
 */
#pragma once

#include <stdalign.h>

#include "server/base/store.h"

/* One operation takes each of these steps at most once. These numbers are stored. */
enum intent_step {
	STEP_NAMES,
	STEP_ATTRIBUTES,
	STEP_CONTENT, /* data, an ACL or an extended attribute */
	STEP_STATE, /* an open, a lock or a delegation */
	INTENT_STEPS,
};

enum intent_progress {
	STEP_NOT_BEGUN,
	STEP_BEGUN, /* its system call may or may not have been made */
	STEP_DONE,
};

enum {
	INTENT_NOTE_MAX = 112
};

struct intent {
	/* Set by intent_init(). The bytes must stay in place. */
	struct store *store;
	struct iovec caller; /* whatever the dispatcher needs to run the call again */
	struct iovec arguments;
	uint64_t id; /* the same when the call is settled */

	/* Set by a protocol with several operations in a call, through intent_next_operation(). */
	struct iovec position;
	struct iovec results;

	/* Set only while the call is being settled. */
	bool is_settling;
	bool (*has_its_arguments)(void *context); /* see intent_leave_out() */
	void *context;
	unsigned pauses; /* how often it has waited for a file to become reachable */

	/* The call has changed something, or has its answer, so a retry must not run it. */
	bool has_begun;

	/* These are private. */
	struct store_ref record;
	uint32_t gap_start;
	uint32_t gap_length;
	uint32_t progress[INTENT_STEPS];
	uint32_t note_lengths[INTENT_STEPS];
	alignas(uint64_t) uint8_t notes[INTENT_STEPS][INTENT_NOTE_MAX];
};

void intent_init(struct intent *intent, struct store *store, uint64_t id, struct iovec caller,
		 struct iovec arguments);

/* Reads a saved intent for settling. Returns the memory that its bytes are in, or NULL. */
void *intent_restore(struct intent *intent, struct store *store, struct store_record *record);

/* Call it once the reply is saved, or the call has come to nothing. */
void intent_finish(struct intent *intent);

/* Forgets the steps of the operation before. Nothing is saved until the next one takes a step. */
void intent_next_operation(struct intent *intent, struct iovec position, struct iovec results);

/*
 * Keeps the data of a WRITE out of the record, unless an earlier step needs the call finished. When
 * it is settled these bytes are zeros. If `has_its_arguments` is true after they have been read
 * from the file, the write has been made.
 */
void intent_leave_out(struct intent *intent, const void *data, size_t length);
bool intent_has_left_out(const struct intent *intent, const void *data);

/* Saves the call, with a step's progress and a note of what that has found. */
void intent_save(struct intent *intent, enum intent_step step, enum intent_progress progress,
		 const void *note, size_t length);

/* Changes the progress of a step that has been saved. This is one write to memory. */
void intent_advance(struct intent *intent, enum intent_step step, enum intent_progress progress);

/* How far the daemon that was killed had come. It is STEP_NOT_BEGUN unless the call is settling. */
enum intent_progress intent_earlier(const struct intent *intent, enum intent_step step);

/* Copies what that daemon noted for the step. */
void intent_read_note(const struct intent *intent, enum intent_step step, void *note,
		      size_t length);

static inline bool intent_is_settling(const struct intent *intent)
{
	return intent && intent->is_settling;
}

/* Whether settling has found that nothing happened. The reply is then dropped, and a retry runs. */
static inline bool intent_is_void(const struct intent *intent)
{
	return intent_is_settling(intent) && !intent->has_begun;
}
