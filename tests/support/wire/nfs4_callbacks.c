#include "tests/support/wire/nfs4_callbacks.h"

#include <arpa/inet.h>
#include <unistd.h>

#include "tests/support/wire/stream.h"

const char *inbox_listen(struct inbox *inbox, const char *address)
{
	struct sockaddr_in own = { .sin_family = AF_INET };

	require(address && inet_pton(AF_INET, address, &own.sin_addr) == 1, "no IPv4 address");
	inbox->listens = true;
	inbox->accepted = -1;
	inbox->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	must(inbox->listener);
	must(bind(inbox->listener, (struct sockaddr *)&own, sizeof(own)));
	must(listen(inbox->listener, SOMAXCONN));
	must(getsockname(inbox->listener, (struct sockaddr *)&own, &(socklen_t){ sizeof(own) }));
	return keep_text("%s.%u.%u", address, ntohs(own.sin_port) >> 8, ntohs(own.sin_port) & 0xff);
}

static struct slot get_sequence(struct xdr *xdr)
{
	require(get_u32(xdr) == OP_CB_SEQUENCE, "a callback does not begin with CB_SEQUENCE");

	struct slot slot = { .session = get_session_id(xdr) };

	slot.seqid = get_u32(xdr);
	slot.number = get_u32(xdr);
	require(slot.number == 0 && get_u32(xdr) == 0, "the daemon uses several callback slots");
	slot.uncached = !get_bool(xdr);
	require(get_u32(xdr) == 0, "a callback refers to calls");
	return slot;
}

static void get_operation(struct xdr *xdr, struct callback4 *callback)
{
	callback->operation = get_u32(xdr);
	if (callback->operation == OP_CB_RECALL) {
		callback->stateid = get_stateid(xdr);
		get_bool(xdr); /* whether the file is about to be emptied */
		callback->file = get_handle(xdr);
		return;
	}
	require(callback->operation == OP_CB_NOTIFY_LOCK, "a callback has operation %u",
		callback->operation);
	callback->file = get_handle(xdr);
	callback->owner.client_id = get_u64(xdr);
	callback->owner.name = get_text(xdr);
}

static void decode(struct callback4 *callback)
{
	struct call *call = &callback->rpc.call;
	struct xdr *xdr = &call->arguments;

	require(call->program == CALLBACK_PROGRAM && call->version == NFS_CB,
		"a callback is for version %u of program %u", call->version, call->program);
	if (call->procedure == CB_COMPOUND) {
		get_opaque(xdr); /* the tag */
		callback->minor = get_u32(xdr);
		require(get_u32(xdr) == CALLBACK_IDENT || callback->minor, "the ident is wrong");
		require(get_u32(xdr) == (callback->minor ? 2 : 1),
			"a callback has other operations");
		if (callback->minor)
			callback->slot = get_sequence(xdr);
		get_operation(xdr, callback);
	}
	get_end(xdr);
}

/* Returns false at the end of the connection. */
static bool take_from(struct inbox *inbox, int socket)
{
	struct callback4 *callback = keep(sizeof(*callback));
	struct callback4 **end = &inbox->unread;

	if (!callback_receive(socket, &callback->rpc))
		return false;
	decode(callback);
	while (*end)
		end = &(*end)->next;
	*end = callback;
	return true;
}

void inbox_collect(struct inbox *inbox, const struct client *connection)
{
	uint32_t start[3]; /* the record mark, the xid and the direction */

	while (stream_receive(connection->socket, start, sizeof(start), MSG_PEEK) ==
		       sizeof(start) &&
	       ntohl(start[2]) == CALL)
		take_from(inbox, connection->socket);
}

static void look_at_port(struct inbox *inbox)
{
	if (stream_has_input(inbox->accepted) && !take_from(inbox, inbox->accepted)) {
		close(inbox->accepted);
		inbox->accepted = -1;
	}
	if (inbox->accepted < 0 && stream_has_input(inbox->listener)) {
		inbox->accepted = accept4(inbox->listener, NULL, NULL, SOCK_CLOEXEC);
		must(inbox->accepted);
	}
}

bool inbox_has_callback(struct inbox *inbox, const struct client *connection)
{
	if (inbox->listens)
		look_at_port(inbox);
	else if (!inbox->unread && rpc_has_input(connection))
		require(take_from(inbox, connection->socket), "the back channel has ended");
	return inbox->unread != NULL;
}

struct callback4 inbox_await(struct inbox *inbox, const struct client *connection)
{
	wait_until(inbox_has_callback(inbox, connection));

	struct callback4 callback = *inbox->unread;

	inbox->unread = callback.next;
	return callback;
}

static void put_sequence_result(struct xdr *xdr, struct slot slot, uint32_t status)
{
	put_u32(xdr, OP_CB_SEQUENCE);
	put_u32(xdr, status);
	if (status != NFS4_OK)
		return;
	put_session_id(xdr, slot.session);
	put_u32(xdr, slot.seqid);
	for (int i = 0; i < 3; i++) /* this slot, the highest, and the highest that is wanted */
		put_u32(xdr, 0);
}

bool inbox_answer(struct inbox *inbox, const struct callback4 *callback, uint32_t status)
{
	bool in_order = !callback->minor || callback->slot.seqid == inbox->seqid + 1;
	struct xdr results = { 0 };

	if (callback->operation) {
		put_u32(&results, in_order ? status : NFS4ERR_SEQ_MISORDERED);
		put_text(&results, "");
		put_u32(&results, callback->minor && in_order ? 2 : 1);
	}
	if (callback->minor)
		put_sequence_result(&results, callback->slot,
				    in_order ? NFS4_OK : NFS4ERR_SEQ_MISORDERED);
	if (callback->operation && in_order) {
		put_u32(&results, callback->operation);
		put_u32(&results, status);
	}
	inbox->seqid += callback->minor && in_order;
	callback_reply(&callback->rpc, results);
	return in_order;
}
