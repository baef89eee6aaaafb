/*
 * The resolver's answers, remembered for the whole process and across reloads. Any thread may ask.
 * One caller at a time looks a question up; meanwhile the others get the previous answer, and wait
 * only if there is none.
 */
#pragma once

#include "server/exports/clients/resolver.h"

enum {
	EXPORT_NAMES_MAX = 4096, /* answers; the least recently used give way */
	EXPORT_NAMES_FOUND_SECONDS = 300,
	EXPORT_NAMES_RETRY_SECONDS = 30, /* after "no such name", or no answer */
	EXPORT_NAMES_OUTAGE_SECONDS = 24 * 3600, /* how long an answer outlives its server */
};

enum export_question_kind {
	EXPORT_ASK_ADDRESSES, /* of the host name `subject` */
	EXPORT_ASK_NAME, /* of the numeric address `subject`; unconfirmed */
	EXPORT_ASK_MEMBERSHIP, /* of the host `subject` in `group` */
};

struct export_question {
	enum export_question_kind kind;
	const char *subject;
	const char *group; /* "" for the other kinds */
};

struct export_answer {
	bool found;
	union {
		struct export_host host;
		char name[EXPORT_NAME_MAX];
	};
};

/* False if it would have to look up or wait, and may not block. */
bool export_names_ask(const struct export_question *question, bool may_block,
		      struct export_answer *answer);

/* Has every answer looked up again at its next use, as a reload should. Does not block. */
void export_names_expire(void);

/* Forgets every answer, and asks `replacement` from now on. No look-up may be under way. */
void export_names_use(const struct export_resolver *replacement);

const struct export_resolver *export_names_resolver(void);
