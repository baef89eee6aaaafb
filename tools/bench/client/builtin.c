/* The built-in client: mounting, and preparing and removing the files of a run. */
#include "tools/bench/client/builtin.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/bench/client/calls.h"
#include "tools/bench/client/engine.h"
#include "tools/bench/client/sessions.h"
#include "tools/bench/common/fail.h"

enum {
	DATAGRAM_TRANSFER_MAX = 60 * 1024,
	LISTING_SIZE = 8192,
	REMOVAL_TRIES = 20,
};

static struct builtin *self_of(struct client *client)
{
	return (struct builtin *)client;
}

static struct procedure mount_procedure(const struct builtin *self, uint32_t number)
{
	return (struct procedure){ MOUNT_PROGRAM, self->version == NFS_2 ? 1 : 3, number };
}

static void read_root(struct builtin *self, XDR *results)
{
	struct mountres3 res = { 0 };
	struct fhstatus old = { 0 };

	if (self->version == NFS_2 ? !xdr_fhstatus(results, &old) : !xdr_mountres3(results, &res))
		fail("the server's reply to MNT does not decode");
	if (old.status || res.status)
		fail("the server refuses to mount %s: %s", self->client.target->export_path,
		     nfs_status_text(old.status | res.status));
	if (self->version == NFS_2)
		remote_file_set_handle(&self->root, old.handle.data, NFS2_FHSIZE);
	else
		remote_file_set_handle(&self->root, res.handle.data, res.handle.length);
}

/* Returns NULL, or why the call was rejected. */
static const char *call_mountd(struct builtin *self, uint32_t number)
{
	struct rpc_socket sock = calls_connect(&self->client, self->mountd);
	struct reply_header header;
	struct message message;
	XDR xdr;

	message_begin(&message, &xdr, arc4random(), mount_procedure(self, number));
	xdr_dirpath(&xdr, &(struct dirpath){ span_of(self->client.target->export_path) });
	message_end(&message, &xdr);
	if (!rpc_socket_call(&sock, &message, MOUNT_SECONDS, &header, &xdr))
		calls_fail_to_reach(&sock);
	if (number == MOUNT_MNT && !message_reply_error(&header))
		read_root(self, &xdr);
	rpc_socket_close(&sock);
	return message_reply_error(&header);
}

static struct response call_on(struct builtin *self, struct connection *connection,
			       enum request_kind kind, const struct remote_file *file,
			       const char *name)
{
	struct response response = { 0 };

	calls_make(self, connection, (struct request){ kind, file, .name = name }, &response);
	return response;
}

static struct response call(struct builtin *self, enum request_kind kind,
			    const struct remote_file *file, const char *name)
{
	return call_on(self, self->connections, kind, file, name);
}

/* *size comes as the most that is carried. */
static bool negotiate_size(const struct builtin *self, bool writing, uint32_t *size,
			   char why[REASON_SIZE])
{
	const struct trial *trial = self->client.trial;
	uint64_t requested = trial_transfer(trial, writing);
	uint32_t limit = *size;

	*size = requested < limit ? (uint32_t)requested : limit;
	if (limit && (requested == AUTO || requested <= limit ||
		      !(writing ? workload_writes : workload_reads)(trial)))
		return true;
	snprintf(why, REASON_SIZE, "NFSv%s over %s carries at most %s here",
		 trial_version_name(self->version), trial->udp ? "UDP" : "TCP",
		 parameter_show(&parameters[INDEX_OF(size)], limit).text);
	return false;
}

static bool negotiate_sizes(struct builtin *self, char why[REASON_SIZE])
{
	struct request request = { REQUEST_FSINFO, .file = &self->root };
	struct response response = { 0 };
	const char *rejection = calls_try(self, self->connections, request, &response);

	if (rejection) {
		snprintf(why, REASON_SIZE, "the server takes no NFSv%s: %s",
			 trial_version_name(self->version), rejection);
		return false;
	}
	if (response.status)
		nfs_fail_status(&request, response.status);
	builtin_limit_sizes(self, &response);
	return negotiate_size(self, false, &self->rsize, why) &&
	       negotiate_size(self, true, &self->wsize, why);
}

static void release(struct builtin *self)
{
	for (unsigned i = 0; i < self->client.trial->connections; i++)
		rpc_socket_close(&self->connections[i].sock);
	free(self);
}

static void connect_all(struct builtin *self, struct address nfsd)
{
	for (unsigned i = 0; i < self->client.trial->connections; i++)
		self->connections[i] =
			(struct connection){ calls_connect(&self->client, nfsd),
					     .next_xid = arc4random() * IN_FLIGHT_MAX };
}

static bool attach_with_sessions(struct builtin *self, char why[REASON_SIZE])
{
	struct address nfsd;

	if (!target_locate(self->client.target, nfs_program(self->version), true, &nfsd, why))
		return false;
	connect_all(self, nfsd);
	if (sessions_begin(self, why) && negotiate_sizes(self, why))
		return true;
	sessions_end(self);
	return false;
}

static bool attach_with_mountd(struct builtin *self, char why[REASON_SIZE])
{
	const struct client *client = &self->client;
	bool tcp = !client->trial->udp;
	struct address nfsd;

	if (!target_locate(client->target, mount_procedure(self, 0), tcp, &self->mountd, why) ||
	    !target_locate(client->target, nfs_program(self->version), tcp, &nfsd, why))
		return false;

	const char *refusal = call_mountd(self, MOUNT_MNT);

	if (refusal) {
		snprintf(why, REASON_SIZE, "no mount for NFSv%s on port %u: %s (see mountport=N)",
			 trial_version_name(self->version), self->mountd.port, refusal);
		return false;
	}
	connect_all(self, nfsd);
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
	self->version = (enum nfs_version)trial->version;
	self->rsize = self->wsize = trial->udp ? DATAGRAM_TRANSFER_MAX : TRANSFER_MAX;
	for (unsigned i = 0; i < trial->connections; i++)
		self->connections[i].sock.fd = -1;
	if ((trial_has_sessions(trial) ? attach_with_sessions : attach_with_mountd)(self, why))
		return &self->client;
	release(self);
	return NULL;
}

static void close_file(struct builtin *self, struct connection *connection)
{
	if (connection->file.is_open)
		call_on(self, connection, REQUEST_CLOSE, &connection->file, NULL);
	connection->file.is_open = false;
}

static void close_files(struct builtin *self)
{
	for (unsigned i = 0; i < self->client.trial->connections; i++)
		close_file(self, &self->connections[i]);
}

static void unmount(struct client *client)
{
	struct builtin *self = self_of(client);

	close_files(self);
	if (trial_has_sessions(client->trial))
		sessions_end(self);
	else
		call_mountd(self, MOUNT_UMNT);
	release(self);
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
				  .file;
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

/* For a directory that an interrupted run of the `tree` workload has left. */
static void remove_tree(struct builtin *self, const char *name)
{
	struct response found = { 0 };
	char file[NAME_SIZE];

	if (calls_try(self, self->connections,
		      (struct request){ REQUEST_LOOKUP, &self->directory, .name = name }, &found))
		return;
	for (unsigned i = 0; !found.status && i < TREE_FILES; i++) {
		workload_tree_name(i, file);
		call(self, REQUEST_REMOVE, &found.file, file);
	}
	call(self, REQUEST_RMDIR, &self->directory, name);
}

static void empty_directory(struct builtin *self)
{
	struct page page;

	do {
		page.count = 0;
		calls_make(self, self->connections,
			   (struct request){ REQUEST_READDIR, &self->directory,
					     .length = LISTING_SIZE },
			   &(struct response){ .take_name = take_name, .context = &page });
		for (size_t i = 0; i < page.count; i++)
			if (strncmp(page.names[i], TREE_PREFIX, strlen(TREE_PREFIX)) == 0)
				remove_tree(self, page.names[i]);
			else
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

static void open_file(struct client *client, unsigned index, const char *name, bool recreate)
{
	struct builtin *self = self_of(client);
	struct connection *connection = &self->connections[index];
	enum request_kind kind = trial_has_sessions(client->trial) ? REQUEST_OPEN : REQUEST_LOOKUP;

	/* Not every server can close a file that was removed. */
	if (recreate && client->trial->shared)
		close_files(self);
	close_file(self, connection);
	if (recreate)
		call(self, REQUEST_REMOVE, &self->directory, name);
	connection->file =
		call_on(self, connection, recreate ? REQUEST_CREATE : kind, &self->directory, name)
			.file;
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
