#include "tests/support/wire/nfs4.h"

#include <string.h>
#include <unistd.h>

struct client4 *nfs4_new(struct client rpc, uint32_t minor, const char *name)
{
	struct client4 *self = keep(sizeof(*self));

	*self = (struct client4){
		.rpc = rpc,
		.minor = minor,
		.name = name,
		.verifier = 1,
		.callback_address = "0.0.0.0.0.0",
		.fore = { .request_max = (1 << 20) + 4096,
			  .reply_max = (1 << 20) + 4096,
			  .cached_max = 8192,
			  .operations_max = 16,
			  .slots = 8 },
	};
	return self;
}

void nfs4_accept_callbacks(struct client4 *self)
{
	if (self->minor)
		self->session_flags |= CREATE_SESSION4_FLAG_CONN_BACK_CHAN;
	else
		self->callback_address = inbox_listen(&self->inbox, self->rpc.route.from);
}

static struct result4 set_up_with(struct client4 *self, struct op op)
{
	struct results results = nfs4_ask_bare(self, OPS(op));

	require(results.status == NFS4_OK, "operation %u of %s gave %u", op.number, self->name,
		results.status);
	return *results.last;
}

static void set_client_id(struct client4 *self)
{
	struct result4 offer = set_up_with(
		self, op_setclientid(self->name, self->verifier, self->callback_address));

	self->id = offer.client_id;
	set_up_with(self, op_setclientid_confirm(self->id, offer.verifier));
}

static void create_session(struct client4 *self)
{
	struct result4 offer = set_up_with(self, op_exchange_id(self->name, self->verifier, 0));
	struct result4 made = set_up_with(self, op_create_session(offer.client_id, offer.sequence,
								  self->session_flags, self->fore));

	self->id = offer.client_id;
	self->sequence = offer.sequence + 1;
	self->fore = made.fore;
	self->slot = (struct slot){ .session = made.session, .seqid = 1 };
	self->inbox.seqid = 0;
}

void nfs4_register(struct client4 *self)
{
	if (self->minor)
		create_session(self);
	else
		set_client_id(self);
	if (self->owner.client_id != self->id)
		self->owner = *nfs4_new_owner(self, "opener");
}

void nfs4_finish_reclaims(struct client4 *self)
{
	if (self->minor)
		succeeds4(self, op_with_word(OP_RECLAIM_COMPLETE, false));
}

struct client4 *nfs4_start(struct client rpc, uint32_t minor, const char *name)
{
	struct client4 *self = nfs4_new(rpc, minor, name);

	nfs4_register(self);
	nfs4_finish_reclaims(self);
	return self;
}

void nfs4_reconnect(struct client4 *self)
{
	struct identity identity = self->rpc.identity;

	rpc_reset(&self->rpc);
	self->rpc = rpc_connect(self->rpc.route);
	self->rpc.identity = identity;
}

struct call nfs4_call(struct client4 *self, struct ops ops)
{
	if (self->minor) {
		ops = ops_joined(OPS(op_sequence(self->slot)), ops);
		self->slot.seqid++;
	}
	return nfs4_compound(self->minor, ops);
}

struct results nfs4_receive(struct client4 *self, uint32_t xid)
{
	inbox_collect(&self->inbox, &self->rpc);

	struct reply reply = rpc_receive(&self->rpc);
	struct results results = nfs4_decode(reply);

	require(reply.xid == xid, "a reply to %#x came instead of %#x", reply.xid, xid);
	if (results.list->number == OP_SEQUENCE && results.list->status == NFS4_OK)
		self->status_flags = results.list->flags;
	return results;
}

struct results nfs4_exchange(struct client4 *self, struct call call)
{
	rpc_send(&self->rpc, call);
	return nfs4_receive(self, call.xid);
}

struct results nfs4_ask(struct client4 *self, struct ops ops)
{
	struct results results = nfs4_exchange(self, nfs4_call(self, ops));

	if (self->minor && (!results.count || results.list->status != NFS4_OK))
		self->slot.seqid--;
	return results;
}

struct results nfs4_ask_bare(struct client4 *self, struct ops ops)
{
	return nfs4_exchange(self, nfs4_compound(self->minor, ops));
}

struct results expect_status4(struct client4 *self, struct ops ops, uint32_t status, int line)
{
	enum {
		RETRIES = 5,
		RETRY_US = 20 * 1000,
	};
	struct results results = nfs4_ask(self, ops);

	for (int i = 0; i < RETRIES && status == NFS4ERR_STALE && results.status == NFS4ERR_DELAY;
	     i++) {
		usleep(RETRY_US);
		results = nfs4_ask(self, ops);
	}
	require(results.status == status, "line %d: in 4.%u, operation %u gave %u instead of %u",
		line, self->minor, results.last->number, results.status, status);
	return results;
}

struct handle nfs4_find(struct client4 *self, struct handle directory, const char *path)
{
	for (char *rest = keep_text("%s", path); rest;) {
		const char *name = strsep(&rest, "/");

		if (*name)
			directory =
				succeeds4(self, op_putfh(directory), op_lookup(name), op_getfh())
					.last->handle;
	}
	return directory;
}

struct handle nfs4_walk(struct client4 *self, const char *path)
{
	struct results top = succeeds4(self, op_plain(OP_PUTROOTFH), op_getfh());

	return nfs4_find(self, top.last->handle, path);
}

struct attributes4 nfs4_attributes_of(struct client4 *self, struct handle file,
				      struct bitmap wanted)
{
	return succeeds4(self, op_putfh(file), op_getattr(wanted)).last->attributes;
}

struct owner *nfs4_new_owner(const struct client4 *self, const char *name)
{
	struct owner *owner = keep(sizeof(*owner));

	*owner = (struct owner){ .client_id = self->id, .name = name };
	return owner;
}

static bool uses_up_seqid(uint32_t status)
{
	static const uint32_t exceptions[] = {
		NFS4ERR_STALE_CLIENTID, NFS4ERR_STALE_STATEID, NFS4ERR_BAD_STATEID,
		NFS4ERR_BAD_SEQID,      NFS4ERR_BADXDR,        NFS4ERR_RESOURCE,
		NFS4ERR_NOFILEHANDLE,   NFS4ERR_MOVED,
	};

	for (int i = 0; i < COUNT_OF(exceptions); i++)
		if (status == exceptions[i])
			return false;
	return true;
}

/* An operation that was never reached leaves the seqid alone. */
static struct result4 settle(struct owner *owner, struct results results, uint32_t number)
{
	for (int i = 0; i < results.count; i++) {
		if (results.list[i].number == number) {
			owner->seqid += uses_up_seqid(results.list[i].status);
			return results.list[i];
		}
	}
	return (struct result4){ .number = results.last->number, .status = results.status };
}

struct result4 nfs4_ask_as(struct client4 *self, struct owner *owner, struct handle file,
			   struct op op)
{
	return settle(owner, nfs4_ask(self, OPS(op_putfh(file), op)), op.number);
}

static void confirm(struct open_file *file)
{
	struct result4 confirmed = nfs4_ask_as(file->client, file->owner, file->handle,
					       op_open_confirm(file->owner, file->stateid));

	require(confirmed.status == NFS4_OK, "OPEN_CONFIRM gave %u", confirmed.status);
	file->stateid = confirmed.stateid;
}

struct open_file nfs4_try_open_as(struct client4 *self, struct owner *owner, struct handle at,
				  struct opening opening)
{
	struct results results =
		nfs4_ask(self, OPS(op_putfh(at), op_open(owner, opening), op_getfh()));
	struct open_file file = { .status = results.status, .client = self, .owner = owner };

	file.result = settle(owner, results, OP_OPEN);
	if (file.status != NFS4_OK)
		return file;
	file.handle = results.last->handle;
	file.stateid = file.result.stateid;
	if (file.result.flags & OPEN4_RESULT_CONFIRM)
		confirm(&file);
	return file;
}

struct open_file nfs4_try_open(struct client4 *self, struct handle at, struct opening opening)
{
	return nfs4_try_open_as(self, &self->owner, at, opening);
}

struct open_file nfs4_open(struct client4 *self, struct handle at, struct opening opening)
{
	struct open_file file = nfs4_try_open(self, at, opening);

	require(file.status == NFS4_OK, "in 4.%u, OPEN by %s gave %u", self->minor, self->name,
		file.status);
	return file;
}

struct open_file nfs4_create(struct client4 *self, struct handle directory, const char *name)
{
	return nfs4_open(self, directory,
			 (struct opening){ .name = name,
					   .create = true,
					   .attributes = with_number(FATTR4_MODE, 0644) });
}

void nfs4_close(const struct open_file *file)
{
	struct result4 closed = nfs4_ask_as(file->client, file->owner, file->handle,
					    op_close(file->owner, file->stateid));

	require(closed.status == NFS4_OK, "CLOSE gave %u", closed.status);
}

void nfs4_write(const struct open_file *file, uint64_t offset, const char *text)
{
	struct results results = succeeds4(file->client, op_putfh(file->handle),
					   op_write_text(file->stateid, offset, text));

	require(results.last->count == strlen(text), "WRITE was short");
}

const char *nfs4_read(const struct open_file *file)
{
	struct result4 *read =
		succeeds4(file->client, op_putfh(file->handle), op_read(file->stateid, 0, 4096))
			.last;

	require(read->eof, "READ of a small file did not reach its end");
	return keep_text("%.*s", (int)read->data.length, (const char *)read->data.bytes);
}
