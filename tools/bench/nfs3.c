/* Requests and answers in NFSv3. */
#include "tools/bench/nfs.h"

uint32_t procedure_in_version3(enum request_kind kind)
{
	static const uint32_t numbers[] = {
		[ASK_GETATTR] = NFS3_GETATTR, [ASK_LOOKUP] = NFS3_LOOKUP,
		[ASK_READ] = NFS3_READ,       [ASK_WRITE] = NFS3_WRITE,
		[ASK_CREATE] = NFS3_CREATE,   [ASK_MKDIR] = NFS3_MKDIR,
		[ASK_REMOVE] = NFS3_REMOVE,   [ASK_RMDIR] = NFS3_RMDIR,
		[ASK_READDIR] = NFS3_READDIR, [ASK_COMMIT] = NFS3_COMMIT,
		[ASK_SPACE] = NFS3_FSSTAT,    [ASK_SIZES] = NFS3_FSINFO,
	};

	return numbers[kind];
}

void encode_version3(XDR *xdr, const struct request *request)
{
	struct read3args range = { *request->handle, request->offset, request->length };
	struct diropargs3 where = { *request->handle, span_of(request->name ? request->name : "") };
	struct sattr3 mode = { .set_mode = true, .mode = request->kind == ASK_MKDIR ? 0700 : 0600 };

	switch (request->kind) {
	case ASK_READ:
	case ASK_COMMIT:
		xdr_read3args(xdr, &range);
		break;
	case ASK_WRITE:
		xdr_write3args(xdr,
			       &(struct write3args){ range, .stable = request->stable ? FILE_SYNC
										      : UNSTABLE });
		break;
	case ASK_CREATE:
		xdr_create3args(xdr, &(struct create3args){ where, UNCHECKED, .attributes = mode });
		break;
	case ASK_MKDIR:
		xdr_mkdir3args(xdr, &(struct mkdir3args){ where, mode });
		break;
	case ASK_READDIR:
		xdr_readdir3args(xdr, &(struct readdir3args){ range.file, request->offset,
							      request->verifier, request->length });
		break;
	default:
		if (request->name)
			xdr_diropargs3(xdr, &where);
		else
			xdr_nfs_fh3(xdr, &range.file);
	}
}

static bool decode_listing(XDR *xdr, struct answer *answer)
{
	struct readdir3res res;
	struct entry3 entry;
	bool more = true;

	if (!xdr_readdir3res(xdr, &res))
		return false;
	answer->verifier = res.cookieverf;
	while (xdr_flag(xdr, &more) && more && xdr_entry3(xdr, &entry))
		answer_add_name(answer, entry.name, entry.cookie);
	return !more && xdr_flag(xdr, &answer->at_end);
}

bool decode_version3(XDR *xdr, const struct request *request, struct answer *answer)
{
	unsigned start = xdr_getpos(xdr);
	union {
		struct lookup3res lookup;
		struct read3res read;
		struct write3res write;
		struct create3res create;
		struct commit3res commit;
		struct fsstat3res space;
		struct fsinfo3res sizes;
	} res;
	bool sound = xdr_uint32_t(xdr, &answer->status) && xdr_setpos(xdr, start);

	if (!sound || answer->status)
		return sound;
	switch (request->kind) {
	case ASK_LOOKUP:
		sound = xdr_lookup3res(xdr, &res.lookup);
		answer->handle = res.lookup.object;
		return sound;
	case ASK_READ:
		sound = xdr_read3res(xdr, &res.read);
		answer->data = res.read.data;
		return sound;
	case ASK_WRITE:
		sound = xdr_write3res(xdr, &res.write);
		answer->written = res.write.count;
		answer->verifier = res.write.verifier;
		return sound;
	case ASK_CREATE:
	case ASK_MKDIR:
		sound = xdr_create3res(xdr, &res.create) && res.create.object.present;
		answer->handle = res.create.object.handle;
		return sound;
	case ASK_READDIR:
		return decode_listing(xdr, answer);
	case ASK_COMMIT:
		sound = xdr_commit3res(xdr, &res.commit);
		answer->verifier = res.commit.verifier;
		return sound;
	case ASK_SPACE:
		sound = xdr_fsstat3res(xdr, &res.space);
		answer->free_bytes = res.space.abytes;
		return sound;
	case ASK_SIZES:
		sound = xdr_fsinfo3res(xdr, &res.sizes);
		answer->read_max = res.sizes.rtmax;
		answer->write_max = res.sizes.wtmax;
		return sound;
	default:
		return true;
	}
}
