/*
 * spinning-disk IMAGE FILE: until FILE is unmounted, it shows IMAGE at the speed of a disk with one
 * head, 7,200 rpm and no cache. A loop device makes a disk of it.
 */
#define FUSE_USE_VERSION 31

#include <err.h>
#include <errno.h>
#include <fuse3/fuse.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/clock.h"

enum {
	BYTES_PER_US = 150,
	SEEK_US = 8000, /* with the wait for the sector */
	FLUSH_US = 4000, /* half a turn */
	TRACK_BYTES = 1024 * 1024,
};

static int image;
static off_t head;

/* FUSE runs one request at a time, so each waits for those before it. */
static void wait_from(uint64_t start, uint64_t us)
{
	uint64_t end = start + us * NS_PER_US;
	struct timespec until = { (time_t)(end / NS_PER_SECOND), (long)(end % NS_PER_SECOND) };

	clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &until, NULL);
}

/* A sector a little ahead comes by without a seek. */
static int finish_transfer(uint64_t start, off_t offset, ssize_t moved)
{
	if (moved < 0)
		return -errno;

	bool is_near = offset >= head && offset - head < TRACK_BYTES;
	off_t passed = moved + (is_near ? offset - head : 0);

	head = offset + moved;
	wait_from(start, (uint64_t)passed / BYTES_PER_US + (is_near ? 0 : SEEK_US));
	return (int)moved;
}

static int read_disk(const char *path, char *data, size_t length, off_t offset,
		     struct fuse_file_info *file)
{
	uint64_t start = clock_now();

	(void)path;
	(void)file;
	return finish_transfer(start, offset, pread(image, data, length, offset));
}

static int write_disk(const char *path, const char *data, size_t length, off_t offset,
		      struct fuse_file_info *file)
{
	uint64_t start = clock_now();

	(void)path;
	(void)file;
	return finish_transfer(start, offset, pwrite(image, data, length, offset));
}

static int flush_disk(const char *path, int only_data, struct fuse_file_info *file)
{
	(void)path;
	(void)only_data;
	(void)file;
	wait_from(clock_now(), FLUSH_US);
	return 0;
}

static int examine_disk(const char *path, struct stat *status, struct fuse_file_info *file)
{
	(void)path;
	(void)file;
	return fstat(image, status) == 0 ? 0 : -errno;
}

static int open_disk(const char *path, struct fuse_file_info *file)
{
	(void)path;
	file->direct_io = true;
	return 0;
}

int main(int argc, char **argv)
{
	static const struct fuse_operations operations = {
		.getattr = examine_disk,
		.open = open_disk,
		.read = read_disk,
		.write = write_disk,
		.fsync = flush_disk,
	};

	if (argc != 3)
		errx(2, "name an image, and the file to show it in");
	image = open(argv[1], O_RDWR | O_CLOEXEC);
	if (image < 0)
		err(EXIT_FAILURE, "%s", argv[1]);

	char *words[] = { argv[0], "-s", argv[2], NULL };

	return fuse_main(3, words, &operations, NULL);
}
