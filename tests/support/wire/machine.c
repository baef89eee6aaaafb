#include "tests/support/wire/machine.h"

#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/wire/nlm.h"
#include "tests/support/wire/stream.h"
#include "tests/support/wire/wire.h"

enum {
	NLM_PORT = 4045,
	NSM_PORT = 4046,
	CALL_MAX = 8192,
};

struct machine *machine_new(const char *name, struct route route)
{
	struct machine *machine = keep(sizeof(*machine));

	*machine = (struct machine){ dial(route), name, NLM_V4, .state = 1 };
	return machine;
}

void machine_reconnect(struct machine *machine)
{
	rpc_reset(&machine->client);
	machine->client = rpc_connect(machine->client.route);
}

static void watch(struct machine *machine, int socket)
{
	must(socket);
	require(machine->socket_count < MACHINE_SOCKETS_MAX, "the daemon connects too often");
	machine->sockets[machine->socket_count++] = (struct pollfd){ socket, .events = POLLIN };
}

void machine_listen_at(struct machine *machine, uint16_t port, int type)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };
	struct addrinfo *own;

	ck_assert(!getaddrinfo(machine->client.route.from, keep_text("%u", port), &hints, &own));

	int listener = socket(own->ai_family, type | SOCK_CLOEXEC, 0);

	watch(machine, listener);
	must(bind(listener, own->ai_addr, own->ai_addrlen));
	if (type == SOCK_STREAM)
		must(listen(listener, MACHINE_SOCKETS_MAX));
	freeaddrinfo(own);
}

void machine_listen(struct machine *machine)
{
	static const uint16_t ports[] = { PMAP_PORT, NLM_PORT, NSM_PORT };

	for (int i = 0; i < COUNT_OF(ports); i++) {
		machine_listen_at(machine, ports[i], SOCK_STREAM);
		machine_listen_at(machine, ports[i], SOCK_DGRAM);
	}
}

static int option_of(int socket, int name)
{
	int value;

	must(getsockopt(socket, SOL_SOCKET, name, &value, &(socklen_t){ sizeof(value) }));
	return value;
}

static uint16_t port_of(int socket)
{
	struct sockaddr_in6 own = { 0 };

	must(getsockname(socket, (struct sockaddr *)&own, &(socklen_t){ sizeof(own) }));
	return ntohs(own.sin6_port);
}

static uint16_t port_for(uint32_t program)
{
	return program == NLM_PROGRAM ? NLM_PORT : program == NSM_PROGRAM ? NSM_PORT : PMAP_PORT;
}

/* Returns an empty message at the end of a connection. */
static struct xdr receive(struct callback *callback)
{
	struct sockaddr *sender = (struct sockaddr *)&callback->sender;
	socklen_t length = sizeof(callback->sender);
	struct xdr message = { .bytes = keep(CALL_MAX) };
	uint32_t mark;
	ssize_t got;

	if (callback->udp) {
		got = recvfrom(callback->socket, message.bytes, CALL_MAX, 0, sender, &length);
	} else {
		if (stream_receive(callback->socket, &mark, sizeof(mark), 0) <= 0)
			return message;
		mark = ntohl(mark) ^ LAST_FRAGMENT;
		require(mark <= CALL_MAX, "a call is in pieces, or too long");
		must(getpeername(callback->socket, sender, &length));
		got = stream_receive(callback->socket, message.bytes, mark, 0);
	}
	must(got);
	message.length = (size_t)got;
	getnameinfo(sender, length, callback->from, sizeof(callback->from), NULL, 0,
		    NI_NUMERICHOST);
	callback->from_port = ntohs(callback->sender.sin6_port);
	return message;
}

static struct call decode(struct xdr message)
{
	struct call call = { .xid = get_u32(&message) };

	require(get_u32(&message) == CALL, "the message is no call");
	require(get_u32(&message) == RPC_MSG_VERSION, "the call is of another RPC version");
	call.program = get_u32(&message);
	call.version = get_u32(&message);
	call.procedure = get_u32(&message);
	require(get_u32(&message) == AUTH_UNIX, "the credential is not AUTH_SYS");
	get_opaque(&message);
	require(get_u32(&message) == AUTH_NONE, "the verifier is not AUTH_NONE");
	get_opaque(&message);
	call.arguments = message;
	return call;
}

bool callback_receive(int socket, struct callback *callback)
{
	*callback = (struct callback){ .udp = option_of(socket, SO_TYPE) == SOCK_DGRAM,
				       .socket = socket };

	struct xdr message = receive(callback);

	if (message.length)
		callback->call = decode(message);
	return message.length > 0;
}

/* The daemon may have stopped waiting by now, so a failed send does not fail the test. */
void callback_reply(const struct callback *callback, struct xdr results)
{
	const uint32_t header[] = {
		callback->call.xid, REPLY, MSG_ACCEPTED, AUTH_NONE, 0, SUCCESS
	};
	struct xdr reply = { 0 };

	if (!callback->udp)
		put_u32(&reply, LAST_FRAGMENT | (uint32_t)(sizeof(header) + results.length));
	for (int i = 0; i < COUNT_OF(header); i++)
		put_u32(&reply, header[i]);
	put_bytes(&reply, results.bytes, results.length);
	if (callback->udp)
		sendto(callback->socket, reply.bytes, reply.length, MSG_NOSIGNAL,
		       (const struct sockaddr *)&callback->sender, sizeof(callback->sender));
	else
		stream_send(callback->socket, reply.bytes, reply.length);
}

/* For IPv6 the reply names some other address, as a client behind NAT would. */
static void answer_portmap_query(const struct machine *machine, struct callback *question)
{
	struct xdr *arguments = &question->call.arguments;
	uint32_t port = machine->unregistered ? 0 : port_for(get_u32(arguments));
	struct xdr answer = { 0 };

	get_u32(arguments);
	require(question->call.procedure == PMAP2_GETPORT, "the portmapper is asked for no port");
	if (question->call.version == PMAP_V2) {
		require(!port || get_u32(arguments) == (question->udp ? IPPROTO_UDP : IPPROTO_TCP),
			"the port of another transport is asked for");
		put_u32(&answer, port);
	} else {
		require(!port || !strcmp(get_text(arguments), question->udp ? "udp6" : "tcp6"),
			"the address of another transport is asked for");
		put_text(&answer, port ? keep_text("::1.%u.%u", port >> 8, port & 0xff) : "");
	}
	callback_reply(question, answer);
}

/* Handles input on one socket. Returns true if it was a call that the test should see. */
static bool handle_input(struct machine *machine, int index, struct callback *callback)
{
	int socket = machine->sockets[index].fd;

	if (option_of(socket, SO_ACCEPTCONN)) {
		watch(machine, accept4(socket, NULL, NULL, SOCK_CLOEXEC));
		return false;
	}
	if (!callback_receive(socket, callback)) {
		close(socket);
		machine->sockets[index] = machine->sockets[--machine->socket_count];
		return false;
	}
	require(port_of(socket) == port_for(callback->call.program), "a call came to a wrong port");
	if (callback->call.program != PMAP_PROGRAM)
		return true;
	answer_portmap_query(machine, callback);
	return machine->unregistered;
}

struct callback machine_await(struct machine *machine, uint32_t program, uint32_t procedure)
{
	struct callback callback = { 0 };

	for (bool found = false; !found;) {
		int index = 0;

		require(poll(machine->sockets, machine->socket_count, TIMEOUT_SECONDS * 1000) > 0,
			"%s was not called", machine->name);
		while (!machine->sockets[index].revents)
			index++;
		found = handle_input(machine, index, &callback);
	}
	require(callback.call.program == program && callback.call.procedure == procedure,
		"%s got procedure %u of %u instead of %u of %u", machine->name,
		callback.call.procedure, callback.call.program, procedure, program);
	return callback;
}

bool machine_is_called(struct machine *machine)
{
	return poll(machine->sockets, machine->socket_count, 0) > 0;
}
