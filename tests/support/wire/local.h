/* The served directory as a local program sees it. Paths are relative to the working directory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* Makes a file, or replaces its contents. */
void local_file(const char *path, const char *text, mode_t mode);
void local_data(const char *path, const void *data, size_t size, mode_t mode);
void local_directory(const char *path, mode_t mode);

/* Sets owner, group and mode, set-ID bits included. */
void local_give(const char *path, uid_t owner, gid_t group, mode_t mode);

/* `size` may be NULL. */
char *local_contents(const char *path, size_t *size);

/* Neither follows a symbolic link. */
struct stat local_status(const char *path);
bool local_exists(const char *path);

/* A text that two trees share if their names, types, modes, owners, links and data are the same. */
char *local_snapshot(const char *directory);

/*
 * Takes a write lease, as Samba does for an oplock. It is not given up when another program asks,
 * but only when the descriptor returned is closed.
 */
int local_lease(const char *path);

/*
 * Makes every open() of the file block, as on a stalled disk, until the descriptor returned is
 * closed. It uses fanotify's permission events, which O_NONBLOCK does not get past.
 */
int local_stall(const char *path);

/* Waits until some open() has blocked. */
void local_await_blocked_open(int stall);
