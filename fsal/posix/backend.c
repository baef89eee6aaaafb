/* Creating and freeing the POSIX back end, and its table of operations. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "fsal/posix/descriptor_cache.h"
#include "fsal/posix/fence.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/map/map.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/periodic.h"
#include "fsal/posix/posix.h"
#include "fsal/posix/sorted_listing.h"
#include "fsal/posix/state_guard.h"
#include "fsal/posix/syscalls.h"

enum {
	MAINTAIN_MS = 1000
};

static void maintain(void *argument)
{
	struct posix_backend *backend = argument;

	sorted_listings_expire(backend->listings);
	for (struct posix_volume *volume = backend->volumes; volume; volume = volume->next)
		map_maintain(volume);
}

static void posix_free(struct fsal_backend *base)
{
	struct posix_backend *backend = (struct posix_backend *)base;
	struct posix_volume *next;

	periodic_stop(&backend->maintainer);
	for (const struct posix_volume *volume = backend->volumes; volume; volume = volume->next)
		map_stop_searching(volume->map);
	descriptor_cache_free(backend->descriptors);
	for (struct posix_volume *volume = backend->volumes; volume; volume = next) {
		next = volume->next;
		posix_free_volume(volume);
	}
	for (struct mounted_filesystem *each; (each = backend->filesystems); free(each))
		backend->filesystems = each->next;
	sorted_listings_free(backend->listings);
	if (backend->proc_fd >= 0)
		close(backend->proc_fd);
	free(backend->state_path);
	free(backend);
}

static void posix_checkpoint(struct fsal_backend *base)
{
	const struct posix_backend *backend = (const struct posix_backend *)base;

	for (const struct posix_volume *volume = backend->volumes; volume; volume = volume->next)
		map_commit(volume->map);
}

static struct fsal_stats posix_stats(const struct fsal_backend *base)
{
	const struct posix_backend *backend = (const struct posix_backend *)base;
	struct fsal_stats stats = descriptor_cache_stats(backend->descriptors);

	for (const struct posix_volume *volume = backend->volumes; volume; volume = volume->next)
		stats.mapped_files += map_count(volume->map);
	return stats;
}

static bool posix_can_act_as(const struct fsal_backend *backend, enum fsal_principal kind,
			     uint32_t id)
{
	return id_ranges_hold(&((const struct posix_backend *)backend)->ids[kind], id);
}

static void posix_act_as_self(struct fsal_backend *backend)
{
	(void)backend;
	identity_act_as_self();
}

static const struct fsal_operations operations = {
	.free = posix_free,
	.can_act_as = posix_can_act_as,
	.act_as_self = posix_act_as_self,
	.is_mount_point = posix_is_mount_point,
	.probe = posix_probe,
	.attach = posix_attach,
	.inode_of = posix_inode_of,
	.root = posix_root,
	.sync_volume = posix_sync_volume,
	.find = posix_find,
	.find_opened = posix_find_opened,
	.release = posix_release,
	.refresh = posix_refresh,
	.access = posix_access,
	.setattr = posix_setattr,
	.readlink = posix_readlink,
	.sync = posix_sync,
	.space = posix_space,
	.pathconf = posix_pathconf,
	.lookup = posix_lookup,
	.path = posix_path,
	.make = posix_make,
	.remove = posix_remove,
	.rename = posix_rename,
	.link = posix_link,
	.list = posix_list,
	.may_open = posix_may_open,
	.open = posix_open,
	.open_private = posix_open_private,
	.close = posix_close,
	.read = posix_read,
	.write = posix_write,
	.read_to_pipe = posix_read_to_pipe,
	.lock = posix_lock,
	.find_conflict = posix_find_conflict,
	.get_acl = posix_get_acl,
	.set_acls = posix_set_acls,
	.get_xattr = posix_get_xattr,
	.list_xattrs = posix_list_xattrs,
	.set_xattr = posix_set_xattr,
	.seek = posix_seek,
	.allocate = posix_allocate,
	.copy = posix_copy,
	.open_delegated = posix_open_delegated,
	.is_recalled = posix_is_recalled,
	.quota = posix_quota,
	.stats = posix_stats,
	.checkpoint = posix_checkpoint,
	.descriptor = posix_descriptor,
	.adopt = posix_adopt,
};

enum fsal_error fsal_posix_new(const struct fsal_posix_config *config, struct fsal_backend **made)
{
	struct posix_backend *backend = calloc(1, sizeof(*backend));

	if (!backend)
		return FSAL_TRY_LATER;

	const struct filesystem *of_state = filesystem_examine(config->state_fd);

	posix_fence_set(config->fence, of_state && of_state->loses_files_if_evicted);
	backend->base.operations = &operations;
	backend->state_fd = config->state_fd;
	backend->state_mark = config->state_mark;
	backend->always_map = config->always_map;
	backend->maintainer = (struct periodic){ .interval_ms = MAINTAIN_MS,
						 .task = maintain,
						 .context = backend };
	backend->own_uid = geteuid();
	backend->base.acts_as_callers = identity_can_switch();
	id_ranges_read(&backend->ids[FSAL_USER], "/proc/self/uid_map");
	id_ranges_read(&backend->ids[FSAL_GROUP], "/proc/self/gid_map");
	pthread_mutex_init(&backend->volumes_lock, NULL);

	/* Opening it with openat2() also tests that the kernel has that system call. */
	int self = open("/proc/self", O_PATH | O_CLOEXEC);

	backend->proc_fd = syscall_open_no_symlinks(self, "fd", O_PATH | O_DIRECTORY, 0);
	if (self >= 0)
		close(self);

	enum fsal_error error = backend->proc_fd < 0 ? FSAL_NOTSUPP : state_guard_init(backend);

	if (!error) {
		backend->descriptors = descriptor_cache_new(config->descriptor_limit);
		backend->listings = sorted_listings_new();
		if (!backend->descriptors || !backend->listings ||
		    !periodic_start(&backend->maintainer, "mapper"))
			error = FSAL_TRY_LATER;
	}
	if (error) {
		posix_free(&backend->base);
		return error;
	}
	/* Clients apply their own umask to the modes that they send. */
	umask(0);
	*made = &backend->base;
	return FSAL_OK;
}

bool fsal_posix_is_shared(int directory)
{
	const struct filesystem *filesystem = filesystem_examine(directory);

	return filesystem && filesystem->is_shared;
}
