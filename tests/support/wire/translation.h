/*
 * The calls of version 3 as COMPOUNDs, and their results back again, so that one test serves both
 * versions. It knows the procedures that change something, and GETATTR, LOOKUP, READ and listings.
 */
#pragma once

#include "tests/support/wire/nfs4.h"

/*
 * CREATE becomes an OPEN by the client's owner, which is left to the caller to confirm and close.
 * In 4.2 READ becomes READ_PLUS, as with Linux. Data and sizes are reached under `stateid`.
 */
struct ops translate_call(const struct client4 *self, struct call call, struct stateid stateid);

/* The last GETATTR gives both `attributes` and `change.after`. */
struct result translate_results(struct results results);

/* A GETATTR of all that version 3 has. */
struct op op_getattr_of_version3(void);

/* Both translations around nfs4_ask(), with no stateid. A file that it opens is closed again. */
struct result nfs4_ask_translated(struct client4 *self, struct call call);
