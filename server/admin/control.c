#include "server/admin/control.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>

#include <unistd.h>

#include "server/admin/commands.h"
#include "server/admin/control_socket.h"
#include "server/admin/watchers.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/timeval.h"

enum {
	REQUEST_MAX = 16 * 1024,
	WORDS_MAX = 16,
	SESSIONS_MAX = 32,
	SIGNAL_RELOADS_MAX = 4,
	TIMEOUT_SECONDS = 5,
};

#define NO_THREAD "cannot start a thread: raise the limit on processes"

struct session {
	LIST_ENTRY(session) neighbours;
	struct control *control;
	struct bufferevent *stream; /* NULL for a reload that a signal has asked for */
	const char *words[WORDS_MAX + 1]; /* they point into the stream's input */
	size_t word_count;

	/* These are used only while the command runs on a thread of its own. */
	struct event *finished;
	pthread_t thread;
	json_t *reply;
};

struct control {
	struct daemon *daemon;
	struct event_base *base;
	struct control_socket socket;
	struct evconnlistener *listener; /* NULL if there is no socket */
	struct event *pause_timer;
	LIST_HEAD(, session) sessions;
	unsigned session_count; /* of those with a stream */
	unsigned signal_reloads;
	bool reload_put_off;
	int restart_asker;
};

static void join_command(struct session *session)
{
	pthread_join(session->thread, NULL);
	event_free(session->finished);
	session->finished = NULL;
}

static void end_session(struct session *session)
{
	if (session->finished) {
		join_command(session);
		json_decref(session->reply);
	}
	LIST_REMOVE(session, neighbours);
	if (session->stream) {
		session->control->session_count--;
		bufferevent_free(session->stream);
	} else {
		session->control->signal_reloads--;
	}
	free(session);
}

static void on_sent(struct bufferevent *stream, void *session)
{
	(void)stream;
	end_session(session);
}

static void on_event(struct bufferevent *stream, short events, void *session);

/* Takes ownership of `reply`. */
static void send_reply(struct session *session, json_t *reply)
{
	struct bufferevent *stream = session->stream;
	char *text = must(json_dumps(reply, JSON_COMPACT));

	/* Refreshes libevent's clock, so that a slow command does not use up the write timeout. */
	event_base_update_cache_time(bufferevent_get_base(stream));
	bufferevent_setcb(stream, NULL, on_sent, on_event, session);
	bufferevent_write(stream, text, strlen(text));
	free(text);
	json_decref(reply);
}

static void *run_command(void *argument)
{
	struct session *session = argument;

	pthread_setname_np(pthread_self(), "command");
	session->reply = command_run(session->control->daemon, session->words, session->word_count);
	event_active(session->finished, 0, 0);
	return NULL;
}

/* The session is not ended, as that would close its connection. */
static void begin_restart(const struct session *session)
{
	session->control->restart_asker = bufferevent_getfd(session->stream);
	event_base_loopbreak(bufferevent_get_base(session->stream));
}

int control_restart_asker(const struct control *control)
{
	return control->restart_asker;
}

/* The answer is short, and so fits into the socket's buffer. */
void control_answer_restart(void)
{
	char *failure;
	int asker = daemon_end_restart(&failure);
	json_t *reply = command_restart_answer(failure);

	if (asker >= 0) {
		json_dumpfd(reply, asker, JSON_COMPACT);
		close(asker);
	}
	json_decref(reply);
}

static void on_finished(evutil_socket_t unused, short events, void *argument)
{
	struct session *session = argument;
	struct control *control = session->control;

	(void)unused;
	(void)events;
	if (session->stream) {
		join_command(session);
		if (json_is_null(session->reply))
			begin_restart(session);
		else
			send_reply(session, session->reply);
		return;
	}
	end_session(session);
	if (control->reload_put_off)
		control_reload(control);
}

static bool start_command(struct session *session)
{
	session->finished = must(evtimer_new(session->control->base, on_finished, session));
	if (pthread_create(&session->thread, NULL, run_command, session) == 0)
		return true;
	event_free(session->finished);
	session->finished = NULL;
	return false;
}

void control_reload(struct control *control)
{
	control->reload_put_off = control->signal_reloads == SIGNAL_RELOADS_MAX;
	if (control->reload_put_off)
		return;

	struct session *session = must_malloc(sizeof(*session));

	*session = (struct session){ .control = control, .words = { "reload" }, .word_count = 1 };
	LIST_INSERT_HEAD(&control->sessions, session, neighbours);
	control->signal_reloads++;
	if (!start_command(session)) {
		log_error("not reloaded: " NO_THREAD);
		end_session(session);
	}
}

static bool read_words(struct session *session)
{
	struct evbuffer *input = bufferevent_get_input(session->stream);
	size_t length = evbuffer_get_length(input);
	const char *request = (const char *)evbuffer_pullup(input, -1);

	if (!length || length > REQUEST_MAX || request[length - 1] != '\0')
		return false;
	for (size_t at = 0; at < length && session->word_count < WORDS_MAX;
	     at += strlen(request + at) + 1)
		session->words[session->word_count++] = request + at;
	return true;
}

static void answer(struct bufferevent *stream, struct session *session)
{
	bufferevent_disable(stream, EV_READ);
	if (!read_words(session))
		send_reply(session, command_misuse("the request is empty, unfinished or too long"));
	else if (!command_may_block(session->words, session->word_count))
		send_reply(session, command_run(session->control->daemon, session->words,
						session->word_count));
	else if (!start_command(session))
		send_reply(session, command_error(NO_THREAD));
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

/* The state directory's mode also keeps others out, unless they were passed a descriptor for it. */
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
	const struct timeval timeout = timeval_for_library(TIMEOUT_SECONDS * 1000);
	struct control *control = argument;

	(void)address;
	(void)length;
	if (!may_control(fd) || !has_room(control)) {
		close(fd);
		return;
	}

	struct session *session = must_calloc(1, sizeof(*session));

	session->control = control;
	session->stream = must(bufferevent_socket_new(evconnlistener_get_base(listener), fd,
						      BEV_OPT_CLOSE_ON_FREE));
	LIST_INSERT_HEAD(&control->sessions, session, neighbours);
	control->session_count++;
	bufferevent_setcb(session->stream, on_input, NULL, on_event, session);
	bufferevent_set_timeouts(session->stream, &timeout, &timeout);
	bufferevent_enable(session->stream, EV_READ);
}

/* Pauses accepting: without a free descriptor the socket stays readable, and the loop spins. */
static void on_accept_error(struct evconnlistener *listener, void *argument)
{
	const struct timeval second = timeval_for_library(1000);
	const struct control *control = argument;

	evconnlistener_disable(listener);
	evtimer_add(control->pause_timer, &second);
}

static void resume_accepting(evutil_socket_t unused, short events, void *listener)
{
	(void)unused;
	(void)events;
	evconnlistener_enable(listener);
}

struct control *control_open(struct daemon *daemon, struct event_base *base)
{
	struct control *control = must_malloc(sizeof(*control));

	*control = (struct control){ daemon, base, .restart_asker = -1 };
	if (!control_socket_open(&control->socket, daemon)) {
		free(control);
		return NULL;
	}
	if (control->socket.fd < 0)
		return control;
	control->listener = must(evconnlistener_new(base, on_accept, control, LEV_OPT_CLOSE_ON_EXEC,
						    0, control->socket.fd));
	control->pause_timer = must(evtimer_new(base, resume_accepting, control->listener));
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
	watchers_end_all();
	if (control->listener) {
		event_free(control->pause_timer);
		evconnlistener_free(control->listener);
	}
	control_socket_close(&control->socket);
	free(control);
}
