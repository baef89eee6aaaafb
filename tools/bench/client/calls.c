#include "tools/bench/client/calls.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "tools/bench/common/fail.h"

enum {
	CALL_SECONDS = 600, /* a COMMIT may have gigabytes to write */
	GRACE_SECONDS = 180,
	RETRY_US = 100 * 1000,
};

void calls_fail_to_reach(const struct rpc_socket *sock)
{
	fail("cannot reach the server at %s, port %u, over %s: %s",
	     address_show(&sock->server).text, sock->server.port, sock->tcp ? "TCP" : "UDP",
	     strerror(errno));
}

struct rpc_socket calls_connect(const struct client *client, struct address address)
{
	struct rpc_socket sock = { address, !client->trial->udp,
				   client->target->wants_reserved_port, .fd = -1 };

	if (!rpc_socket_open(&sock))
		calls_fail_to_reach(&sock);
	return sock;
}

static const char *exchange(struct builtin *self, struct connection *connection,
			    const struct request *request, struct response *response)
{
	bool is_first = request->kind == REQUEST_FSINFO || request->kind == REQUEST_EXCHANGE_ID;
	struct reply_header header;
	uint64_t down_since = 0;
	struct message message;
	XDR results;

	nfs_encode_call(self->version, connection->next_xid += IN_FLIGHT_MAX, request, &message);
	while (!rpc_socket_call(&connection->sock, &message,
				is_first ? MOUNT_SECONDS : CALL_SECONDS, &header, &results)) {
		if (is_first || errno == ETIMEDOUT)
			calls_fail_to_reach(&connection->sock);
		rpc_socket_reconnect(&connection->sock, self->client.trial->soft, &down_since);
	}
	if (message_reply_error(&header))
		return message_reply_error(&header);
	nfs_decode_reply(self->version, request, &header, &results, response);
	return NULL;
}

const char *calls_try(struct builtin *self, struct connection *connection, struct request request,
		      struct response *response)
{
	uint64_t start = clock_now();

	request.session = &connection->session;
	for (unsigned tries = 0;; tries++) {
		const char *rejection = exchange(self, connection, &request, response);
		bool in_grace = response->status == NFS4ERR_GRACE;

		if (rejection || !nfs_says_try_later(response->status) ||
		    clock_now() - start >=
			    (in_grace ? GRACE_SECONDS : MOUNT_SECONDS) * NS_PER_SECOND)
			return rejection;
		if (in_grace && !tries)
			log_info("waiting for the end of the server's grace period");
		usleep(RETRY_US);
		fail_if_interrupted();
	}
}

/* The callers cope with a name that is gone, and with a directory that is not empty. */
static bool is_expected(enum request_kind kind, uint32_t status)
{
	return !status || (kind == REQUEST_REMOVE && status == NFS3ERR_NOENT) ||
	       (kind == REQUEST_RMDIR && status == NFS3ERR_NOTEMPTY);
}

void calls_make(struct builtin *self, struct connection *connection, struct request request,
		struct response *response)
{
	const char *rejection = calls_try(self, connection, request, response);

	if (rejection)
		nfs_fail_rejected(self->version, &request, rejection);
	if (!is_expected(request.kind, response->status))
		nfs_fail_status(&request, response->status);
}
