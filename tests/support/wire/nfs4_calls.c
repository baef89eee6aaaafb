#include "tests/support/wire/nfs4_calls.h"

#include <string.h>
#include <sys/sysmacros.h>

struct ops ops_joined(struct ops first, struct ops second)
{
	struct op *list = keep((size_t)(first.count + second.count) * sizeof(*list));

	for (int i = 0; i < first.count; i++)
		list[i] = first.list[i];
	for (int i = 0; i < second.count; i++)
		list[first.count + i] = second.list[i];
	return (struct ops){ list, first.count + second.count };
}

struct call nfs4_compound(uint32_t minor_version, struct ops ops)
{
	struct call call = rpc_call(NFS4_PROGRAM, NFS_V4, NFSPROC4_COMPOUND);

	put_text(&call.arguments, "");
	put_u32(&call.arguments, minor_version);
	put_u32(&call.arguments, (uint32_t)ops.count);
	for (int i = 0; i < ops.count; i++) {
		put_u32(&call.arguments, ops.list[i].number);
		put_bytes(&call.arguments, ops.list[i].arguments.bytes,
			  ops.list[i].arguments.length);
	}
	return call;
}

void put_stateid(struct xdr *xdr, struct stateid stateid)
{
	put_u32(xdr, stateid.seqid);
	for (int i = 0; i < COUNT_OF(stateid.other); i++)
		put_u32(xdr, stateid.other[i]);
}

struct op op_plain(uint32_t number)
{
	return (struct op){ .number = number };
}

struct op op_with_word(uint32_t number, uint32_t word)
{
	struct op op = op_plain(number);

	put_u32(&op.arguments, word);
	return op;
}

struct op op_with_name(uint32_t number, const char *name)
{
	struct op op = op_plain(number);

	put_text(&op.arguments, name);
	return op;
}

struct op op_with_stateid(uint32_t number, struct stateid stateid)
{
	struct op op = op_plain(number);

	put_stateid(&op.arguments, stateid);
	return op;
}

struct op op_with_attributes(uint32_t number, struct attributes4 attributes)
{
	struct op op = op_plain(number);

	put_attributes4(&op.arguments, attributes);
	return op;
}

struct op op_with_range(uint32_t number, struct stateid stateid, uint64_t offset, uint64_t length)
{
	struct op op = op_with_stateid(number, stateid);

	put_u64(&op.arguments, offset);
	put_u64(&op.arguments, length);
	return op;
}

struct op op_putfh(struct handle file)
{
	struct op op = op_plain(OP_PUTFH);

	put_opaque(&op.arguments, file.bytes, file.length);
	return op;
}

struct op op_getfh(void)
{
	return op_plain(OP_GETFH);
}

struct op op_lookup(const char *name)
{
	return op_with_name(OP_LOOKUP, name);
}

struct op op_getattr(struct bitmap wanted)
{
	struct op op = op_plain(OP_GETATTR);

	put_bitmap(&op.arguments, wanted);
	return op;
}

struct op op_setattr(struct stateid stateid, struct attributes4 attributes)
{
	struct op op = op_with_stateid(OP_SETATTR, stateid);

	put_attributes4(&op.arguments, attributes);
	return op;
}

struct op op_create(uint32_t type, const char *name, struct attributes4 attributes)
{
	struct op op = op_with_word(OP_CREATE, type);

	put_text(&op.arguments, name);
	put_attributes4(&op.arguments, attributes);
	return op;
}

struct op op_mkdir(const char *name)
{
	return op_create(NF4DIR, name, with_number(FATTR4_MODE, 0755));
}

struct op op_symlink(const char *name, const char *target)
{
	struct op op = op_with_word(OP_CREATE, NF4LNK);

	put_text(&op.arguments, target);
	put_text(&op.arguments, name);
	put_attributes4(&op.arguments, no_attributes());
	return op;
}

struct op op_mknod(uint32_t type, const char *name, dev_t device, struct attributes4 attributes)
{
	struct op op = op_with_word(OP_CREATE, type);

	put_u32(&op.arguments, major(device));
	put_u32(&op.arguments, minor(device));
	put_text(&op.arguments, name);
	put_attributes4(&op.arguments, attributes);
	return op;
}

struct op op_remove(const char *name)
{
	return op_with_name(OP_REMOVE, name);
}

struct op op_rename(const char *old_name, const char *new_name)
{
	struct op op = op_with_name(OP_RENAME, old_name);

	put_text(&op.arguments, new_name);
	return op;
}

struct op op_readdir(struct cursor cursor, uint32_t names_count, uint32_t count,
		     struct bitmap wanted)
{
	struct op op = op_plain(OP_READDIR);

	put_u64(&op.arguments, cursor.cookie);
	put_u64(&op.arguments, cursor.verifier);
	put_u32(&op.arguments, names_count);
	put_u32(&op.arguments, count);
	put_bitmap(&op.arguments, wanted);
	return op;
}

struct op op_read(struct stateid stateid, uint64_t offset, uint32_t count)
{
	struct op op = op_with_stateid(OP_READ, stateid);

	put_u64(&op.arguments, offset);
	put_u32(&op.arguments, count);
	return op;
}

struct op op_read_plus(struct stateid stateid, uint64_t offset, uint32_t count)
{
	struct op op = op_read(stateid, offset, count);

	op.number = OP_READ_PLUS;
	return op;
}

struct op op_write(struct stateid stateid, uint64_t offset, const void *data, uint32_t count,
		   uint32_t stable)
{
	struct op op = op_with_stateid(OP_WRITE, stateid);

	put_u64(&op.arguments, offset);
	put_u32(&op.arguments, stable);
	put_opaque(&op.arguments, data, count);
	return op;
}

struct op op_write_text(struct stateid stateid, uint64_t offset, const char *text)
{
	return op_write(stateid, offset, text, (uint32_t)strlen(text), FILE_SYNC4);
}

struct op op_commit(uint64_t offset, uint32_t count)
{
	struct op op = op_plain(OP_COMMIT);

	put_u64(&op.arguments, offset);
	put_u32(&op.arguments, count);
	return op;
}

struct op op_seek(struct stateid stateid, uint64_t offset, uint32_t content)
{
	struct op op = op_with_stateid(OP_SEEK, stateid);

	put_u64(&op.arguments, offset);
	put_u32(&op.arguments, content);
	return op;
}

struct op op_clone(struct stateid from, struct stateid to, uint64_t from_offset, uint64_t to_offset,
		   uint64_t count)
{
	struct op op = op_with_stateid(OP_CLONE, from);

	put_stateid(&op.arguments, to);
	put_u64(&op.arguments, from_offset);
	put_u64(&op.arguments, to_offset);
	put_u64(&op.arguments, count);
	return op;
}

struct op op_copy(struct stateid from, struct stateid to, uint64_t from_offset, uint64_t to_offset,
		  uint64_t count, bool synchronous)
{
	struct op op = op_clone(from, to, from_offset, to_offset, count);

	op.number = OP_COPY;
	put_u32(&op.arguments, true); /* consecutive */
	put_u32(&op.arguments, synchronous);
	put_u32(&op.arguments, 0); /* no other server */
	return op;
}

struct op op_setxattr(uint32_t option, const char *name, const void *value, size_t size)
{
	struct op op = op_with_word(OP_SETXATTR, option);

	put_text(&op.arguments, name);
	put_opaque(&op.arguments, value, size);
	return op;
}

struct op op_listxattrs(uint64_t cookie, uint32_t count)
{
	struct op op = op_plain(OP_LISTXATTRS);

	put_u64(&op.arguments, cookie);
	put_u32(&op.arguments, count);
	return op;
}
