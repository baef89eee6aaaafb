/*
 * Encoding requests and decoding responses in NFSv4.1 and 4.2. The COMPOUNDs for files ask for the
 * attributes that Linux's client asks for, so that a server does as much work as in real use.
 */
#include "server/base/memory.h"
#include "tools/bench/client/request.h"
#include "tools/bench/common/trial.h"

enum {
	OPERATIONS_MAX = 5,
	CALLBACK_PROGRAM = 0x40000000,
	SMALL_MESSAGE = 4096,
	WND4_CONTENTION = 1,
};

#define BIT(attribute) (1U << FATTR4_##attribute % 32)

/* clang-format off */
#define STAT_WORD_0 (BIT(TYPE) | BIT(CHANGE) | BIT(SIZE) | BIT(FSID) | BIT(FILEID))
#define STAT_WORD_1 (BIT(MODE) | BIT(NUMLINKS) | BIT(OWNER) | BIT(OWNER_GROUP) | BIT(RAWDEV) | \
	BIT(SPACE_USED) | BIT(TIME_ACCESS) | BIT(TIME_METADATA) | BIT(TIME_MODIFY) | BIT(MOUNTED_ON_FILEID))

static const struct bitmap4 for_stat = { .words = { STAT_WORD_0, STAT_WORD_1 } };
static const struct bitmap4 for_long_listing = { .words = {
	STAT_WORD_0 | BIT(RDATTR_ERROR) | BIT(FILEHANDLE), STAT_WORD_1 } };
static const struct bitmap4 after_write = { .words = {
	BIT(CHANGE) | BIT(SIZE), BIT(SPACE_USED) | BIT(TIME_METADATA) | BIT(TIME_MODIFY) } };
static const struct bitmap4 for_listing = { .words = { BIT(FILEID) } };
static const struct bitmap4 free_space = { .words = { 0, BIT(SPACE_AVAIL) } };
static const struct bitmap4 transfer_sizes = { .words = { BIT(MAXREAD) | BIT(MAXWRITE) } };

static const struct recipe {
	uint32_t operations[OPERATIONS_MAX + 1];
	const struct bitmap4 *attributes;
	bool must_run_once; /* so the slot has to keep the reply */
} recipes[] = {
	[REQUEST_GETATTR] = { { OP_SEQUENCE, OP_PUTFH, OP_GETATTR }, &for_stat },
	[REQUEST_LOOKUP] = { { OP_SEQUENCE, OP_PUTFH, OP_LOOKUP, OP_GETFH, OP_GETATTR }, &for_stat },
	[REQUEST_READ] = { { OP_SEQUENCE, OP_PUTFH, OP_READ } },
	[REQUEST_WRITE] = { { OP_SEQUENCE, OP_PUTFH, OP_WRITE, OP_GETATTR }, &after_write },
	[REQUEST_CREATE] = { { OP_SEQUENCE, OP_PUTFH, OP_OPEN, OP_GETFH, OP_GETATTR }, &for_stat, true },
	[REQUEST_MKDIR] = { { OP_SEQUENCE, OP_PUTFH, OP_CREATE, OP_GETFH }, NULL, true },
	[REQUEST_REMOVE] = { { OP_SEQUENCE, OP_PUTFH, OP_REMOVE }, NULL, true },
	[REQUEST_RMDIR] = { { OP_SEQUENCE, OP_PUTFH, OP_REMOVE }, NULL, true },
	[REQUEST_READDIR] = { { OP_SEQUENCE, OP_PUTFH, OP_READDIR }, &for_listing },
	[REQUEST_READDIRPLUS] = { { OP_SEQUENCE, OP_PUTFH, OP_READDIR }, &for_long_listing },
	[REQUEST_SETATTR] = { { OP_SEQUENCE, OP_PUTFH, OP_SETATTR, OP_GETATTR }, &for_stat, true },
	[REQUEST_COMMIT] = { { OP_SEQUENCE, OP_PUTFH, OP_COMMIT } },
	[REQUEST_FSSTAT] = { { OP_SEQUENCE, OP_PUTFH, OP_GETATTR }, &free_space },
	[REQUEST_FSINFO] = { { OP_SEQUENCE, OP_PUTFH, OP_GETATTR }, &transfer_sizes },
	[REQUEST_OPEN] = { { OP_SEQUENCE, OP_PUTFH, OP_OPEN, OP_GETFH, OP_GETATTR }, &for_stat, true },
	[REQUEST_CLOSE] = { { OP_SEQUENCE, OP_PUTFH, OP_CLOSE }, NULL, true },
	[REQUEST_ROOT] = { { OP_SEQUENCE, OP_PUTROOTFH, OP_GETFH } },
	[REQUEST_EXCHANGE_ID] = { { OP_EXCHANGE_ID } },
	[REQUEST_CREATE_SESSION] = { { OP_CREATE_SESSION } },
	[REQUEST_RECLAIM_COMPLETE] = { { OP_SEQUENCE, OP_RECLAIM_COMPLETE }, NULL, true },
	[REQUEST_DESTROY_SESSION] = { { OP_DESTROY_SESSION } },
	[REQUEST_DESTROY_CLIENTID] = { { OP_DESTROY_CLIENTID } },
};
/* clang-format on */

static void put_bitmap(XDR *xdr, struct bitmap4 bitmap)
{
	xdr_bitmap4(xdr, &bitmap);
}

/* `encoded` is the mode, in network order. */
static struct fattr4 mode_attribute(const uint32_t *encoded)
{
	return (struct fattr4){ { .words = { 0, BIT(MODE) } }, { encoded, sizeof(*encoded) } };
}

/* There is no back channel on which a delegation could be recalled, so none is wanted. */
static void put_open(XDR *xdr, const struct request *request)
{
	uint32_t mode = htonl(0600);
	struct open4args args = {
		.share_access = OPEN4_SHARE_BOTH | OPEN4_SHARE_WANT_NO_DELEG,
		.owner = { request->session->clientid,
			   { &request->session->id, sizeof(request->session->id) } },
		.create = request->kind == REQUEST_CREATE,
		.createmode = UNCHECKED4,
		.attrs = mode_attribute(&mode),
		.claim = CLAIM_NULL,
		.name = span_of(request->name),
	};

	xdr_open4args(xdr, &args);
}

static void put_mkdir(XDR *xdr, const struct request *request)
{
	uint32_t mode = htonl(0700);

	xdr_create4args(xdr, &(struct create4args){ NF4DIR, .name = span_of(request->name),
						    .attrs = mode_attribute(&mode) });
}

static void put_setattr(XDR *xdr, const struct request *request)
{
	uint32_t mode = htonl(0600);

	xdr_setattr4args(xdr,
			 &(struct setattr4args){ request->file->stateid, mode_attribute(&mode) });
}

static void put_create_session(XDR *xdr, const struct request *request)
{
	struct create_session4args args = {
		request->session->clientid,
		(uint32_t)request->offset,
		.fore = { 0, TRANSFER_MAX + COMPOUND_OVERHEAD, TRANSFER_MAX + COMPOUND_OVERHEAD,
			  SMALL_MESSAGE, OPERATIONS_MAX, request->length },
		.back = { 0, SMALL_MESSAGE, SMALL_MESSAGE, 0, 2, 1 },
		.callback = { CALLBACK_PROGRAM, true, { .flavor = AUTH_NONE } },
	};

	xdr_create_session4args(xdr, &args);
}

static void put_session_arguments(XDR *xdr, uint32_t operation, const struct request *request)
{
	struct session session = *request->session;

	switch (operation) {
	case OP_SEQUENCE:
		xdr_sequence4args(xdr, &(struct sequence4args){
					       session.id, session.sequences[request->slot] + 1,
					       request->slot, session.slots - 1,
					       recipes[request->kind].must_run_once });
		break;
	case OP_EXCHANGE_ID:
		xdr_exchange_id4args(xdr, &(struct exchange_id4args){
						  { request->verifier, span_of(request->name) },
						  .state_protect = SP4_NONE });
		break;
	case OP_CREATE_SESSION:
		put_create_session(xdr, request);
		break;
	case OP_RECLAIM_COMPLETE:
		xdr_reclaim_complete4args(xdr, &(struct reclaim_complete4args){ false });
		break;
	case OP_DESTROY_SESSION:
		xdr_sessionid4(xdr, &session.id);
		break;
	case OP_DESTROY_CLIENTID:
		xdr_put64(xdr, session.clientid);
		break;
	default:
		break;
	}
}

static void put_arguments(XDR *xdr, uint32_t operation, const struct request *request)
{
	const struct remote_file *file = request->file;

	switch (operation) {
	case OP_PUTFH:
		xdr_put_span(xdr, (struct span){ file->handle, file->handle_length });
		break;
	case OP_GETATTR:
		put_bitmap(xdr, *recipes[request->kind].attributes);
		break;
	case OP_LOOKUP:
	case OP_REMOVE:
		xdr_put_span(xdr, span_of(request->name));
		break;
	case OP_READ:
		xdr_read4args(xdr, &(struct read4args){ file->stateid, request->offset,
							request->length });
		break;
	case OP_WRITE:
		xdr_write4args(xdr, &(struct write4args){ file->stateid, request->offset,
							  .stable = request->stable ? FILE_SYNC4
										    : UNSTABLE4 });
		break;
	case OP_COMMIT:
		xdr_commit4args(xdr, &(struct commit4args){ 0 });
		break;
	case OP_OPEN:
		put_open(xdr, request);
		break;
	case OP_CLOSE:
		xdr_close4args(xdr, &(struct close4args){ .stateid = file->stateid });
		break;
	case OP_CREATE:
		put_mkdir(xdr, request);
		break;
	case OP_SETATTR:
		put_setattr(xdr, request);
		break;
	case OP_READDIR:
		xdr_readdir4args(xdr, &(struct readdir4args){ request->offset, request->verifier,
							      request->length, request->length,
							      *recipes[request->kind].attributes });
		break;
	default:
		put_session_arguments(xdr, operation, request);
	}
}

uint32_t nfs4_encode(XDR *xdr, uint32_t minor_version, const struct request *request)
{
	const uint32_t *operations = recipes[request->kind].operations;
	struct compound4args start = { .minorversion = minor_version };
	uint32_t data_position = 0;

	while (operations[start.count])
		start.count++;
	xdr_compound4args(xdr, &start);
	for (const uint32_t *operation = operations; *operation; operation++) {
		xdr_put32(xdr, *operation);
		put_arguments(xdr, *operation, request);
		if (*operation == OP_WRITE)
			data_position = xdr_getpos(xdr);
	}
	return data_position;
}

/* Leaves *value alone if the server does not support the attribute. */
static bool take_number(XDR *values, const struct fattr4 *attributes, unsigned bit, uint64_t *value)
{
	return !bitmap4_has(&attributes->mask, bit) || xdr_uint64_t(values, value);
}

static uint32_t transfer_within(uint64_t limit)
{
	return limit < TRANSFER_MAX ? (uint32_t)limit : TRANSFER_MAX;
}

static bool take_attributes(XDR *xdr, enum request_kind kind, struct response *response)
{
	uint64_t read_max = TRANSFER_MAX;
	uint64_t write_max = TRANSFER_MAX;
	struct fattr4 attributes = { 0 };
	XDR values;

	if (!xdr_fattr4(xdr, &attributes))
		return false;
	if (kind != REQUEST_FSSTAT && kind != REQUEST_FSINFO)
		return true;
	xdrmem_create(&values, (char *)attributes.values.data, attributes.values.length,
		      XDR_DECODE);
	response->free_bytes = UINT64_MAX;

	bool ok = take_number(&values, &attributes, FATTR4_MAXREAD, &read_max) &&
		  take_number(&values, &attributes, FATTR4_MAXWRITE, &write_max) &&
		  take_number(&values, &attributes, FATTR4_SPACE_AVAIL, &response->free_bytes);

	response->read_max = transfer_within(read_max);
	response->write_max = transfer_within(write_max);
	return ok;
}

static bool take_handle(XDR *xdr, struct response *response)
{
	struct span handle = { 0 };

	if (!xdr_nfs_fh4(xdr, &handle))
		return false;
	remote_file_set_handle(&response->file, handle.data, handle.length);
	return true;
}

static bool take_open(XDR *xdr, struct response *response)
{
	uint32_t delegation = 0;
	uint32_t why = 0;

	if (!xdr_stateid4(xdr, &response->file.stateid) ||
	    !xdr_unused(xdr, CHANGE_INFO4_SIZE / XDR_UNIT + 1) ||
	    !xdr_bitmap4(xdr, &(struct bitmap4){ 0 }) || !xdr_uint32_t(xdr, &delegation))
		return false;
	response->file.is_open = true;
	if (delegation != OPEN_DELEGATE_NONE_EXT)
		return delegation == OPEN_DELEGATE_NONE;
	return xdr_uint32_t(xdr, &why) &&
	       xdr_unused(xdr, why == WND4_CONTENTION || why == WND4_RESOURCE);
}

static bool take_listing(XDR *xdr, struct response *response)
{
	struct span name = { 0 };
	uint64_t cookie = 0;
	bool more = true;

	if (!xdr_uint64_t(xdr, &response->verifier))
		return false;
	while (xdr_flag(xdr, &more) && more && xdr_uint64_t(xdr, &cookie) &&
	       xdr_component4(xdr, &name) && xdr_fattr4(xdr, &(struct fattr4){ 0 }))
		response_add_name(response, name, cookie);
	return !more && xdr_flag(xdr, &response->at_end);
}

static uint32_t transfer_in(uint32_t message_size)
{
	return message_size > COMPOUND_OVERHEAD ? message_size - COMPOUND_OVERHEAD : 0;
}

static bool take_session(XDR *xdr, struct response *response)
{
	struct channel_attrs4 fore = { 0 };

	if (!xdr_sessionid4(xdr, &response->session.id) || !xdr_unused(xdr, 2) ||
	    !xdr_channel_attrs4(xdr, &fore))
		return false;
	response->session.slots = fore.maxrequests;
	response->read_max = transfer_in(fore.maxresponsesize);
	response->write_max = transfer_in(fore.maxrequestsize);
	return true;
}

/* Of a COMPOUND's last result, only as much is decoded as is needed. */
static bool take_result(XDR *xdr, uint32_t operation, enum request_kind kind,
			struct response *response)
{
	switch (operation) {
	case OP_SEQUENCE:
		response->took_slot = true;
		return xdr_sessionid4(xdr, &response->session.id) && xdr_unused(xdr, 5);
	case OP_GETATTR:
		return take_attributes(xdr, kind, response);
	case OP_GETFH:
		return take_handle(xdr, response);
	case OP_READ:
		return xdr_unused(xdr, 1) && xdr_span(xdr, &response->data, UINT32_MAX);
	case OP_WRITE:
		return xdr_uint32_t(xdr, &response->written) && xdr_unused(xdr, 1) &&
		       xdr_uint64_t(xdr, &response->verifier);
	case OP_COMMIT:
		return xdr_uint64_t(xdr, &response->verifier);
	case OP_OPEN:
		return take_open(xdr, response);
	case OP_CREATE:
		return xdr_unused(xdr, CHANGE_INFO4_SIZE / XDR_UNIT) &&
		       xdr_bitmap4(xdr, &(struct bitmap4){ 0 });
	case OP_SETATTR:
		return xdr_bitmap4(xdr, &(struct bitmap4){ 0 });
	case OP_READDIR:
		return take_listing(xdr, response);
	case OP_EXCHANGE_ID:
		return xdr_uint64_t(xdr, &response->session.clientid) &&
		       xdr_uint32_t(xdr, &response->first_sequence);
	case OP_CREATE_SESSION:
		return take_session(xdr, response);
	default:
		return true;
	}
}

bool nfs4_decode(XDR *xdr, const struct request *request, struct response *response)
{
	const uint32_t *operation = recipes[request->kind].operations;
	uint32_t count = 0;

	if (!xdr_uint32_t(xdr, &response->status) ||
	    !xdr_span(xdr, &(struct span){ 0 }, NFS4_OPAQUE_LIMIT) || !xdr_uint32_t(xdr, &count))
		return false;

	/* A server may say this in SEQUENCE's own result, and the call did run. */
	response->took_slot = response->status == NFS4ERR_RETRY_UNCACHED_REP;
	for (; count && *operation; count--, operation++) {
		uint32_t number = 0;
		uint32_t status = 0;

		if (!xdr_uint32_t(xdr, &number) || !xdr_uint32_t(xdr, &status))
			return false;
		if (status)
			return response->status != NFS4_OK;
		if (number != *operation || !take_result(xdr, number, request->kind, response))
			return false;
	}
	return response->status || !*operation;
}
