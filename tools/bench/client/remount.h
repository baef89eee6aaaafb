/* Mounting with the kernel's client and a trial's options, in a private mount namespace. */
#pragma once

#include "tools/bench/client/target.h"

/* Needs root. Returns the mount point, for the caller to free, or NULL with the reason in `why`. */
char *remount_mount(const struct target *target, const struct trial *trial, char why[REASON_SIZE]);
void remount_unmount(const char *mount_point);
