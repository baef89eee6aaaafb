/* Reading and writing. */
#include "server/protocols/nfs4/handlers.h"
#include "server/protocols/nfs4/plan.h"

enum {
	/* Looking for a hole takes a worker and a system call, which a shorter read is not worth.
	 */
	HOLE_READ_MIN = 16 * 1024
};

/* Encodes the data with its length. Spliced pages would show what a later operation writes. */
static uint32_t put_data(struct compound *compound, uint64_t offset, uint32_t count, bool *at_end)
{
	struct rpc_call *rpc = compound->rpc;
	uint32_t start = xdr_getpos(compound->reply) + XDR_UNIT;
	struct ops_reading reading = { offset, count,
				       .data = (uint8_t *)rpc_payload(rpc, 0) + start };
	bool may_splice = !rpc->splice.start && !(plan_of(rpc)->flags & CHANGES);
	enum fsal_error error = nfs_read(rpc, &compound->request, &compound->current.object, start,
					 may_splice, &reading);

	if (!error)
		xdr_put_span(compound->reply,
			     (struct span){ reading.data, (uint32_t)reading.length });
	*at_end = reading.at_end;
	return nfs4_status(error);
}

static uint32_t begin_reading(struct compound *compound, const struct read4args *args,
			      uint32_t *count)
{
	uint32_t status = nfs4_verify_io(compound, &compound->current, &args->stateid, SHARE_READ);

	*count = nfs4_take_payload(compound, at_most(args->count, rpc_max_transfer(compound->rpc)));
	return status || *count || !args->count ? status : NFS4ERR_RESOURCE;
}

uint32_t nfs4_read(struct compound *compound, const struct read4args *args)
{
	uint32_t position = xdr_getpos(compound->reply);
	bool at_end = false;
	uint32_t count;
	uint32_t status = begin_reading(compound, args, &count);

	xdr_put32(compound->reply, false);
	if (!status)
		status = put_data(compound, args->offset, count, &at_end);
	xdr_put32_at(compound->reply, position, at_end);
	return status;
}

/* On ZFS, asking for a hole waits for the disk, and has taken fresh data for one. */
static bool is_worth_seeking(const struct ops_object *file, uint64_t offset, uint32_t count)
{
	const struct fsal_attr *attr = &file->file.attr;

	return count >= HOLE_READ_MIN && offset < attr->size && attr->used < attr->size &&
	       fsal_has(file->file.volume, FSAL_CAN_NOWAIT);
}

/* Returns how many of the bytes at the start of the range lie in a hole. */
static uint32_t leading_hole(struct compound *compound, uint64_t offset, uint32_t count)
{
	struct ops_object *file = &compound->current.object;
	uint64_t size = file->file.attr.size;
	uint64_t data = offset;
	enum fsal_error error = ops_seek(&compound->request, file, false, &data);

	if (error == FSAL_NXIO || data > size)
		data = size;
	return data > offset ? at_most(data - offset, count) : 0;
}

/* Holes further on are sent as zeros, so that the data can be spliced in one piece. */
uint32_t nfs4_read_plus(struct compound *compound, const struct read4args *args)
{
	XDR *reply = compound->reply;
	uint32_t position = xdr_getpos(reply);
	uint32_t count;
	uint32_t status = begin_reading(compound, args, &count);
	bool seeks = !status && is_worth_seeking(&compound->current.object, args->offset, count);

	if (status || (seeks && compound->rpc->nowait))
		return status ? status : STATUS_WOULD_BLOCK;

	uint32_t hole = seeks ? leading_hole(compound, args->offset, count) : 0;
	bool at_end = args->offset + hole >= attr_of(&compound->current)->size;
	bool has_data = !hole || (hole < count && !at_end);

	xdr_unused(reply, 2);
	if (hole) {
		xdr_put32(reply, NFS4_CONTENT_HOLE);
		xdr_put64(reply, args->offset);
		xdr_put64(reply, hole);
	}

	uint32_t before_data = xdr_getpos(reply);

	if (has_data) {
		xdr_put32(reply, NFS4_CONTENT_DATA);
		xdr_put64(reply, args->offset + hole);
		status = put_data(compound, args->offset + hole, count - hole, &at_end);
		has_data = xdr_getpos(reply) > before_data + 4 * XDR_UNIT;
	}
	if (!has_data)
		xdr_setpos(reply, before_data);
	xdr_put32_at(reply, position, at_end);
	xdr_put32_at(reply, position + XDR_UNIT, (uint32_t)(hole > 0) + has_data);
	return status;
}

static uint32_t end_write(struct compound *compound, bool stable)
{
	enum fsal_error error =
		stable ? ops_sync(&compound->request, &compound->current.object) : FSAL_OK;

	compound->written.is_pending = false;
	xdr_put32(compound->reply, compound->written.count);
	xdr_put32(compound->reply, stable ? FILE_SYNC4 : UNSTABLE4);
	xdr_put64(compound->reply, compound->written.verifier);
	return nfs4_status(error);
}

uint32_t nfs4_write(struct compound *compound, const struct write4args *args)
{
	if (compound->written.is_pending)
		return end_write(compound, true);

	struct ops_object *file = &compound->current.object;
	uint64_t verifier = ops_write_verifier(compound->request.ops);
	bool stable = args->stable != UNSTABLE4;
	size_t length = args->data.length;
	struct ops_change unused;
	uint32_t status = nfs4_verify_io(compound, &compound->current, &args->stateid, SHARE_WRITE);

	if (!status)
		status = nfs4_status(ops_write(&compound->request, file, args->offset,
					       args->data.data, &length, &unused));
	if (status)
		return status;
	compound->written = (struct written){ true, (uint32_t)length, verifier };
	if (!stable || !file->needs_sync || !rpc_defer_sync(compound->rpc))
		return end_write(compound, stable);
	ops_defer_sync(file);
	return STATUS_WOULD_BLOCK;
}

/* It always commits the whole file, as fsync() does. */
uint32_t nfs4_commit(struct compound *compound, const struct commit4args *args)
{
	struct ops_change unused;
	uint32_t status = nfs4_verify_file(compound, &compound->current, EXPORT_TO_READ);

	if (!status && args->offset > UINT64_MAX - args->count)
		status = NFS4ERR_INVAL;
	if (!status)
		status = nfs4_status(
			ops_commit(&compound->request, &compound->current.object, &unused));
	xdr_put64(compound->reply, ops_write_verifier(compound->request.ops));
	return status;
}
