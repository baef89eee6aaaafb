/*
 * A reference model: the rules for one call and its duplicates, written as plainly as possible. It
 * cannot know what was evicted, so when the cache lacks a reply, the model counts that one as lost.
 */
#pragma once

#include "drc/internal.h"
#include "tests/unit/drc/fixture.h"

enum {
	REFERENCE_PORTS = 4 /* from PORT up */
};

/* One time that the call ran. */
struct run {
	const struct pending *running; /* NULL once it has finished */
	uint64_t number;
	unsigned ports; /* that have asked, as bits; 0 if this slot is free */
	bool stream;
	bool may_be_dropped; /* it may have finished while the cache was off */
	const struct fake_link *link; /* that asked last */
	uint64_t position;
};

struct reference {
	struct run runs[REFERENCE_PORTS];
	uint64_t lost;
	uint64_t lost_datagrams; /* of these, the ones that no link ever carried */
};

/* Whether the rules give this request the reply of some run. */
bool reference_has_reply(const struct reference *reference, struct request request);

/* Each of these fails the test if the rules do not allow what the cache did. */
void reference_ran(struct reference *reference, const struct pending *pending);
void reference_replayed(struct reference *reference, const struct pending *pending);
void reference_dropped(struct reference *reference, const struct pending *pending);

/* Returns the call that it must have joined. */
const struct pending *reference_joined(struct reference *reference, const struct pending *pending);

void reference_finished(struct reference *reference, const struct pending *pending,
			bool may_be_dropped);

/* For the call that ran, and each that joined it, in the order in which their replies left. */
void reference_sent(struct reference *reference, const struct pending *pending);

/* Forgets every run, so that the model can be used for another call. */
void reference_reuse(struct reference *reference);
