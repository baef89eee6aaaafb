#include "fsal/posix/kernel_handles.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "fsal/posix/syscalls.h"

/* The offset of the subvolume's id in a btrfs handle. */
enum {
	BTRFS_ROOT_OFFSET = 8
};

enum fsal_error kernel_handle_read(int fd, int flags, union kernel_handle *handle)
{
	int mount_id;

	handle->head.handle_bytes = MAX_HANDLE_SZ;
	return syscall_result(
		name_to_handle_at(fd, "", &handle->head, &mount_id, AT_EMPTY_PATH | flags));
}

enum fsal_error kernel_handle_id(int fd, struct fsal_id *id)
{
	union kernel_handle handle;
	enum fsal_error error = kernel_handle_read(fd, 0, &handle);

	if (error)
		return error;
	if (handle.head.handle_bytes > FSAL_ID_MAX || handle.head.handle_bytes % 4)
		return FSAL_NOTSUPP;
	*id = (struct fsal_id){ FSAL_ID_KERNEL,
				(uint8_t)handle.head.handle_type,
				(uint8_t)handle.head.handle_bytes,
				{ 0 } };
	memcpy(id->bytes, handle.head.f_handle, id->length);
	return FSAL_OK;
}

enum fsal_error kernel_handle_open(int root_fd, const struct fsal_id *id, int *fd)
{
	union kernel_handle handle = { .head = { .handle_bytes = id->length,
						 .handle_type = id->type } };

	memcpy(handle.head.f_handle, id->bytes, id->length);
	*fd = open_by_handle_at(root_fd, &handle.head, O_PATH | O_CLOEXEC);
	if (*fd >= 0)
		return FSAL_OK;
	return errno == ENOENT || errno == EINVAL ? FSAL_STALE : syscall_error();
}

uint32_t kernel_handle_btrfs_subvolume(const struct fsal_id *id)
{
	uint64_t subvolume;

	memcpy(&subvolume, id->bytes + BTRFS_ROOT_OFFSET, sizeof(subvolume));
	return (uint32_t)subvolume;
}

uint32_t kernel_handle_subvolume_of_file(const struct filesystem *filesystem, int fd)
{
	struct fsal_id id;

	return filesystem->has_subvolumes && kernel_handle_id(fd, &id) == FSAL_OK
		       ? kernel_handle_btrfs_subvolume(&id)
		       : 0;
}
