#include "tests/support/wire/disk.h"

#include <fcntl.h>
#include <linux/loop.h>
#include <linux/major.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/wire/basics.h"
#include "tests/support/wire/program.h"
#include "tests/support/wire/sandbox.h"

/* ext4 and XFS share this request, but older kernel headers do not name it. */
#define SHUTDOWN_REQUEST _IOR('X', 125, uint32_t)

enum {
	SHUTDOWN_WITHOUT_LOG_FLUSH = 2
};

void test_needs_disk(void)
{
	test_needs(access("/dev/loop-control", W_OK) == 0, "loop devices");
	test_needs_program("mkfs.ext4");
	test_needs_program("mount");
}

static const char *image_of(const struct disk *disk)
{
	return keep_text("%s/image", disk->store);
}

static void make_store(struct disk *disk)
{
	scratch_directory(disk->store);
	sandbox_mount_tmpfs(disk->store, "size=32m");
}

struct disk disk_create(const char *directory, bool journal)
{
	struct disk disk = { .directory = directory, .journal = journal };

	make_store(&disk);
	program_run(WORDS("mkfs.ext4", "-q", "-b", "4096", "-I", "256", "-e", "continue", "-O",
			  journal ? "has_journal" : "^has_journal", "-E", "lazy_itable_init=0",
			  image_of(&disk), "16m"));
	disk_mount(&disk);
	return disk;
}

void disk_mount(const struct disk *disk)
{
	const char *options = disk->journal ? "loop,commit=600" : "loop";

	program_run(WORDS("mount", "-t", "ext4", "-o", options, image_of(disk), disk->directory));
}

void disk_unmount(const struct disk *disk)
{
	must(chdir("/"));
	must(umount(disk->directory));
}

static int open_top(const struct disk *disk)
{
	int top = open(disk->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	must(top);
	return top;
}

void disk_flush(const struct disk *disk)
{
	int top = open_top(disk);

	must(syncfs(top));
	close(top);
}

void disk_cut_off(const struct disk *disk)
{
	uint32_t how = SHUTDOWN_WITHOUT_LOG_FLUSH;
	int top = open_top(disk);
	struct stat status;

	/* Make sure of the device: had the mount failed, this would be the machine's own disk. */
	must(fstat(top, &status));
	ck_assert_uint_eq(major(status.st_dev), LOOP_MAJOR);
	must(ioctl(top, SHUTDOWN_REQUEST, &how));
	close(top);
}

/* The image is sparse, so it cannot take a new block once the tmpfs under it is full. */
void disk_set_failing(const struct disk *disk, bool failing)
{
	int ballast =
		open(keep_text("%s/ballast", disk->store), O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
	struct statvfs store;

	must(ballast);
	must(ftruncate(ballast, 0));
	must(fstatvfs(ballast, &store));
	if (failing)
		must(fallocate(ballast, 0, 0, (off_t)(store.f_bfree * store.f_frsize)));
	close(ballast);
}

/* The device shrinks to its first block. */
void disk_lose_blocks(const struct disk *disk)
{
	char *name = program_run(WORDS("findmnt", "-nro", "SOURCE", "-M", disk->directory));
	int device = open(strsep(&name, "\n"), O_RDWR | O_CLOEXEC);
	struct stat image;
	struct loop_info64 loop;

	must(stat(image_of(disk), &image));
	must(ioctl(device, LOOP_GET_STATUS64, &loop));
	ck_assert(loop.lo_device == image.st_dev && loop.lo_inode == image.st_ino);
	must(truncate(image_of(disk), 4096));
	must(ioctl(device, LOOP_SET_CAPACITY, 0));
	close(device);
}

/* The old mount stays open meanwhile, so that its device cannot be given out again. */
void disk_move_to_another_device(struct disk *disk)
{
	const char *old_image = image_of(disk);
	int old_top = open_top(disk);

	disk_flush(disk);
	must(umount2(disk->directory, MNT_DETACH));
	make_store(disk);
	program_run(WORDS("cp", old_image, image_of(disk)));
	disk_mount(disk);
	close(old_top);
}
