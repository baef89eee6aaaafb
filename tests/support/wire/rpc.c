#include "tests/support/wire/rpc.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

#include "tests/support/wire/basics.h"
#include "tests/support/wire/stream.h"

enum {
	REPLY_MAX = 64 << 20
};

typedef int attach_function(int socket, const struct sockaddr *address, socklen_t length);

/* Binds or connects. */
static int attach(attach_function *how, int socket, const char *address, uint16_t port)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };
	struct addrinfo *found;

	require(getaddrinfo(address, keep_text("%u", port), &hints, &found) == 0,
		"%s is no address", address);

	int result = how(socket, found->ai_addr, found->ai_addrlen);

	freeaddrinfo(found);
	return result;
}

static uint16_t source_port(int socket)
{
	struct sockaddr_in6 address = { 0 }; /* IPv4 has its port in the same place */
	socklen_t length = sizeof(address);

	must(getsockname(socket, (struct sockaddr *)&address, &length));
	return ntohs(address.sin6_port);
}

static struct client open_client(struct route route)
{
	struct timeval timeout = { .tv_sec = TIMEOUT_SECONDS };
	int on = 1;

	if (!route.to)
		route.to = "127.0.0.1";

	bool ipv6 = strchr(route.to, ':');
	const char *any = ipv6 ? "::" : "0.0.0.0";
	int own = socket(ipv6 ? AF_INET6 : AF_INET,
			 (route.udp ? SOCK_DGRAM : SOCK_STREAM) | SOCK_CLOEXEC, 0);

	must(own);
	must(setsockopt(own, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)));
	must(setsockopt(own, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)));
	if (!route.udp)
		must(setsockopt(own, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
	if (route.from_port)
		must(setsockopt(own, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	must(attach(bind, own, route.from ? route.from : any, route.from_port));
	route.from_port = source_port(own);
	return (struct client){ .socket = own, .route = route };
}

struct client rpc_connect(struct route route)
{
	struct client client = open_client(route);

	must(attach(connect, client.socket, client.route.to, route.port));
	if (route.upgrade)
		route.upgrade->start(route.upgrade, &client);
	return client;
}

bool rpc_try_connect(struct route route, struct client *client)
{
	*client = open_client(route);
	if (attach(connect, client->socket, client->route.to, route.port) != 0) {
		rpc_close(client);
		return false;
	}
	if (route.upgrade)
		route.upgrade->start(route.upgrade, client);
	return true;
}

/* A closed UDP port shows only when something is sent to it. */
bool rpc_can_connect(struct route route)
{
	struct client client = open_client(route);
	bool open = attach(connect, client.socket, client.route.to, route.port) == 0;
	char byte;

	if (open && route.udp) {
		rpc_send(&client, rpc_call(NFS_PROGRAM, NFS_V3, NFS3_NULL));
		open = recv(client.socket, &byte, 1, 0) > 0;
	}
	rpc_close(&client);
	return open;
}

void rpc_close(struct client *client)
{
	must(stream_close(client->socket));
	client->socket = -1;
}

void rpc_reset(struct client *client)
{
	struct linger at_once = { .l_onoff = 1 };

	must(setsockopt(client->socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once)));
	rpc_close(client);
}

struct call rpc_call(uint32_t program, uint32_t version, uint32_t procedure)
{
	static uint32_t last_xid = 0xa0000000;

	return (struct call){
		.xid = ++last_xid, .program = program, .version = version, .procedure = procedure
	};
}

static void put_credential(struct xdr *message, const struct identity *identity)
{
	struct xdr body = { 0 };

	if (!identity->anonymous) {
		put_u32(&body, identity->stamp);
		put_text(&body, "client");
		put_u32(&body, identity->uid);
		put_u32(&body, identity->gid);
		put_u32(&body, identity->group_count);
		for (uint32_t i = 0; i < identity->group_count; i++)
			put_u32(&body, identity->groups[i]);
	}
	put_u32(message, identity->anonymous ? AUTH_NONE : AUTH_UNIX);
	put_opaque(message, body.bytes, body.length);
}

struct xdr rpc_begin_message(struct call call)
{
	struct xdr message = { 0 };

	put_u32(&message, call.xid);
	put_u32(&message, CALL);
	put_u32(&message, RPC_MSG_VERSION);
	put_u32(&message, call.program);
	put_u32(&message, call.version);
	put_u32(&message, call.procedure);
	return message;
}

struct xdr rpc_encode(const struct identity *identity, struct call call)
{
	if (identity->flavor)
		return identity->flavor->encode(identity->flavor, call);

	struct xdr message = rpc_begin_message(call);

	put_credential(&message, identity);
	put_u32(&message, AUTH_NONE);
	put_text(&message, "");
	put_bytes(&message, call.arguments.bytes, call.arguments.length);
	return message;
}

void rpc_send_bytes(const struct client *client, const void *bytes, size_t length)
{
	require(stream_send(client->socket, bytes, length) == (ssize_t)length,
		"cannot send %zu bytes: %s", length, last_error());
}

struct xdr rpc_frame(const struct client *client, struct xdr message)
{
	struct xdr record = { 0 };

	if (!client->route.udp)
		put_u32(&record, LAST_FRAGMENT | (uint32_t)message.length);
	put_bytes(&record, message.bytes, message.length);
	return record;
}

void rpc_send_message(const struct client *client, struct xdr message)
{
	struct xdr record = rpc_frame(client, message);

	rpc_send_bytes(client, record.bytes, record.length);
}

void rpc_send(const struct client *client, struct call call)
{
	rpc_send_message(client, rpc_encode(&client->identity, call));
}

static bool receive_bytes(const struct client *client, size_t length, struct xdr *got)
{
	require(length <= REPLY_MAX, "a reply claims %zu bytes", length);
	*got = (struct xdr){ .bytes = keep(length), .length = length };
	errno = 0;
	return stream_receive(client->socket, got->bytes, length, 0) == (ssize_t)length;
}

static bool receive_datagram(const struct client *client, struct xdr *datagram)
{
	ssize_t length = recv(client->socket, NULL, 0, MSG_PEEK | MSG_TRUNC);

	return length >= 0 && receive_bytes(client, (size_t)length, datagram);
}

static bool receive_record(const struct client *client, struct xdr *record)
{
	struct xdr header;
	struct xdr fragment;
	uint32_t mark;

	do {
		if (!receive_bytes(client, sizeof(mark), &header))
			return false;
		mark = get_u32(&header);
		if (!receive_bytes(client, mark & ~LAST_FRAGMENT, &fragment))
			return false;
		if (record->length)
			put_bytes(record, fragment.bytes, fragment.length);
		else
			*record = fragment;
	} while (!(mark & LAST_FRAGMENT));
	return true;
}

bool rpc_try_receive_raw(const struct client *client, struct reply *reply)
{
	struct xdr message = { 0 };

	if (!(client->route.udp ? receive_datagram : receive_record)(client, &message))
		return false;
	reply->xid = get_u32(&message);
	require(get_u32(&message) == REPLY, "the message is no reply");
	reply->denied = get_bool(&message);
	if (!reply->denied) {
		reply->verifier_flavor = get_u32(&message);
		reply->verifier = get_opaque(&message);
	}
	reply->status = get_u32(&message);
	reply->message = message;
	return true;
}

bool rpc_try_receive(const struct client *client, struct reply *reply)
{
	struct flavor *flavor = client->identity.flavor;

	if (!rpc_try_receive_raw(client, reply))
		return false;
	if (reply->denied)
		return true;
	if (flavor)
		flavor->unwrap(flavor, reply);
	else
		require(reply->verifier_flavor == AUTH_NONE, "the verifier is not AUTH_NONE");
	return true;
}

struct reply rpc_receive(const struct client *client)
{
	struct reply reply = { 0 };

	require(rpc_try_receive(client, &reply), "no reply: %s",
		errno ? last_error() : "the connection ended or stalled");
	return reply;
}

struct reply rpc_ask(const struct client *client, struct call call)
{
	rpc_send(client, call);

	struct reply reply = rpc_receive(client);

	require(reply.xid == call.xid, "a reply to %#x came instead of %#x", reply.xid, call.xid);
	return reply;
}

struct xdr rpc_results(struct reply reply)
{
	require(!reply.denied && reply.status == SUCCESS, "the call was %s with RPC status %u",
		reply.denied ? "denied" : "accepted", reply.status);
	return reply.message;
}

uint32_t rpc_auth_error(struct reply reply)
{
	require(reply.denied && reply.status == AUTH_ERROR, "the credential was not refused");

	uint32_t reason = get_u32(&reply.message);

	get_end(&reply.message);
	return reason;
}

void rpc_ping(const struct client *client)
{
	struct xdr results = rpc_results(rpc_ask(client, rpc_call(NFS_PROGRAM, NFS_V3, NFS3_NULL)));

	get_end(&results);
}

bool rpc_has_input(const struct client *client)
{
	return stream_has_input(client->socket);
}

void rpc_await_close(const struct client *client)
{
	char byte;
	ssize_t count = stream_receive(client->socket, &byte, 1, 0);

	require(count <= 0, "a reply came instead of the connection's end");
	require(count == 0 || errno == ECONNRESET, "the connection stays open: %s", last_error());
}
