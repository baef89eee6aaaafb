/* Encoding requests and decoding responses in NFSv2. */
#include <string.h>

#include "tools/bench/client/request.h"

uint32_t nfs2_procedure(enum request_kind kind)
{
	static const uint32_t numbers[] = {
		[REQUEST_GETATTR] = NFS2_GETATTR, [REQUEST_LOOKUP] = NFS2_LOOKUP,
		[REQUEST_READ] = NFS2_READ,       [REQUEST_WRITE] = NFS2_WRITE,
		[REQUEST_CREATE] = NFS2_CREATE,   [REQUEST_MKDIR] = NFS2_MKDIR,
		[REQUEST_REMOVE] = NFS2_REMOVE,   [REQUEST_RMDIR] = NFS2_RMDIR,
		[REQUEST_READDIR] = NFS2_READDIR, [REQUEST_FSSTAT] = NFS2_STATFS,
		[REQUEST_FSINFO] = NFS2_STATFS,   [REQUEST_SETATTR] = NFS2_SETATTR,
	};

	return numbers[kind];
}

void nfs2_encode(XDR *xdr, const struct request *request)
{
	struct diropargs2 where = { .name = span_of(request->name ? request->name : "") };
	struct timeval2 unset = { NFS2_UNSET, NFS2_UNSET };
	struct sattr2 mode = { request->kind == REQUEST_MKDIR ? 0700 : 0600,
			       NFS2_UNSET,
			       NFS2_UNSET,
			       NFS2_UNSET,
			       unset,
			       unset };
	uint32_t offset = (uint32_t)request->offset;

	memcpy(where.dir.data, request->file->handle, NFS2_FHSIZE);
	switch (request->kind) {
	case REQUEST_READ:
		xdr_readargs2(xdr, &(struct readargs2){ where.dir, offset, request->length });
		break;
	case REQUEST_WRITE:
		xdr_writeargs2(xdr, &(struct writeargs2){ where.dir, .offset = offset });
		break;
	case REQUEST_CREATE:
	case REQUEST_MKDIR:
		xdr_createargs2(xdr, &(struct createargs2){ where, mode });
		break;
	case REQUEST_SETATTR:
		xdr_sattrargs2(xdr, &(struct sattrargs2){ where.dir, mode });
		break;
	case REQUEST_READDIR:
		xdr_readdirargs2(xdr, &(struct readdirargs2){ where.dir, offset, request->length });
		break;
	default:
		if (request->name)
			xdr_diropargs2(xdr, &where);
		else
			xdr_fhandle2(xdr, &where.dir);
	}
}

static bool decode_listing(XDR *xdr, struct response *response)
{
	struct entry2 entry;
	bool more = true;

	xdr_unused(xdr, 1);
	while (xdr_flag(xdr, &more) && more && xdr_entry2(xdr, &entry))
		response_add_name(response, entry.name, entry.cookie);
	return !more && xdr_flag(xdr, &response->at_end);
}

bool nfs2_decode(XDR *xdr, const struct request *request, struct response *response)
{
	unsigned start = xdr_getpos(xdr);
	union {
		struct diropres2 found;
		struct readres2 read;
		struct statfsres2 space;
	} res;
	bool ok = xdr_uint32_t(xdr, &response->status) && xdr_setpos(xdr, start);

	if (!ok || response->status)
		return ok;
	switch (request->kind) {
	case REQUEST_LOOKUP:
	case REQUEST_CREATE:
	case REQUEST_MKDIR:
		ok = xdr_diropres2(xdr, &res.found);
		remote_file_set_handle(&response->file, res.found.file.data, NFS2_FHSIZE);
		return ok;
	case REQUEST_READ:
		ok = xdr_readres2(xdr, &res.read);
		response->data = res.read.data;
		return ok;
	case REQUEST_READDIR:
		return decode_listing(xdr, response);
	case REQUEST_FSSTAT:
	case REQUEST_FSINFO:
		ok = xdr_statfsres2(xdr, &res.space);
		response->free_bytes = (uint64_t)res.space.bavail * res.space.bsize;
		response->read_max = response->write_max =
			res.space.tsize < NFS2_MAXDATA ? res.space.tsize : NFS2_MAXDATA;
		return ok;
	default:
		response->written = request->length;
		return true;
	}
}
