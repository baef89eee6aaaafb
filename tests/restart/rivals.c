#include "tests/restart/rivals.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "tests/support/wire/wire.h"

static int open_locally(const char *path, int flags)
{
	int descriptor = open(path, flags | O_CLOEXEC);

	must(descriptor);
	return descriptor;
}

int local_lock(const char *path, off_t offset, off_t length)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = offset, .l_len = length };
	int descriptor = open_locally(path, O_RDWR);

	if (fcntl(descriptor, F_OFD_SETLK, &lock) == 0)
		return descriptor;
	require(errno == EAGAIN, "cannot lock: %s", last_error());
	close(descriptor);
	return -1;
}

bool is_locally_free(const char *path)
{
	int descriptor = local_lock(path, 0, 0);

	if (descriptor >= 0)
		close(descriptor);
	return descriptor >= 0;
}

const char *local_view(const char *path)
{
	char *view = keep_repeated('.', VIEW_SIZE);
	int descriptor = open_locally(path, O_RDONLY);

	for (int i = 0; i < VIEW_SIZE; i++) {
		struct flock lock = { .l_type = F_WRLCK, .l_start = i, .l_len = 1 };

		must(fcntl(descriptor, F_OFD_GETLK, &lock));
		if (lock.l_type != F_UNLCK)
			view[i] = lock.l_type == F_WRLCK ? 'w' : 'r';
	}
	close(descriptor);
	return view;
}

struct waiter {
	int descriptor;
	_Atomic bool has_lock;
};

static void *wait_for_lock(void *argument)
{
	struct waiter *waiter = argument;

	waiter->has_lock =
		fcntl(waiter->descriptor, F_OFD_SETLKW, &(struct flock){ .l_type = F_WRLCK }) == 0;
	return NULL;
}

static bool is_awaited(const char *path)
{
	return program_try(WORDS("grep", "-q", "-e",
				 keep_text("-> .*:%ju ", (uintmax_t)local_status(path).st_ino),
				 "/proc/locks"))
		       .status == 0;
}

const _Atomic bool *local_waiter(const char *path)
{
	struct waiter *waiter = keep(sizeof(*waiter));
	pthread_t thread;

	waiter->descriptor = open_locally(path, O_RDWR);
	ck_assert_int_eq(pthread_create(&thread, NULL, wait_for_lock, waiter), 0);
	pthread_detach(thread);
	wait_until(is_awaited(path));
	return &waiter->has_lock;
}
