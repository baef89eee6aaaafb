#include "tools/ctl/query.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/base/control_path.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/state_dir.h"
#include "tools/ctl/show.h"

/* A reload may wait for disks to spin up. */
enum {
	TIMEOUT_SECONDS = 120
};

/* The socket, or -1 with errno set. */
static int connect_in(const char *path, bool follows_link, unsigned seconds)
{
	const struct timeval timeout = { .tv_sec = seconds };
	int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0)
		return -1;
	if (!follows_link && readlinkat(directory, STATE_CONTROL_SOCKET, &(char){ 0 }, 1) > 0) {
		close(directory);
		errno = ECONNREFUSED;
		return -1;
	}

	struct sockaddr_un address = control_path_address(directory);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	bool connected = fd >= 0 &&
			 setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) == 0 &&
			 setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) == 0 &&
			 connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0;
	int error = errno;

	if (!connected && fd >= 0)
		close(fd);
	close(directory);
	errno = error;
	return connected ? fd : -1;
}

static int connect_to_daemon(const char *state_dir, unsigned seconds)
{
	bool follows_link;
	struct text_list candidates = control_path_candidates(state_dir, &follows_link);
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < candidates.count; i++)
		fd = connect_in(candidates.items[i], follows_link, seconds);

	int error = errno;

	text_list_clear(&candidates);
	errno = error;
	return fd;
}

/* A socket with a timeout fails with EINTR after any signal, such as top's SIGWINCH. */
static size_t read_answer(void *buffer, size_t size, void *fd)
{
	return (size_t)TEMP_FAILURE_RETRY(read(*(int *)fd, buffer, size));
}

json_t *query_within(const char *state_dir, const char *const *words, size_t count,
		     unsigned seconds)
{
	int fd = connect_to_daemon(state_dir, seconds);

	if (fd < 0)
		return NULL;
	/* If the daemon stops reading, its answer says why. */
	for (size_t i = 0; i < count; i++)
		send(fd, words[i], strlen(words[i]) + 1, MSG_NOSIGNAL);
	shutdown(fd, SHUT_WR);

	json_t *answer = json_load_callback(read_answer, &fd, JSON_DISABLE_EOF_CHECK, NULL);

	close(fd);
	errno = ENODATA;
	return answer;
}

json_t *query_quietly(const char *state_dir, const char *const *words, size_t count)
{
	return query_within(state_dir, words, count, TIMEOUT_SECONDS);
}

json_t *query_daemon(const char *state_dir, const char *const *words, size_t count)
{
	json_t *answer = query_quietly(state_dir, words, count);

	if (!answer && errno == ENODATA)
		log_error("the daemon at %s/" STATE_CONTROL_SOCKET " gave no answer: see its log",
			  state_dir);
	else if (!answer)
		log_error("no daemon answers at %s/" STATE_CONTROL_SOCKET ": %s: %s", state_dir,
			  strerror(errno),
			  errno == EACCES
				  ? "run as root, or as the daemon's user"
				  : "start shardnfsd, or name its directory with --state-dir");
	return answer;
}

int query_exit_status(json_t *answer)
{
	const char *error = json_string_value(json_object_get(answer, "error"));

	if (!error)
		return answer ? EXIT_SUCCESS : EXIT_FAILURE;
	fprintf(stderr, "shardnfsctl: %s", error);
	return json_is_true(json_object_get(answer, "misuse")) ? EXIT_USAGE : EXIT_FAILURE;
}

int query_print(json_t *answer, bool as_json)
{
	const char *text = json_string_value(json_object_get(answer, "text"));
	const json_t *json = json_object_get(answer, "json");
	int status = query_exit_status(answer);

	if (text && as_json && !json) {
		log_error("the running daemon is of an older release, which has no JSON for this: "
			  "restart it");
		return EXIT_FAILURE;
	}
	if (text && as_json)
		show_json(json);
	else if (text)
		fputs(text, stdout);
	return status;
}

json_t *query_stats(const char *state_dir)
{
	json_t *answer = query_daemon(state_dir, (const char *[]){ "stats" }, 1);
	json_t *stats = query_exit_status(answer) == EXIT_SUCCESS
				? json_incref(json_object_get(answer, "stats"))
				: NULL;

	json_decref(answer);
	return stats;
}

json_t *query_stats_of_serving(const char *state_dir)
{
	json_t *stats = query_stats(state_dir);
	const char *role =
		json_string_value(json_object_get(json_object_get(stats, "failover"), "role"));

	if (!role || strcmp(role, "standby") != 0)
		return stats;
	log_error("this daemon is a standby, and has no calls to watch: ask the active one");
	json_decref(stats);
	return NULL;
}
