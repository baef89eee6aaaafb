#include "tests/box/support/filesystems.h"

#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "tests/box/support/box.h"
#include "tests/wire/support/disk.h"

void test_needs_filesystems(void)
{
	test_needs_disk();
	test_needs(access("/dev/fuse", W_OK) == 0, "/dev/fuse");
	for (const char *const *name = WORDS("mkfs.xfs", "mkfs.btrfs", "btrfs", "mergerfs"); *name;
	     name++)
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
	struct medium medium = { type, keep_text("/run/medium%d", count++), "" };

	local_folder(medium.store, 0755);
	return medium;
}

static void mount_image(const struct medium *medium, const char *folder)
{
	program_run(WORDS("mount", "-o", keep_text("loop%s", medium->options),
			  in_store(medium, "image"), folder));
}

static void format_ext4(const struct medium *medium)
{
	program_run(WORDS("mkfs.ext4", "-q", "-b", "4096", "-I", "256", "-O", "metadata_csum_seed",
			  new_image(medium, 16)));
}

static void put_ext4_under(const char *folder)
{
	struct medium disk = new_store(EXT4);

	format_ext4(&disk);
	mount_image(&disk, folder);
	must(rmdir(keep_text("%s/lost+found", folder)));
	must(chmod(folder, 0777));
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
		make_folders(WORDS(in_store(&medium, "lower"), in_store(&medium, "upper"),
				   in_store(&medium, "work")));
	} else if (type == MERGERFS) {
		make_folders(WORDS(in_store(&medium, "0"), in_store(&medium, "1")));
		put_ext4_under(in_store(&medium, "0"));
		put_ext4_under(in_store(&medium, "1"));
	}
	return medium;
}

static bool is_fuse(const char *folder)
{
	struct statfs status;

	return statfs(folder, &status) == 0 && status.f_type == FUSE_SUPER_MAGIC;
}

/* In the foreground, so that it ends with the test. */
static void mount_pool(const struct medium *medium, const char *folder)
{
	program_start(WORDS("mergerfs", "-f", "-o",
			    keep_text("allow_other,use_ino,minfreespace=0%s", medium->options),
			    keep_text("%s/0:%s/1", medium->store, medium->store), folder),
		      STDERR_FILENO, STDERR_FILENO, 0);
	wait_until(is_fuse(folder));
}

void medium_mount(const struct medium *medium, const char *folder)
{
	const char *store = medium->store;

	if (!local_exists(folder))
		local_folder(folder, 0777);
	if (medium->type == TMPFS)
		sandbox_mount_tmpfs(folder, NULL);
	else if (medium->type == OVERLAYFS)
		must(mount("overlay", folder, "overlay", 0,
			   keep_text("lowerdir=%s/lower,upperdir=%s/upper,workdir=%s/work%s", store,
				     store, store, medium->options)));
	else if (medium->type == MERGERFS)
		mount_pool(medium, folder);
	else
		mount_image(medium, folder);
	rmdir(keep_text("%s/lost+found", folder));
	must(chmod(folder, 0777));
}

struct medium mount_new(enum filesystem type, const char *folder)
{
	struct medium medium = medium_make(type);

	medium_mount(&medium, folder);
	return medium;
}

void unmount(const char *folder)
{
	must(chdir(SRV));
	wait_until(umount(folder) == 0);
}
