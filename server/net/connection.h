/* A TCP connection. All of this runs on the connection's loop. */
#pragma once

#include "server/net/outbox.h"
#include "server/rpc/record.h"

enum phase {
	READING,
	PAUSED, /* until it has fewer calls unanswered */
	WAITING, /* for memory that other connections hold */
	DRAINING, /* no more calls will come */
	LINGERING, /* all is sent, and may yet be acknowledged */
};

struct connection {
	TAILQ_ENTRY(connection) neighbours;
	struct loop *loop;
	const struct rpc_service *service;
	struct address peer;
	struct address local;
	struct quota quota;
	struct drc_link *link;
	struct traffic_row *traffic;
	struct event *readable;
	struct event *attention;
	enum phase phase;
	bool closed_by_client;
	uint64_t deadline;
	uint64_t acknowledged;
	struct outbox outbox;
	struct job farewell;

	/* intake.c */
	TAILQ_ENTRY(connection) fellow_waiters;
	struct record_reader reader;
	size_t reserved; /* of the quota, for the record that is being read or is held */
	struct incoming *held; /* until there is memory for its reply */
	enum rpc_step held_step;
	bool reply_is_reserved; /* for that call */
	bool proven; /* as of when it began to wait */
	struct iovec unread; /* received before a pause, within `unread_memory` */
	struct iovec unread_memory;
	unsigned calls_since_probe;
	uint64_t calls_taken;

	/* patience.c */
	uint64_t progress; /* calls and replies, as of the last tick */
	uint64_t milestone; /* bytes, when it last went on */
	uint64_t last_active;
	uint64_t last_unstalled;
};

/* connection.c. It goes on from an event, so that no caller is left with a freed connection. */
void connection_stop_reading(struct connection *connection);

/* Logs why. Calls that were taken before are still answered. */
void connection_close_for(struct connection *connection, const char *reason);

/* The same, but drops their replies, here and in the kernel. */
void connection_reset_for(struct connection *connection, const char *reason);

/* intake.c */
void intake_init(struct connection *connection, int fd);
void intake_resume(struct connection *connection);
void intake_end(struct connection *connection);

/* patience.c */
void patience_tick(struct connection *connection, uint64_t now);

/* At a limit on connections, closes one to make room for a new one. False if none should go. */
bool patience_make_room(struct loop *loop, struct quota newcomer);
