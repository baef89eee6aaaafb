/*
 * The LMDB file that holds a map. A key is a struct node, and a value is a struct map_entry that
 * ends before its name's NUL. LMDB's own locking is off, so the caller must serialize all access.
 */
#pragma once

#include <lmdb.h>

#include "fsal/posix/map/entry.h"

/* Rewrites the file without its damaged parts, and opens it. Returns NULL on failure. */
MDB_env *lmdb_file_open(int state_fd, const char *name);

/* Opens an empty database that needs no disk. Returns NULL on failure. */
MDB_env *lmdb_file_open_in_memory(void);

/* Writes such a database to a file, for lmdb_file_open(). No transaction may be open. */
bool lmdb_file_save(MDB_env *env, int state_fd, const char *name);

/* Returns false if the value is malformed, or if its name is "." or ".." or contains a slash. */
bool lmdb_file_read_value(const MDB_val *value, struct map_entry *entry);
