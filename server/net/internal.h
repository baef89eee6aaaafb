/* What the files of net/ share. */
#pragma once

#include <event2/event.h>

#include "server/base/memory.h"
#include "server/net/busy_poll.h"
#include "server/net/keyring.h"
#include "server/net/net.h"
#include "server/net/ordered_queues.h"
#include "server/net/outbox.h"
#include "server/net/watchdog.h"

enum {
	SCRATCH_SIZE = 64 * 1024,
	TICK_MS = 200,
	DATAGRAM_SENDERS = 128,
};

TAILQ_HEAD(connection_list, connection);

/*
 * An event loop with its sockets. One thread of the pool runs it at a time, and only that thread
 * touches it, except to activate its events.
 */
struct loop {
	struct watched_loop watched;
	struct net *net;
	struct event_base *base;
	bool stopping;
	struct busy_poll busy_poll;
	struct event *stop;
	struct event *tick;
	struct connection_list connections;
	LIST_HEAD(, channel) channels;
	uint8_t *scratch;
	uint8_t *datagrams; /* allocated when the first one comes */
	uint8_t *ciphertext; /* likewise */
	struct datagram_sender {
		struct in6_addr ip;
		struct traffic_row *traffic; /* held until the next tick, or NULL */
	} senders[DATAGRAM_SENDERS];
	TAILQ_HEAD(, handshake) handshakes; /* those under way, the oldest first */

	/* intake.c */
	struct connection_list readable; /* reported in this iteration, and not read yet */
	struct connection_list waiters; /* for memory */
	struct event *retry_waiters;

	/* incoming.c */
	struct job_list ready; /* calls that have been read */
	struct job_list waiting; /* calls for which rpc_enter() gave ENTER_LATER */
	struct event *retry;
	struct source *unflushed; /* has replies that wait to leave together */
	const struct source *last_source; /* only to compare with: it may have been freed */
	unsigned lone_calls; /* consecutive calls from that source that overlapped no other */
};

struct incoming;

/* What a call needs to know about the connection or UDP socket that it came from. */
struct source {
	struct rpc_transport transport;
	int fd;
	const _Atomic unsigned *unanswered;

	/* Takes ownership of the call. Any thread may call it; only the loop sets `flush_later`. */
	void (*send_reply)(struct incoming *incoming, bool flush_later);
	void (*flush)(struct source *source); /* NULL if replies always leave at once */
};

struct listener {
	struct source source; /* TCP uses only its descriptor */
	struct listener *next;
	struct loop *loop;
	const struct rpc_service *service;
	struct address address;
	const char *path; /* of a socket file, in place of the address */
	struct event *readable;
	struct event *pause_timer; /* TCP: the end of a pause in accepting */
	_Atomic unsigned calls; /* UDP: those that are unanswered */
};

/* The queue of calls to clients. Any thread may add one, and one loop sends them. */
struct outgoing_queue {
	struct rpc_sender sender;
	struct loop *loop;
	struct event *queued;
	pthread_mutex_t lock; /* a leaf: guards the two below */
	struct job_list calls;
	unsigned count;
};

struct net {
	struct pool *pool;
	struct loop *loops;
	unsigned loop_count;
	unsigned loops_started;
	sem_t loop_ended;
	sem_t call_settled;
	_Atomic unsigned next_loop;
	_Atomic unsigned busy_poll_us;
	_Atomic bool is_leaving; /* see net_leave() */
	struct listener *listeners;
	struct watchdog watchdog;
	struct outgoing_queue outgoing;
	struct keyring keyring;

	/* A call with an order key waits for its turn twice: to enter the cache, and to run. */
	struct ordered_queues entering;
	struct ordered_queues running;

	/* Calls that have deferred their sync, by `sync_key`. */
	struct ordered_queues syncing;
	_Atomic unsigned deferred_syncs;

	struct quotas quotas;
};

/* A call on its way through the server, with its record. */
struct incoming {
	struct job job; /* also its place in a loop's lists */
	struct net *net;
	struct quota quota;
	enum rpc_step step; /* as rpc_accept() gave it */
	bool has_turn_to_enter;
	uint64_t disk; /* the last that it has moved to */
	struct outbox_message reply; /* its `charge` is what the whole call takes of the quota */
	struct rpc_call call;
	alignas(uint64_t) uint8_t record[];
};

#define SMALL_RECORD (sizeof(struct incoming) + SMALL_SIZE)

static inline struct incoming *incoming_of(struct job *job)
{
	return CONTAINER_OF(job, struct incoming, job);
}

static inline struct source *source_of(const struct incoming *incoming)
{
	return (struct source *)incoming->call.transport;
}

/* incoming.c */
void incoming_add(struct loop *loop, struct incoming *incoming);
bool incoming_run_ready(struct loop *loop);
void incoming_retry_waiting(evutil_socket_t unused, short events, void *argument);
void incoming_free(struct incoming *incoming);

/* on_worker.c */
void incoming_hand_to_worker(struct incoming *incoming);
void incoming_run_alone(struct incoming *incoming);
bool incoming_may_defer_sync(const struct incoming *incoming);

/* Resumes a retry whose original call has finished. */
void incoming_resume_joined(struct rpc_call *call);

/* connection.c */

/*
 * Takes `fd`, unless this loop can make no room for it and `may_decline` is set. Then it is false.
 */
bool connection_open(struct loop *loop, const struct rpc_service *service, int fd,
		     bool may_decline);
void connection_tick_all(struct loop *loop);
void connection_stop_all(struct loop *loop);

/* intake.c */
bool intake_read_next(struct loop *loop);
void intake_retry_waiters(evutil_socket_t unused, short events, void *argument);

/* tcp.c */
void tcp_accept(evutil_socket_t fd, short events, void *argument);
void tcp_resume_accepting(evutil_socket_t unused, short events, void *argument);

/* udp.c */
void udp_receive(evutil_socket_t fd, short events, void *argument);
void udp_send_reply(struct incoming *incoming, bool flush_later);
void udp_forget_senders(struct loop *loop);

/* outgoing_queue.c */
void outgoing_queue_init(struct outgoing_queue *outgoing, struct loop *loop);
void outgoing_queue_destroy(struct outgoing_queue *outgoing);

/* loop.c */
void loop_init(struct loop *loop, struct net *net);
void loop_destroy(struct loop *loop);

/* listen.c */
void listen_close(struct listener *first, const struct listener *end);

static inline void set_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}
