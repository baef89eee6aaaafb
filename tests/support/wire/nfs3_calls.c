#include "tests/support/wire/nfs3_calls.h"

#include <string.h>
#include <sys/sysmacros.h>

struct settings with_mode(uint32_t mode)
{
	return (struct settings){ .which = SET_MODE, .mode = mode };
}

struct settings with_size(uint64_t size)
{
	return (struct settings){ .which = SET_SIZE, .size = size };
}

struct settings with_owner(uint32_t uid, uint32_t gid)
{
	return (struct settings){ .which = SET_UID | SET_GID, .uid = uid, .gid = gid };
}

static void put_time(struct xdr *xdr, struct timespec time)
{
	put_u32(xdr, (uint32_t)time.tv_sec);
	put_u32(xdr, (uint32_t)time.tv_nsec);
}

static void put_optional(struct xdr *xdr, bool present, uint32_t value)
{
	put_u32(xdr, present);
	if (present)
		put_u32(xdr, value);
}

static void put_new_time(struct xdr *xdr, time_how how, struct timespec time)
{
	put_u32(xdr, how);
	if (how == SET_TO_CLIENT_TIME)
		put_time(xdr, time);
}

static void put_settings(struct xdr *xdr, struct settings settings)
{
	bool resize = settings.which & SET_SIZE;

	put_optional(xdr, settings.which & SET_MODE, settings.mode);
	put_optional(xdr, settings.which & SET_UID, settings.uid);
	put_optional(xdr, settings.which & SET_GID, settings.gid);
	put_u32(xdr, resize);
	if (resize)
		put_u64(xdr, settings.size);
	put_new_time(xdr, settings.atime_how, settings.atime);
	put_new_time(xdr, settings.mtime_how, settings.mtime);
}

static void put_place(struct xdr *xdr, struct handle directory, const char *name)
{
	put_opaque(xdr, directory.bytes, directory.length);
	put_text(xdr, name);
}

struct call nfs3_on(uint32_t procedure, struct handle handle)
{
	struct call call = rpc_call(NFS_PROGRAM, NFS_V3, procedure);

	put_opaque(&call.arguments, handle.bytes, handle.length);
	return call;
}

static struct call on_name(uint32_t procedure, struct handle directory, const char *name)
{
	struct call call = nfs3_on(procedure, directory);

	put_text(&call.arguments, name);
	return call;
}

static struct call on_range(uint32_t procedure, struct handle file, uint64_t offset, uint32_t count)
{
	struct call call = nfs3_on(procedure, file);

	put_u64(&call.arguments, offset);
	put_u32(&call.arguments, count);
	return call;
}

static struct call on_page(uint32_t procedure, struct handle directory, struct cursor cursor,
			   uint32_t count)
{
	struct call call = nfs3_on(procedure, directory);

	put_u64(&call.arguments, cursor.cookie);
	put_u64(&call.arguments, cursor.verifier);
	put_u32(&call.arguments, count);
	return call;
}

static struct call setattr(struct handle file, struct settings settings,
			   const struct timespec *guard)
{
	struct call call = nfs3_on(NFS3_SETATTR, file);

	put_settings(&call.arguments, settings);
	put_u32(&call.arguments, guard != NULL);
	if (guard)
		put_time(&call.arguments, *guard);
	return call;
}

struct call nfs3_getattr(struct handle file)
{
	return nfs3_on(NFS3_GETATTR, file);
}

struct call nfs3_setattr(struct handle file, struct settings settings)
{
	return setattr(file, settings, NULL);
}

struct call nfs3_setattr_if(struct handle file, struct settings settings, struct timespec ctime)
{
	return setattr(file, settings, &ctime);
}

struct call nfs3_lookup(struct handle directory, const char *name)
{
	return on_name(NFS3_LOOKUP, directory, name);
}

struct call nfs3_access(struct handle file, uint32_t rights)
{
	struct call call = nfs3_on(NFS3_ACCESS, file);

	put_u32(&call.arguments, rights);
	return call;
}

struct call nfs3_read(struct handle file, uint64_t offset, uint32_t count)
{
	return on_range(NFS3_READ, file, offset, count);
}

struct call nfs3_write(struct handle file, uint64_t offset, const void *data, uint32_t count,
		       stable_how stable)
{
	struct call call = on_range(NFS3_WRITE, file, offset, count);

	put_u32(&call.arguments, stable);
	put_opaque(&call.arguments, data, count);
	return call;
}

struct call nfs3_write_text(struct handle file, uint64_t offset, const char *text)
{
	return nfs3_write(file, offset, text, (uint32_t)strlen(text), FILE_SYNC);
}

struct call nfs3_create(struct handle directory, const char *name, createmode3 how,
			struct settings settings)
{
	struct call call = on_name(NFS3_CREATE, directory, name);

	put_u32(&call.arguments, how);
	put_settings(&call.arguments, settings);
	return call;
}

struct call nfs3_create_exclusive(struct handle directory, const char *name, uint64_t verifier)
{
	struct call call = on_name(NFS3_CREATE, directory, name);

	put_u32(&call.arguments, EXCLUSIVE);
	put_u64(&call.arguments, verifier);
	return call;
}

struct call nfs3_mkdir(struct handle directory, const char *name, struct settings settings)
{
	struct call call = on_name(NFS3_MKDIR, directory, name);

	put_settings(&call.arguments, settings);
	return call;
}

struct call nfs3_symlink(struct handle directory, const char *name, const char *target)
{
	struct call call = on_name(NFS3_SYMLINK, directory, name);

	put_settings(&call.arguments, with_mode(0777));
	put_text(&call.arguments, target);
	return call;
}

struct call nfs3_mknod(struct handle directory, const char *name, ftype3 type, uint32_t mode,
		       dev_t device)
{
	struct call call = on_name(NFS3_MKNOD, directory, name);
	bool is_device = type == NF3CHR || type == NF3BLK;

	put_u32(&call.arguments, type);
	if (is_device || type == NF3SOCK || type == NF3FIFO)
		put_settings(&call.arguments, with_mode(mode));
	if (is_device) {
		put_u32(&call.arguments, major(device));
		put_u32(&call.arguments, minor(device));
	}
	return call;
}

struct call nfs3_remove(struct handle directory, const char *name)
{
	return on_name(NFS3_REMOVE, directory, name);
}

struct call nfs3_rmdir(struct handle directory, const char *name)
{
	return on_name(NFS3_RMDIR, directory, name);
}

struct call nfs3_rename(struct handle from, const char *old_name, struct handle to,
			const char *new_name)
{
	struct call call = on_name(NFS3_RENAME, from, old_name);

	put_place(&call.arguments, to, new_name);
	return call;
}

struct call nfs3_link(struct handle file, struct handle directory, const char *name)
{
	struct call call = nfs3_on(NFS3_LINK, file);

	put_place(&call.arguments, directory, name);
	return call;
}

struct call nfs3_readdir(struct handle directory, struct cursor cursor, uint32_t count)
{
	return on_page(NFS3_READDIR, directory, cursor, count);
}

struct call nfs3_readdirplus(struct handle directory, struct cursor cursor, uint32_t names_count,
			     uint32_t count)
{
	struct call call = on_page(NFS3_READDIRPLUS, directory, cursor, names_count);

	put_u32(&call.arguments, count);
	return call;
}

struct call nfs3_commit(struct handle file, uint64_t offset, uint32_t count)
{
	return on_range(NFS3_COMMIT, file, offset, count);
}
