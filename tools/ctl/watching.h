/* Asking the daemon for the calls that it has gathered: see server/admin/watchers.h. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

struct watching {
	const char *state_dir;
	const char *command;
	char name[24];
	bool has_begun;
	bool was_interrupted; /* the daemon had stopped gathering before the last answer */
};

struct watching watching_new(const char *state_dir, const char *command);

/*
 * Returns the answer, to release, or NULL. The next request must come within `seconds`, and 0 says
 * that none will. Unless it is `quiet`, it logs why there is no answer.
 */
json_t *watching_ask(struct watching *watching, double seconds, const char *const *words,
		     size_t count, bool quiet);

/* Adds "user" beside the row's "uid": the name that this machine has for it, or null. */
void watching_name_user(json_t *row);

/* For a row that has been through that: the name, the number, or "-". It is valid until the next
 * call. */
const char *watching_user_text(const json_t *row);
