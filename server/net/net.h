/* The sockets and the loops that own them. All of this is called from one thread. */
#pragma once

#include "server/net/pool.h"
#include "server/net/quota.h"
#include "server/net/tls/tls.h"
#include "server/rpc/call.h"
#include "server/rpc/outgoing.h"

struct net;

struct net_port {
	const struct address *addresses;
	size_t address_count;
	bool optional_addresses; /* pass over those that the host lacks, as it may lack IPv6 */
	uint16_t number; /* 0 picks one, which net_listen() then writes here */
	bool tcp;
	bool udp;

	/* Set by net_listen(). */
	bool has_v4;
	bool has_v6;
	struct address failed;
};

/* The program must have called evthread_use_pthreads(). */
struct net *net_new(struct pool *pool, struct net_limits limits);

/* Call it before net_start(). Returns 0, or an errno value with none of its sockets left open. */
int net_listen(struct net *net, struct net_port *port, const struct rpc_service *service);

/*
 * Returns 0, or the errno value that net_listen() would give for TCP. It does not listen, so no
 * client can connect, and it is in no other server's way.
 */
int net_probe(struct net_port *port);

/* Whether the last daemon has handed over a TCP socket for this port. */
bool net_has_inherited(const struct net_port *port);

/*
 * The same for a socket file that any local user may use, unless another server answers there. Its
 * callers appear to come from 127.0.0.1, and root from a reserved port. net_free() removes it.
 */
int net_listen_locally(struct net *net, const char *path, const struct rpc_service *service);

/* Usable until net_free(). Its calls leave between net_start() and net_stop(). */
struct rpc_sender *net_sender(struct net *net);

/*
 * Offers TLS with these keys, or not at all if they are NULL, and takes the caller's reference. No
 * more calls are read from a client whose certificate they do not vouch for. Any thread may call
 * it.
 */
void net_set_tls(struct net *net, struct tls_keys *keys);

/* Sets how long a loop may poll for a client's next call. The default, 0, turns polling off. */
void net_set_busy_poll(struct net *net, unsigned microseconds);

/*
 * Settles the calls that the last daemon left unfinished, on the pool's threads. Call it before
 * net_start(). If a disk hangs it returns after a while, and those calls' retries wait for them.
 */
void net_settle(struct net *net, const struct rpc_service *service);

/* The loops run on the pool's threads, so the pool must have been given its size. */
bool net_start(struct net *net);

/*
 * net_stop() for a machine whose address is about to move, after which no client could be told
 * anything. So connections are closed at once, and calls that are running answer only a retry. The
 * ports ignore all that comes, also beyond net_free(): a client that is refused waits for up to 5
 * seconds, but one that is ignored tries again after 1.
 */
struct silent_port *net_leave(struct net *net);
void net_close_silent_ports(struct silent_port *first);

enum net_reset {
	NET_RESET_SENT,
	NET_RESET_LACKS_ADDRESS,
	NET_RESET_IN_USE, /* by the client's new connection, or by an old one that has yet to end */
};

/*
 * Makes a client drop the connection that it had with another machine at this machine's address.
 * Any one thread may call it, until net_free().
 */
enum net_reset net_reset_half_open(const struct net *net, const struct address *local,
				   const struct address *peer);

/* Bytes that calls and replies hold now. */
size_t net_buffered(const struct net *net);

/* The number of datagrams that the kernel dropped because a receive buffer was full. */
uint64_t net_datagram_overflows(const struct net *net);

/* Takes no more calls, and returns once those that it has taken are answered. */
void net_stop(struct net *net);

/* The same, but it waits only so long, for a process that is about to be replaced. */
void net_stop_within(struct net *net, uint64_t ns);

/* Call it after pool_free(). */
void net_free(struct net *net);
