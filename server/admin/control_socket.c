#include "server/admin/control_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/control_path.h"
#include "server/base/fence.h"
#include "server/base/handover.h"
#include "server/base/log.h"
#include "server/base/memory.h"

static int open_runtime_directory(char *path)
{
	if (!path)
		return -1;

	int error = state_dir_make(path);
	int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0)
		log_warning("cannot make %s for this machine's own control socket: %s", path,
			    strerror(error ? error : errno));
	return directory;
}

static bool is_answered(int directory)
{
	struct sockaddr_un address = control_path_address(directory);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	bool answered =
		connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 || errno == EAGAIN;

	close(fd);
	return answered;
}

static int listen_in(int directory)
{
	struct sockaddr_un address = control_path_address(directory);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	unlinkat(directory, STATE_CONTROL_SOCKET, 0);
	if (fd >= 0 && (bind(fd, (struct sockaddr *)&address, sizeof(address)) != 0 ||
			listen(fd, SOMAXCONN) != 0)) {
		close(fd);
		return -1;
	}
	/* The directory's mode and the check of each caller keep others out, so this may fail. */
	if (fd >= 0)
		(void)!fchmodat(directory, STATE_CONTROL_SOCKET, S_IRUSR | S_IWUSR, 0);
	return fd;
}

/* This is for programs that know only the state directory, or spell its path another way. */
static void link_from_state_dir(const struct control_socket *socket, const struct state_dir *state)
{
	char *target = must_format("%s/" STATE_CONTROL_SOCKET, socket->runtime_path);

	fence_await();
	unlinkat(state->fd, STATE_CONTROL_SOCKET, 0);
	if (symlinkat(target, state->fd, STATE_CONTROL_SOCKET) != 0)
		log_warning("cannot link %s/" STATE_CONTROL_SOCKET " to %s: %s", state->path,
			    target, strerror(errno));
	free(target);
}

static uint64_t inode_in(int directory)
{
	struct stat status;

	return fstatat(directory, STATE_CONTROL_SOCKET, &status, AT_SYMLINK_NOFOLLOW) == 0
		       ? status.st_ino
		       : 0;
}

static void choose_directory(struct control_socket *socket, const struct daemon *daemon)
{
	*socket = (struct control_socket){ .fd = -1 };
	if (daemon->failover.is_shared)
		socket->runtime_path = control_path_of_runtime(daemon->settings.state_dir);
	socket->directory = open_runtime_directory(socket->runtime_path);
	if (socket->directory >= 0)
		return;
	free(socket->runtime_path);
	socket->runtime_path = NULL;
	if (!daemon->failover.is_standby)
		socket->directory = daemon->state_dir.fd;
}

/* The daemon that has the lock replaces any socket. A standby leaves one that answers. */
bool control_socket_open(struct control_socket *socket, const struct daemon *daemon)
{
	bool is_standby = daemon->failover.is_standby;

	choose_directory(socket, daemon);
	if (socket->directory < 0)
		return true;

	uint64_t key =
		handover_key(socket->runtime_path ? "runtime control socket" : "control socket");

	socket->fd = handover_take(key);
	if (socket->fd < 0 && is_standby && is_answered(socket->directory))
		return true;
	if (socket->fd < 0) {
		socket->fd = listen_in(socket->directory);
		handover_keep(socket->fd, key, HANDOVER_CONTROL);
	}
	if (socket->fd < 0) {
		log_error("cannot make the control socket in %s: %s: name another directory with "
			  "--state-dir",
			  socket->runtime_path ? socket->runtime_path : daemon->state_dir.path,
			  strerror(errno));
		control_socket_close(socket);
		return false;
	}
	socket->inode = inode_in(socket->directory);
	if (socket->runtime_path && !is_standby)
		link_from_state_dir(socket, &daemon->state_dir);
	return true;
}

/* A daemon that has started since a standby did may have replaced the standby's socket. */
void control_socket_close(struct control_socket *socket)
{
	if (socket->fd >= 0) {
		if (!socket->runtime_path)
			fence_await();
		if (!socket->runtime_path || inode_in(socket->directory) == socket->inode)
			unlinkat(socket->directory, STATE_CONTROL_SOCKET, 0);
		handover_forget(socket->fd);
		close(socket->fd);
	}
	if (socket->runtime_path)
		close(socket->directory);
	free(socket->runtime_path);
}
