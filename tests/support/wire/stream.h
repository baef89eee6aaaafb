/* A socket's bytes, which may pass through a layer such as TLS. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct stream_layer {
	/* As stream_send() and stream_receive(). */
	ssize_t (*send)(struct stream_layer *layer, const void *bytes, size_t length);
	ssize_t (*receive)(struct stream_layer *layer, void *bytes, size_t length, int flags);

	bool (*has_buffered)(struct stream_layer *layer); /* input that poll() cannot see */
	void (*free)(struct stream_layer *layer);
};

/* It lasts until stream_close(). */
void stream_set_layer(int socket, struct stream_layer *layer);
struct stream_layer *stream_layer_of(int socket); /* or NULL */

ssize_t stream_send(int socket, const void *bytes, size_t length);

/* As recv() with MSG_WAITALL. `flags` may add MSG_PEEK. */
ssize_t stream_receive(int socket, void *bytes, size_t length, int flags);

/* Whether bytes, or the end of the connection, can be read now. */
bool stream_has_input(int socket);

/* The layer sends nothing first. */
int stream_close(int socket);
