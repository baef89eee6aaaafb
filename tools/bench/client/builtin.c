/* The built-in client: mounting, and the synchronous calls before and after a run. */
#include "tools/bench/client/builtin.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/bench/client/engine.h"
#include "tools/bench/common/fail.h"

enum {
	MOUNT_SECONDS = 10,
	CALL_SECONDS = 600, /* a COMMIT may have gigabytes to write */
	DATAGRAM_TRANSFER_MAX = 60 * 1024,
	LISTING_SIZE = 8192,
	REMOVAL_TRIES = 20,
};

static struct builtin *self_of(struct client *client)
{
	return (struct builtin *)client;
}

static void __attribute__((noreturn)) fail_to_reach(const struct rpc_socket *sock)
{
	fail("cannot reach the server at %s, port %u, over %s: %s",
	     address_show(&sock->server).text, sock->server.port, sock->tcp ? "TCP" : "UDP",
	     strerror(errno));
}

static struct rpc_socket connect_to(const struct client *client, struct address address)
{
	struct rpc_socket sock = { address, !client->trial->udp,
				   client->target->wants_reserved_port, .fd = -1 };

	if (!rpc_socket_open(&sock))
		fail_to_reach(&sock);
	return sock;
}

static struct procedure mount_procedure(const struct builtin *self, uint32_t number)
{
	return (struct procedure){ MOUNT_PROGRAM, self->version == 2 ? 1 : 3, number };
}

static void read_root(struct builtin *self, XDR *results)
{
	struct mountres3 res = { 0 };
	struct fhstatus old = { 0 };

	if (self->version == 2 ? !xdr_fhstatus(results, &old) : !xdr_mountres3(results, &res))
		fail("the server's reply to MNT does not decode");
	if (old.status || res.status)
		fail("the server refuses to mount %s: %s", self->client.target->export_path,
		     nfs_status_text(old.status | res.status));
	self->root = res.handle;
	if (self->version == 2) {
		self->root.length = NFS2_FHSIZE;
		memcpy(self->root.data, old.handle.data, NFS2_FHSIZE);
	}
}

/* Returns NULL, or why the call was rejected. */
static const char *call_mountd(struct builtin *self, uint32_t number)
{
	struct rpc_socket sock = connect_to(&self->client, self->mountd);
	struct reply_header header;
	struct message message;
	XDR xdr;

	message_begin(&message, &xdr, arc4random(), mount_procedure(self, number));
	xdr_dirpath(&xdr, &(struct dirpath){ span_of(self->client.target->export_path) });
	message_end(&message, &xdr);
	if (!rpc_socket_call(&sock, &message, MOUNT_SECONDS, &header, &xdr))
		fail_to_reach(&sock);
	if (number == MOUNT_MNT && !message_reply_error(&header))
		read_root(self, &xdr);
	rpc_socket_close(&sock);
	return message_reply_error(&header);
}

static void exchange(struct builtin *self, struct connection *connection,
		     const struct request *request, struct reply_header *header, XDR *results)
{
	bool is_first = request->kind == REQUEST_FSINFO;
	uint64_t down_since = 0;
	struct message message;

	nfs_encode_call(self->version, connection->next_xid += IN_FLIGHT_MAX, request, &message);
	while (!rpc_socket_call(&connection->sock, &message,
				is_first ? MOUNT_SECONDS : CALL_SECONDS, header, results)) {
		if (is_first || errno == ETIMEDOUT)
			fail_to_reach(&connection->sock);
		rpc_socket_reconnect(&connection->sock, self->client.trial->soft, &down_since);
	}
}

/* remove_directory() and open_file() cope with a name that is gone or a directory not empty. */
static bool is_expected(enum request_kind kind, uint32_t status)
{
	return !status || (kind == REQUEST_REMOVE && status == NFS3ERR_NOENT) ||
	       (kind == REQUEST_RMDIR && status == NFS3ERR_NOTEMPTY);
}

static void call_into(struct builtin *self, struct request request, struct response *response)
{
	struct reply_header header;
	XDR results;

	exchange(self, self->connections, &request, &header, &results);
	nfs_decode_reply(self->version, &request, &header, &results, response);
	if (!is_expected(request.kind, response->status))
		nfs_fail_status(&request, response->status);
}

static struct response call(struct builtin *self, enum request_kind kind,
			    const struct nfs_fh3 *handle, const char *name)
{
	struct response response = { 0 };

	call_into(self, (struct request){ kind, handle, .name = name }, &response);
	return response;
}

static bool negotiate_size(const struct builtin *self, bool writing, uint32_t max, uint32_t *size,
			   char why[REASON_SIZE])
{
	const struct trial *trial = self->client.trial;
	uint64_t requested = trial_transfer(trial, writing);
	uint32_t limit = trial->udp ? DATAGRAM_TRANSFER_MAX : TRANSFER_MAX;

	if (max < limit)
		limit = max;
	*size = requested < limit ? (uint32_t)requested : limit;
	if (limit && (requested == AUTO || requested <= limit ||
		      !(writing ? workload_writes : workload_reads)(trial)))
		return true;
	snprintf(why, REASON_SIZE, "NFSv%u over %s carries at most %s here", self->version,
		 trial->udp ? "UDP" : "TCP",
		 parameter_show(&parameters[INDEX_OF(size)], limit).text);
	return false;
}

static bool negotiate_sizes(struct builtin *self, char why[REASON_SIZE])
{
	struct request request = { REQUEST_FSINFO, .handle = &self->root };
	struct response response = { 0 };
	struct reply_header header;
	XDR results;

	exchange(self, self->connections, &request, &header, &results);
	if (message_reply_error(&header)) {
		snprintf(why, REASON_SIZE, "the server takes no NFSv%u: %s", self->version,
			 message_reply_error(&header));
		return false;
	}
	nfs_decode_reply(self->version, &request, &header, &results, &response);
	if (response.status)
		nfs_fail_status(&request, response.status);
	return negotiate_size(self, false, response.read_max, &self->rsize, why) &&
	       negotiate_size(self, true, response.write_max, &self->wsize, why);
}

static void release(struct builtin *self)
{
	for (unsigned i = 0; i < self->client.trial->connections; i++)
		rpc_socket_close(&self->connections[i].sock);
	free(self);
}

static bool attach(struct builtin *self, char why[REASON_SIZE])
{
	const struct client *client = &self->client;
	bool tcp = !client->trial->udp;
	struct address nfsd;

	if (!target_locate(client->target, mount_procedure(self, 0), tcp, &self->mountd, why) ||
	    !target_locate(client->target, (struct procedure){ NFS_PROGRAM, self->version, 0 }, tcp,
			   &nfsd, why))
		return false;

	const char *refusal = call_mountd(self, MOUNT_MNT);

	if (refusal) {
		snprintf(why, REASON_SIZE, "no mount for NFSv%u on port %u: %s (see mountport=N)",
			 self->version, self->mountd.port, refusal);
		return false;
	}
	for (unsigned i = 0; i < client->trial->connections; i++)
		self->connections[i] =
			(struct connection){ connect_to(client, nfsd),
					     .next_xid = arc4random() * IN_FLIGHT_MAX };
	if (negotiate_sizes(self, why))
		return true;
	call_mountd(self, MOUNT_UMNT);
	return false;
}

static struct client *mount(const struct target *target, const struct trial *trial,
			    char why[REASON_SIZE])
{
	struct builtin *self =
		must_calloc(1, sizeof(*self) + trial->connections * sizeof(struct connection));

	self->client = (struct client){ &builtin_client, target, trial };
	self->version = (unsigned)trial->version;
	for (unsigned i = 0; i < trial->connections; i++)
		self->connections[i].sock.fd = -1;
	if (attach(self, why))
		return &self->client;
	release(self);
	return NULL;
}

static void unmount(struct client *client)
{
	call_mountd(self_of(client), MOUNT_UMNT);
	release(self_of(client));
}

static uint64_t free_bytes(struct client *client)
{
	return call(self_of(client), REQUEST_FSSTAT, &self_of(client)->root, NULL).free_bytes;
}

static void enter_directory(struct client *client, bool is_new)
{
	struct builtin *self = self_of(client);

	self->directory = call(self, is_new ? REQUEST_MKDIR : REQUEST_LOOKUP, &self->root,
			       client->target->directory)
				  .handle;
}

struct page {
	char names[LISTING_SIZE / 16][NAME_SIZE];
	size_t count;
};

static void take_name(void *context, struct span name)
{
	struct page *page = context;
	char *text = page->names[page->count];

	if (page->count < COUNT_OF(page->names) - 1 && span_to_text(name, text, NAME_SIZE) &&
	    strcmp(text, ".") != 0 && strcmp(text, "..") != 0)
		page->count++;
}

static void empty_directory(struct builtin *self)
{
	struct page page;

	do {
		page.count = 0;
		call_into(self,
			  (struct request){ REQUEST_READDIR, &self->directory,
					    .length = LISTING_SIZE },
			  &(struct response){ .take_name = take_name, .context = &page });
		for (size_t i = 0; i < page.count; i++)
			call(self, REQUEST_REMOVE, &self->directory, page.names[i]);
	} while (page.count);
}

/* It tries again, as the server may still be running the CREATEs of an interrupted run. */
static void remove_directory(struct client *client)
{
	struct builtin *self = self_of(client);

	for (int tries = 0; tries < REMOVAL_TRIES; tries++) {
		empty_directory(self);
		if (!call(self, REQUEST_RMDIR, &self->root, client->target->directory).status)
			return;
	}
	fail("RMDIR of %s failed: %s", client->target->directory, strerror(ENOTEMPTY));
}

static void open_file(struct client *client, unsigned connection, const char *name, bool recreate)
{
	struct builtin *self = self_of(client);

	if (recreate)
		call(self, REQUEST_REMOVE, &self->directory, name);
	self->connections[connection].file =
		call(self, recreate ? REQUEST_CREATE : REQUEST_LOOKUP, &self->directory, name)
			.handle;
}

static void commit(struct client *client)
{
	struct builtin *self = self_of(client);

	for (struct connection *each = self->connections;
	     each < self->connections + client->trial->connections; each++) {
		if (each->has_unstable_data)
			engine_check_verifier(
				each, call(self, REQUEST_COMMIT, &each->file, NULL).verifier);
		each->has_unstable_data = false;
	}
}

const struct client_operations builtin_client = {
	.mount = mount,
	.unmount = unmount,
	.free_bytes = free_bytes,
	.enter_directory = enter_directory,
	.remove_directory = remove_directory,
	.open = open_file,
	.run = engine_run,
	.commit = commit,
};
