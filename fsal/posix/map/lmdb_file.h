/*
 * The LMDB file that holds a map. A key is a struct node, and a value is a struct map_entry that
 * ends before its name's NUL. LMDB's own locking is off, so the caller must serialize all access.
 */
#pragma once

#include <lmdb.h>

#include "fsal/posix/map/entry.h"

/*
 * Rewrites the file without its damaged parts, and opens it. If that fails, as on a full disk, it
 * returns NULL and leaves the file as it was.
 */
MDB_env *lmdb_file_open(int state_fd, const char *name);

/* These open a copy that needs no disk, of a file or of an open database. NULL on failure. */
MDB_env *lmdb_file_load_into_memory(int state_fd, const char *name);
MDB_env *lmdb_file_copy_into_memory(MDB_env *from);

/* Writes such a database to a file, for lmdb_file_open(). No transaction may be open. */
bool lmdb_file_save(MDB_env *env, int state_fd, const char *name);

/* Returns false if the value is malformed, or if its name is "." or ".." or contains a slash. */
bool lmdb_file_read_value(const MDB_val *value, struct map_entry *entry);
