#include "tests/watch/watcher.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
	COMMAND_WORDS_MAX = 16
};

struct watcher watcher_start_with(const char *const *words)
{
	static int started;
	int count = ++started;
	const char *command[COMMAND_WORDS_MAX] = { program_built("shardnfsctl"), "--state-dir",
						   server.state };
	struct watcher watcher = { .output = keep_text("/run/output-%d", count),
				   .errors = keep_text("/run/errors-%d", count) };
	int output = open(watcher.output, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	int errors = open(watcher.errors, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	int64_t before = daemon_statistic(&server, "rpc.watchers");

	for (int i = 0; words[i]; i++)
		command[3 + i] = words[i];
	watcher.pid = program_start(command, output, errors, 0);
	close(output);
	close(errors);
	wait_until(daemon_statistic(&server, "rpc.watchers") > before);
	return watcher;
}

void watcher_end(struct watcher watcher)
{
	must(kill(watcher.pid, SIGKILL));
	program_wait(watcher.pid);
}

json_t *ask_socket_with(const char *const *words)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%.90s/control", server.state);
	must(connect(fd, (struct sockaddr *)&address, sizeof(address)));
	for (; *words; words++)
		must((int)write(fd, *words, strlen(*words) + 1));
	must(shutdown(fd, SHUT_WR));
	return part(keep_json(read_to_end(fd)), "json");
}
