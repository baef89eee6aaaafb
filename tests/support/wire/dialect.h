/* The version in which the fixture's `client` sends the calls that tests build for version 3. */
#pragma once

#include "tests/support/wire/nfs3_results.h"

enum dialect {
	VERSION_3,
	VERSION_4_0,
	VERSION_4_1,
	VERSION_4_2,
};

/* It holds for ask_once(), ask_expecting() and all that calls those. See translation.h. */
void speak(enum dialect dialect);
bool speaks_version4(void);

/*
 * For a loop test that runs its `cases` in version 3, then in 4.0 and then in 4.2. The function
 * speaks the dialect of a loop index, and returns its case.
 */
#define IN_BOTH_VERSIONS(cases) (3 * (cases))
int speak_for_case(int index, int cases);

struct result ask_once(struct call call);

/* `client` as a client of version 4. It registers anew with each daemon, and reclaims nothing. */
struct client4 *client_as_version4(void);
