/* The LMDB file under a map. A key is a struct node; a value, a struct sighting up to its NUL. */
#pragma once

#include <lmdb.h>

#include "fsal/posix/map/map.h"

/* Without LMDB's own locking. Writes the file anew, without what is damaged. NULL on failure. */
MDB_env *map_file_open(int state_fd, const char *name);

/* An empty one that needs no disk. NULL on failure. */
MDB_env *map_file_open_in_memory(void);

/* Writes one that is in memory out, for map_file_open(). No transaction may be open. */
bool map_file_store(MDB_env *env, int state_fd, const char *name);

/* False unless the value is well formed, with a name that leads down and nowhere else. */
bool map_file_read_value(const MDB_val *value, struct sighting *sighting);
