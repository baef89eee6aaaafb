/* Building an RPC call, and reading the status of its reply. */
#pragma once

#include "server/xdr/rpc.h"

enum {
	MESSAGE_HEAD_MAX = 1280
};

/* An encoded call. `head` starts with the record mark. A WRITE's data is not copied. */
struct message {
	const void *data;
	uint32_t data_length;
	uint32_t data_position; /* in `head`, which may go on after the data */
	uint32_t head_length;
	uint32_t head[MESSAGE_HEAD_MAX / XDR_UNIT];
};

struct procedure {
	uint32_t program;
	uint32_t version;
	uint32_t number;
};

/* Encodes the header, with our own uid. The caller adds the arguments, and ends the message. */
void message_begin(struct message *message, XDR *xdr, uint32_t xid, struct procedure procedure);
void message_end(struct message *message, XDR *xdr);

/* Supplies the bytes of an argument that was encoded as an empty opaque, ending at `position`. */
void message_attach(struct message *message, uint32_t position, const void *data, uint32_t length);

/* Returns NULL if the server ran the call, or else why it did not. */
const char *message_reply_error(const struct reply_header *header);
