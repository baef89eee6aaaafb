/* A TCP connection. All of this runs on the connection's loop. */
#pragma once

#include "server/net/backchannel.h"
#include "server/net/internal.h"
#include "server/rpc/record.h"

enum phase {
	READING,
	PAUSED, /* until it has fewer calls unanswered */
	WAITING, /* for memory that other connections hold */
	HANDSHAKING, /* from the call that asks for TLS until that is established */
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
	uint64_t discarded_at; /* 0, or when a call was first discarded without a reply */

	/* TLS */
	struct handshake *handshake;
	unsigned keys_serial; /* of the keys by which the client's certificate was last checked */
	uint64_t certificate_checked_at;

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

/*
 * Resets the connection if its client's certificate is no longer valid. False if no check was due.
 */
bool intake_check_certificate(struct connection *connection, uint64_t now);

/* handshake.c */

/* If not, this logs why. */
bool handshake_may_start(struct connection *connection);

/* Call it while the connection is HANDSHAKING, whenever its outbox is empty. */
void handshake_go_on(struct connection *connection);
void handshake_check_timeout(struct connection *connection, uint64_t now);
void handshake_free(struct connection *connection);

/* timeouts.c */
void timeouts_check(struct connection *connection, uint64_t now);

/* At a limit on connections, closes one to make room for a new one. False if none qualifies. */
bool timeouts_make_room(struct loop *loop, struct quota arriving);
