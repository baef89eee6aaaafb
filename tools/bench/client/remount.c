#include "tools/bench/client/remount.h"

#include <errno.h>
#include <inttypes.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tools/bench/common/fail.h"

enum {
	CONNECTIONS_MAX = 16 /* the most that nconnect= takes */
};

static void enter_mount_namespace(void)
{
	static bool left;

	if (!left &&
	    (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) != 0))
		fail("cannot mount: %s: the kernel's client takes root", strerror(errno));
	left = true;
}

/* Returns the mount options, for the caller to free. */
static char *options_for(const struct target *target, const struct trial *trial)
{
	const char *family = address_is_v4(&target->server) ? "" : "6";
	const char *transport = trial->udp ? "udp" : "tcp";
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fprintf(out, "addr=%s,vers=%s,proto=%s%s,%s,%s,nosharecache",
		address_show(&target->server).text, trial_version_name(trial->version), transport,
		family, trial->soft ? "soft,retrans=3" : "hard", trial->attr_cache ? "ac" : "noac");
	if (target->server.port)
		fprintf(out, ",port=%u", target->server.port);
	if (trial->version >= NFS_4_1)
		fprintf(out, ",clientaddr=%s", family[0] ? "::" : "0.0.0.0");
	else
		fprintf(out, ",mountproto=%s%s,nolock", transport, family);
	if (trial->version < NFS_4_1 && (target->mount_port || target->server.port))
		fprintf(out, ",mountport=%d",
			target->mount_port ? target->mount_port : target->server.port);
	if (trial->timeout_ms != AUTO)
		fprintf(out, ",timeo=%" PRIu64, (trial->timeout_ms + 99) / 100);
	if (trial->connections > 1 && !trial->udp)
		fprintf(out, ",nconnect=%" PRIu64,
			trial->connections < CONNECTIONS_MAX ? trial->connections
							     : CONNECTIONS_MAX);
	for (int writing = 0; writing <= 1; writing++)
		if (trial_transfer(trial, writing) != AUTO)
			fprintf(out, ",%csize=%" PRIu64, writing ? 'w' : 'r',
				trial_transfer(trial, writing));
	fclose(out);
	return must(text);
}

/* The rsize or wsize that the kernel chose, which may not be the one asked for. */
static uint64_t size_in_force(const char *mount_point, const char *name)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char text[4 * PATH_MAX];
	struct mntent mount;
	uint64_t size = 0;

	while (mounts && getmntent_r(mounts, &mount, text, sizeof(text)))
		if (strcmp(mount.mnt_dir, mount_point) == 0 && hasmntopt(&mount, name))
			size = strtoull(hasmntopt(&mount, name) + strlen(name) + 1, NULL, 10);
	if (mounts)
		endmntent(mounts);
	return size;
}

static bool has_sizes(const char *mount_point, const struct trial *trial, char why[REASON_SIZE])
{
	for (int writing = 0; writing <= 1; writing++) {
		const char *name = writing ? "wsize" : "rsize";
		uint64_t requested = trial_transfer(trial, writing);
		uint64_t got = size_in_force(mount_point, name);

		if (requested != AUTO && requested != got) {
			snprintf(why, REASON_SIZE, "the kernel would make %s %" PRIu64 " of it",
				 name, got);
			return false;
		}
	}
	return true;
}

static bool set_read_ahead(const char *mount_point, uint64_t reads, char why[REASON_SIZE])
{
	struct stat status = { 0 };

	stat(mount_point, &status);

	char *path = must_format("/sys/class/bdi/%u:%u/read_ahead_kb", major(status.st_dev),
				 minor(status.st_dev));
	FILE *file = fopen(path, "we");

	free(path);
	if (file) {
		fprintf(file, "%" PRIu64 "\n", reads * size_in_force(mount_point, "rsize") / 1024);
		if (fclose(file) == 0)
			return true;
	}
	snprintf(why, REASON_SIZE, "the kernel's read-ahead cannot be set: %s", strerror(errno));
	return false;
}

char *remount_mount(const struct target *target, const struct trial *trial, char why[REASON_SIZE])
{
	char *mount_point = must_strdup("/tmp/shardnfs-bench-XXXXXX");

	enter_mount_namespace();
	if (!mkdtemp(mount_point))
		fail("cannot make a mount point in /tmp: %s", strerror(errno));

	char *source = must_format(address_is_v4(&target->server) ? "%s:%s" : "[%s]:%s",
				   address_show(&target->server).text, target->export_path);
	char *options = options_for(target, trial);
	bool mounted = mount(source, mount_point, "nfs", MS_NOSUID | MS_NODEV, options) == 0;

	if (!mounted)
		snprintf(why, REASON_SIZE, "the kernel does not mount NFSv%s over %s: %s",
			 trial_version_name(trial->version), trial->udp ? "UDP" : "TCP",
			 errno == ENODEV ? "it has no NFS client" : strerror(errno));
	free(options);
	free(source);
	if (mounted && has_sizes(mount_point, trial, why) &&
	    (trial->read_ahead == AUTO || set_read_ahead(mount_point, trial->read_ahead, why)))
		return mount_point;
	remount_unmount(mount_point);
	free(mount_point);
	return NULL;
}

void remount_unmount(const char *mount_point)
{
	if (umount(mount_point) != 0)
		umount2(mount_point, MNT_DETACH);
	rmdir(mount_point);
}
