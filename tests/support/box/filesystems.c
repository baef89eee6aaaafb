#include "tests/support/box/filesystems.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/pidfd.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "tests/support/box/box.h"
#include "tests/support/wire/disk.h"

pid_t pool_daemon;

void test_needs_filesystems(void)
{
	test_needs_disk();
	test_needs(access("/dev/fuse", W_OK) == 0, "/dev/fuse");
	for (const char *const *name = WORDS("mkfs.xfs", "mkfs.btrfs", "btrfs", "mergerfs",
					     "mkfs.ntfs", "mkfs.exfat", "mount.exfat-fuse");
	     *name; name++)
		test_needs_program(*name);
}

static const char *in_store(const struct medium *medium, const char *name)
{
	return keep_text("%s/%s", medium->store, name);
}

/* The image is sparse, so only what mkfs writes takes memory. */
static const char *new_image(const struct medium *medium, off_t mebibytes)
{
	const char *image = in_store(medium, "image");

	local_file(image, "", 0600);
	must(truncate(image, mebibytes * MIB));
	return image;
}

static struct medium new_store(enum filesystem type)
{
	static int count;
	struct medium medium = { type, .store = keep_text("/run/medium%d", count++),
				 .options = "" };

	local_directory(medium.store, 0755);
	return medium;
}

static void mount_image(const struct medium *medium, const char *directory)
{
	program_run(WORDS("mount", "-o", keep_text("loop%s", medium->options),
			  in_store(medium, "image"), directory));
}

static void format_ext4(const struct medium *medium)
{
	program_run(WORDS("mkfs.ext4", "-q", "-b", "4096", "-I", "256", "-O", "metadata_csum_seed",
			  new_image(medium, 16)));
}

static void put_ext4_under(const char *directory)
{
	struct medium disk = new_store(EXT4);

	format_ext4(&disk);
	mount_image(&disk, directory);
	must(rmdir(keep_text("%s/lost+found", directory)));
	must(chmod(directory, 0777));
}

struct medium medium_make(enum filesystem type)
{
	struct medium medium = new_store(type);

	if (type == EXT4) {
		format_ext4(&medium);
	} else if (type == XFS) {
		program_run(WORDS("mkfs.xfs", "-q", new_image(&medium, 300)));
	} else if (type == BTRFS) {
		program_run(WORDS("mkfs.btrfs", "-q", "--mixed", new_image(&medium, 32)));
	} else if (type == OVERLAYFS) {
		put_ext4_under(medium.store);
		make_directories(WORDS(in_store(&medium, "lower"), in_store(&medium, "upper"),
				       in_store(&medium, "work")));
	} else if (type == MERGERFS) {
		make_directories(WORDS(in_store(&medium, "0"), in_store(&medium, "1")));
		put_ext4_under(in_store(&medium, "0"));
		put_ext4_under(in_store(&medium, "1"));
	} else if (type == NTFS_3G) {
		program_run(WORDS("mkfs.ntfs", "--quick", "--force", new_image(&medium, 16)));
	} else if (type == EXFAT_FUSE) {
		program_run(WORDS("mkfs.exfat", new_image(&medium, 16)));
	}
	return medium;
}

static bool is_fuse(const char *directory)
{
	struct statfs status;

	return statfs(directory, &status) == 0 && status.f_type == FUSE_SUPER_MAGIC;
}

/* In the foreground, so that it ends with the test. */
static void mount_pool(const struct medium *medium, const char *directory)
{
	pool_daemon = program_start(
		WORDS("mergerfs", "-f", "-o",
		      keep_text("allow_other,minfreespace=0%s%s",
				medium->lacks_use_ino ? "" : ",use_ino", medium->options),
		      keep_text("%s/0:%s/1", medium->store, medium->store), directory),
		STDERR_FILENO, STDERR_FILENO, 0);
	wait_until(is_fuse(directory));
}

static void mount_ntfs(const struct medium *medium, const char *directory)
{
	int quiet = open("/dev/null", O_WRONLY | O_CLOEXEC);

	program_start(WORDS("ntfs-3g", "-o", "no_detach", in_store(medium, "image"), directory),
		      quiet, quiet, 0);
	wait_until(is_fuse(directory));
}

/*
 * Unmounting a block device's FUSE filesystem waits for its daemon. So if that were the last
 * process in the test's mount namespace, it would wait for itself for ever. This makes one that
 * outlives it.
 */
static void keep_namespace_for(pid_t daemon)
{
	int ended = pidfd_open(daemon, 0);

	must(ended);
	if (fork() == 0) {
		setsid();
		dup2(ended, STDIN_FILENO);
		closefrom(STDIN_FILENO + 1);
		_exit(chdir("/") != 0 ||
		      poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, -1) < 0);
	}
	close(ended);
}

/* It needs a block device, and only its debugging mode stays in the foreground. */
static void mount_exfat(const struct medium *medium, const char *directory)
{
	char *line = program_run(WORDS("losetup", "--find", "--show", in_store(medium, "image")));
	const char *device = strsep(&line, "\n");
	int quiet = open("/dev/null", O_WRONLY | O_CLOEXEC);

	keep_namespace_for(
		program_start(WORDS("mount.exfat-fuse", "-d", device, directory), quiet, quiet, 0));
	wait_until(is_fuse(directory));
	program_run(WORDS("losetup", "--detach", device)); /* takes effect at the unmount */
}

void medium_mount(const struct medium *medium, const char *directory)
{
	const char *store = medium->store;

	if (!local_exists(directory))
		local_directory(directory, 0777);
	if (medium->type == TMPFS)
		sandbox_mount_tmpfs(directory, NULL);
	else if (medium->type == OVERLAYFS)
		must(mount("overlay", directory, "overlay", 0,
			   keep_text("lowerdir=%s/lower,upperdir=%s/upper,workdir=%s/work%s", store,
				     store, store, medium->options)));
	else if (medium->type == MERGERFS)
		mount_pool(medium, directory);
	else if (medium->type == NTFS_3G)
		mount_ntfs(medium, directory);
	else if (medium->type == EXFAT_FUSE)
		mount_exfat(medium, directory);
	else
		mount_image(medium, directory);
	rmdir(keep_text("%s/lost+found", directory));
	must(chmod(directory, 0777));
}

struct medium mount_new(enum filesystem type, const char *directory)
{
	struct medium medium = medium_make(type);

	medium_mount(&medium, directory);
	return medium;
}

void unmount(const char *directory)
{
	must(chdir(SRV));
	wait_until(umount(directory) == 0);
}
