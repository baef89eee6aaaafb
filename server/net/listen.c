/* Binding a port on every requested address and transport. If one fails, all are closed again. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "server/base/handover.h"
#include "server/base/memory.h"
#include "server/net/internal.h"

enum {
	PICKS_MAX = 20,
	DATAGRAM_BUFFER = 4 * 1024 * 1024,
};

static void set_options(int fd, bool v4, int type)
{
	if (!v4)
		set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, true);
	if (type == SOCK_STREAM) {
		set_option(fd, SOL_SOCKET, SO_REUSEADDR, true);
		return;
	}
	set_option(fd, v4 ? IPPROTO_IP : IPPROTO_IPV6, v4 ? IP_PKTINFO : IPV6_RECVPKTINFO, true);

	/* The default holds only six WRITEs. The FORCE options have no cap, but need privilege. */
	set_option(fd, SOL_SOCKET, SO_RCVBUF, DATAGRAM_BUFFER);
	set_option(fd, SOL_SOCKET, SO_SNDBUF, DATAGRAM_BUFFER);
	set_option(fd, SOL_SOCKET, SO_RCVBUFFORCE, DATAGRAM_BUFFER);
	set_option(fd, SOL_SOCKET, SO_SNDBUFFORCE, DATAGRAM_BUFFER);
}

/* Returns minus the errno value of what has just failed. */
static int close_and_fail(int fd)
{
	int error = errno;

	close(fd);
	return -error;
}

/* Returns the socket or minus an errno value. */
static int bind_socket(const struct address *address, int type)
{
	union socket_address name;
	socklen_t length = address_to_socket(address, &name);
	int fd = socket(name.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -errno;
	set_options(fd, address_is_v4(address), type);
	return bind(fd, &name.any, length) == 0 ? fd : close_and_fail(fd);
}

/* The port is the one that was asked for, so that one which the kernel has picked is kept. */
static uint64_t key_for(const struct address *address, uint16_t wanted, int type)
{
	return handover_key("%s %s%%%u %u", type == SOCK_STREAM ? "tcp" : "udp",
			    address_show(address).text, address->scope, wanted);
}

bool net_has_inherited(const struct net_port *port)
{
	for (size_t i = 0; i < port->address_count; i++)
		if (handover_peek(key_for(&port->addresses[i], port->number, SOCK_STREAM)) >= 0)
			return true;
	return false;
}

/* Both set the port to the one that is bound, and return the socket or minus an errno value. */
static int inherit_socket(struct address *address, uint64_t key)
{
	union socket_address name = { .any.sa_family = AF_UNSPEC };
	int fd = handover_take(key);

	if (fd < 0 || getsockname(fd, &name.any, &(socklen_t){ sizeof(name) }) != 0)
		return -ENOENT;
	evutil_make_socket_nonblocking(fd); /* systemd clears that flag */
	*address = address_from_socket(&name.any);
	return fd;
}

static int open_socket(struct address *address, int type, uint64_t key)
{
	union socket_address name;
	int fd = bind_socket(address, type);

	if (fd < 0)
		return fd;
	if ((type == SOCK_STREAM && listen(fd, SOMAXCONN) != 0) ||
	    getsockname(fd, &name.any, &(socklen_t){ sizeof(name) }) != 0)
		return close_and_fail(fd);
	*address = address_from_socket(&name.any);
	handover_keep(fd, key, HANDOVER_SOCKET);
	return fd;
}

static void free_listener(struct rpc_transport *transport)
{
	free(CONTAINER_OF(transport, struct listener, source.transport));
}

static struct listener *watch_socket(struct net *net, int fd, int type,
				     const struct rpc_service *service)
{
	/* The first loop accepts. It stops first, so no stopped loop is given a connection. */
	struct loop *loop = &net->loops[type == SOCK_STREAM ? 0 : net->loop_count - 1];
	struct listener *listener = must_malloc(sizeof(*listener));

	*listener = (struct listener){
		.next = net->listeners,
		.loop = loop,
		.service = service,
		.source = { .transport.free = free_listener,
			    .fd = fd,
			    .unanswered = &listener->calls,
			    .send_reply = udp_send_reply },
		.readable =
			must(event_new(loop->base, fd, EV_READ | EV_PERSIST,
				       type == SOCK_STREAM ? tcp_accept : udp_receive, listener)),
		.pause_timer = must(evtimer_new(loop->base, tcp_resume_accepting, listener)),
	};
	rpc_transport_init(&listener->source.transport);
	event_add(listener->readable, NULL);
	net->listeners = listener;
	return listener;
}

static int add_listener(struct net *net, struct address *address, uint16_t wanted, int type,
			const struct rpc_service *service)
{
	uint64_t key = key_for(address, wanted, type);
	int fd = inherit_socket(address, key);

	if (fd < 0)
		fd = open_socket(address, type, key);
	if (fd < 0)
		return -fd;
	watch_socket(net, fd, type, service)->address = *address;
	return 0;
}

static int open_local_socket(const char *path, uint64_t key)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return -errno;
	snprintf(name.sun_path, sizeof(name.sun_path), "%s", path);
	if (connect(fd, (struct sockaddr *)&name, sizeof(name)) != 0 && errno == ECONNREFUSED)
		unlink(path);
	if (bind(fd, (struct sockaddr *)&name, sizeof(name)) != 0 ||
	    chmod(path, DEFFILEMODE) != 0 || listen(fd, SOMAXCONN) != 0)
		return close_and_fail(fd);
	handover_keep(fd, key, HANDOVER_SOCKET);
	return fd;
}

int net_listen_locally(struct net *net, const char *path, const struct rpc_service *service)
{
	uint64_t key = handover_key("unix %s", path);
	int fd = handover_take(key);

	if (fd < 0)
		fd = open_local_socket(path, key);
	if (fd < 0)
		return -fd;
	evutil_make_socket_nonblocking(fd);
	watch_socket(net, fd, SOCK_STREAM, service)->path = path;
	return 0;
}

void listen_close(struct listener *first, const struct listener *end)
{
	for (struct listener *listener = first, *next; listener != end; listener = next) {
		next = listener->next;
		event_free(listener->readable);
		event_free(listener->pause_timer);
		if (listener->path)
			unlink(listener->path);
		handover_forget(listener->source.fd);
		close(listener->source.fd);
		rpc_transport_close(&listener->source.transport);
	}
}

static bool may_pass_over(const struct net_port *port, int error)
{
	return port->optional_addresses && (error == EAFNOSUPPORT || error == EADDRNOTAVAIL);
}

int net_probe(struct net_port *port)
{
	for (size_t i = 0; port->tcp && i < port->address_count; i++) {
		port->failed = port->addresses[i];
		port->failed.port = port->number;

		int fd = bind_socket(&port->failed, SOCK_STREAM);

		if (fd >= 0)
			close(fd);
		else if (!may_pass_over(port, -fd))
			return -fd;
	}
	return 0;
}

static int bind_all(struct net *net, struct net_port *port, const struct rpc_service *service)
{
	uint16_t wanted = port->number;
	int error = 0;

	port->has_v4 = port->has_v6 = false;
	for (size_t i = 0; i < port->address_count; i++) {
		struct address address = port->addresses[i];

		address.port = port->number;
		port->failed = address;
		error = port->tcp ? add_listener(net, &address, wanted, SOCK_STREAM, service) : 0;
		if (!error && port->udp)
			error = add_listener(net, &address, wanted, SOCK_DGRAM, service);
		if (may_pass_over(port, error))
			continue;
		if (error)
			return error;
		port->number = address.port;
		*(address_is_v4(&address) ? &port->has_v4 : &port->has_v6) = true;
	}
	return port->has_v4 || port->has_v6 ? 0 : error;
}

int net_listen(struct net *net, struct net_port *port, const struct rpc_service *service)
{
	struct listener *before = net->listeners;
	uint16_t wanted = port->number;

	/* A port that the kernel picks for the first socket may be in use for another, so retry. */
	for (int pick = 1;; pick++) {
		int error = bind_all(net, port, service);

		if (!error)
			return 0;
		listen_close(net->listeners, before);
		net->listeners = before;
		port->number = wanted;
		if (wanted || error != EADDRINUSE || pick == PICKS_MAX)
			return error;
	}
}
