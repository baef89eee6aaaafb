#include "server/admin/control.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/admin/commands.h"
#include "server/base/log.h"
#include "server/base/memory.h"

enum {
	REQUEST_MAX = 16 * 1024,
	WORDS_MAX = 8,
	SESSIONS_MAX = 32,
	PATIENCE_SECONDS = 5,
};

struct session {
	LIST_ENTRY(session) neighbours;
	struct control *control;
	struct bufferevent *stream;
};

struct control {
	struct daemon *daemon;
	struct evconnlistener *listener;
	struct event *rested;
	LIST_HEAD(, session) sessions;
	unsigned session_count;
};

static void end_session(struct session *session)
{
	LIST_REMOVE(session, neighbours);
	session->control->session_count--;
	bufferevent_free(session->stream);
	free(session);
}

static void on_sent(struct bufferevent *stream, void *session)
{
	(void)stream;
	end_session(session);
}

static json_t *answer_request(struct daemon *daemon, struct evbuffer *input)
{
	size_t length = evbuffer_get_length(input);
	const char *request = (const char *)evbuffer_pullup(input, -1);
	const char *words[WORDS_MAX];
	size_t count = 0;

	if (!length || length > REQUEST_MAX || request[length - 1] != '\0')
		return command_misuse("the request is empty, unfinished or too long");
	for (size_t at = 0; at < length && count < WORDS_MAX; at += strlen(request + at) + 1)
		words[count++] = request + at;
	return command_run(daemon, words, count);
}

static void on_event(struct bufferevent *stream, short events, void *session);

static void answer(struct bufferevent *stream, struct session *session)
{
	json_t *reply = answer_request(session->control->daemon, bufferevent_get_input(stream));
	char *text = must(json_dumps(reply, JSON_COMPACT));

	/* The command may have taken a while, which must not count against the client. */
	event_base_update_cache_time(bufferevent_get_base(stream));
	bufferevent_disable(stream, EV_READ);
	bufferevent_setcb(stream, NULL, on_sent, on_event, session);
	bufferevent_write(stream, text, strlen(text));
	free(text);
	json_decref(reply);
}

static void on_input(struct bufferevent *stream, void *session)
{
	if (evbuffer_get_length(bufferevent_get_input(stream)) > REQUEST_MAX)
		answer(stream, session);
}

static void on_event(struct bufferevent *stream, short events, void *session)
{
	if (events == (BEV_EVENT_READING | BEV_EVENT_EOF))
		answer(stream, session);
	else
		end_session(session);
}

/* The directory's mode says the same, but a descriptor for it could have been passed on. */
static bool may_control(int fd)
{
	struct ucred peer;

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) != 0)
		return false;
	if (peer.uid == 0 || peer.uid == geteuid())
		return true;
	log_limited("refused user %u at the control socket: it is for root and the daemon's user",
		    peer.uid);
	return false;
}

static bool has_room(const struct control *control)
{
	if (control->session_count == SESSIONS_MAX)
		log_limited("refused a connection to the control socket: too many are open");
	return control->session_count < SESSIONS_MAX;
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address,
		      int length, void *argument)
{
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	struct control *control = argument;

	(void)address;
	(void)length;
	if (!may_control(fd) || !has_room(control)) {
		close(fd);
		return;
	}

	struct session *session = must_malloc(sizeof(*session));

	session->control = control;
	session->stream = must(bufferevent_socket_new(evconnlistener_get_base(listener), fd,
						      BEV_OPT_CLOSE_ON_FREE));
	LIST_INSERT_HEAD(&control->sessions, session, neighbours);
	control->session_count++;
	bufferevent_setcb(session->stream, on_input, NULL, on_event, session);
	bufferevent_set_timeouts(session->stream, &patience, &patience);
	bufferevent_enable(session->stream, EV_READ);
}

/* Out of descriptors, the socket stays readable and the loop would spin. */
static void on_accept_error(struct evconnlistener *listener, void *argument)
{
	const struct control *control = argument;

	evconnlistener_disable(listener);
	evtimer_add(control->rested, &(struct timeval){ .tv_sec = 1 });
}

static void on_rested(evutil_socket_t unused, short events, void *listener)
{
	(void)unused;
	(void)events;
	evconnlistener_enable(listener);
}

struct control *control_open(struct daemon *daemon, struct event_base *base)
{
	struct control *control = must_calloc(1, sizeof(*control));
	struct sockaddr_un address = state_dir_socket_address(daemon->state_dir.fd);

	/* We hold the directory's lock, so a socket that is there is a dead daemon's. */
	unlinkat(daemon->state_dir.fd, STATE_CONTROL_SOCKET, 0);
	control->daemon = daemon;
	control->listener = evconnlistener_new_bind(
		base, on_accept, control, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, -1,
		(struct sockaddr *)&address, sizeof(address));
	if (!control->listener) {
		log_error("cannot make the control socket in %s: %s: name another directory with "
			  "--state-dir",
			  daemon->state_dir.path, strerror(errno));
		free(control);
		return NULL;
	}
	/* Only a third fence, behind the directory's mode and the check of each visitor. */
	(void)!fchmodat(daemon->state_dir.fd, STATE_CONTROL_SOCKET, S_IRUSR | S_IWUSR, 0);
	control->rested = must(evtimer_new(base, on_rested, control->listener));
	evconnlistener_set_error_cb(control->listener, on_accept_error);
	return control;
}

void control_close(struct control *control)
{
	if (!control)
		return;
	for (struct session *session = LIST_FIRST(&control->sessions), *next; session;
	     session = next) {
		next = LIST_NEXT(session, neighbours);
		end_session(session);
	}
	event_free(control->rested);
	evconnlistener_free(control->listener);
	unlinkat(control->daemon->state_dir.fd, STATE_CONTROL_SOCKET, 0);
	free(control);
}
