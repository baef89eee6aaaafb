/* One socket to an RPC server. Only opening, reconnecting and rpc_socket_call() block. */
#pragma once

#include "server/base/address.h"
#include "tools/bench/client/message.h"

enum {
	RPC_LAYER_ROOM = 64 * 1024
};

/* Something between RPC and TCP, such as TLS. Its functions behave as the system calls do. */
struct rpc_layer {
	void *(*open)(int fd);
	ssize_t (*send)(void *state, const struct iovec *pieces, size_t count);

	/*
	 * `size` is at least RPC_LAYER_ROOM. It must keep nothing back that poll() would not
	 * report.
	 */
	ssize_t (*receive)(void *state, uint8_t *into, size_t size);
	void (*close)(void *state);
};

/* For all TCP sockets that are opened from now on. NULL, the default, is for none. */
void rpc_socket_use_layer(const struct rpc_layer *layer);

/* Set `server`, `tcp` and `reserved_port`, and set `fd` to -1. */
struct rpc_socket {
	struct address server;
	bool tcp;
	bool reserved_port;
	int fd;

	const struct rpc_layer *layer;
	void *layer_state;

	struct message *queue;
	size_t queue_capacity;
	size_t queued;
	size_t first_unsent;
	size_t first_sent; /* bytes of that message that have been sent */

	uint8_t *input;
	size_t input_capacity;
	size_t received;
	size_t taken;
};

/* These three return false, with errno set, if the socket has failed. */
bool rpc_socket_open(struct rpc_socket *sock);
bool rpc_socket_flush(struct rpc_socket *sock, bool batch);

/* Reads once, and sets *got if anything came. */
bool rpc_socket_receive(struct rpc_socket *sock, bool *got);

/*
 * Call it with the failure still in errno. The caller zeroes *down_since at first and after each
 * reply. Ends the program if the outage lasts.
 */
void rpc_socket_reconnect(struct rpc_socket *sock, bool soft, uint64_t *down_since);

void rpc_socket_close(struct rpc_socket *sock);
void rpc_socket_queue(struct rpc_socket *sock, const struct message *message);
bool rpc_socket_has_unsent(const struct rpc_socket *sock);

/* Decodes the next whole reply's header. `results` is valid until the next receive. */
bool rpc_socket_next_reply(struct rpc_socket *sock, struct reply_header *header, XDR *results);

/* Makes one call and waits. Returns false, with errno set, if no reply comes in time. */
bool rpc_socket_call(struct rpc_socket *sock, const struct message *message, unsigned seconds,
		     struct reply_header *header, XDR *results);

/* Raises the soft limit on open files to the hard limit. */
void rpc_socket_raise_file_limit(void);
