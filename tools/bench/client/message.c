#include "tools/bench/client/message.h"

#include <arpa/inet.h>
#include <unistd.h>

#include "server/rpc/record.h"

static struct span own_credential(void)
{
	static uint32_t body[MAX_AUTH_BYTES / XDR_UNIT];
	static uint32_t length;

	if (!length) {
		struct authsys user = { .machine = span_of("shardnfs-bench"),
					.uid = geteuid(),
					.gid = getegid() };
		int groups = getgroups(RPC_GROUPS_MAX, user.groups);
		XDR xdr;

		user.group_count = groups > 0 ? (uint32_t)groups : 0;
		xdrmem_create(&xdr, (char *)body, sizeof(body), XDR_ENCODE);
		xdr_authsys(&xdr, &user);
		length = xdr_getpos(&xdr);
	}
	return (struct span){ body, length };
}

void message_begin(struct message *message, XDR *xdr, uint32_t xid, struct procedure procedure)
{
	struct call_header header = { xid,
				      RPC_MSG_VERSION,
				      procedure.program,
				      procedure.version,
				      procedure.number,
				      .credential = { AUTH_SYS, own_credential() } };

	message->data = NULL;
	message->data_length = 0;
	xdrmem_create(xdr, (char *)(message->head + 1), MESSAGE_HEAD_MAX - RECORD_MARK_SIZE,
		      XDR_ENCODE);
	xdr_call_start(xdr, &header);
	xdr_rpc_auth(xdr, &header.credential);
	xdr_rpc_auth(xdr, &header.verifier);
}

void message_end(struct message *message, XDR *xdr)
{
	message->head_length = RECORD_MARK_SIZE + xdr_getpos(xdr);
	message->data_position = message->head_length;
	record_mark((uint8_t *)message->head, xdr_getpos(xdr));
}

void message_attach(struct message *message, uint32_t position, const void *data, uint32_t length)
{
	message->data = data;
	message->data_length = length;
	message->data_position = RECORD_MARK_SIZE + position;
	message->head[message->data_position / XDR_UNIT - 1] = htonl(length);
	record_mark((uint8_t *)message->head,
		    message->head_length - RECORD_MARK_SIZE + xdr_padded(length));
}

const char *message_reply_error(const struct reply_header *header)
{
	if (header->reply_stat != MSG_ACCEPTED)
		return "it refuses the caller's credentials or port";
	if (header->stat == PROG_UNAVAIL || header->stat == PROG_MISMATCH)
		return "it does not serve that program or version";
	return header->stat == SUCCESS ? NULL : "it answers with an RPC error";
}
