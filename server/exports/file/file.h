/*
 * Builds a table from exports(5) files, or from the same language on the command line. It resolves
 * no name and does not touch the exported directories.
 */
#pragma once

#include "server/exports/table.h"

/*
 * Reads `path`, then the files named *.exports in the directory `path`.d. If `path` itself cannot
 * be read, reports one error and returns NULL, unless it is only missing and those files are not.
 * Otherwise it returns a table of the valid lines, and
 * reports an error for each invalid line and each unreadable file.
 */
struct export_table *export_file_read(const char *path, struct export_diagnostics *diagnostics);

/* Parses the contents of one file, which the diagnostics call `name`. Never returns NULL. */
struct export_table *export_text_read(const char *name, const char *bytes, size_t size,
				      struct export_diagnostics *diagnostics);

/*
 * Builds the table for `shardnfsd --allow CLIENT... -o OPTIONS DIRECTORY...`. The directories must
 * be in the form of export_entry.path. Without clients, only this machine is allowed. The client
 * `lan` means the networks that are attached now. `options` may be NULL.
 *
 * Logs warnings and notes. On an error, returns NULL and sets *problem to one line with the cause
 * and the fix, which the caller frees.
 */
struct export_table *export_table_for_directories(char *const *directories, size_t directory_count,
						  char *const *clients, size_t client_count,
						  const char *options, char **problem);
