/* A TCP connection. All of this runs on the connection's loop. */
#pragma once

#include "server/net/backchannel.h"
#include "server/net/internal.h"
#include "server/rpc/record.h"

enum phase {
	READING,
	PAUSED, /* until it has fewer calls unanswered */
	WAITING, /* for memory that other connections hold */
	DRAINING, /* no more calls will come */
	LINGERING, /* all is sent, and may yet be acknowledged */
};

struct connection {
	struct source source; /* the connection is freed with its transport's last reference */
	TAILQ_ENTRY(connection) neighbours;
	struct loop *loop;
	const struct rpc_service *service;
	struct address peer;
	struct address local;
	struct quota quota;
	struct traffic_row *traffic;
	struct event *readable;
	struct event *wakeup; /* activated whenever the phase may have to change */
	enum phase phase;
	bool closed_by_client;
	uint64_t deadline;
	uint64_t acknowledged;
	struct outbox outbox;
	struct backchannel backchannel;
	struct job cleanup;

	/* intake.c */
	TAILQ_ENTRY(connection) in_readable;
	bool is_readable;
	TAILQ_ENTRY(connection) in_waiters;
	struct record_reader reader;
	size_t reserved; /* bytes of quota for the record being read, or for `held` */
	struct incoming *held; /* a call that waits for memory for its reply */
	bool reply_is_reserved; /* for `held` */
	bool was_served; /* when it began to wait, it had made calls and all were answered */
	struct iovec unread; /* received before a pause, within `unread_memory` */
	struct iovec unread_memory;
	unsigned calls_since_probe;
	uint64_t calls_taken;

	/* timeouts.c */
	uint64_t progress; /* calls and replies, as of the last tick */
	uint64_t bytes_at_progress; /* the byte count when it last made progress */
	uint64_t last_active;
	uint64_t last_unstalled;
};

/* intake.c */
void intake_init(struct connection *connection, int fd);
void intake_resume(struct connection *connection);

/* Takes no more calls. The connection is freed from a later event, so the caller may go on. */
void intake_stop(struct connection *connection);

/* The same, but logs `reason`, drops all unsent replies and resets the connection. */
void intake_reset_for(struct connection *connection, const char *reason);

/* timeouts.c */
void timeouts_check(struct connection *connection, uint64_t now);

/* At a limit on connections, closes one to make room for a new one. False if none qualifies. */
bool timeouts_make_room(struct loop *loop, struct quota arriving);
