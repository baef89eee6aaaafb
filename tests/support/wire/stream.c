#include "tests/support/wire/stream.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/wire/basics.h"

/* By descriptor, so that every copy of a client, and each callback on its socket, finds it. */
static struct stream_layer *layers[4096];

void stream_set_layer(int socket, struct stream_layer *layer)
{
	require(socket < COUNT_OF(layers), "descriptor %d is too high for a layer", socket);
	layers[socket] = layer;
}

struct stream_layer *stream_layer_of(int socket)
{
	return socket >= 0 && socket < COUNT_OF(layers) ? layers[socket] : NULL;
}

ssize_t stream_send(int socket, const void *bytes, size_t length)
{
	struct stream_layer *layer = stream_layer_of(socket);

	return layer ? layer->send(layer, bytes, length)
		     : send(socket, bytes, length, MSG_NOSIGNAL);
}

ssize_t stream_receive(int socket, void *bytes, size_t length, int flags)
{
	struct stream_layer *layer = stream_layer_of(socket);

	return layer ? layer->receive(layer, bytes, length, flags)
		     : recv(socket, bytes, length, flags | MSG_WAITALL);
}

bool stream_has_input(int socket)
{
	struct stream_layer *layer = stream_layer_of(socket);

	return (layer && layer->has_buffered(layer)) ||
	       poll(&(struct pollfd){ .fd = socket, .events = POLLIN }, 1, 0) > 0;
}

int stream_close(int socket)
{
	struct stream_layer *layer = stream_layer_of(socket);

	if (layer) {
		layer->free(layer);
		layers[socket] = NULL;
	}
	return close(socket);
}
