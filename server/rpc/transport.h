/*
 * What a call came through: a connection, or a UDP socket. The network makes it. A protocol that
 * keeps one after its call has ended holds a reference. Any thread may call anything here.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "drc/drc.h"
#include "server/rpc/outgoing.h"

/* The cache treats calls that differ in this as different, so a reply never loses protection. */
enum rpc_protection {
	RPC_UNPROTECTED,
	RPC_ENCRYPTED,
	RPC_ENCRYPTED_AND_CERTIFIED, /* the client has shown a certificate */
};

enum {
	RPC_CERTIFICATE_MAX = 1024 /* bytes of names, with the final NUL */
};

/* The protocol owns the hook, and may free it once it has run or has been removed. */
struct rpc_close_hook {
	LIST_ENTRY(rpc_close_hook) neighbours;
	void (*closed)(struct rpc_close_hook *hook); /* must not block */
};

struct rpc_transport {
	/* Set by the network. */
	struct drc_link *link; /* NULL for UDP. It is valid only while a call is running. */
	enum rpc_protection protection;
	char *certificate; /* NULL, or as rpc_transport_set_certificate() has kept it */
	uint64_t certificate_digest; /* 0 without one */
	void (*free)(struct rpc_transport *transport);

	/* NULL for UDP. Whether TLS can start on this connection now. If not, it logs why. */
	bool (*may_start_tls)(struct rpc_transport *transport);

	/*
	 * Sends a call to the client on this connection, as struct rpc_sender does on a new one. It
	 * is NULL for UDP. The call's addresses and `stream` are not used.
	 */
	void (*send)(struct rpc_transport *transport, const struct rpc_outgoing *call);

	_Atomic unsigned references;
	pthread_mutex_t lock; /* a leaf: guards all below */
	_Atomic bool closed; /* may be read without the lock */
	LIST_HEAD(, rpc_close_hook) hooks;
};

/* For the network, which gets the first reference. The rest must be zeros or set as above. */
void rpc_transport_init(struct rpc_transport *transport);

/* For the network, while no call is running. Each of the certificate's names ends in a newline. */
void rpc_transport_set_certificate(struct rpc_transport *transport, const char *names);

/* For the network, once no more calls are running. Runs the hooks, and drops its reference. */
void rpc_transport_close(struct rpc_transport *transport);

void rpc_transport_hold(struct rpc_transport *transport);
void rpc_transport_release(struct rpc_transport *transport);

/* Both return false if the transport has closed. Its hooks have then run, or are about to. */
bool rpc_transport_add_hook(struct rpc_transport *transport, struct rpc_close_hook *hook);
bool rpc_transport_remove_hook(struct rpc_transport *transport, struct rpc_close_hook *hook);
