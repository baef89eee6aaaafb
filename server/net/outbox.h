/*
 * The sending half of a TCP connection, and its account of unanswered calls. Whichever thread
 * finishes a call sends the reply, together with any that others add in the meantime, or leaves
 * a short one to the loop.
 */
#pragma once

#include <event2/event.h>

#include "server/net/quota.h"
#include "server/net/tls/tls.h"
#include "server/rpc/call.h"

/* A record on its way out: a reply, or a call to the client. */
struct outbox_message {
	STAILQ_ENTRY(outbox_message) queue;
	uint8_t *data; /* with room for a record mark before it */
	uint32_t length; /* 0 if there turns out to be nothing to send */
	size_t charge; /* the memory that is freed with it */
	const struct rpc_call *call; /* of a reply, or NULL */
	void (*free)(struct outbox_message *message); /* runs under the outbox's lock */
};

struct outbox {
	int fd;
	struct event *writable;
	struct event *wakeup; /* activated when what the loop awaits has happened */
	struct quota quota;
	struct tls_session *_Atomic tls; /* NULL, or set while the outbox is empty; freed with it */
	_Atomic uint64_t
		sent; /* bytes handed to the kernel, as they were before TLS encrypted them */
	_Atomic bool broken;

	pthread_mutex_t lock; /* guards all below; the cache is called under it */
	STAILQ_HEAD(outbox_messages, outbox_message) messages;
	size_t first_sent; /* bytes of the first message */
	uint64_t queued; /* bytes, since the connection began */
	bool sending;
	bool blocked; /* until the socket is writable */
	_Atomic unsigned calls; /* taken, and not yet wholly sent; the loop reads it unlocked */
	size_t bytes;
	enum outbox_condition {
		OUTBOX_NOTHING,
		OUTBOX_HAS_ROOM,
		OUTBOX_IS_EMPTY,
	} awaited;
};

void outbox_init(struct outbox *outbox, int fd, struct event *wakeup, struct quota quota);
void outbox_destroy(struct outbox *outbox);

/* Counts a message that will be added, and tells whether there is room for another. */
bool outbox_expect(struct outbox *outbox, size_t charge);

/* Loop only. Returns true if the condition holds, or else activates `wakeup` once it does. */
bool outbox_await(struct outbox *outbox, enum outbox_condition condition);

/* Takes ownership of the message. After the last expected one, the outbox may be freed at once. */
void outbox_add(struct outbox *outbox, struct outbox_message *message, bool flush);

/* Only the loop may call this and the next two. */
void outbox_flush(struct outbox *outbox);

/* Drops the queued replies, and all later ones. */
void outbox_break(struct outbox *outbox);

/* Whether replies are waiting because the socket's send buffer is full. */
bool outbox_is_blocked(struct outbox *outbox);

/* A drc_link_probe. Takes no lock. */
struct drc_link_report outbox_probe(void *context);
