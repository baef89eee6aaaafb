/* Real filesystems, each small and held in memory. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum filesystem {
	EXT4,
	XFS,
	BTRFS,
	TMPFS,
	OVERLAYFS, /* on ext4 */
	MERGERFS, /* of two ext4 disks */
	FILESYSTEMS,
	/* These two lack owners and modes, so most tests leave them out. */
	NTFS_3G = FILESYSTEMS,
	EXFAT_FUSE,
	ALL_FILESYSTEMS,
};

struct medium {
	enum filesystem type;
	bool lacks_use_ino; /* for mergerfs */
	const char *store; /* has "image", or "lower" and "upper", or the disks "0" and "1" */
	const char *options; /* for its next mount: "", or each after a comma */
};

void test_needs_filesystems(void);

struct medium medium_make(enum filesystem type);

/* `directory` is absolute, and is made if it is missing. Everyone may write to the new root. */
void medium_mount(const struct medium *medium, const char *directory);

/* The process that serves the latest mount of mergerfs. */
extern pid_t pool_daemon;

/* medium_make() and medium_mount() in one step. */
struct medium mount_new(enum filesystem type, const char *directory);

/* Unmounts as soon as the mount is not busy, and changes the working directory to SRV. */
void unmount(const char *directory);
