/* Printing exports in the forms of exportfs(8), which other programs parse. */
#pragma once

#include "server/exports/table.h"

struct listed {
	const char *path;
	const struct export_rule *rule;
};

/* Returns the table's rules, to free: hosts first and `*` last. One with no rule ends them. */
struct listed *listing_of(const struct export_table *table);

/* Prints "exporting CLIENT:PATH", or the like. */
void listing_announce(const char *verb, struct listed listed);

/* The second is in the form of exports(5), which always has the options. */
void listing_print(const struct export_table *table, bool with_options);
void listing_print_as_file(const struct export_table *table);
