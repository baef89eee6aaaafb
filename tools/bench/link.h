/* One socket to an RPC server. Nothing here blocks but opening and link_ask(). */
#pragma once

#include "server/base/address.h"
#include "server/xdr/rpc.h"

enum {
	MESSAGE_HEAD_MAX = 1280
};

/* A call, after the room for a record mark. A WRITE's data is not copied in. */
struct message {
	const void *data;
	uint32_t data_length;
	uint32_t head_length;
	uint32_t head[MESSAGE_HEAD_MAX / XDR_UNIT];
};

struct procedure {
	uint32_t program;
	uint32_t version;
	uint32_t number;
};

/* As this process's user. The caller then encodes the arguments, and ends the message. */
void message_begin(struct message *message, XDR *xdr, uint32_t xid, struct procedure procedure);
void message_end(struct message *message, XDR *xdr);

/* The arguments end in an empty opaque. This gives that its bytes. */
void message_attach(struct message *message, const void *data, uint32_t length);

/* Set the first three, and fd to -1. */
struct link {
	struct address server;
	bool stream;
	bool reserved_port;
	int fd;

	struct message *queue;
	size_t queue_room;
	size_t queued;
	size_t first_unsent;
	size_t first_sent; /* bytes of that one */

	uint8_t *input;
	size_t input_room;
	size_t received;
	size_t taken;
};

/* These are false, with errno set, if the link is of no more use. */
bool link_open(struct link *link);
bool link_flush(struct link *link, bool batch);

/* One read, if there is anything. *got tells. */
bool link_receive(struct link *link, bool *got);

/* After a fault in errno. *down_since is 0 at first, and after a reply. Fails if it lasts. */
void link_reopen(struct link *link, bool soft, uint64_t *down_since);

void link_close(struct link *link);
void link_queue(struct link *link, const struct message *message);
bool link_has_unsent(const struct link *link);

/* The next whole reply, read as far as its results. They last until the next link_receive(). */
bool link_take(struct link *link, struct reply_header *header, XDR *results);

/* One call. False, with errno set, if no reply comes in time. */
bool link_ask(struct link *link, const struct message *message, unsigned seconds,
	      struct reply_header *header, XDR *results);

/* NULL for a call that ran, else why it did not. */
const char *reply_refusal(const struct reply_header *header);

/* Raises the limit on open files as far as it may. */
void allow_many_connections(void);
