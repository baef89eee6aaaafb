/* Reads exports(5) files. Looks up no name, and touches no exported path. */
#pragma once

#include "server/exports/table.h"

/*
 * Reads `path`, then the files named *.exports in the directory `path`.d. Returns NULL, with one
 * error that says why, if `path` itself cannot be read. Otherwise returns the table of the good
 * lines; each bad line, and each further file that cannot be read, adds to diagnostics->errors.
 */
struct export_table *export_file_read(const char *path, struct export_diagnostics *diagnostics);

/* The same for one file's bytes, which the diagnostics call `name`. Never returns NULL. */
struct export_table *export_text_read(const char *name, const char *bytes, size_t size,
				      struct export_diagnostics *diagnostics);
