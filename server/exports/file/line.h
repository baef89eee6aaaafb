/* The grammar of a line: a path, then clients with their options, and dash defaults between. */
#pragma once

#include "server/exports/file/words.h"
#include "server/exports/table.h"

/* What lasts from line to line, and from file to file. */
struct export_reading {
	struct export_table *table;
	struct export_reporter reporter;
	uint64_t noted;
};

/* Adds all of the line's rules to the table, or reports one error and adds none. */
void export_line_read(struct export_reading *reading, const struct export_line *line);
