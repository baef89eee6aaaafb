/*
 * A client machine, at an address of its own on loopback. It has a portmapper, a lock manager and a
 * status monitor for the daemon to call, which answer only while the test waits for such a call.
 */
#pragma once

#include <netinet/in.h>
#include <poll.h>

#include "tests/support/wire/rpc.h"

enum {
	MACHINE_SOCKETS_MAX = 32
};

struct machine {
	struct client client;
	const char *name; /* these three go into its lock calls, and may be changed */
	uint32_t version;
	uint32_t state;
	bool unregistered; /* its portmapper knows no program */
	struct pollfd sockets[MACHINE_SOCKETS_MAX];
	int socket_count;
};

/* A call from the daemon. */
struct callback {
	struct call call;
	char from[INET6_ADDRSTRLEN];
	uint16_t from_port;
	bool udp;
	int socket;
	struct sockaddr_in6 sender; /* or the shorter IPv4 form */
};

/* Connects from route.from, as root, in NLM version 4. Nothing listens there yet. */
struct machine *machine_new(const char *name, struct route route);

/* Listens on all of the machine's ports and transports, or on just one. */
void machine_listen(struct machine *machine);
void machine_listen_at(struct machine *machine, uint16_t port, int type);

/* Connects again after the daemon has restarted. */
void machine_reconnect(struct machine *machine);

/*
 * Waits for the daemon's next call, ignoring portmapper queries, and asserts that it is this one.
 */
struct callback machine_await(struct machine *machine, uint32_t program, uint32_t procedure);

/* Whether the daemon has sent it anything that it has not read. */
bool machine_is_called(struct machine *machine);

/* Reads the next call from a socket. Returns false at the end of a connection. */
bool callback_receive(int socket, struct callback *callback);

void callback_reply(const struct callback *callback, struct xdr results);
