#include "tests/fuzz/jail.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/daemon/daemon.h"
#include "tests/fuzz/target.h"

/* The new root covers a directory that every machine has, and that holds nothing which is needed.
 */
#define NEW_ROOT "/sys"

static void need(int result, const char *path)
{
	if (result < 0)
		err(EXIT_FAILURE, "cannot make the jail: %s", path);
}

static void make_directories(char *path)
{
	for (char *end = path; *end;) {
		end = strchrnul(end + 1, '/');

		char kept = *end;

		*end = '\0';
		need(mkdir(path, 0755) == 0 || errno == EEXIST ? 0 : -1, path);
		*end = kept;
	}
}

static void let_in(const char *directory, uint64_t restrictions)
{
	struct mount_attr attributes = { .attr_set = restrictions | MOUNT_ATTR_NODEV |
						     MOUNT_ATTR_NOSUID };
	char *inside = must_format(NEW_ROOT "%s", directory);

	make_directories(inside);
	need(mount(directory, inside, NULL, MS_BIND | MS_REC, NULL), directory);
	need(mount_setattr(AT_FDCWD, inside, AT_RECURSIVE, &attributes, sizeof(attributes)),
	     directory);
	free(inside);
}

/* libFuzzer sends the daemon's log there. */
static void let_in_null_device(void)
{
	need(mkdir(NEW_ROOT "/dev", 0755), "/dev");
	need(mknod(NEW_ROOT "/dev/null", S_IFREG, 0), "/dev/null");
	need(mount("/dev/null", NEW_ROOT "/dev/null", NULL, MS_BIND, NULL), "/dev/null");
	need(mount(NULL, NEW_ROOT "/dev/null", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL),
	     "/dev/null");
}

void jail_mount_tmpfs(const char *directory, const char *options)
{
	mkdir(directory, 0755);
	need(mount("tmpfs", directory, "tmpfs", MS_NODEV | MS_NOSUID | MS_NOEXEC, options),
	     directory);
}

void jail_enter(const char *kept)
{
	static const char *const system[] = { "/proc/self", "/proc/sys/kernel/random", "/usr",
					      "/lib", "/lib64" };
	char *program = must(realpath("/proc/self/exe", NULL));
	char *own_process = must(realpath("/proc/self", NULL));

	need(unshare(CLONE_NEWNS | CLONE_NEWNET), "unshare");
	need(mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL), "/");
	jail_mount_tmpfs(NEW_ROOT, "mode=755,size=32m,nr_inodes=256");
	for (size_t i = 0; i < COUNT_OF(system); i++)
		if (access(system[i], F_OK) == 0)
			let_in(system[i], MOUNT_ATTR_RDONLY);
	let_in_null_device();
	let_in(own_process, MOUNT_ATTR_RDONLY);
	let_in(dirname(program), MOUNT_ATTR_RDONLY);
	if (kept)
		let_in(kept, 0);
	free(own_process);
	free(program);
	need(chroot(NEW_ROOT), "chroot");
	need(chdir("/"), "/");
}

void jail_lock(void)
{
	ensure(daemon_drop_privileges());
	ensure(chroot("/") != 0 && access("/usr", W_OK) != 0 && access("/etc", F_OK) != 0);
}
