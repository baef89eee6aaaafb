/*
 * The files in the jail.
 *
 *	/exports	serves /disk/rw and /disk/ro to the mock resolver's hosts, and to loopback
 *	/disk/rw	file, big, link, out, fifo, dir/inner, and the mount sub with a file
 *	/disk/ro	file
 *	/disk/hidden	secret, on the same filesystem and not exported
 *	/state
 */
#pragma once

#include "tests/fuzz/target.h"

#define TREE_EXPORTS "/exports"
#define TREE_STATE "/state"

void tree_mount(void);

/* Makes /disk/rw as it was. */
void tree_reset(void);

/* Whether all that no client may change is as it was, and the secret has not been read. */
bool tree_is_unharmed(void);

void empty_directory(const char *path);
void put_file(const char *path, struct input content);

/* The caller frees the bytes. */
struct input get_file(const char *path);
