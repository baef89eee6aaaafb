/* Warning that the state directory will end with the container. */
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/mount_table.h"
#include "server/daemon/daemon.h"

/*
 * Podman and our image set $container, as systemd's container interface has it. LXC and
 * systemd-nspawn give it other values, and their root directory lasts. /.dockerenv alone proves
 * nothing, since it is also on machines that were made from an image.
 */
bool daemon_is_in_container(void)
{
	static const char *const engines[] = { "docker", "oci", "podman" };
	const char *engine = getenv("container");

	for (size_t i = 0; engine && i < COUNT_OF(engines); i++)
		if (strcmp(engine, engines[i]) == 0)
			return true;
	return getenv("KUBERNETES_SERVICE_HOST") ||
	       (getpid() == 1 && access("/.dockerenv", F_OK) == 0);
}

/* The kubelet keeps each kind of volume in a directory that is named for the kind. */
static bool is_empty_dir_volume(const char *path, size_t mount_point_length)
{
	char *mount_point = must_format("%.*s", (int)mount_point_length, path);
	char *root = mount_table_root_at(mount_point);
	bool is = root && strstr(root, "/kubernetes.io~empty-dir/");

	free(root);
	free(mount_point);
	return is;
}

/* Returns NULL if nothing suggests that the directory is temporary. */
static const char *temporary_place(int fd, const char *path)
{
	size_t mount_point_length = mount_table_find(path).length;
	struct statfs filesystem;

	if (fstatfs(fd, &filesystem) == 0 &&
	    (filesystem.f_type == TMPFS_MAGIC || (uint32_t)filesystem.f_type == RAMFS_MAGIC))
		return "in memory";
	if (mount_point_length == strlen("/"))
		return "on the container's own filesystem";
	return is_empty_dir_volume(path, mount_point_length) ? "on an emptyDir volume" : NULL;
}

void daemon_warn_of_temporary_state(const struct state_dir *state_dir)
{
	char *path = daemon_is_in_container() ? realpath(state_dir->path, NULL) : NULL;
	const char *place = path ? temporary_place(state_dir->fd, path) : NULL;

	if (place)
		log_warning("the state directory %s is %s, so it will not outlive the container, "
			    "and clients will then get \"Stale file handle\": mount a lasting "
			    "volume there",
			    state_dir->path, place);
	free(path);
}
