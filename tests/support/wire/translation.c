#include "tests/support/wire/translation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

/*
 * Calls
 */

struct op op_getattr_of_version3(void)
{
	return op_getattr(BITS(FATTR4_TYPE, FATTR4_SIZE, FATTR4_FSID, FATTR4_FILEID, FATTR4_MODE,
			       FATTR4_NUMLINKS, FATTR4_OWNER, FATTR4_OWNER_GROUP, FATTR4_RAWDEV,
			       FATTR4_SPACE_USED, FATTR4_TIME_ACCESS, FATTR4_TIME_METADATA,
			       FATTR4_TIME_MODIFY));
}

static struct ops kept(struct ops ops)
{
	return ops_joined(ops, (struct ops){ 0 });
}

static struct ops and_attributes(struct op op)
{
	return kept(OPS(op, op_getattr_of_version3()));
}

static struct ops and_handle(struct op op)
{
	return kept(OPS(op, op_getfh(), op_getattr_of_version3()));
}

static struct value4 get_id(struct xdr *xdr)
{
	return (struct value4){ .text = keep_text("%u", get_u32(xdr)) };
}

static struct attributes4 get_settings(struct xdr *xdr)
{
	struct attributes4 settings = no_attributes();

	if (get_bool(xdr))
		settings = with_number(FATTR4_MODE, get_u32(xdr));
	if (get_bool(xdr))
		settings = and_value(settings, FATTR4_OWNER, get_id(xdr));
	if (get_bool(xdr))
		settings = and_value(settings, FATTR4_OWNER_GROUP, get_id(xdr));
	if (get_bool(xdr))
		settings =
			and_value(settings, FATTR4_SIZE, (struct value4){ .number = get_u64(xdr) });
	require(get_u64(xdr) == 0, "new times cannot be translated");
	return settings;
}

static struct op translate_create(const struct client4 *self, struct xdr *xdr)
{
	struct opening opening = { .name = get_text(xdr), .create = true };

	opening.how = get_u32(xdr);
	if (opening.how == EXCLUSIVE)
		opening.verifier = get_u64(xdr);
	else
		opening.attributes = get_settings(xdr);
	return op_open(&self->owner, opening);
}

static struct op translate_making(uint32_t procedure, struct xdr *xdr)
{
	const char *name = get_text(xdr);
	uint32_t type = procedure == NFS3_MKNOD ? get_u32(xdr) : NF4DIR;
	struct attributes4 settings = get_settings(xdr);

	require(type != NF3CHR && type != NF3BLK, "a device cannot be translated");
	return procedure == NFS3_SYMLINK ? op_symlink(name, get_text(xdr))
					 : op_create(type, name, settings);
}

static struct ops translate_two_handles(uint32_t procedure, struct xdr *xdr)
{
	const char *old_name = procedure == NFS3_RENAME ? get_text(xdr) : NULL;
	struct handle directory = get_handle(xdr);
	const char *name = get_text(xdr);

	return kept(OPS(op_plain(OP_SAVEFH), op_putfh(directory),
			old_name ? op_rename(old_name, name) : op_with_name(OP_LINK, name)));
}

static struct op translate_listing(uint32_t procedure, struct xdr *xdr)
{
	struct cursor cursor = { .cookie = get_u64(xdr) };

	cursor.verifier = get_u64(xdr);

	uint32_t names_count = get_u32(xdr);

	if (procedure == NFS3_READDIR)
		return op_readdir(cursor, names_count, names_count, BITS(FATTR4_MOUNTED_ON_FILEID));
	return op_readdir(cursor, names_count, get_u32(xdr),
			  BITS(FATTR4_TYPE, FATTR4_RDATTR_ERROR, FATTR4_FILEHANDLE));
}

static struct op translate_range(const struct client4 *self, uint32_t procedure, struct xdr *xdr,
				 struct stateid stateid)
{
	uint64_t offset = get_u64(xdr);
	uint32_t count = get_u32(xdr);

	if (procedure == NFS3_COMMIT)
		return op_commit(offset, count);
	if (procedure == NFS3_READ)
		return (self->minor == 2 ? op_read_plus : op_read)(stateid, offset, count);

	uint32_t stable = get_u32(xdr);

	return op_write(stateid, offset, get_opaque(xdr).bytes, count, stable);
}

static struct ops translate_rest(const struct client4 *self, uint32_t procedure, struct xdr *xdr,
				 struct stateid stateid)
{
	switch (procedure) {
	case NFS3_GETATTR:
		return kept(OPS(op_getattr_of_version3()));
	case NFS3_SETATTR:
		return and_attributes(op_setattr(stateid, get_settings(xdr)));
	case NFS3_LOOKUP:
		return and_handle(op_lookup(get_text(xdr)));
	case NFS3_READ:
	case NFS3_WRITE:
	case NFS3_COMMIT:
		return and_attributes(translate_range(self, procedure, xdr, stateid));
	case NFS3_CREATE:
		return and_handle(translate_create(self, xdr));
	case NFS3_MKDIR:
	case NFS3_SYMLINK:
	case NFS3_MKNOD:
		return and_handle(translate_making(procedure, xdr));
	case NFS3_REMOVE:
	case NFS3_RMDIR:
		return kept(OPS(op_remove(get_text(xdr))));
	case NFS3_RENAME:
	case NFS3_LINK:
		return translate_two_handles(procedure, xdr);
	default:
		require(procedure == NFS3_READDIR || procedure == NFS3_READDIRPLUS,
			"procedure %u cannot be translated", procedure);
		return kept(OPS(translate_listing(procedure, xdr)));
	}
}

struct ops translate_call(const struct client4 *self, struct call call, struct stateid stateid)
{
	struct op first = op_putfh(get_handle(&call.arguments));

	return ops_joined(OPS(first),
			  translate_rest(self, call.procedure, &call.arguments, stateid));
}

/*
 * Results
 */

static uint32_t id_of(struct attributes4 attributes, int number)
{
	return (uint32_t)strtoul(value_of(attributes, number).text, NULL, 10);
}

static struct attributes translate_attributes(struct attributes4 from)
{
	struct value4 device = value_of(from, FATTR4_RAWDEV);

	return (struct attributes){
		.present = true,
		.type = (uint32_t)number_of(from, FATTR4_TYPE),
		.mode = (uint32_t)number_of(from, FATTR4_MODE),
		.links = (uint32_t)number_of(from, FATTR4_NUMLINKS),
		.uid = id_of(from, FATTR4_OWNER),
		.gid = id_of(from, FATTR4_OWNER_GROUP),
		.size = number_of(from, FATTR4_SIZE),
		.used = number_of(from, FATTR4_SPACE_USED),
		.device = makedev((uint32_t)device.number, (uint32_t)device.second),
		.fsid = number_of(from, FATTR4_FSID),
		.fileid = number_of(from, FATTR4_FILEID),
		.atime = value_of(from, FATTR4_TIME_ACCESS).time,
		.mtime = value_of(from, FATTR4_TIME_MODIFY).time,
		.ctime = value_of(from, FATTR4_TIME_METADATA).time,
	};
}

static struct xdr join_segments(const struct segment *first)
{
	struct xdr data = { .bytes = keep(1) };

	for (const struct segment *segment = first; segment; segment = segment->next) {
		require(segment->offset == first->offset + data.length,
			"the segments of READ_PLUS do not follow each other");
		put_bytes(&data, segment->hole ? keep(segment->length) : segment->data.bytes,
			  segment->length);
	}
	return data;
}

static struct entry *translate_entries(const struct name4 *from)
{
	struct entry *first = NULL;

	for (struct entry **end = &first; from; from = from->next, end = &(*end)->next) {
		*end = keep(sizeof(**end));
		**end = (struct entry){ .name = from->name, .cursor = from->cursor };
	}
	return first;
}

static void translate_result(const struct result4 *from, struct result *result)
{
	switch (from->number) {
	case OP_GETFH:
		result->handle = from->handle;
		break;
	case OP_GETATTR:
		result->attributes = result->change.after = translate_attributes(from->attributes);
		break;
	case OP_READ:
	case OP_READ_PLUS:
		result->data = from->number == OP_READ ? from->data : join_segments(from->segments);
		result->count = (uint32_t)result->data.length;
		result->eof = from->eof;
		break;
	case OP_WRITE:
	case OP_COMMIT:
	case OP_COPY:
		result->count = (uint32_t)from->count;
		result->committed = from->committed;
		result->verifier = from->verifier;
		break;
	case OP_READDIR:
		result->entries = translate_entries(from->entries);
		result->cursor = from->cursor;
		result->eof = from->eof;
		break;
	}
}

/* The versions share their numbers, but version 4 says more about a file of the wrong type. */
static uint32_t translate_status(struct results results)
{
	if (results.status != NFS4ERR_SYMLINK && results.status != NFS4ERR_WRONG_TYPE)
		return results.status;
	return results.last->number == OP_LOOKUP ? NFS3ERR_NOTDIR : NFS3ERR_INVAL;
}

struct result translate_results(struct results results)
{
	struct result result = { .status = translate_status(results) };

	for (int i = 0; result.status == NFS3_OK && i < results.count; i++)
		translate_result(&results.list[i], &result);
	return result;
}

static void confirm_and_close(struct client4 *self, struct handle handle, struct result4 opened)
{
	struct open_file file = {
		.client = self, .owner = &self->owner, .handle = handle, .stateid = opened.stateid
	};

	if (opened.flags & OPEN4_RESULT_CONFIRM)
		file.stateid = nfs4_ask_as(self, file.owner, handle,
					   op_open_confirm(file.owner, file.stateid))
				       .stateid;
	nfs4_close(&file);
}

struct result nfs4_ask_translated(struct client4 *self, struct call call)
{
	struct results results = nfs4_ask(self, translate_call(self, call, ANONYMOUS_STATEID));
	struct result result = translate_results(results);

	if (call.procedure != NFS3_CREATE)
		return result;
	self->owner.seqid += result.status == NFS3_OK || results.last->number == OP_OPEN;
	if (result.status == NFS3_OK)
		confirm_and_close(self, result.handle, result_of(results, OP_OPEN));
	return result;
}
