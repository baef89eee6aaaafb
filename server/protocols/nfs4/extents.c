/* Holes, reserved space, and copies on the server: RFC 7862. */
#include "server/protocols/nfs4/handlers.h"

/* A client asks again for the rest. A longer copy would keep a thread, and its slot, for minutes.
 */
#define COPY_MAX (UINT64_C(64) * 1024 * 1024)

uint32_t nfs4_seek(struct compound *compound, const struct seek4args *args)
{
	uint64_t offset = args->offset;
	uint32_t status = nfs4_verify_io(compound, &compound->current, &args->stateid, SHARE_READ);

	if (status || args->what > NFS4_CONTENT_HOLE)
		return status ? status : NFS4ERR_UNION_NOTSUPP;
	status = nfs4_status(ops_seek(&compound->request, &compound->current.object,
				      args->what == NFS4_CONTENT_HOLE, &offset));
	xdr_put32(compound->reply, offset >= attr_of(&compound->current)->size);
	xdr_put64(compound->reply, offset);
	return status;
}

/* Neither has a verifier, so a client cannot ask for the sync later. */
static uint32_t allocate(struct compound *compound, const struct allocate4args *args,
			 bool punch_hole)
{
	struct ops_object *file = &compound->current.object;
	uint32_t status = nfs4_verify_io(compound, &compound->current, &args->stateid, SHARE_WRITE);

	if (!status)
		status = nfs4_status(ops_allocate(&compound->request, file, args->offset,
						  args->length, punch_hole));
	return status ? status : nfs4_sync(compound, file);
}

uint32_t nfs4_allocate(struct compound *compound, const struct allocate4args *args)
{
	return allocate(compound, args, false);
}

uint32_t nfs4_deallocate(struct compound *compound, const struct allocate4args *args)
{
	return allocate(compound, args, true);
}

static uint32_t verify_both(struct compound *compound, const struct clone4args *args)
{
	struct stateid4 current = compound->current_stateid;

	if (!has_handle(&compound->saved))
		return NFS4ERR_NOFILEHANDLE;

	/* For the source, "the current stateid" is the one that was saved with its handle. */
	compound->current_stateid = compound->saved_stateid;

	uint32_t status =
		nfs4_verify_io(compound, &compound->saved, &args->src_stateid, SHARE_READ);

	compound->current_stateid = current;
	return status ? status
		      : nfs4_verify_io(compound, &compound->current, &args->dst_stateid,
				       SHARE_WRITE);
}

static bool is_one_file(const struct compound *compound)
{
	struct fsal_inode from = ops_inode(&compound->saved.object);
	struct fsal_inode to = ops_inode(&compound->current.object);

	return fsal_same_inode(&from, &to);
}

/* The copy is always made before the reply. Like an unstable WRITE, it is synced by COMMIT. */
uint32_t nfs4_copy(struct compound *compound, const struct copy4args *args)
{
	const struct clone4args *range = &args->range;
	uint64_t verifier = ops_write_verifier(compound->request.ops);
	uint32_t status =
		args->source_server_count ? NFS4ERR_NOTSUPP : verify_both(compound, range);

	if (status)
		return status;

	uint64_t size = attr_of(&compound->saved)->size;

	if (is_one_file(compound))
		return NFS4ERR_INVAL;

	/* Linux asks for more than the source has, and takes a short copy for its end. */
	uint64_t left = range->src_offset < size ? size - range->src_offset : 0;
	uint64_t length = range->count && range->count < left ? range->count : left;
	struct fsal_copy copy = { range->src_offset, range->dst_offset,
				  length < COPY_MAX ? length : COPY_MAX, false };

	if (copy.length)
		status = nfs4_status(ops_copy(&compound->request, &compound->saved.object,
					      &compound->current.object, &copy));
	xdr_put32(compound->reply, 0); /* no stateid for a callback */
	xdr_put64(compound->reply, copy.length);
	xdr_put32(compound->reply, UNSTABLE4);
	xdr_put64(compound->reply, verifier);
	xdr_put32(compound->reply, true); /* consecutive */
	xdr_put32(compound->reply, true); /* synchronous */
	return status;
}

uint32_t nfs4_clone(struct compound *compound, const struct clone4args *args)
{
	struct fsal_copy copy = { args->src_offset, args->dst_offset, args->count, true };
	uint32_t status = verify_both(compound, args);

	if (!status)
		status = nfs4_status(ops_copy(&compound->request, &compound->saved.object,
					      &compound->current.object, &copy));
	return status ? status : nfs4_sync(compound, &compound->current.object);
}
