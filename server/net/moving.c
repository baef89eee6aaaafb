/* Helping clients to follow an address that moves from one machine to another. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/handover.h"
#include "server/base/memory.h"
#include "server/net/internal.h"

struct silent_port {
	struct silent_port *next;
	int fd;
};

/*
 * Clients' packets have a time to live of 64 or 128, and are dropped if more is asked for. A
 * connection that was left in the queue would be open on the client, and never be answered.
 */
static void ignore_new_connections(int fd)
{
	set_option(fd, IPPROTO_IP, IP_MINTTL, UINT8_MAX);
	set_option(fd, IPPROTO_IPV6, IPV6_MINHOPCOUNT, UINT8_MAX);
	/* cppcheck-suppress nullPointer ; accept4(2) allows it */
	for (int queued; (queued = accept4(fd, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
		close(queued);
}

struct silent_port *net_leave(struct net *net)
{
	struct silent_port *first = NULL;

	for (const struct listener *each = net->listeners; each; each = each->next) {
		if (each->path)
			continue;

		struct silent_port *port = must_malloc(sizeof(*port));

		*port = (struct silent_port){ first, fcntl(each->source.fd, F_DUPFD_CLOEXEC, 0) };
		first = port;

		/* After a crash, systemd must not give this socket to the next daemon. */
		handover_forget(each->source.fd);
		ignore_new_connections(each->source.fd);
	}
	net->is_leaving = true;
	net_stop(net);
	return first;
}

void net_close_silent_ports(struct silent_port *first)
{
	for (struct silent_port *port = first, *next; port; port = next) {
		next = port->next;
		close(port->fd);
		free(port);
	}
}

/* The port is shared only for a moment, as another server could otherwise listen on it too. */
static bool bind_beside_listeners(const struct net *net, int fd, const struct address *local)
{
	union socket_address name;
	socklen_t length = address_to_socket(local, &name);
	const struct listener *each;

	set_option(fd, SOL_SOCKET, SO_REUSEADDR, true);
	set_option(fd, SOL_SOCKET, SO_REUSEPORT, true);
	for (each = net->listeners; each; each = each->next)
		set_option(each->source.fd, SOL_SOCKET, SO_REUSEPORT,
			   each->address.port == local->port);

	bool is_bound = bind(fd, &name.any, length) == 0;

	for (each = net->listeners; each; each = each->next)
		set_option(each->source.fd, SOL_SOCKET, SO_REUSEPORT, false);
	return is_bound;
}

/*
 * The client answers a SYN on its connection with an ACK, and the kernel answers that with a reset
 * (RFC 793, section 3.4). If the client has connected again already, no SYN is sent.
 */
enum net_reset net_reset_half_open(const struct net *net, const struct address *local,
				   const struct address *peer)
{
	union socket_address name;
	socklen_t length = address_to_socket(peer, &name);
	int fd = socket(name.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return NET_RESET_IN_USE;

	enum net_reset outcome = NET_RESET_LACKS_ADDRESS;

	if (bind_beside_listeners(net, fd, local))
		outcome = connect(fd, &name.any, length) == 0 || errno == EINPROGRESS
				  ? NET_RESET_SENT
				  : NET_RESET_IN_USE;
	close(fd);
	return outcome;
}
