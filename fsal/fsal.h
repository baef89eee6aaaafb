/*
 * Files and directories, for callers. Any thread may call anything here. Results are set only on
 * FSAL_OK, unless a function says otherwise.
 *
 *	backend		one implementation of all this
 *	volume		a directory tree on one filesystem
 *	file		any inode with its attributes, which one thread holds for one call
 *	open file	a regular file's data and locks, which may be held for any time
 *
 * Nothing here follows a symbolic link or leaves its volume. A change is not on stable storage
 * until fsal_sync() has returned.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "drc/counted_mutex.h"

enum fsal_error {
	FSAL_OK,
	FSAL_WOULD_BLOCK, /* nothing has happened, because the caller may not wait */
	FSAL_OTHER_VOLUME, /* the name is a mount point, or is ".." in a volume's root */
	FSAL_ACCES,
	FSAL_BAD_COOKIE,
	FSAL_BAD_HANDLE,
	FSAL_DQUOT,
	FSAL_EXIST,
	FSAL_FBIG,
	FSAL_INVAL,
	FSAL_IO,
	FSAL_ISDIR,
	FSAL_MLINK,
	FSAL_NAMETOOLONG,
	FSAL_NODEV,
	FSAL_NOENT,
	FSAL_NOSPC,
	FSAL_NOTDIR,
	FSAL_NOTEMPTY,
	FSAL_NOTSUPP,
	FSAL_NOXATTR,
	FSAL_NXIO,
	FSAL_PERM,
	FSAL_ROFS,
	FSAL_STALE,
	FSAL_TRY_LATER,
	FSAL_XATTR2BIG,
	FSAL_XDEV,
};

/* Returns a short description of the error, for messages. */
const char *fsal_error_text(enum fsal_error error);

enum {
	FSAL_ID_MAX = 52,
	FSAL_IDENTITY_MAX = 64,
	FSAL_NAME_MAX = 255,
	FSAL_PATH_MAX = 4096, /* with the final NUL */
	FSAL_XATTR_NAME_MAX = 250,
	FSAL_XATTR_SIZE_MAX = 64 * 1024, /* of one value, or of all of a file's names */
};

enum fsal_id_kind {
	FSAL_ID_KERNEL,
	FSAL_ID_MAPPED,
};

/* Names one file of a volume for as long as the file exists, and no other file afterwards. */
struct fsal_id {
	uint8_t kind;
	uint8_t type; /* defined by the back end */
	uint8_t length; /* a multiple of 4 */
	uint8_t bytes[FSAL_ID_MAX];
};

bool fsal_same_id(const struct fsal_id *a, const struct fsal_id *b);

enum fsal_type {
	FSAL_REGULAR,
	FSAL_DIRECTORY,
	FSAL_BLOCK_DEVICE,
	FSAL_CHAR_DEVICE,
	FSAL_SYMLINK,
	FSAL_SOCKET,
	FSAL_FIFO,
};

struct fsal_device {
	uint32_t major;
	uint32_t minor;
};

struct fsal_attr {
	enum fsal_type type;
	uint32_t mode; /* without the type */
	uint32_t nlink;
	uint32_t uid;
	uint32_t gid;
	uint64_t size;
	uint64_t used;
	struct fsal_device device;
	uint64_t fsid; /* with `fileid`, unique among all files */
	uint64_t fileid;
	struct timespec atime;
	struct timespec mtime;
	struct timespec ctime;
	struct timespec btime; /* all zeros if the time of its creation is unknown */
	bool is_root; /* of all that the volume has with this `fsid` */
};

enum fsal_field {
	FSAL_SET_MODE = 1 << 0,
	FSAL_SET_UID = 1 << 1,
	FSAL_SET_GID = 1 << 2,
	FSAL_SET_SIZE = 1 << 3,
	FSAL_SET_ATIME = 1 << 4,
	FSAL_SET_MTIME = 1 << 5,
	FSAL_TOUCH_ATIME = 1 << 6, /* to the present time */
	FSAL_TOUCH_MTIME = 1 << 7,
};

struct fsal_new_attr {
	unsigned fields;
	uint32_t mode;
	uint32_t uid;
	uint32_t gid;
	uint64_t size;
	struct timespec atime;
	struct timespec mtime;
};

/*
 * Is told just before the system call that makes, links, removes or renames a name, unless that
 * call is sure to fail. `before` gets what each of the two names leads to, or NULL for nothing.
 */
struct fsal_observer {
	void (*before)(struct fsal_observer *observer, const struct fsal_id *name,
		       const struct fsal_id *new_name);
};

/* The user on whose behalf an operation runs, and whether the thread may wait for a disk. */
struct fsal_context {
	uint32_t uid;
	uint32_t gid;
	uint32_t group_count;
	const uint32_t *groups;
	bool waives_durability; /* nobody will ask whether what is written reached the disk */
	bool nowait; /* may be set only for find, access, lookup, open and read */
	uint64_t asked_at; /* 0, or when the call came, in nanoseconds of CLOCK_BOOTTIME */
	struct fsal_observer *observer; /* may be NULL */
};

/*
 * Back ends
 */

struct fsal_backend;

void fsal_free(struct fsal_backend *backend);

/* Stores what fsal_free() would, without syncing any file, before the process is replaced. */
void fsal_checkpoint(struct fsal_backend *backend);

/* False if the back end cannot change identity, so that every caller has the daemon's rights. */
bool fsal_acts_as_callers(const struct fsal_backend *backend);

enum fsal_principal {
	FSAL_USER,
	FSAL_GROUP,
};

/* Whether the back end can act as this uid or gid. A container maps only some, and never -1. */
bool fsal_can_act_as(const struct fsal_backend *backend, enum fsal_principal kind, uint32_t id);

/*
 * A thread may keep a caller's user and groups after a call. This gives it the daemon's own again,
 * which it needs before it reads or writes any file by other means, or asks the name service.
 */
void fsal_act_as_self(struct fsal_backend *backend);

/* Counts the failed syncs on all volumes. Each one may have lost written data. */
uint64_t fsal_sync_failures(const struct fsal_backend *backend);

struct fsal_stats {
	uint64_t descriptors;
	struct lock_stats lock; /* of the descriptor cache */
	uint64_t mapped_files;
};

/* Never blocks. All zeros if the back end keeps no statistics. */
struct fsal_stats fsal_stats(const struct fsal_backend *backend);

/* Needs no descriptor, so a shortage of them is not mistaken for a missing disk. */
bool fsal_is_mount_point(struct fsal_backend *backend, const char *path);

/*
 * Volumes
 *
 * A volume is the tree under one path, as far as it lies on one mount. It holds nothing open while
 * it is idle, and its files are FSAL_STALE while the path leads to another filesystem.
 */

struct fsal_volume;

struct fsal_probe {
	char identity[FSAL_IDENTITY_MAX]; /* the filesystem's; persistent, with no spaces */
	bool has_uuid; /* else `identity` tells only the type */
	char former_identity[FSAL_IDENTITY_MAX]; /* that of earlier releases, or "" */
	uint64_t root_subvolume;
	uint64_t root_fileid;
	bool is_mount_point;
	bool is_volatile; /* like tmpfs or a snapshot: once it has gone, it does not come back */
};

/* `path` is absolute and has no symbolic link in it. */
enum fsal_error fsal_probe(struct fsal_backend *backend, const char *path,
			   struct fsal_probe *probe);

struct fsal_volume_config {
	const char *path;
	const char *identity; /* as probed */
	uint32_t number; /* persistent and unique; names what the back end stores */
	uint64_t fsid;
};

/*
 * The volume lasts until its back end is freed. The same number and identity give the same volume
 * again, at whatever path it has now.
 */
enum fsal_error fsal_attach(struct fsal_backend *backend, const struct fsal_volume_config *config,
			    struct fsal_volume **volume);

/* The kind of id that the volume issues. */
enum fsal_id_kind fsal_id_kind(const struct fsal_volume *volume);

enum fsal_capability {
	FSAL_CAN_NOWAIT = 1 << 0, /* it can tell whether an answer is in memory */
	FSAL_CAN_SPLICE = 1 << 1, /* fsal_read_to_pipe() */
	FSAL_SYNCS_DIRECTORIES = 1 << 2, /* else fsal_sync() of a directory may do nothing */
	FSAL_DETECTS_REUSE = 1 << 3, /* else an id may name a later file that reuses the inode */
	FSAL_SYNCS_NEW_INODES = 1 << 4, /* fsal_sync() of a directory covers its new names' files */
	FSAL_HAS_LINKS = 1 << 5, /* hard and symbolic ones */
	FSAL_HAS_ACLS = 1 << 6,
	FSAL_HAS_XATTRS = 1 << 7,
	FSAL_HAS_BTIME = 1 << 8,
	FSAL_CAN_DELEGATE = 1 << 9, /* fsal_open_delegated() */
	FSAL_HAS_LASTING_INODES = 1 << 10, /* else a kill can lose the ids that were given last */
	FSAL_SYNCS_ALL_METADATA = 1 << 11, /* syncing a directory commits the journal */
	FSAL_OPENS_BY_NUMBER = 1 << 12, /* its ids are of the mapped kind, but need no map */
};

bool fsal_has(const struct fsal_volume *volume, enum fsal_capability capability);

/* Identifies a file regardless of the volume that leads to it. Compare with fsal_same_inode(). */
struct fsal_inode {
	uint64_t filesystem;
	uint64_t number;
	uint32_t subvolume;
	uint32_t generation_kind; /* generations of different kinds cannot be compared */
	uint64_t generation;
};

/* Never blocks, and works for a file that has been removed. */
struct fsal_inode fsal_inode_of(const struct fsal_volume *volume, const struct fsal_id *id);
bool fsal_same_inode(const struct fsal_inode *a, const struct fsal_inode *b);

/*
 * Files
 */

/* The result of looking up or creating a name. */
struct fsal_entry {
	struct fsal_id id;
	struct fsal_attr attr;
};

/* Held by one thread, from fsal_find() to fsal_release(). */
struct fsal_file {
	struct fsal_volume *volume;
	struct fsal_id id;
	struct fsal_attr attr; /* as of fsal_find() or the last fsal_refresh() */
	void *held; /* private to the back end */
	uint64_t earlier_sync_failures;
	uint64_t first_covering_sync; /* 0 unless fsal_defer_sync() has set it */
};

enum fsal_error fsal_root(struct fsal_volume *volume, struct fsal_entry *root);

/* Needs no rights. FSAL_STALE for a file with no name left, or a directory outside the volume. */
enum fsal_error fsal_find(const struct fsal_context *context, struct fsal_volume *volume,
			  const struct fsal_id *id, struct fsal_file *file);

/* Never blocks. Does nothing to a file that is all zeros, or released, or was not found. */
void fsal_release(struct fsal_file *file);

enum fsal_error fsal_refresh(struct fsal_file *file);

enum fsal_right {
	FSAL_MAY_EXECUTE = 1,
	FSAL_MAY_WRITE = 2,
	FSAL_MAY_READ = 4,
};

/* Clears from *rights those that the mode and the ACL deny. */
enum fsal_error fsal_access(const struct fsal_context *context, struct fsal_file *file,
			    unsigned *rights);

/* The owner may set the size whatever the mode says. On an error, part may have been set. */
enum fsal_error fsal_setattr(const struct fsal_context *context, struct fsal_file *file,
			     const struct fsal_new_attr *attr);

/* `target` is not terminated. */
enum fsal_error fsal_readlink(struct fsal_file *file, char target[FSAL_PATH_MAX], size_t *length);

struct fsal_space {
	uint64_t total_bytes;
	uint64_t free_bytes;
	uint64_t available_bytes;
	uint64_t total_files;
	uint64_t free_files;
	uint64_t available_files;
};

enum fsal_error fsal_space(struct fsal_file *file, struct fsal_space *space);

struct fsal_pathconf {
	uint32_t name_max;
	uint32_t link_max;
	bool case_insensitive;
};

enum fsal_error fsal_pathconf(struct fsal_file *file, struct fsal_pathconf *pathconf);

/* A limit of 0 means none. The times are when a soft limit begins to be enforced, or 0. */
struct fsal_quota {
	uint64_t bytes;
	uint64_t soft_bytes;
	uint64_t hard_bytes;
	time_t bytes_deadline;
	uint64_t files;
	uint64_t soft_files;
	uint64_t hard_files;
	time_t files_deadline;
};

/* Needs no rights. Gives FSAL_NOTSUPP if the file's filesystem keeps no such quotas. */
enum fsal_error fsal_quota(struct fsal_file *file, enum fsal_principal kind, uint32_t id,
			   struct fsal_quota *quota);

/*
 * POSIX access control lists
 */

/* These values are also those of the kernel and of the NFSACL protocol. */
enum fsal_acl_tag {
	FSAL_ACL_OWNER = 0x01,
	FSAL_ACL_USER = 0x02,
	FSAL_ACL_OWNING_GROUP = 0x04,
	FSAL_ACL_GROUP = 0x08,
	FSAL_ACL_MASK = 0x10,
	FSAL_ACL_OTHERS = 0x20,
};

struct fsal_acl_entry {
	uint32_t tag;
	uint32_t id; /* only for FSAL_ACL_USER and FSAL_ACL_GROUP */
	uint32_t rights; /* a mask of enum fsal_right */
};

struct fsal_acl {
	struct fsal_acl_entry *entries;
	size_t count;
};

enum fsal_acl_kind {
	FSAL_ACCESS_ACL,
	FSAL_DEFAULT_ACL, /* which a directory passes on to what is made in it */
	FSAL_ACL_KINDS,
};

/*
 * Needs no rights. The entries are sorted by tag, and the caller frees them. A file without an
 * access ACL has the three entries of its mode, and one without a default ACL has none.
 */
enum fsal_error fsal_get_acl(struct fsal_file *file, enum fsal_acl_kind kind, struct fsal_acl *acl);

/*
 * An ACL that is NULL stays as it is, and an empty one is removed. If either is not valid, this
 * gives FSAL_INVAL and changes nothing.
 */
enum fsal_error fsal_set_acls(const struct fsal_context *context, struct fsal_file *file,
			      const struct fsal_acl *const acls[FSAL_ACL_KINDS]);

/*
 * Extended attributes. These are those of the user namespace, and their names lack the "user.".
 */

/* *length is the room in `value`, and becomes what is used. FSAL_XATTR2BIG if it is too little. */
enum fsal_error fsal_get_xattr(const struct fsal_context *context, struct fsal_file *file,
			       const char *name, void *value, size_t *length);

/* Each name ends in a NUL. */
enum fsal_error fsal_list_xattrs(const struct fsal_context *context, struct fsal_file *file,
				 char names[FSAL_XATTR_SIZE_MAX], size_t *length);

struct fsal_new_xattr {
	enum fsal_xattr_action {
		FSAL_XATTR_SET,
		FSAL_XATTR_CREATE,
		FSAL_XATTR_REPLACE,
		FSAL_XATTR_REMOVE,
	} action;
	const char *name;
	const void *value;
	size_t length;
};

enum fsal_error fsal_set_xattr(const struct fsal_context *context, struct fsal_file *file,
			       const struct fsal_new_xattr *xattr);

/*
 * Directories
 *
 * A name is not empty and has no slash. Only fsal_lookup() takes "." and "..".
 */

enum fsal_error fsal_lookup(const struct fsal_context *context, struct fsal_file *directory,
			    const char *name, struct fsal_entry *entry);

/*
 * Gives the file's current path, for crossing a mount point after FSAL_OTHER_VOLUME. For anything
 * but a directory, the path is only a hint.
 */
enum fsal_error fsal_path(struct fsal_file *file, char path[FSAL_PATH_MAX]);

struct fsal_new_file {
	enum fsal_type type;
	uint32_t mode;
	uint32_t umask; /* taken from `mode`, unless the directory has a default ACL */
	const char *target; /* of a symbolic link */
	struct fsal_device device;
	const struct timespec *times; /* NULL, or a new regular file's atime and mtime */
};

/* FSAL_EXIST if the name is taken. */
enum fsal_error fsal_make(const struct fsal_context *context, struct fsal_file *directory,
			  const char *name, const struct fsal_new_file *what,
			  struct fsal_entry *entry);

enum fsal_error fsal_remove(const struct fsal_context *context, struct fsal_file *directory,
			    const char *name, bool is_directory);

/* Both directories must be on the same volume. */
enum fsal_error fsal_rename(const struct fsal_context *context, struct fsal_file *from,
			    const char *from_name, struct fsal_file *to, const char *to_name);

/* The file and the directory must be on the same volume. */
enum fsal_error fsal_link(const struct fsal_context *context, struct fsal_file *file,
			  struct fsal_file *directory, const char *name);

struct fsal_listed {
	const char *name;
	uint64_t fileid;
	uint64_t cookie; /* resumes after this name; never expires, and is never 0 */
};

struct fsal_listing {
	uint64_t cookie; /* 0 to start */
	size_t size_hint; /* about how many bytes of names and cookies will be taken */
	bool (*take)(void *context, const struct fsal_listed *listed); /* false to stop before it */
	void *context;

	/*
	 * fsal_list() sets these two. `ordered` is set before the first name is passed to `take`.
	 * It means that cookies increase, so any number between two cookies is a valid position.
	 */
	bool ordered;
	bool at_end;
};

enum fsal_error fsal_list(const struct fsal_context *context, struct fsal_file *directory,
			  struct fsal_listing *listing);

/*
 * Open files
 *
 * Several threads may use one at the same time. It keeps the file's data even after the file has
 * lost its last name. Rights are checked when it is opened, and not again.
 */

struct fsal_open_file;

enum fsal_open_mode {
	FSAL_READING = 1,
	FSAL_WRITING = 2,
};

/*
 * Checks the caller's right to read or write. NFS has no open, and a later chmod must not stop a
 * client that has the file open, so the owner may always read and write (RFC 1813, 4.4). A caller
 * who may execute a file may also read it.
 */
enum fsal_error fsal_may_open(const struct fsal_context *context, struct fsal_file *file,
			      enum fsal_open_mode mode);

/*
 * Opens the file for one call's I/O, after checking fsal_may_open(). Other calls may share the open
 * file. Gives FSAL_TRY_LATER while another program's lease, such as a Samba oplock, is being
 * broken.
 */
enum fsal_error fsal_open(const struct fsal_context *context, struct fsal_file *file,
			  enum fsal_open_mode mode, struct fsal_open_file **opened);

/*
 * Opens the file for a client to keep, so that it can own locks. `modes` is a mask of enum
 * fsal_open_mode. No rights are checked, so call fsal_may_open() first. Gives FSAL_WOULD_BLOCK if
 * another program has a lease on the file.
 */
enum fsal_error fsal_open_private(struct fsal_file *file, unsigned modes,
				  struct fsal_open_file **opened);

/*
 * As fsal_open_private() for reading, and until it is closed, any local program that would change
 * the file, its attributes or its names has to wait. The process then gets SIGIO, which it must
 * block or handle. This fails if the file is open for writing.
 */
enum fsal_error fsal_open_delegated(struct fsal_file *file, struct fsal_open_file **opened);

/* Whether a program is waiting for such a file to be closed. Never blocks. */
bool fsal_is_recalled(struct fsal_open_file *delegated);

/* The descriptor that keeps a private open file and its locks, or -1 if there is none. */
int fsal_descriptor(struct fsal_open_file *opened);

/*
 * Makes a private open file of a descriptor that fsal_descriptor() gave an earlier process, and
 * sets *modes. On success it takes the descriptor over. Never blocks.
 */
enum fsal_error fsal_adopt(struct fsal_volume *volume, const struct fsal_id *id, int fd,
			   unsigned *modes, struct fsal_open_file **opened);

/* Accepts NULL. Blocks only for a private open file, to sync its writes and free its locks. */
void fsal_close(struct fsal_open_file *opened);

/* As fsal_find(), but it also works after the file's removal. Release it before closing. */
enum fsal_error fsal_find_opened(struct fsal_open_file *opened, struct fsal_file *file);

/*
 * *length is the number of bytes wanted, and becomes the number transferred. That is lower only at
 * the end of the file, or when the disk fills.
 */
enum fsal_error fsal_read(const struct fsal_context *context, struct fsal_open_file *opened,
			  uint64_t offset, void *data, size_t *length);
enum fsal_error fsal_write(const struct fsal_context *context, struct fsal_open_file *opened,
			   uint64_t offset, const void *data, size_t *length);

/*
 * As fsal_read(), into a pipe that does not block. The bytes may be the file's own cached pages,
 * and show a later write until they leave the machine. After an error, which may be that the pipe
 * is too small or that the volume lacks FSAL_CAN_SPLICE, the pipe's content is of no use.
 */
enum fsal_error fsal_read_to_pipe(struct fsal_open_file *opened, uint64_t offset, int pipe,
				  size_t *length);

/* Finds the next data or hole from *offset. The file's end is a hole. FSAL_NXIO if there is none.
 */
enum fsal_error fsal_seek(struct fsal_open_file *opened, bool for_hole, uint64_t *offset);

/* Reserves space, which may make the file longer. With `punch_hole`, it frees the space instead. */
enum fsal_error fsal_allocate(const struct fsal_context *context, struct fsal_open_file *opened,
			      uint64_t offset, uint64_t length, bool punch_hole);

struct fsal_copy {
	uint64_t from_offset;
	uint64_t to_offset;
	uint64_t length; /* becomes the number of bytes that were copied, which may be fewer */
	bool clone; /* share all the blocks, or fail. A `length` of 0 then means up to the end. */
};

/* Gives FSAL_XDEV or FSAL_NOTSUPP if the caller has to read and write the data itself. */
enum fsal_error fsal_copy(const struct fsal_context *context, struct fsal_open_file *from,
			  struct fsal_open_file *to, struct fsal_copy *copy);

/*
 * Puts the file's data and attributes, or the directory's names, on stable storage. Needs no
 * rights. `written` is the open file through which this call wrote, or NULL.
 */
enum fsal_error fsal_sync(struct fsal_file *file, struct fsal_open_file *written);
enum fsal_error fsal_sync_volume(struct fsal_volume *volume);

/*
 * Says that the caller has made its changes, and will call fsal_sync() later. That then counts any
 * sync of the file that has begun in between. Never blocks.
 */
void fsal_defer_sync(struct fsal_file *file);

/*
 * Locks
 *
 * A private open file owns its locks, with the rules of fcntl(). They conflict with those of other
 * open files and of local programs. A shared lock needs FSAL_READING, and an exclusive one
 * FSAL_WRITING. A back end without locks gives FSAL_NOTSUPP.
 */

#define FSAL_LAST_BYTE ((uint64_t)INT64_MAX)

/* From weakest to strongest. */
enum fsal_lock_type {
	FSAL_UNLOCKED,
	FSAL_SHARED,
	FSAL_EXCLUSIVE,
};

struct fsal_lock {
	enum fsal_lock_type type;
	uint64_t first;
	uint64_t last; /* from `first` to FSAL_LAST_BYTE */
};

/* Never waits: FSAL_EXIST if someone else's lock is in the way. */
enum fsal_error fsal_lock(struct fsal_open_file *owner, const struct fsal_lock *lock);

/*
 * Replaces *lock by a conflicting lock, or sets its type to FSAL_UNLOCKED if there is none.
 * *process becomes the pid of that lock's holder, or 0 if it is unknown.
 */
enum fsal_error fsal_find_conflict(struct fsal_open_file *owner, struct fsal_lock *lock,
				   int32_t *process);
