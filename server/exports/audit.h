/* Checks the host names and netgroups of a table against the name service. */
#pragma once

#include <stdatomic.h>

#include "server/exports/table.h"

/*
 * Warns of host names that do not resolve and of empty netgroups. The addresses that it finds stay
 * in the name cache. Blocks for as long as the resolver does, but returns between look-ups once
 * *stop is true. `stop` may be NULL.
 */
void export_table_audit(const struct export_table *table, const atomic_bool *stop,
			struct export_diagnostics *diagnostics);
