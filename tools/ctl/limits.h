/* Finds what limits the server in an interval, by the rules of docs/tuning.md. */
#pragma once

#include "tools/ctl/interval.h"

/*
 * Returns a list of at least one { "limit", "evidence", "command", "remark", "share" }, which the
 * caller releases. The share is of a call's time, and the largest comes first. It is null for a
 * limit that puts data at risk but costs no time here.
 */
json_t *limits_find(struct interval interval);
