#include "tests/fuzz/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/fuzz/jail.h"

#define SECRET "/disk/hidden/secret"

enum {
	BIG_SIZE = 300 * 1024,
	USER = 1000,
};

static const char exports[] =
	"/disk/rw ash.home.test(rw,no_root_squash,insecure,crossmnt,sec=sys:krb5:krb5i:krb5p)\n"
	"/disk/rw 127.0.0.1(rw,sec=sys:krb5p) cert/ash(rw,no_root_squash)\n"
	"/disk/rw "
	"2001:db8::/32(rw,async,all_squash,sec=none:sys,nordirplus,insecure_locks,fsid=0)\n"
	"/disk/ro @all(ro,no_root_squash,insecure) *.home.test(ro) 127.0.0.1(ro,fsid=7)\n";

static const char *const guarded[] = {
	"/disk", "/disk/ro", "/disk/ro/file", "/disk/hidden", SECRET, TREE_EXPORTS,
};

static struct timespec last_change[COUNT_OF(guarded)];

void put_file(const char *path, struct input content)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	ensure(fd >= 0 && write(fd, content.bytes, content.size) == (ssize_t)content.size);
	close(fd);
}

struct input get_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	ensure(fd >= 0 && fstat(fd, &status) == 0);

	uint8_t *bytes = must_malloc((size_t)status.st_size);

	ensure(read(fd, bytes, (size_t)status.st_size) == status.st_size);
	close(fd);
	return (struct input){ bytes, (size_t)status.st_size };
}

static struct stat status_of(const char *path)
{
	struct stat status;

	ensure(lstat(path, &status) == 0);
	return status;
}

void tree_mount(void)
{
	umask(0);
	jail_mount_tmpfs("/disk", "mode=755,size=1m,nr_inodes=40");
	ensure(mkdir("/disk/rw", 0777) == 0 && mkdir("/disk/ro", 0777) == 0 &&
	       mkdir("/disk/hidden", 0777) == 0 && mkdir(TREE_STATE, 0700) == 0);
	jail_mount_tmpfs("/disk/rw/sub", "size=64k,nr_inodes=8");
	put_file("/disk/ro/file", TEXT("to be read\n"));
	put_file(SECRET, TEXT("secret\n"));
	put_file(TREE_EXPORTS, TEXT(exports));
	ensure(utimensat(AT_FDCWD, SECRET, (struct timespec[2]){ 0 }, 0) == 0);
	for (size_t i = 0; i < COUNT_OF(guarded); i++)
		last_change[i] = status_of(guarded[i]).st_ctim;
}

/* A mount point stays. NOLINTNEXTLINE(misc-no-recursion): the disk has few inodes */
static void empty_at(int parent, const char *name)
{
	DIR *directory =
		must(fdopendir(openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)));

	for (const struct dirent *entry; (entry = readdir(directory));) {
		bool is_directory = entry->d_type == DT_DIR;

		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		if (is_directory)
			empty_at(dirfd(directory), entry->d_name);
		unlinkat(dirfd(directory), entry->d_name, is_directory ? AT_REMOVEDIR : 0);
	}
	closedir(directory);
}

void empty_directory(const char *path)
{
	empty_at(AT_FDCWD, path);
}

static void open_to_all(const char *directory)
{
	ensure(chown(directory, 0, 0) == 0 && chmod(directory, 0777) == 0);
}

void tree_reset(void)
{
	mode_t mask = umask(0);

	empty_directory("/disk/rw");
	open_to_all("/disk/rw");
	open_to_all("/disk/rw/sub");
	ensure(mkdir("/disk/rw/dir", 01777) == 0 && mkfifo("/disk/rw/fifo", 0666) == 0 &&
	       symlink("dir", "/disk/rw/link") == 0 && symlink("../hidden", "/disk/rw/out") == 0);
	put_file("/disk/rw/file", TEXT("to be changed\n"));
	put_file("/disk/rw/big", TEXT("mostly a hole\n"));
	put_file("/disk/rw/dir/inner", TEXT("inner\n"));
	put_file("/disk/rw/sub/file", TEXT("on another filesystem\n"));
	ensure(truncate("/disk/rw/big", BIG_SIZE) == 0 && chown("/disk/rw/file", USER, USER) == 0);
	umask(mask | 022);
}

bool tree_is_unharmed(void)
{
	for (size_t i = 0; i < COUNT_OF(guarded); i++) {
		struct timespec now = status_of(guarded[i]).st_ctim;

		if (now.tv_sec != last_change[i].tv_sec || now.tv_nsec != last_change[i].tv_nsec)
			return false;
	}
	return status_of(SECRET).st_atime == 0;
}
