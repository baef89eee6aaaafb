#include "tests/support/wire/local.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fanotify.h>
#include <unistd.h>

#include "tests/support/wire/basics.h"
#include "tests/support/wire/program.h"

static int open_file(const char *path, int flags, mode_t mode)
{
	int file = open(path, flags | O_CLOEXEC, mode);

	require(file >= 0, "cannot open %s: %s", path, last_error());
	return file;
}

void local_data(const char *path, const void *data, size_t size, mode_t mode)
{
	int file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC, mode);

	require(write(file, data, size) == (ssize_t)size, "cannot write %s", path);
	close(file);
}

void local_file(const char *path, const char *text, mode_t mode)
{
	local_data(path, text, strlen(text), mode);
}

void local_directory(const char *path, mode_t mode)
{
	must(mkdir(path, mode));
	must(chmod(path, mode));
}

void local_give(const char *path, uid_t owner, gid_t group, mode_t mode)
{
	must(chown(path, owner, group));
	must(chmod(path, mode));
}

char *local_contents(const char *path, size_t *size)
{
	int file = open_file(path, O_RDONLY, 0);
	char *contents = keep_contents(file, size);

	close(file);
	return contents;
}

struct stat local_status(const char *path)
{
	struct stat status;

	require(lstat(path, &status) == 0, "cannot find %s: %s", path, last_error());
	return status;
}

bool local_exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

char *local_snapshot(const char *directory)
{
	static const char script[] = "cd \"$1\" && find . -printf '%p %y %m %U:%G %n %l\\n' "
				     "-type f -exec cksum {} + | sort";
	char path[PATH_MAX];

	ck_assert_ptr_nonnull(realpath(directory, path));
	return program_run(WORDS("sh", "-c", script, "sh", path));
}

/* The kernel grants it only once the daemon has closed any descriptor that it has cached. */
int local_lease(const char *path)
{
	int file = open_file(path, O_RDONLY, 0);

	signal(SIGIO, SIG_IGN);
	wait_until(fcntl(file, F_SETLEASE, F_WRLCK) == 0);
	return file;
}

int local_stall(const char *path)
{
	int file = local_lease(path); /* so that the daemon has to open it anew */
	int stall = fanotify_init(FAN_CLASS_CONTENT | FAN_CLOEXEC, O_RDONLY);

	must(stall);
	must(fanotify_mark(stall, FAN_MARK_ADD, FAN_OPEN_PERM, file, NULL));
	close(file);
	return stall;
}

void local_await_blocked_open(int stall)
{
	wait_until(poll(&(struct pollfd){ .fd = stall, .events = POLLIN }, 1, 0) == 1);
}
