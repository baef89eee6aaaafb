/*
 * A process-wide cache of the resolver's answers, which any thread may use. Only one thread at a
 * time looks up a given question. Meanwhile the others get the previous answer, and wait only if
 * there is none.
 */
#pragma once

#include "server/exports/clients/resolver.h"

enum {
	EXPORT_NAMES_MAX = 4096, /* cached answers; the least recently used are evicted */
	EXPORT_NAMES_FOUND_SECONDS = 300,
	EXPORT_NAMES_RETRY_SECONDS = 30, /* after "no such name", or no answer */
	EXPORT_NAMES_OUTAGE_SECONDS = 24 * 3600, /* how long to keep an answer while DNS is down */
};

enum export_question_kind {
	EXPORT_ASK_ADDRESSES, /* the addresses of the host name `subject` */
	EXPORT_ASK_NAME, /* the name, not yet confirmed, of the numeric address `subject` */
	EXPORT_ASK_MEMBERSHIP, /* whether the host `subject` is in the netgroup `group` */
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

/* Returns false if the answer is not in the cache and `may_block` is false. */
bool export_names_ask(const struct export_question *question, bool may_block,
		      struct export_answer *answer);

/* Marks every answer as expired, for a reload. Does not block. */
void export_names_expire(void);

/* Empties the cache and switches to another resolver. No look-up may be in progress. */
void export_names_use(const struct export_resolver *replacement);

const struct export_resolver *export_names_resolver(void);
