/* Requests and answers in NFSv2. */
#include <string.h>

#include "tools/bench/nfs.h"

uint32_t procedure_in_version2(enum request_kind kind)
{
	static const uint32_t numbers[] = {
		[ASK_GETATTR] = NFS2_GETATTR, [ASK_LOOKUP] = NFS2_LOOKUP,
		[ASK_READ] = NFS2_READ,       [ASK_WRITE] = NFS2_WRITE,
		[ASK_CREATE] = NFS2_CREATE,   [ASK_MKDIR] = NFS2_MKDIR,
		[ASK_REMOVE] = NFS2_REMOVE,   [ASK_RMDIR] = NFS2_RMDIR,
		[ASK_READDIR] = NFS2_READDIR, [ASK_SPACE] = NFS2_STATFS,
		[ASK_SIZES] = NFS2_STATFS,
	};

	return numbers[kind];
}

void encode_version2(XDR *xdr, const struct request *request)
{
	struct diropargs2 where = { .name = span_of(request->name ? request->name : "") };
	struct timeval2 unset = { NFS2_UNSET, NFS2_UNSET };
	struct sattr2 mode = { request->kind == ASK_MKDIR ? 0700 : 0600,
			       NFS2_UNSET,
			       NFS2_UNSET,
			       NFS2_UNSET,
			       unset,
			       unset };
	uint32_t offset = (uint32_t)request->offset;

	memcpy(where.dir.data, request->handle->data, NFS2_FHSIZE);
	switch (request->kind) {
	case ASK_READ:
		xdr_readargs2(xdr, &(struct readargs2){ where.dir, offset, request->length });
		break;
	case ASK_WRITE:
		xdr_writeargs2(xdr, &(struct writeargs2){ where.dir, .offset = offset });
		break;
	case ASK_CREATE:
	case ASK_MKDIR:
		xdr_createargs2(xdr, &(struct createargs2){ where, mode });
		break;
	case ASK_READDIR:
		xdr_readdirargs2(xdr, &(struct readdirargs2){ where.dir, offset, request->length });
		break;
	default:
		if (request->name)
			xdr_diropargs2(xdr, &where);
		else
			xdr_fhandle2(xdr, &where.dir);
	}
}

static bool decode_listing(XDR *xdr, struct answer *answer)
{
	struct entry2 entry;
	bool more = true;

	xdr_unused(xdr, 1);
	while (xdr_flag(xdr, &more) && more && xdr_entry2(xdr, &entry))
		answer_add_name(answer, entry.name, entry.cookie);
	return !more && xdr_flag(xdr, &answer->at_end);
}

bool decode_version2(XDR *xdr, const struct request *request, struct answer *answer)
{
	unsigned start = xdr_getpos(xdr);
	union {
		struct diropres2 found;
		struct readres2 read;
		struct statfsres2 space;
	} res;
	bool sound = xdr_uint32_t(xdr, &answer->status) && xdr_setpos(xdr, start);

	if (!sound || answer->status)
		return sound;
	switch (request->kind) {
	case ASK_LOOKUP:
	case ASK_CREATE:
	case ASK_MKDIR:
		sound = xdr_diropres2(xdr, &res.found);
		answer->handle.length = NFS2_FHSIZE;
		memcpy(answer->handle.data, res.found.file.data, NFS2_FHSIZE);
		return sound;
	case ASK_READ:
		sound = xdr_readres2(xdr, &res.read);
		answer->data = res.read.data;
		return sound;
	case ASK_READDIR:
		return decode_listing(xdr, answer);
	case ASK_SPACE:
	case ASK_SIZES:
		sound = xdr_statfsres2(xdr, &res.space);
		answer->free_bytes = (uint64_t)res.space.bavail * res.space.bsize;
		answer->read_max = answer->write_max =
			res.space.tsize < NFS2_MAXDATA ? res.space.tsize : NFS2_MAXDATA;
		return sound;
	default:
		answer->written = request->length;
		return true;
	}
}
