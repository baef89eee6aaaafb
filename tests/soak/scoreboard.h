/* The memory that the soak's processes share: what they tell each other, and what they count. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	CLIENTS = 11
};

enum tally {
	CALLS,
	CHANGES,
	BYTES_WRITTEN,
	BYTES_VERIFIED,
	REPLIES_COMPARED,

	REPLY_LOST,
	DUPLICATED,
	DUPLICATED_LATE,
	CUT_IN_CALL,
	CUT_AFTER_CALL,
	CUT_IN_REPLY,
	CUT_AFTER_REPLY,
	RELOADS,
	RETUNINGS,
	RESTARTS,
	KILLS,
	IN_FLIGHT_AT_KILL,

	/* The daemon counts these two. A short run may have none. */
	FINISHED_CALLS,
	UNSTARTED_CALLS,

	/* Any of these fails the run. */
	RAN_TWICE,
	STATE_LOST,
	WRONG_BYTES,
	WRONG_ANSWERS,
	TALLIES,
};

struct scoreboard {
	_Atomic uint64_t tallies[TALLIES];
	_Atomic enum {
		WORK,
		REST,
		FINISH
	} order;
	_Atomic uint64_t outages_begun; /* kills and restarts */
	_Atomic uint64_t outages_ended;
	struct client_slot {
		atomic_bool resting;
		atomic_bool gone;
	} slots[CLIENTS];
};

extern struct scoreboard *scoreboard;

void scoreboard_open(void);
void scoreboard_print(void);

/* Called in a client process to take its slot in the shared memory. */
struct client_slot *scoreboard_claim_slot(int number);

/* Prints and counts a fault of the daemon, and ends this client, whose model is now useless. */
_Noreturn void scoreboard_report(enum tally finding, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

uint64_t scoreboard_findings(void);
const char *tally_name(enum tally tally);

/* A comment in the TAP output. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
