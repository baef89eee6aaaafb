/*
 * Inputs make, change and remove files as root. So targets run in namespaces of their own, with no
 * network, and with a small tmpfs for a root. Of the machine they see only their own part of /proc,
 * and the programs that a sanitizer's report needs, all read-only. Needs root.
 */
#pragma once

/* `kept` is NULL, or the real path of the one directory outside that stays writable. */
void jail_enter(const char *kept);

/* Gives up the right to mount or to leave, with the others that the daemon gives up. */
void jail_lock(void);

/* Makes the directory, and covers it with a tmpfs on which devices do not work. */
void jail_mount_tmpfs(const char *directory, const char *options);
