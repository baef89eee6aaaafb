#include "tests/soak/scoreboard.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/wire/basics.h"

enum {
	TEXT_MAX = 512
};

struct scoreboard *scoreboard;

static int own_number;

const char *tally_name(enum tally tally)
{
	static const char *const names[TALLIES] = {
		[CALLS] = "calls, without their retries",
		[CHANGES] = "of them changes",
		[BYTES_WRITTEN] = "bytes written",
		[BYTES_VERIFIED] = "bytes read and verified",
		[REPLIES_COMPARED] = "further replies to a change, compared with the first",
		[REPLY_LOST] = "replies lost",
		[DUPLICATED] = "calls duplicated at once",
		[DUPLICATED_LATE] = "calls duplicated after later ones",
		[CUT_IN_CALL] = "connections cut within a call",
		[CUT_AFTER_CALL] = "connections cut after a call",
		[CUT_IN_REPLY] = "connections cut with the reply unread",
		[CUT_AFTER_REPLY] = "connections cut with the reply read and lost",
		[RELOADS] = "reloads",
		[RETUNINGS] = "settings changed",
		[RESTARTS] = "restarts by shardnfsctl",
		[KILLS] = "kills",
		[IN_FLIGHT_AT_KILL] = "changes retried across a kill",
		[FINISHED_CALLS] = "calls that were cut off, and that the next daemon finished",
		[UNSTARTED_CALLS] = "calls that were cut off, and that it left to their retries",
		[RAN_TWICE] = "calls that ran twice",
		[STATE_LOST] = "clients that lost their state, or met a grace period",
		[WRONG_BYTES] = "reads with a wrong byte",
		[WRONG_ANSWERS] = "other wrong answers",
	};

	return names[tally];
}

void say(const char *format, ...)
{
	char text[TEXT_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	dprintf(STDOUT_FILENO, "# %s\n", text);
}

void scoreboard_open(void)
{
	scoreboard = mmap(NULL, sizeof(*scoreboard), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	require(scoreboard != MAP_FAILED, "cannot share memory: %s", last_error());
}

void scoreboard_print(void)
{
	for (enum tally tally = 0; tally < TALLIES; tally++)
		say("%12ju %s", (uintmax_t)scoreboard->tallies[tally], tally_name(tally));
}

struct client_slot *scoreboard_claim_slot(int number)
{
	own_number = number;
	return &scoreboard->slots[number];
}

void scoreboard_report(enum tally finding, const char *format, ...)
{
	char text[TEXT_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	say("client %d, after %ju kills: %s", own_number, (uintmax_t)scoreboard->tallies[KILLS],
	    text);
	scoreboard->tallies[finding]++;
	scoreboard->slots[own_number].gone = true;
	_exit(EXIT_SUCCESS);
}

uint64_t scoreboard_findings(void)
{
	uint64_t findings = 0;

	for (enum tally finding = RAN_TWICE; finding < TALLIES; finding++)
		findings += scoreboard->tallies[finding];
	return findings;
}
