/* What the files of net/ share. */
#pragma once

#include <event2/event.h>

#include "server/net/busy_poll.h"
#include "server/net/net.h"
#include "server/net/ordered_queues.h"

enum {
	SCRATCH_SIZE = 64 * 1024,
	TICK_MS = 200,
};

TAILQ_HEAD(connection_list, connection);

/* One thread with its sockets. Only that thread touches a loop, but for the events' activation. */
struct loop {
	struct net *net;
	struct event_base *base;
	pthread_t thread;
	bool running;
	bool stopping;
	struct busy_poll busy_poll;
	struct event *stop;
	struct event *tick;
	struct event *retry;
	struct job_list waiting; /* calls that the cache could not take */
	struct connection_list connections;
	struct connection_list waiters; /* for memory */
	struct event *look_again;
	LIST_HEAD(, channel) channels;
	uint8_t *scratch;
	uint8_t *datagrams; /* allocated when the first one comes */
};

struct listener {
	struct listener *next;
	struct loop *loop;
	const struct rpc_service *service;
	struct address address;
	const char *path; /* of a socket file, in place of the address */
	int fd;
	struct event *readable;
	struct event *rested; /* TCP: the end of a pause in accepting */

	/* UDP */
	_Atomic unsigned calls;
};

/* Where any thread leaves a call to a client, for one loop to make. */
struct post {
	struct rpc_sender sender;
	struct loop *loop;
	struct event *posted;
	pthread_mutex_t lock; /* a leaf: guards the two below */
	struct job_list errands;
	unsigned count;
};

struct net {
	struct post post;
	struct strands strands;
	struct pool *pool;
	struct loop *loops;
	unsigned loop_count;
	_Atomic unsigned next_loop;
	struct listener *listeners;
	struct quotas quotas;
};

/* A call on its way through the server, with its record. */
struct incoming {
	struct job job; /* also its place in a list of waiting calls or of replies */
	struct loop *loop;
	void *origin; /* a connection or a listener */
	struct quota quota;
	size_t charge; /* what freeing it gives back to that */

	/* Takes the call over. With `more_to_come`, the caller flushes the origin later. */
	void (*send)(struct incoming *incoming, bool more_to_come);
	struct rpc_call call;
	alignas(uint64_t) uint8_t record[];
};

#define SMALL_RECORD (sizeof(struct incoming) + SMALL_SIZE)

/* incoming.c */
void incoming_dispatch(struct incoming *incoming, enum rpc_step step);
void incoming_retry_waiting(evutil_socket_t unused, short events, void *argument);
void incoming_free(struct incoming *incoming);

/* connection.c */
void connection_open(struct loop *loop, const struct rpc_service *service, int fd);
void connections_tick(struct loop *loop);
void connections_stop(struct loop *loop);

/* intake.c */
void intake_look_again(evutil_socket_t unused, short events, void *argument);

/* tcp.c */
void tcp_accept(evutil_socket_t fd, short events, void *argument);
void tcp_resume_accepting(evutil_socket_t unused, short events, void *argument);

/* udp.c */
void udp_receive(evutil_socket_t fd, short events, void *argument);

/* outgoing.c */
void post_init(struct post *post, struct loop *loop);
void post_destroy(struct post *post);

/* loop.c */
void loop_end_if_done(struct loop *loop);

/* listen.c */
void listeners_free(struct listener *first, const struct listener *end);

static inline struct timeval milliseconds(long count)
{
	return (struct timeval){ count / 1000, count % 1000 * 1000 };
}
