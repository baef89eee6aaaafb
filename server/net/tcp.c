/* Accepting connections, and dealing them out to the loops. */
#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/counters.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/timeval.h"
#include "server/net/internal.h"

enum {
	ACCEPTS_AT_ONCE = 16,
	PAUSE_MS = 100,
};

struct handover {
	struct loop *loop;
	const struct rpc_service *service;
	int fd;
	unsigned loops_left; /* that have not been tried, apart from `loop` */
};

static void take_over(evutil_socket_t unused, short events, void *argument);

static void send_to_loop(struct handover *handover)
{
	if (event_base_once(handover->loop->base, -1, EV_TIMEOUT, take_over, handover, NULL) != 0) {
		close(handover->fd);
		free(handover);
	}
}

/* A loop can close only its own connections to make room, so at the limit each gets a try. */
static void take_over(evutil_socket_t unused, short events, void *argument)
{
	struct handover *handover = argument;
	struct net *net = handover->loop->net;

	(void)unused;
	(void)events;
	if (connection_open(handover->loop, handover->service, handover->fd,
			    handover->loops_left > 0)) {
		free(handover);
		return;
	}
	handover->loops_left--;
	handover->loop = &net->loops[(size_t)(handover->loop - net->loops + 1) % net->loop_count];
	send_to_loop(handover);
}

static void hand_over(const struct listener *listener, int fd)
{
	struct net *net = listener->loop->net;
	struct handover *handover = must_malloc(sizeof(*handover));
	const int on = 1;

	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
	*handover = (struct handover){ &net->loops[net->next_loop++ % net->loop_count],
				       listener->service, fd, net->loop_count - 1 };
	send_to_loop(handover);
}

/* Pauses accepting: while the error lasts the socket stays readable, and the loop would spin. */
static void pause_accepting(struct listener *listener, int error)
{
	struct timeval pause = timeval_for_library(PAUSE_MS);

	counter_add(COUNT_ACCEPT_FAILURES);
	log_limited("cannot accept a connection: %s%s", strerror(error),
		    error == EMFILE ? ": raise the limit on open files" : "");
	event_del(listener->readable);
	evtimer_add(listener->pause_timer, &pause);
}

void tcp_accept(evutil_socket_t fd, short events, void *argument)
{
	(void)events;
	for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
		/* cppcheck-suppress nullPointer ; accept4(2) allows it */
		int accepted = accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (accepted < 0) {
			if (errno == EMFILE || errno == ENFILE || errno == ENOMEM ||
			    errno == ENOBUFS)
				pause_accepting(argument, errno);
			return;
		}
		hand_over(argument, accepted);
	}
}

void tcp_resume_accepting(evutil_socket_t unused, short events, void *argument)
{
	struct listener *listener = argument;

	(void)unused;
	(void)events;
	event_add(listener->readable, NULL);
}
