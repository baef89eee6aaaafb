/* From an id to a file and its attributes. */
#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xxhash.h>

#include "fsal/posix/map/mapped.h"

enum {
	STAT_BLOCK = 512
};

static enum fsal_type type_of(mode_t mode)
{
	switch (mode & S_IFMT) {
	case S_IFREG:
		return FSAL_REGULAR;
	case S_IFDIR:
		return FSAL_DIRECTORY;
	case S_IFBLK:
		return FSAL_BLOCK_DEVICE;
	case S_IFCHR:
		return FSAL_CHAR_DEVICE;
	case S_IFLNK:
		return FSAL_SYMLINK;
	case S_IFSOCK:
		return FSAL_SOCKET;
	default:
		return FSAL_FIFO;
	}
}

static struct timespec time_of(struct statx_timestamp time)
{
	return (struct timespec){ time.tv_sec, time.tv_nsec };
}

/* Each btrfs subvolume numbers its inodes afresh, so each needs an fsid of its own. */
static uint64_t fsid_of(const struct posix_volume *volume, const struct fsal_id *id)
{
	uint32_t subvolume = id_subvolume(volume, id);

	if (subvolume == volume->root_subvolume)
		return volume->fsid;
	subvolume = htobe32(subvolume);
	return XXH3_64bits_withSeed(&subvolume, sizeof(subvolume), volume->fsid);
}

static struct fsal_attr attr_of(const struct posix_volume *volume, const struct fsal_id *id,
				const struct statx *status)
{
	return (struct fsal_attr){
		.type = type_of(status->stx_mode),
		.mode = status->stx_mode & ALLPERMS,
		.nlink = status->stx_nlink,
		.uid = status->stx_uid,
		.gid = status->stx_gid,
		.size = status->stx_size,
		.used = status->stx_blocks * STAT_BLOCK,
		.device = { status->stx_rdev_major, status->stx_rdev_minor },
		.fsid = fsid_of(volume, id),
		.fileid = status->stx_ino,
		.atime = time_of(status->stx_atime),
		.mtime = time_of(status->stx_mtime),
		.ctime = time_of(status->stx_ctime),
	};
}

enum fsal_error describe(const struct posix_volume *volume, int fd, struct statx *status,
			 struct fsal_entry *entry)
{
	enum fsal_error error = stat_fd(fd, status);

	if (!error)
		error = id_of(volume, fd, status, &entry->id);
	if (!error)
		entry->attr = attr_of(volume, &entry->id, status);
	return error;
}

enum fsal_error posix_refresh(struct fsal_file *file)
{
	struct statx status;
	enum fsal_error error = stat_fd(path_fd(file), &status);

	if (!error)
		file->attr = attr_of(volume_of(file), &file->id, &status);
	return error == FSAL_NOENT ? FSAL_STALE : error;
}

/* FUSE may look a descriptor's file up by its path, and find what has taken its place. */
static bool is_another_file(const struct fsal_file *file)
{
	const struct posix_volume *volume = volume_of(file);
	struct node node = node_from(id_subvolume(volume, &file->id), file->attr.fileid);

	return has_lost_its_name(file) ||
	       (file->id.kind == FSAL_ID_MAPPED && !same_node(node, id_node(volume, &file->id)));
}

/* A descriptor keeps a removed file alive, and follows a directory out of the volume. */
static enum fsal_error check_held(struct fsal_file *file, bool nowait)
{
	enum fsal_error error = posix_refresh(file);

	if (error)
		return error;
	if (file->attr.nlink == 0 || (!volume_of(file)->filesystem->local && is_another_file(file)))
		return FSAL_STALE;
	if (file->attr.type == FSAL_DIRECTORY)
		return check_inside(volume_of(file), path_fd(file), nowait);
	return FSAL_OK;
}

static enum fsal_error check_new(const struct posix_volume *volume, int fd, struct statx *status)
{
	enum fsal_error error = stat_fd(fd, status);

	if (error)
		return error == FSAL_NOENT ? FSAL_STALE : error;
	if (status->stx_nlink == 0 || is_state_dir(volume, fd, status))
		return FSAL_STALE;
	return S_ISDIR(status->stx_mode) ? check_reachable(volume, fd) : FSAL_OK;
}

/* Two, as finding a file takes one for the volume's root as well. */
static bool has_spare_descriptors(const struct posix_backend *backend)
{
	int first = fcntl(backend->proc_fd, F_DUPFD_CLOEXEC, 0);
	int second = first < 0 ? -1 : fcntl(first, F_DUPFD_CLOEXEC, 0);

	if (second >= 0)
		close(second);
	if (first >= 0)
		close(first);
	return second >= 0;
}

bool find_spare_descriptor(const struct posix_backend *backend)
{
	if (has_spare_descriptors(backend))
		return true;
	descriptors_close_idle(backend->descriptors);
	return has_spare_descriptors(backend);
}

static enum fsal_error open_anew(struct fsal_file *file, struct descriptor_key key)
{
	struct posix_volume *volume = volume_of(file);
	struct descriptor_cache *cache = backend_of(volume)->descriptors;
	struct statx status;
	int fd;
	enum fsal_error error = id_open(volume, &file->id, &fd);

	if (error == FSAL_TRY_LATER && !has_spare_descriptors(backend_of(volume))) {
		descriptors_close_idle(cache);
		error = id_open(volume, &file->id, &fd);
	}
	if (error)
		return error == FSAL_WOULD_BLOCK ? FSAL_TRY_LATER : error;
	error = check_new(volume, fd, &status);
	if (error) {
		close(fd);
		return error;
	}
	file->attr = attr_of(volume, &file->id, &status);

	/* Opening anew every second notices a mount on a directory, and changes behind FUSE's back.
	 */
	bool renewable = !S_ISDIR(status.stx_mode) && volume->filesystem->local;

	file->held = descriptor_add(cache, key, fd, renewable);
	return file->held ? FSAL_OK : FSAL_TRY_LATER;
}

enum fsal_error posix_find(const struct fsal_context *context, struct fsal_file *file)
{
	struct posix_volume *volume = volume_of(file);
	struct descriptor_key key = { file->volume, &file->id, FOR_PATH };
	struct descriptor *held = descriptor_find(backend_of(volume)->descriptors, key);

	if (held) {
		file->held = held;

		enum fsal_error error = check_held(file, context->nowait);

		if (error != FSAL_STALE)
			return error;
		descriptor_doom(held);
		posix_release(file);
	}
	return context->nowait ? FSAL_WOULD_BLOCK : open_anew(file, key);
}

enum fsal_error posix_find_opened(struct fsal_open_file *opened, struct fsal_file *file)
{
	struct descriptor *descriptor = (struct descriptor *)opened;

	descriptor->users++;
	file->held = descriptor;
	return posix_refresh(file);
}

void posix_release(struct fsal_file *file)
{
	descriptor_release(file->held);
	file->held = NULL;
}

/* Clears *granted on a refusal. */
static enum fsal_error ask_kernel(const struct fsal_file *file, unsigned rights, bool *granted)
{
	static_assert(FSAL_MAY_READ == R_OK && FSAL_MAY_WRITE == W_OK && FSAL_MAY_EXECUTE == X_OK,
		      "");

	/* Not glibc's faccessat(), which on an old kernel would ignore the thread's identity. */
	*granted =
		syscall(SYS_faccessat2, path_fd(file), "", rights, AT_EMPTY_PATH | AT_EACCESS) == 0;
	if (*granted || errno == EACCES || errno == EPERM || errno == EROFS || errno == ETXTBSY)
		return FSAL_OK;
	return last_error();
}

enum fsal_error posix_access(const struct fsal_context *context, struct fsal_file *file,
			     unsigned *rights)
{
	const struct posix_backend *backend = backend_of(volume_of(file));
	struct descriptor *held = file->held;
	bool needs_acl = file->attr.uid != acting_uid(backend, context);
	bool granted = false;

	if (needs_acl && context->nowait && !held->acl_in_memory)
		return FSAL_WOULD_BLOCK;

	enum fsal_error error = act_as(backend, context);

	for (unsigned right = FSAL_MAY_EXECUTE; !error && right <= FSAL_MAY_READ; right <<= 1) {
		if (*rights & right)
			error = ask_kernel(file, right, &granted);
		if (!granted)
			*rights &= ~right;
	}
	if (needs_acl && !error && !held->acl_in_memory)
		held->acl_in_memory = true;
	return error;
}

enum fsal_error posix_readlink(struct fsal_file *file, char target[FSAL_PATH_MAX], size_t *length)
{
	ssize_t result = readlinkat(path_fd(file), "", target, FSAL_PATH_MAX);

	if (result >= 0)
		*length = (size_t)result;
	return checked(result);
}
