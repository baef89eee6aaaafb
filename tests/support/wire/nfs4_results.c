#include "tests/support/wire/nfs4_results.h"

#include <string.h>

struct stateid get_stateid(struct xdr *xdr)
{
	struct stateid stateid = { .seqid = get_u32(xdr) };

	for (int i = 0; i < COUNT_OF(stateid.other); i++)
		stateid.other[i] = get_u32(xdr);
	return stateid;
}

struct session_id get_session_id(struct xdr *xdr)
{
	struct session_id session;

	for (int i = 0; i < COUNT_OF(session.words); i++)
		session.words[i] = get_u32(xdr);
	return session;
}

bool same_state(struct stateid one, struct stateid other)
{
	return memcmp(one.other, other.other, sizeof(one.other)) == 0;
}

static struct change4 get_change(struct xdr *xdr)
{
	struct change4 change = { .atomic = get_bool(xdr) };

	change.before = get_u64(xdr);
	change.after = get_u64(xdr);
	return change;
}

static void get_listing(struct xdr *xdr, struct result4 *result)
{
	result->verifier = get_u64(xdr);
	for (struct name4 **end = &result->entries; get_bool(xdr); end = &(*end)->next) {
		*end = keep(sizeof(**end));
		result->cursor = (struct cursor){ get_u64(xdr), result->verifier };
		(*end)->cursor = result->cursor;
		(*end)->name = get_text(xdr);
		(*end)->attributes = get_attributes4(xdr);
		result->count++;
	}
	result->eof = get_bool(xdr);
}

static void get_xattr_names(struct xdr *xdr, struct result4 *result)
{
	struct name4 **end = &result->entries;

	result->cursor.cookie = get_u64(xdr);
	result->count = get_u32(xdr);
	for (uint64_t i = 0; i < result->count; i++, end = &(*end)->next) {
		*end = keep(sizeof(**end));
		(*end)->name = get_text(xdr);
	}
	result->eof = get_bool(xdr);
}

static void get_segments(struct xdr *xdr, struct result4 *result)
{
	struct segment **end = &result->segments;

	result->eof = get_bool(xdr);
	result->count = get_u32(xdr);
	for (uint64_t i = 0; i < result->count; i++, end = &(*end)->next) {
		struct segment *segment = *end = keep(sizeof(**end));

		segment->hole = get_bool(xdr);
		segment->offset = get_u64(xdr);
		if (!segment->hole)
			segment->data = get_opaque(xdr);
		segment->length = segment->hole ? get_u64(xdr) : segment->data.length;
	}
}

static void get_words(struct xdr *xdr, struct result4 *result, uint32_t (*get)(struct xdr *xdr))
{
	result->count = get_u32(xdr);
	require(result->count <= COUNT_OF(result->words), "a list is too long");
	for (uint64_t i = 0; i < result->count; i++)
		result->words[i] = get(xdr);
}

/* Kerberos comes as a triple, and is kept as its pseudo-flavor (RFC 2623, 2.2.3). */
static uint32_t get_flavor(struct xdr *xdr)
{
	static const uint8_t kerberos[] = { 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x12, 1, 2, 2 };
	uint32_t flavor = get_u32(xdr);

	if (flavor != FLAVOR_RPCSEC_GSS)
		return flavor;

	struct xdr mechanism = get_opaque(xdr);

	require(same_bytes(mechanism, (struct xdr){ .bytes = (uint8_t *)kerberos,
						    .length = sizeof(kerberos) }),
		"the mechanism is not Kerberos");
	require(get_u32(xdr) == 0, "the quality of protection is not the default");
	return FLAVOR_KRB5 + get_u32(xdr) - 1;
}

static void get_copy(struct xdr *xdr, struct result4 *result)
{
	require(get_u32(xdr) == 0, "COPY goes on in the background");
	result->count = get_u64(xdr);
	result->committed = get_u32(xdr);
	result->verifier = get_u64(xdr);
	get_bool(xdr); /* consecutive */
	require(get_bool(xdr), "COPY has no stateid, and yet is not synchronous");
}

static void get_delegation(struct xdr *xdr, struct result4 *result)
{
	uint32_t type = result->delegation.type = get_u32(xdr);

	require(type <= OPEN_DELEGATE_NONE_EXT, "%u is no type of delegation", type);
	if (type == OPEN_DELEGATE_NONE_EXT) {
		uint32_t why = get_u32(xdr);

		if (why == WND4_CONTENTION || why == WND4_RESOURCE)
			get_bool(xdr);
	}
	if (type != OPEN_DELEGATE_READ && type != OPEN_DELEGATE_WRITE)
		return;
	result->delegation.stateid = get_stateid(xdr);
	result->delegation.recalled = get_bool(xdr);
	/* Both forms of the space limit take three words, as does an ACE before its name. */
	for (int words = type == OPEN_DELEGATE_WRITE ? 6 : 3; words; words--)
		get_u32(xdr);
	get_text(xdr);
}

static void get_holder(struct xdr *xdr, struct result4 *result)
{
	result->holder.range.offset = get_u64(xdr);
	result->holder.range.length = get_u64(xdr);
	result->holder.range.shared = get_u32(xdr) == READ_LT;
	result->holder.owner.client_id = get_u64(xdr);

	/* An owner from NLM may hold any bytes. */
	struct xdr name = get_opaque(xdr);

	result->holder.owner.name = memcpy(keep(name.length + 1), name.bytes, name.length);
}

static void get_exchange_id(struct xdr *xdr, struct result4 *result)
{
	result->client_id = get_u64(xdr);
	result->sequence = get_u32(xdr);
	result->flags = get_u32(xdr);
	result->protection.machine = get_bool(xdr); /* SP4_SSV is neither */
	if (result->protection.machine) {
		result->protection.enforced = get_bitmap(xdr);
		result->protection.allowed = get_bitmap(xdr);
	}
	get_u64(xdr); /* the minor part of the server's owner */
	result->server_owner = get_opaque(xdr);
	result->server_scope = get_opaque(xdr);
	if (get_bool(xdr)) { /* the implementation's domain, name and date */
		get_text(xdr);
		get_text(xdr);
		get_u64(xdr);
		get_u32(xdr);
	}
}

static struct channel get_channel(struct xdr *xdr)
{
	struct channel channel;

	require(get_u32(xdr) == 0, "a channel has header padding");
	channel.request_max = get_u32(xdr);
	channel.reply_max = get_u32(xdr);
	channel.cached_max = get_u32(xdr);
	channel.operations_max = get_u32(xdr);
	channel.slots = get_u32(xdr);
	require(get_u32(xdr) == 0, "a channel has RDMA");
	return channel;
}

static void get_client_result(struct xdr *xdr, struct result4 *result)
{
	switch (result->number) {
	case OP_SETCLIENTID:
		result->client_id = get_u64(xdr);
		result->verifier = get_u64(xdr);
		break;
	case OP_EXCHANGE_ID:
		get_exchange_id(xdr, result);
		break;
	case OP_CREATE_SESSION:
		result->session = get_session_id(xdr);
		result->sequence = get_u32(xdr);
		result->flags = get_u32(xdr);
		result->fore = get_channel(xdr);
		result->back = get_channel(xdr);
		break;
	case OP_BIND_CONN_TO_SESSION:
		result->session = get_session_id(xdr);
		result->flags = get_u32(xdr);
		require(!get_bool(xdr), "a connection has RDMA");
		break;
	case OP_SEQUENCE:
		result->session = get_session_id(xdr);
		result->sequence = get_u32(xdr);
		result->slot = get_u32(xdr);
		result->highest_slot = get_u32(xdr);
		result->target_slot = get_u32(xdr);
		result->flags = get_u32(xdr);
		break;
	}
}

static void get_state_result(struct xdr *xdr, struct result4 *result)
{
	switch (result->number) {
	case OP_OPEN:
		result->stateid = get_stateid(xdr);
		result->change = get_change(xdr);
		result->flags = get_u32(xdr);
		result->set = get_bitmap(xdr);
		get_delegation(xdr, result);
		break;
	case OP_CLOSE:
	case OP_LOCK:
	case OP_LOCKU:
	case OP_OPEN_CONFIRM:
	case OP_OPEN_DOWNGRADE:
		result->stateid = get_stateid(xdr);
		break;
	case OP_TEST_STATEID:
		get_words(xdr, result, get_u32);
		break;
	}
}

static void get_data_result(struct xdr *xdr, struct result4 *result)
{
	switch (result->number) {
	case OP_READ:
		result->eof = get_bool(xdr);
		result->data = get_opaque(xdr);
		break;
	case OP_READ_PLUS:
		get_segments(xdr, result);
		break;
	case OP_WRITE:
		result->count = get_u32(xdr);
		result->committed = get_u32(xdr);
		result->verifier = get_u64(xdr);
		break;
	case OP_COMMIT:
		result->verifier = get_u64(xdr);
		break;
	case OP_COPY:
		get_copy(xdr, result);
		break;
	case OP_SEEK:
		result->eof = get_bool(xdr);
		result->offset = get_u64(xdr);
		break;
	case OP_GETXATTR:
		result->data = get_opaque(xdr);
		break;
	case OP_LISTXATTRS:
		get_xattr_names(xdr, result);
		break;
	}
}

static void get_name_result(struct xdr *xdr, struct result4 *result)
{
	switch (result->number) {
	case OP_ACCESS:
		result->supported = get_u32(xdr);
		result->rights = get_u32(xdr);
		break;
	case OP_CREATE:
		result->change = get_change(xdr);
		result->set = get_bitmap(xdr);
		break;
	case OP_GETATTR:
		result->attributes = get_attributes4(xdr);
		break;
	case OP_GETFH:
		result->handle = get_handle(xdr);
		break;
	case OP_LINK:
	case OP_REMOVE:
	case OP_SETXATTR:
	case OP_REMOVEXATTR:
		result->change = get_change(xdr);
		break;
	case OP_RENAME:
		result->change = get_change(xdr);
		result->target_change = get_change(xdr);
		break;
	case OP_READDIR:
		get_listing(xdr, result);
		break;
	case OP_READLINK:
		result->target = get_text(xdr);
		break;
	case OP_SECINFO:
	case OP_SECINFO_NO_NAME:
		get_words(xdr, result, get_flavor);
		break;
	}
}

static void get_result(struct xdr *xdr, struct result4 *result)
{
	result->number = get_u32(xdr);
	result->status = get_u32(xdr);

	size_t start = xdr->position;

	if (result->number == OP_SETATTR) {
		result->set = get_bitmap(xdr);
	} else if (result->status == NFS4_OK) {
		/* At most one of these knows the operation. The others have only a status. */
		get_client_result(xdr, result);
		get_state_result(xdr, result);
		get_data_result(xdr, result);
		get_name_result(xdr, result);
	} else if (result->status == NFS4ERR_DENIED) {
		get_holder(xdr, result);
	} else if (result->status == NFS4ERR_CLID_INUSE && result->number == OP_SETCLIENTID) {
		get_text(xdr); /* the netid and address of the client that has the name */
		get_text(xdr);
	}
	result->size = xdr->position - start;
}

struct results nfs4_decode(struct reply reply)
{
	struct xdr xdr = rpc_results(reply);
	struct results results = { .bytes = { .bytes = xdr.bytes + xdr.position,
					      .length = xdr.length - xdr.position } };

	results.status = get_u32(&xdr);
	get_opaque(&xdr); /* the tag */

	uint32_t count = get_u32(&xdr);

	require(count <= xdr.length, "a reply claims %u results", count);
	results.count = (int)count;
	results.list = keep((count + 1) * sizeof(*results.list));
	results.last = results.list;
	for (uint32_t i = 0; i < count; i++) {
		require(results.last->status == NFS4_OK, "a result follows one that failed");
		results.last = &results.list[i];
		get_result(&xdr, results.last);
	}
	get_end(&xdr);
	require(!count || results.last->status == results.status,
		"the COMPOUND has status %u, but its last result %u", results.status,
		results.last->status);
	return results;
}

struct result4 next_result(struct results *results, uint32_t number)
{
	while (results->position < results->count &&
	       results->list[results->position].number != number)
		results->position++;
	require(results->position < results->count,
		"operation %u has no result; operation %u ended the COMPOUND with %u", number,
		results->last->number, results->status);
	return results->list[results->position++];
}

struct result4 result_of(struct results results, uint32_t number)
{
	results.position = 0;
	return next_result(&results, number);
}
