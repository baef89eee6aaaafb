/* What the statistics say of NFSv4's clients, and of the locks of the tables that hold their state.
 */
#pragma once

#include <stdbool.h>

#include "tools/ctl/interval.h"

/* How many "clients", "sessions", "opens" or the like there are. */
double nfs4_used(json_t *snapshot, const char *resource);

/* `tables` is "session_tables" or "state_tables". The result has the keys of a lock. */
struct interval nfs4_lock_of(struct interval interval, const char *tables);

/* The share of that lock's acquisitions that had to wait. */
double nfs4_contended_share(struct interval lock);

/* The time for which threads waited for the locks of both. */
double nfs4_lock_wait_ns(struct interval interval);
