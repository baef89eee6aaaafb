#include "tools/ctl/ask.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/state.h"

/* A reload may wait for disks to spin up. */
enum {
	PATIENCE_SECONDS = 120
};

/* The socket, or -1 with errno set. */
static int connect_in(const char *state_dir)
{
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	int folder = open(state_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0)
		return -1;

	struct sockaddr_un address = state_socket_address(folder);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	bool connected =
		fd >= 0 &&
		setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) == 0 &&
		connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0;
	int error = errno;

	if (!connected && fd >= 0)
		close(fd);
	close(folder);
	errno = error;
	return connected ? fd : -1;
}

json_t *ask_daemon(const char *state_dir, const char *const *words, size_t count)
{
	int fd = connect_in(state_dir);

	if (fd < 0) {
		log_error("no daemon answers at %s/" STATE_CONTROL_SOCKET ": %s: %s", state_dir,
			  strerror(errno),
			  errno == EACCES ? "run as root, or as the daemon's user"
					  : "start shardnfsd, or name its folder with --state-dir");
		return NULL;
	}
	/* If the daemon stops reading, its answer says why. */
	for (size_t i = 0; i < count; i++)
		send(fd, words[i], strlen(words[i]) + 1, MSG_NOSIGNAL);
	shutdown(fd, SHUT_WR);

	FILE *stream = must(fdopen(fd, "r"));
	json_t *answer = json_loadf(stream, JSON_DISABLE_EOF_CHECK, NULL);

	fclose(stream);
	if (!answer)
		log_error("the daemon at %s/" STATE_CONTROL_SOCKET " gave no answer: see its log",
			  state_dir);
	return answer;
}
