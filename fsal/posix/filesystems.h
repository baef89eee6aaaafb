/* How the types of filesystem differ. filesystems.c has the one table of that. */
#pragma once

#include "fsal/fsal.h"

/* In each of these, the first value is the one that is safe to assume of an unknown type. */

/* What an offset in a directory means. */
enum directory_offsets {
	OFFSETS_ARE_INDEXES, /* removing a name shifts those of the others */
	OFFSETS_LAST,
	OFFSETS_LAST_AND_INCREASE, /* see `ordered` in struct fsal_listing */
};

/* Which files keep their inode number for life. The handle map numbers the others itself. */
enum inode_numbers {
	NUMBERS_LAST,
	NUMBERS_OF_DIRECTORIES_FOLLOW_PATHS,
	NUMBERS_FOLLOW_PATHS, /* a rename changes them */
	NUMBERS_ARE_TRANSIENT, /* they change whenever the kernel drops its inode cache */
};

enum letter_case {
	CASE_VARIES, /* it depends on how the filesystem was made or mounted */
	CASE_SENSITIVE,
	CASE_INSENSITIVE,
	CASE_BY_DIRECTORY, /* as the directory's FS_CASEFOLD_FL says */
};

/* Which changes inotify reports. */
enum change_reports {
	REPORTS_UNRELIABLE, /* other machines may change it */
	REPORTS_MOST, /* all but those that are made directly on a disk underneath it */
	REPORTS_ALL,
};

struct filesystem {
	long magic;

	/* NULL, or what tells this row from later ones with the same magic number. */
	bool (*applies_to)(int directory);

	bool local; /* it keeps an open file's attributes in memory, unlike FUSE or NFS */
	bool is_volatile; /* once it is unmounted, it never comes back */
	bool is_shared; /* other machines can mount it at the same time */
	bool has_stale_pages; /* the page cache learns of their writes only a moment later */
	bool loses_files_if_evicted; /* system calls then fail with ENOENT too */
	bool has_subvolumes;
	bool has_branches; /* it is a pool of other filesystems: see mergerfs.h */
	bool has_stable_fids; /* AT_HANDLE_FID identifies a file for all its life */
	bool may_ignore_directory_syncs;
	bool syncs_new_inodes; /* syncing a directory also stores the inodes of its new names */
	bool syncs_all_metadata; /* and every other change but for files' data */
	bool has_slow_tmpfile; /* linking an O_TMPFILE file waits for the whole disk */
	enum directory_offsets offsets;
	enum inode_numbers numbers;
	enum letter_case letter_case;
	enum change_reports reports;
	uint32_t link_max; /* 0 if it is not known */
	unsigned inode_bits; /* 0, or how many of an inode number's bits are the file's own */
	long identity_magic; /* 0, or the type that it has in its identity */

	/* Finds the inode number in a kernel handle. NULL if its handles are not persistent. */
	uint64_t (*inode_in_handle)(const struct fsal_id *id);

	/* Writes its UUID in hex, or nothing on failure. NULL if it has none that we can read. */
	void (*read_uuid)(int fd, char *text, size_t size);

	/* NULL, or whether entering the directory with this number mounts a snapshot there. */
	bool (*is_snapshot_stub)(uint64_t inode);

	/*
	 * NULL, or what makes the kernel's handle of an inode number. It is false for one that
	 * cannot be opened so. Such a filesystem never uses a number twice, and has `snapshot_of`
	 * too.
	 */
	bool (*handle_of)(uint64_t inode, struct fsal_id *handle);

	/* For a file in a snapshot, returns that snapshot's lasting number, which is never 0. */
	uint32_t (*snapshot_of)(int fd);
};

static inline uint64_t filesystem_inode(const struct filesystem *filesystem, uint64_t reported)
{
	return filesystem->inode_bits ? reported % (UINT64_C(1) << filesystem->inode_bits)
				      : reported;
}

static inline bool filesystem_is_snapshot_stub(const struct filesystem *filesystem, uint64_t inode)
{
	return filesystem->is_snapshot_stub && filesystem->is_snapshot_stub(inode);
}

/*
 * Writes the identity of the filesystem that holds an open directory, as "MAGIC:UUID", and returns
 * the general row for its type. Returns NULL and sets errno if the filesystem does not answer.
 */
const struct filesystem *filesystem_identify(int fd, char identity[FSAL_IDENTITY_MAX]);

/* Returns the exact row, which takes more system calls, or NULL as above. */
const struct filesystem *filesystem_examine(int fd);

/* What releases without a row for this filesystem knew it by, or "". */
void filesystem_former_identity(const struct filesystem *filesystem,
				char identity[FSAL_IDENTITY_MAX]);
