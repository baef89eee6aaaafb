/* The checks of a table that need look-ups. */
#pragma once

#include <stdatomic.h>

#include "server/exports/table.h"

/*
 * Warns of host names without an address and netgroups without members, and leaves the hosts'
 * addresses in the cache. Blocks for as long as the resolver does. Gives up between look-ups once
 * *stop is true; `stop` may be NULL.
 */
void export_table_audit(const struct export_table *table, const atomic_bool *stop,
			struct export_diagnostics *diagnostics);
