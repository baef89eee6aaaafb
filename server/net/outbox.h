/*
 * The sending half of a TCP connection, and its account of unanswered calls. Whichever thread
 * finishes a call sends the reply, together with any that others add in the meantime, or leaves
 * a short one to the loop.
 */
#pragma once

#include "server/net/internal.h"

struct outbox {
	int fd;
	struct event *writable;
	struct event *attention; /* activated when the loop's wish has come true */
	struct quota quota;
	_Atomic uint64_t sent; /* bytes handed to the kernel */
	_Atomic bool broken;

	pthread_mutex_t lock; /* guards all below; the cache is called under it */
	struct job_list replies;
	size_t first_sent; /* bytes of the first reply */
	uint64_t queued; /* bytes, since the connection began */
	bool sending;
	bool blocked; /* until the socket is writable */
	_Atomic unsigned calls; /* taken, and not yet wholly sent; the loop reads it unlocked */
	size_t bytes;
	enum outbox_wish {
		WISH_NOTHING,
		WISH_ROOM,
		WISH_EMPTY,
	} wish;
};

void outbox_init(struct outbox *outbox, int fd, struct event *attention, struct quota quota);
void outbox_destroy(struct outbox *outbox);

/* For the loop. Counts a call, and tells whether there is room for another. */
bool outbox_expect(struct outbox *outbox, const struct incoming *incoming);

/* For the loop. True if the wish holds now; else `attention` is activated when it does. */
bool outbox_wish(struct outbox *outbox, enum outbox_wish wish);

/* Takes the call over. Unless it holds another call, a thread may not touch the outbox after. */
void outbox_add(struct outbox *outbox, struct incoming *incoming, bool flush);

/* For the loop. */
void outbox_flush(struct outbox *outbox);

/* For the loop. Drops the replies that wait, and all that will come. */
void outbox_break(struct outbox *outbox);

/* For the loop. Whether replies wait for the client to read. */
bool outbox_is_blocked(struct outbox *outbox);

/* A drc_link_probe. Takes no lock. */
struct drc_link_report outbox_probe(void *context);
