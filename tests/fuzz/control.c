/* Each part of an input is a request to the control socket, of a daemon with a mount and a lock. */
#include "server/admin/control.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/control_path.h"
#include "server/protocols/mount/list.h"
#include "tests/fuzz/server.h"
#include "tests/fuzz/target.h"

enum {
	REQUESTS_MAX = 8
};

static const char *const kinds[] = { "stats", "text", "error", "heat", "misuse" };
static bool seen[COUNT_OF(kinds)];

static int send_request(struct input request)
{
	struct sockaddr_un address = control_path_address(server.state_dir.fd);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	ensure(connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0);
	ensure(send(fd, request.bytes, request.size, MSG_NOSIGNAL) == (ssize_t)request.size);
	shutdown(fd, SHUT_WR);
	return fd;
}

/* Runs the daemon's main loop whenever there is nothing to read. */
static json_t *receive_answer(int fd, struct event_base *base)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));
	char piece[16384];

	for (ssize_t got; (got = read(fd, piece, sizeof(piece))) > 0 || (got && errno == EAGAIN);)
		if (got > 0)
			fwrite(piece, 1, (size_t)got, out);
		else
			event_base_loop(base, EVLOOP_ONCE);
	fclose(out);
	close(fd);

	json_t *answer = json_loadb(text, size, 0, NULL);

	free(text);
	return answer;
}

static void check_answer(json_t *answer)
{
	const char *text = json_string_value(json_object_get(answer, "text"));
	const char *error = json_string_value(json_object_get(answer, "error"));

	ensure(json_is_object(json_object_get(answer, "stats")) + !!text + !!error == 1);
	ensure(is_safe_to_show(text ? text : error ? error : ""));
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		seen[i] |= json_object_get(answer, kinds[i]) != NULL;
	json_decref(answer);
}

static void give_it_clients(void)
{
	struct address client = address_loopback(true, 0);
	struct found_file found;

	ensure(server_look_up((char[]){ "/disk/rw/file" }, &found));
	ensure(server_lock(&found.handle) == LOCK_GRANTED);
	mount_list_add(server.mountd.mounts, &client, span_of("/disk/\"rw\"\n\xff"));
	fsal_act_as_self(server.backend);
}

static void run(struct input input)
{
	struct event_base *base = must(event_base_new());
	struct input part;

	server_keep_running();
	give_it_clients();

	struct settings before = server.settings;
	struct control *control = must(control_open(&server, base));

	for (int count = 0; count < REQUESTS_MAX && take_part(&input, &part); count++)
		check_answer(receive_answer(send_request(part), base));
	control_close(control);
	event_base_free(base);
	if (memcmp(&before, &server.settings, sizeof(before)) != 0)
		server_discard();
}

static const char *unreached(void)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (!seen[i])
			return kinds[i];
	return NULL;
}

const struct fuzz_target control_target = { "control", NULL, run, unreached };
