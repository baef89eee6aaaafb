/* An ONC RPC client (RFC 5531) that sends exactly what it is told, and never sends it again. */
#pragma once

#include "tests/support/wire/numbers.h"
#include "tests/support/wire/xdr.h"

#define LAST_FRAGMENT 0x80000000U

struct client;
struct call;
struct reply;

/* What a new connection does before its first call, such as starting TLS. See secure/tls.h. */
struct upgrade {
	void (*start)(const struct upgrade *upgrade, const struct client *client);
};

/* A flavor that signs or wraps calls and replies. See secure/gss.h. */
struct flavor {
	struct xdr (*encode)(struct flavor *flavor, struct call call);

	/* Checks an accepted reply, and leaves its message as it would be under AUTH_SYS. */
	void (*unwrap)(struct flavor *flavor, struct reply *reply);
};

struct route {
	const char *to; /* IPv4 or IPv6; NULL means 127.0.0.1 */
	const char *from; /* NULL lets the kernel choose */
	uint16_t port;
	uint16_t from_port; /* 0 lets the kernel choose one that is not reserved */
	bool udp;
	const struct upgrade *upgrade; /* or NULL */
};

/* All zero is root, with AUTH_SYS. */
struct identity {
	bool anonymous; /* AUTH_NONE */
	uint32_t stamp;
	uint32_t uid;
	uint32_t gid;
	uint32_t group_count;
	uint32_t groups[17]; /* one more than is legal */
	struct flavor *flavor; /* if not NULL, it replaces all of the above */
};

struct client {
	int socket;
	struct route route; /* with the source port filled in */
	struct identity identity; /* may be changed between calls */
};

struct call {
	uint32_t xid; /* each new call gets its own; sending one twice is a retransmission */
	uint32_t program;
	uint32_t version;
	uint32_t procedure;
	struct xdr arguments;
};

struct reply {
	uint32_t xid;
	bool denied;
	uint32_t status; /* accept_stat, or reject_stat if denied */
	uint32_t verifier_flavor; /* these two if it was not denied */
	struct xdr verifier;
	struct xdr message; /* all of it, positioned after the status */
};

/* A UDP client receives replies only from the address and port that it calls. */
struct client rpc_connect(struct route route);
bool rpc_can_connect(struct route route);
void rpc_close(struct client *client);

/* Closes with a TCP reset, which also frees the source port at once. */
void rpc_reset(struct client *client);

/* A call with no arguments yet. */
struct call rpc_call(uint32_t program, uint32_t version, uint32_t procedure);

void rpc_send(const struct client *client, struct call call);
struct reply rpc_receive(const struct client *client);

/* For a server that may be gone. After a failed rpc_try_connect() there is nothing to close. */
bool rpc_try_connect(struct route route, struct client *client);
bool rpc_try_receive(const struct client *client, struct reply *reply);

/* Sends, and receives the reply, which has to be the next one. */
struct reply rpc_ask(const struct client *client, struct call call);

/* Asserts that the call was accepted and ran, and returns its results. */
struct xdr rpc_results(struct reply reply);

/* Asserts that NULL of NFSv3 is answered, and that no other reply comes before it. */
void rpc_ping(const struct client *client);

/* Whether a reply, or the end of the connection, can be read now. */
bool rpc_has_input(const struct client *client);

/* Asserts that the server closes the connection with no further reply. */
void rpc_await_close(const struct client *client);

/* The steps of rpc_send(), for tests that send something malformed. */
struct xdr rpc_encode(const struct identity *identity, struct call call);
struct xdr rpc_begin_message(struct call call); /* all that comes before the credential */
struct xdr rpc_frame(const struct client *client, struct xdr message);
void rpc_send_message(const struct client *client, struct xdr message);
void rpc_send_bytes(const struct client *client, const void *bytes, size_t length);

/* rpc_try_receive(), but with any verifier, and with nothing checked or unwrapped. */
bool rpc_try_receive_raw(const struct client *client, struct reply *reply);

/* Asserts that the credential was refused, and returns the auth_stat. */
uint32_t rpc_auth_error(struct reply reply);
