/* Thin wrappers for system calls, and the translation of errno, which never leaves the back end. */
#pragma once

#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "fsal/fsal.h"

/* Translates errno. The result is never FSAL_OK. */
enum fsal_error syscall_error(void);

/* Returns syscall_error() if a system call's result is negative, and FSAL_OK otherwise. */
enum fsal_error syscall_result(long result);

struct proc_name {
	char text[12];
};

/* The descriptor's name in /proc/self/fd, for system calls that refuse an O_PATH descriptor. */
struct proc_name syscall_proc_name(int fd);

struct proc_path {
	char text[sizeof("/proc/self/fd/") + sizeof(struct proc_name)];
};

/* The same as a whole path, for functions that take no directory. */
struct proc_path syscall_proc_path(int fd);

/* Returns the number with which a file in /proc or /sys begins, or -1. */
long syscall_read_number(const char *path);

/*
 * Calls openat2() so that it follows no symbolic link. With O_PATH, a link at the end of the path
 * is itself opened. Returns -1 and sets errno on failure.
 */
int syscall_open_no_symlinks(int directory, const char *path, int flags, unsigned resolve);

/* Gets the basic attributes, the birth time and the mount id of an open file. */
enum fsal_error syscall_statx(int fd, struct statx *status);

/* Identifies a file while it exists and its filesystem stays mounted. */
struct inode_key {
	uint64_t device;
	uint64_t number;
};

static inline struct inode_key inode_key_of(const struct statx *status)
{
	return (struct inode_key){ makedev(status->stx_dev_major, status->stx_dev_minor),
				   status->stx_ino };
}

static inline bool same_inode_key(struct inode_key a, struct inode_key b)
{
	return a.device == b.device && a.number == b.number;
}

static inline bool is_after(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static inline bool is_dot_or_dot_dot(const char *name)
{
	return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}
