#include "tests/restart/manager.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_PATH "/run/notify"

enum {
	STORE_MAX = 200,
	FIRST_PASSED = 3,
	FIRST_STORED = 300, /* so that none is in the place where another is to be passed */
	MESSAGE_MAX = 512,
};

static struct {
	int fd;
	const char *name;
} stored[STORE_MAX];

static int stored_count, store_limit, notify_socket;

/* The length of the queue is a setting of the test's own network namespace. */
void manager_begin(int store_size, int queue_length)
{
	struct sockaddr_un address = { AF_UNIX, SOCKET_PATH };

	ck_assert_int_le(store_size, STORE_MAX);
	store_limit = store_size;
	local_file("/proc/sys/net/unix/max_dgram_qlen", keep_text("%d", queue_length), 0);
	notify_socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	must(notify_socket);
	must(bind(notify_socket, (struct sockaddr *)&address, sizeof(address)));
	must(setenv("NOTIFY_SOCKET", SOCKET_PATH, 1));
	must(setenv("FDSTORE", keep_text("%d", store_size), 1));
}

static const char *name_in(const char *message)
{
	const char *line = strstr(message, "\nFDNAME=");

	require(line, "no descriptor is named in \"%s\"", message);
	line += strlen("\nFDNAME=");
	require(line[strcspn(line, ":\n")] != ':', "a name has a colon: %s", line);
	return keep_text("%.*s", (int)strcspn(line, "\n"), line);
}

static void add(int fd, const char *name)
{
	require(stored_count < store_limit, "the daemon sent more than %d descriptors",
		store_limit);
	stored[stored_count].name = name;
	stored[stored_count].fd = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_STORED);
	must(stored[stored_count++].fd);
	close(fd);
}

static void remove_named(const char *name)
{
	for (int i = stored_count - 1; i >= 0; i--) {
		if (strcmp(stored[i].name, name) == 0) {
			close(stored[i].fd);
			stored[i] = stored[--stored_count];
		}
	}
}

static bool read_message(void)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(int))];
	} rights = { .room = { 0 } };
	char text[MESSAGE_MAX + 1] = "";
	struct msghdr message = { .msg_iov = &(struct iovec){ text, MESSAGE_MAX },
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = sizeof(rights) };
	int fd = -1;

	if (recvmsg(notify_socket, &message, MSG_CMSG_CLOEXEC) < 0) {
		require(errno == EAGAIN, "cannot read a notification: %s", last_error());
		return false;
	}
	if (message.msg_controllen)
		memcpy(&fd, CMSG_DATA(&rights.header), sizeof(fd));
	require((fd >= 0) == (strstr(text, "FDSTORE=1") != NULL), "\"%s\" came with descriptor %d",
		text, fd);
	if (fd >= 0)
		add(fd, name_in(text));
	else if (strstr(text, "FDSTOREREMOVE=1"))
		remove_named(name_in(text));
	return true;
}

static void read_messages(void)
{
	while (read_message())
		continue;
}

int manager_count(const char *prefix)
{
	int count = 0;

	read_messages();
	for (int i = 0; i < stored_count; i++) {
		char path[PATH_MAX] = "";

		must(readlink(keep_text("/proc/self/fd/%d", stored[i].fd), path, sizeof(path) - 1));
		count += strncmp(path, prefix, strlen(prefix)) == 0;
	}
	return count;
}

/* Only a shell between fork and exec can put the daemon's own process id into its environment. */
static const char *passing_script(void)
{
	const char *moves = "";
	const char *names = "";

	for (int i = 0; i < stored_count; i++) {
		moves = keep_text("%s %d<&%d-", moves, FIRST_PASSED + i, stored[i].fd);
		names = keep_text("%s%s%s", names, i ? ":" : "", stored[i].name);
	}
	return keep_text("LISTEN_PID=$$ LISTEN_FDS=%d LISTEN_FDNAMES='%s' exec \"$0\" \"$@\" %s",
			 stored_count, names, moves);
}

/* Like systemd, this passes them on in blocking mode. */
void manager_start_by(void (*start)(void))
{
	read_messages();
	for (int i = 0; i < stored_count; i++) {
		must(fcntl(stored[i].fd, F_SETFL, fcntl(stored[i].fd, F_GETFL) & ~O_NONBLOCK));
		must(fcntl(stored[i].fd, F_SETFD, 0));
	}
	server.program = WORDS("bash", "-c", passing_script(), program_built("shardnfsd"));
	start();
	server.program = NULL;
	for (int i = 0; i < stored_count; i++)
		must(fcntl(stored[i].fd, F_SETFD, FD_CLOEXEC));
}

void manager_start(void)
{
	manager_start_by(come_up);
}
