#include "tools/bench/client.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/address.h"
#include "server/base/memory.h"
#include "server/rpc/record.h"
#include "server/xdr/rpc.h"
#include "tools/bench/benchmarks.h"

struct client *client_connect(uint16_t port)
{
	struct client *client = must_calloc(1, sizeof(*client));
	struct address address = address_loopback(true, port);
	union socket_address name;
	socklen_t length = address_to_socket(&address, &name);

	client->fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (client->fd < 0 || connect(client->fd, &name.any, length) != 0)
		give_up("cannot connect to the daemon");
	setsockopt(client->fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	client->next_xid = arc4random();
	return client;
}

void client_close(struct client *client)
{
	close(client->fd);
	free(client);
}

void client_send(struct client *client, uint32_t program, uint32_t procedure, xdr_codec *codec,
		 void *args)
{
	static const uint32_t root[5] = { 0 }; /* AUTH_SYS, with no name and no groups */
	struct call_header header = { client->next_xid++,
				      RPC_MSG_VERSION,
				      program,
				      NFS3_VERSION,
				      procedure,
				      .credential = { AUTH_SYS, { root, sizeof(root) } } };
	XDR xdr;

	xdrmem_create(&xdr, (char *)(client->output + 1), CLIENT_MESSAGE_MAX - RECORD_MARK_SIZE,
		      XDR_ENCODE);
	errno = EMSGSIZE;
	if (!xdr_call_start(&xdr, &header) || !xdr_rpc_auth(&xdr, &header.credential) ||
	    !xdr_rpc_auth(&xdr, &header.verifier) || !codec(&xdr, args))
		give_up("cannot encode a call");
	record_mark((uint8_t *)client->output, xdr_getpos(&xdr));

	size_t length = RECORD_MARK_SIZE + (size_t)xdr_getpos(&xdr);

	if (send(client->fd, client->output, length, MSG_NOSIGNAL) != (ssize_t)length)
		give_up("cannot send a call");
}

void client_receive(struct client *client)
{
	char *input = (char *)client->input;

	client->received -= client->taken;
	memmove(input, input + client->taken, client->received);
	client->taken = 0;
	errno = ECONNRESET;

	ssize_t got = recv(client->fd, input + client->received,
			   CLIENT_MESSAGE_MAX - client->received, 0);

	if (got <= 0)
		give_up("cannot receive a reply");
	client->received += (size_t)got;
}

/* The daemon sends each reply as one fragment. */
bool client_take(struct client *client, xdr_codec *codec, void *result)
{
	uint32_t *mark = client->input + client->taken / XDR_UNIT;
	size_t there = client->received - client->taken;
	struct reply_header header = { 0 };
	XDR xdr;

	if (there < RECORD_MARK_SIZE)
		return false;

	uint32_t length = ntohl(*mark) & INT32_MAX;

	if (there - RECORD_MARK_SIZE < length)
		return false;
	xdrmem_create(&xdr, (char *)(mark + 1), length, XDR_DECODE);
	errno = EPROTO;
	if (!xdr_reply_header(&xdr, &header) || header.reply_stat != MSG_ACCEPTED ||
	    header.stat != SUCCESS || !codec(&xdr, result) || *(const uint32_t *)result != NFS3_OK)
		give_up("a call failed");
	client->taken += RECORD_MARK_SIZE + length;
	return true;
}
