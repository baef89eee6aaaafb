/* Encoding requests and decoding responses in NFSv3. */
#include "tools/bench/client/request.h"

uint32_t nfs3_procedure(enum request_kind kind)
{
	static const uint32_t numbers[] = {
		[REQUEST_GETATTR] = NFS3_GETATTR, [REQUEST_LOOKUP] = NFS3_LOOKUP,
		[REQUEST_READ] = NFS3_READ,       [REQUEST_WRITE] = NFS3_WRITE,
		[REQUEST_CREATE] = NFS3_CREATE,   [REQUEST_MKDIR] = NFS3_MKDIR,
		[REQUEST_REMOVE] = NFS3_REMOVE,   [REQUEST_RMDIR] = NFS3_RMDIR,
		[REQUEST_READDIR] = NFS3_READDIR, [REQUEST_COMMIT] = NFS3_COMMIT,
		[REQUEST_FSSTAT] = NFS3_FSSTAT,   [REQUEST_FSINFO] = NFS3_FSINFO,
		[REQUEST_SETATTR] = NFS3_SETATTR, [REQUEST_READDIRPLUS] = NFS3_READDIRPLUS,
	};

	return numbers[kind];
}

static struct nfs_fh3 handle_of(const struct remote_file *file)
{
	struct nfs_fh3 handle = { .length = file->handle_length };

	memcpy(handle.data, file->handle, sizeof(handle.data));
	return handle;
}

static bool take_handle(struct response *response, const struct nfs_fh3 *handle)
{
	remote_file_set_handle(&response->file, handle->data, handle->length);
	return true;
}

void nfs3_encode(XDR *xdr, const struct request *request)
{
	struct read3args range = { handle_of(request->file), request->offset, request->length };
	struct diropargs3 where = { range.file, span_of(request->name ? request->name : "") };
	struct sattr3 mode = { .set_mode = true,
			       .mode = request->kind == REQUEST_MKDIR ? 0700 : 0600 };
	struct readdir3args listing = { range.file, request->offset, request->verifier,
					request->length };

	switch (request->kind) {
	case REQUEST_READ:
	case REQUEST_COMMIT:
		xdr_read3args(xdr, &range);
		break;
	case REQUEST_WRITE:
		xdr_write3args(xdr,
			       &(struct write3args){ range, .stable = request->stable ? FILE_SYNC
										      : UNSTABLE });
		break;
	case REQUEST_CREATE:
		xdr_create3args(xdr, &(struct create3args){ where, UNCHECKED, .attributes = mode });
		break;
	case REQUEST_MKDIR:
		xdr_mkdir3args(xdr, &(struct mkdir3args){ where, mode });
		break;
	case REQUEST_READDIR:
		xdr_readdir3args(xdr, &listing);
		break;
	case REQUEST_READDIRPLUS:
		xdr_readdirplus3args(xdr, &(struct readdirplus3args){ listing, request->length });
		break;
	case REQUEST_SETATTR:
		xdr_setattr3args(xdr, &(struct setattr3args){ range.file, .new_attributes = mode });
		break;
	default:
		if (request->name)
			xdr_diropargs3(xdr, &where);
		else
			xdr_nfs_fh3(xdr, &range.file);
	}
}

static bool decode_listing(XDR *xdr, bool plus, struct response *response)
{
	struct readdir3res res;
	struct entryplus3 each;
	bool more = true;

	if (!xdr_readdir3res(xdr, &res))
		return false;
	response->verifier = res.cookieverf;
	while (xdr_flag(xdr, &more) && more &&
	       (plus ? xdr_entryplus3(xdr, &each) : xdr_entry3(xdr, &each.entry)))
		response_add_name(response, each.entry.name, each.entry.cookie);
	return !more && xdr_flag(xdr, &response->at_end);
}

bool nfs3_decode(XDR *xdr, const struct request *request, struct response *response)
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
	bool ok = xdr_uint32_t(xdr, &response->status) && xdr_setpos(xdr, start);

	if (!ok || response->status)
		return ok;
	switch (request->kind) {
	case REQUEST_LOOKUP:
		return xdr_lookup3res(xdr, &res.lookup) &&
		       take_handle(response, &res.lookup.object);
	case REQUEST_READ:
		ok = xdr_read3res(xdr, &res.read);
		response->data = res.read.data;
		return ok;
	case REQUEST_WRITE:
		ok = xdr_write3res(xdr, &res.write);
		response->written = res.write.count;
		response->verifier = res.write.verifier;
		return ok;
	case REQUEST_CREATE:
	case REQUEST_MKDIR:
		return xdr_create3res(xdr, &res.create) && res.create.object.present &&
		       take_handle(response, &res.create.object.handle);
	case REQUEST_READDIR:
	case REQUEST_READDIRPLUS:
		return decode_listing(xdr, request->kind == REQUEST_READDIRPLUS, response);
	case REQUEST_COMMIT:
		ok = xdr_commit3res(xdr, &res.commit);
		response->verifier = res.commit.verifier;
		return ok;
	case REQUEST_FSSTAT:
		ok = xdr_fsstat3res(xdr, &res.space);
		response->free_bytes = res.space.abytes;
		return ok;
	case REQUEST_FSINFO:
		ok = xdr_fsinfo3res(xdr, &res.sizes);
		response->read_max = res.sizes.rtmax;
		response->write_max = res.sizes.wtmax;
		return ok;
	default:
		return true;
	}
}
