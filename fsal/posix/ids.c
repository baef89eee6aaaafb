/* Lasting ids for files: the kernel's own handles. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "fsal/posix/internal.h"

/* Where a btrfs handle has the id of its subvolume. */
enum {
	BTRFS_ROOT_OFFSET = 8
};

union kernel_handle {
	struct file_handle head;
	uint8_t room[sizeof(struct file_handle) + FSAL_ID_MAX];
};

enum fsal_error id_of(const struct posix_volume *volume, int fd, const struct statx *status,
		      struct fsal_id *id)
{
	union kernel_handle handle = { .head.handle_bytes = FSAL_ID_MAX };
	int mount_id;

	(void)volume;
	(void)status;
	if (name_to_handle_at(fd, "", &handle.head, &mount_id, AT_EMPTY_PATH) != 0)
		return last_error();
	*id = (struct fsal_id){ .kind = FSAL_ID_KERNEL,
				.type = (uint8_t)handle.head.handle_type,
				.length = (uint8_t)handle.head.handle_bytes };
	memcpy(id->bytes, handle.head.f_handle, id->length);
	return FSAL_OK;
}

uint32_t subvolume_of(const struct filesystem *filesystem, int fd)
{
	union kernel_handle handle = { .head.handle_bytes = FSAL_ID_MAX };
	uint64_t subvolume = 0;
	int mount_id;

	if (filesystem->has_subvolumes &&
	    name_to_handle_at(fd, "", &handle.head, &mount_id, AT_EMPTY_PATH) == 0)
		memcpy(&subvolume, handle.head.f_handle + BTRFS_ROOT_OFFSET, sizeof(subvolume));
	return (uint32_t)subvolume;
}

uint32_t id_subvolume(const struct posix_volume *volume, const struct fsal_id *id)
{
	uint64_t subvolume = 0;

	if (volume->filesystem->has_subvolumes)
		memcpy(&subvolume, id->bytes + BTRFS_ROOT_OFFSET, sizeof(subvolume));
	return (uint32_t)subvolume;
}

enum fsal_id_kind id_kind_for(const struct posix_volume *volume, int root_fd)
{
	(void)volume;
	(void)root_fd;
	return FSAL_ID_KERNEL;
}

enum fsal_error id_open(struct posix_volume *volume, const struct fsal_id *id, int *fd)
{
	union kernel_handle handle = { .head = { .handle_bytes = id->length,
						 .handle_type = id->type } };
	struct descriptor *root;
	enum fsal_error error = volume_hold_root(volume, &root);

	if (error)
		return error;
	memcpy(handle.head.f_handle, id->bytes, id->length);
	use_own_rights(backend_of(volume));
	*fd = open_by_handle_at(root->fd, &handle.head, O_PATH | O_CLOEXEC);
	error = checked(*fd);
	descriptor_release(root);
	return error == FSAL_NOENT || error == FSAL_INVAL ? FSAL_STALE : error;
}
