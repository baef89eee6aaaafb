/* Printing exports in the forms of exportfs(8), which other programs parse. */
#pragma once

#include "server/exports/render.h"

/* Prints "exporting CLIENT:PATH", or the like. */
void listing_announce(const char *verb, struct export_listed listed);

/* The second is in the form of exports(5), which always has the options. */
void listing_print(const struct export_table *table, bool with_options);
void listing_print_as_file(const struct export_table *table);
