/* Parses one line: a path, then any mix of CLIENT(OPTIONS) and -DEFAULTS. */
#pragma once

#include "server/exports/file/words.h"
#include "server/exports/table.h"

/* The state that is kept across lines and files. */
struct export_reading {
	struct export_table *table;
	struct export_reporter reporter;
	uint64_t noted; /* see export_option_list */
};

/* Adds all of the line's rules to the table, or reports one error and adds none. */
void export_line_read(struct export_reading *reading, const struct export_line *line);
