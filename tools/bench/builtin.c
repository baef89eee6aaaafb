/* Mounting, and the calls that are made one at a time around a run. */
#include "tools/bench/builtin.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/bench/fail.h"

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

static void __attribute__((noreturn)) fail_to_reach(const struct link *link)
{
	fail("cannot reach the server at %s, port %u, over %s: %s",
	     address_show(&link->server).text, link->server.port, link->stream ? "TCP" : "UDP",
	     strerror(errno));
}

static struct link link_to(const struct client *client, struct address address)
{
	struct link link = { address, !client->trial->udp, client->site->wants_reserved_port,
			     .fd = -1 };

	if (!link_open(&link))
		fail_to_reach(&link);
	return link;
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
		fail("the server refuses to mount %s: %s", self->client.site->export_path,
		     status_text(old.status | res.status));
	self->root = res.handle;
	if (self->version == 2) {
		self->root.length = NFS2_FHSIZE;
		memcpy(self->root.data, old.handle.data, NFS2_FHSIZE);
	}
}

/* NULL, or why the call did not run. */
static const char *ask_mountd(struct builtin *self, uint32_t number)
{
	struct link link = link_to(&self->client, self->mountd);
	struct reply_header header;
	struct message message;
	XDR xdr;

	message_begin(&message, &xdr, arc4random(), mount_procedure(self, number));
	xdr_dirpath(&xdr, &(struct dirpath){ span_of(self->client.site->export_path) });
	message_end(&message, &xdr);
	if (!link_ask(&link, &message, MOUNT_SECONDS, &header, &xdr))
		fail_to_reach(&link);
	if (number == MOUNT_MNT && !reply_refusal(&header))
		read_root(self, &xdr);
	link_close(&link);
	return reply_refusal(&header);
}

static void exchange(struct builtin *self, struct connection *connection,
		     const struct request *request, struct reply_header *header, XDR *results)
{
	bool is_first = request->kind == ASK_SIZES;
	uint64_t down_since = 0;
	struct message message;

	request_encode(self->version, connection->next_xid += IN_FLIGHT_MAX, request, &message);
	while (!link_ask(&connection->link, &message, is_first ? MOUNT_SECONDS : CALL_SECONDS,
			 header, results)) {
		if (is_first || errno == ETIMEDOUT)
			fail_to_reach(&connection->link);
		link_reopen(&connection->link, self->client.trial->soft, &down_since);
	}
}

/* Whoever removes a name that is gone, or a directory that has filled again, sees to that. */
static bool is_expected(enum request_kind kind, uint32_t status)
{
	return !status || (kind == ASK_REMOVE && status == NFS3ERR_NOENT) ||
	       (kind == ASK_RMDIR && status == NFS3ERR_NOTEMPTY);
}

static void ask_into(struct builtin *self, struct request request, struct answer *answer)
{
	struct reply_header header;
	XDR results;

	exchange(self, self->connections, &request, &header, &results);
	answer_decode(self->version, &request, &header, &results, answer);
	if (!is_expected(request.kind, answer->status))
		fail_with_status(&request, answer->status);
}

static struct answer ask(struct builtin *self, enum request_kind kind, const struct nfs_fh3 *handle,
			 const char *name)
{
	struct answer answer = { 0 };

	ask_into(self, (struct request){ kind, handle, .name = name }, &answer);
	return answer;
}

static bool settle_size(const struct builtin *self, bool writing, uint32_t most, uint32_t *size,
			char why[REASON_SIZE])
{
	const struct trial *trial = self->client.trial;
	uint64_t asked = trial_transfer(trial, writing);
	uint32_t carried = trial->udp ? DATAGRAM_TRANSFER_MAX : TRANSFER_MAX;

	if (most < carried)
		carried = most;
	*size = asked < carried ? (uint32_t)asked : carried;
	if (carried && (asked == AUTO || asked <= carried ||
			!(writing ? workload_writes : workload_reads)(trial)))
		return true;
	snprintf(why, REASON_SIZE, "NFSv%u over %s carries at most %s here", self->version,
		 trial->udp ? "UDP" : "TCP",
		 parameter_show(&parameters[PLACE_OF(size)], carried).text);
	return false;
}

static bool settle_sizes(struct builtin *self, char why[REASON_SIZE])
{
	struct request request = { ASK_SIZES, .handle = &self->root };
	struct answer answer = { 0 };
	struct reply_header header;
	XDR results;

	exchange(self, self->connections, &request, &header, &results);
	if (reply_refusal(&header)) {
		snprintf(why, REASON_SIZE, "the server takes no NFSv%u: %s", self->version,
			 reply_refusal(&header));
		return false;
	}
	answer_decode(self->version, &request, &header, &results, &answer);
	if (answer.status)
		fail_with_status(&request, answer.status);
	return settle_size(self, false, answer.read_max, &self->rsize, why) &&
	       settle_size(self, true, answer.write_max, &self->wsize, why);
}

static void let_go(struct builtin *self)
{
	for (unsigned i = 0; i < self->client.trial->connections; i++)
		link_close(&self->connections[i].link);
	free(self);
}

static bool attach(struct builtin *self, char why[REASON_SIZE])
{
	const struct client *client = &self->client;
	bool stream = !client->trial->udp;
	struct address nfsd;

	if (!site_locate(client->site, mount_procedure(self, 0), stream, &self->mountd, why) ||
	    !site_locate(client->site, (struct procedure){ NFS_PROGRAM, self->version, 0 }, stream,
			 &nfsd, why))
		return false;

	const char *refusal = ask_mountd(self, MOUNT_MNT);

	if (refusal) {
		snprintf(why, REASON_SIZE, "no mount for NFSv%u on port %u: %s (see mountport=N)",
			 self->version, self->mountd.port, refusal);
		return false;
	}
	for (unsigned i = 0; i < client->trial->connections; i++)
		self->connections[i] =
			(struct connection){ link_to(client, nfsd),
					     .next_xid = arc4random() * IN_FLIGHT_MAX };
	if (settle_sizes(self, why))
		return true;
	ask_mountd(self, MOUNT_UMNT);
	return false;
}

static struct client *mount(const struct site *site, const struct trial *trial,
			    char why[REASON_SIZE])
{
	struct builtin *self =
		must_calloc(1, sizeof(*self) + trial->connections * sizeof(struct connection));

	self->client = (struct client){ &builtin_client, site, trial };
	self->version = (unsigned)trial->version;
	for (unsigned i = 0; i < trial->connections; i++)
		self->connections[i].link.fd = -1;
	if (attach(self, why))
		return &self->client;
	let_go(self);
	return NULL;
}

static void unmount(struct client *client)
{
	ask_mountd(self_of(client), MOUNT_UMNT);
	let_go(self_of(client));
}

static uint64_t free_bytes(struct client *client)
{
	return ask(self_of(client), ASK_SPACE, &self_of(client)->root, NULL).free_bytes;
}

static void enter_directory(struct client *client, bool is_new)
{
	struct builtin *self = self_of(client);

	self->directory =
		ask(self, is_new ? ASK_MKDIR : ASK_LOOKUP, &self->root, client->site->directory)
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
		ask_into(self,
			 (struct request){ ASK_READDIR, &self->directory, .length = LISTING_SIZE },
			 &(struct answer){ .take_name = take_name, .context = &page });
		for (size_t i = 0; i < page.count; i++)
			ask(self, ASK_REMOVE, &self->directory, page.names[i]);
	} while (page.count);
}

/* The server may still be at work on the CREATEs of a run that was cut short. */
static void remove_directory(struct client *client)
{
	struct builtin *self = self_of(client);

	for (int tries = 0; tries < REMOVAL_TRIES; tries++) {
		empty_directory(self);
		if (!ask(self, ASK_RMDIR, &self->root, client->site->directory).status)
			return;
	}
	fail("RMDIR of %s failed: %s", client->site->directory, strerror(ENOTEMPTY));
}

static void open_file(struct client *client, unsigned connection, const char *name, bool afresh)
{
	struct builtin *self = self_of(client);

	if (afresh)
		ask(self, ASK_REMOVE, &self->directory, name);
	self->connections[connection].file =
		ask(self, afresh ? ASK_CREATE : ASK_LOOKUP, &self->directory, name).handle;
}

void check_verifier(const struct connection *connection, uint64_t verifier)
{
	if (connection->has_unstable_data && verifier != connection->verifier)
		fail("the server has restarted, or lost data that was not committed yet");
}

static void commit(struct client *client)
{
	struct builtin *self = self_of(client);

	for (struct connection *each = self->connections;
	     each < self->connections + client->trial->connections; each++) {
		if (each->has_unstable_data)
			check_verifier(each, ask(self, ASK_COMMIT, &each->file, NULL).verifier);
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
