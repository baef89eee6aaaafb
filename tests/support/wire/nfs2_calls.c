#include "tests/support/wire/nfs2_calls.h"

#include "tests/support/wire/basics.h"

sattr2 no_change(void)
{
	return new_mode(UNSET);
}

sattr2 new_mode(uint32_t mode)
{
	return (sattr2){ mode, UNSET, UNSET, UNSET, { UNSET, UNSET }, { UNSET, UNSET } };
}

sattr2 new_size(uint32_t size)
{
	sattr2 attributes = no_change();

	attributes.size = size;
	return attributes;
}

static struct call with_words(struct call call, const uint32_t *words, int count)
{
	for (int i = 0; i < count; i++)
		put_u32(&call.arguments, words[i]);
	return call;
}

static struct call with_attributes(struct call call, sattr2 set)
{
	const uint32_t words[] = { set.mode,          set.uid,           set.gid,
				   set.size,          set.atime.seconds, set.atime.nseconds,
				   set.mtime.seconds, set.mtime.nseconds };

	return with_words(call, words, COUNT_OF(words));
}

static struct call with_place(struct call call, struct handle directory, const char *name)
{
	put_bytes(&call.arguments, directory.bytes, FHSIZE2);
	if (name)
		put_text(&call.arguments, name);
	return call;
}

struct call nfs2_at(uint32_t procedure, struct handle directory, const char *name)
{
	return with_place(rpc_call(NFS_PROGRAM, NFS_V2, procedure), directory, name);
}

struct call nfs2_on(uint32_t procedure, struct handle handle)
{
	return nfs2_at(procedure, handle, NULL);
}

struct call nfs2_setattr(struct handle file, sattr2 attributes)
{
	return with_attributes(nfs2_on(NFS2_SETATTR, file), attributes);
}

/* The fields that the protocol leaves unused get a value that would show if they were used. */
struct call nfs2_read(struct handle file, uint32_t offset, uint32_t count)
{
	return with_words(nfs2_on(NFS2_READ, file), (uint32_t[]){ offset, count, 1 }, 3);
}

struct call nfs2_write(struct handle file, uint32_t offset, const void *data, uint32_t count)
{
	struct call call = with_words(nfs2_on(NFS2_WRITE, file), (uint32_t[]){ 1, offset, 1 }, 3);

	put_opaque(&call.arguments, data, count);
	return call;
}

struct call nfs2_create(struct handle directory, const char *name, sattr2 attributes)
{
	return with_attributes(nfs2_at(NFS2_CREATE, directory, name), attributes);
}

struct call nfs2_mkdir(struct handle directory, const char *name, sattr2 attributes)
{
	return with_attributes(nfs2_at(NFS2_MKDIR, directory, name), attributes);
}

struct call nfs2_symlink(struct handle directory, const char *name, const char *target)
{
	struct call call = nfs2_at(NFS2_SYMLINK, directory, name);

	put_text(&call.arguments, target);
	return with_attributes(call, new_mode(0120777));
}

struct call nfs2_rename(struct handle from, const char *old_name, struct handle to,
			const char *new_name)
{
	return with_place(nfs2_at(NFS2_RENAME, from, old_name), to, new_name);
}

struct call nfs2_link(struct handle file, struct handle directory, const char *name)
{
	return with_place(nfs2_on(NFS2_LINK, file), directory, name);
}

struct call nfs2_readdir(struct handle directory, uint32_t cookie, uint32_t count)
{
	return with_words(nfs2_on(NFS2_READDIR, directory), (uint32_t[]){ cookie, count }, 2);
}

/* Both of the types that this fills are nothing but 32-bit fields, in the order of the wire. */
static void get_words(struct xdr *xdr, void *words, size_t size)
{
	for (size_t i = 0; i < size / sizeof(uint32_t); i++)
		((uint32_t __attribute__((may_alias)) *)words)[i] = get_u32(xdr);
}

static struct handle get_fixed_handle(struct xdr *xdr)
{
	struct handle handle = { .length = FHSIZE2 };

	for (int i = 0; i < FHSIZE2; i += sizeof(uint32_t)) {
		uint32_t word = get_u32(xdr);

		for (int byte = 0; byte < 4; byte++)
			handle.bytes[i + byte] = (uint8_t)(word >> (24 - 8 * byte));
	}
	return handle;
}

static void get_names(struct xdr *xdr, struct result2 *result)
{
	for (struct name2 **end = &result->names; get_bool(xdr); end = &(*end)->next) {
		*end = keep(sizeof(**end));
		(*end)->fileid = get_u32(xdr);
		(*end)->name = get_text(xdr);
		(*end)->cookie = get_u32(xdr);
	}
	result->eof = get_bool(xdr);
}

static void get_success(uint32_t procedure, struct xdr *xdr, struct result2 *result)
{
	bool finds =
		procedure == NFS2_LOOKUP || procedure == NFS2_CREATE || procedure == NFS2_MKDIR;

	if (finds)
		result->handle = get_fixed_handle(xdr);
	if (finds || (procedure <= NFS2_WRITE && procedure != NFS2_READLINK))
		get_words(xdr, &result->attributes, sizeof(result->attributes));
	if (procedure == NFS2_READLINK)
		result->target = get_text(xdr);
	if (procedure == NFS2_READ)
		result->data = get_opaque(xdr);
	if (procedure == NFS2_READDIR)
		get_names(xdr, result);
	if (procedure == NFS2_STATFS)
		get_words(xdr, &result->space, sizeof(result->space));
}

struct result2 nfs2_decode(uint32_t procedure, struct reply reply)
{
	struct xdr xdr = rpc_results(reply);
	struct result2 result = { .status = get_u32(&xdr) };

	result.size = xdr.length - xdr.position;
	if (result.status == NFS3_OK)
		get_success(procedure, &xdr, &result);
	get_end(&xdr);
	return result;
}

struct result2 nfs2_ask(const struct client *client, struct call call)
{
	return nfs2_decode(call.procedure, rpc_ask(client, call));
}

struct call old_mount_call(uint32_t version, uint32_t procedure, const char *path)
{
	struct call call = rpc_call(MOUNT_PROGRAM, version, procedure);

	if (path)
		put_text(&call.arguments, path);
	return call;
}

struct result2 old_mount(const struct client *client, uint32_t version, const char *path)
{
	struct xdr xdr = rpc_results(rpc_ask(client, old_mount_call(version, MOUNT1_MNT, path)));
	struct result2 result = { .status = get_u32(&xdr) };

	if (result.status == MNT3_OK)
		result.handle = get_fixed_handle(&xdr);
	get_end(&xdr);
	return result;
}
