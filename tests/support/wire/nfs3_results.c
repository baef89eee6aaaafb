#include "tests/support/wire/nfs3_results.h"

#include <string.h>
#include <sys/sysmacros.h>

#include "tests/support/wire/basics.h"

struct handle get_handle(struct xdr *xdr)
{
	struct xdr opaque = get_opaque(xdr);
	struct handle handle = { .length = (uint32_t)opaque.length };

	require(handle.length > 0 && handle.length <= NFS3_FHSIZE && handle.length % 4 == 0,
		"a handle has %u bytes", handle.length);
	memcpy(handle.bytes, opaque.bytes, opaque.length);
	return handle;
}

bool same_handle(struct handle one, struct handle other)
{
	return one.length == other.length && memcmp(one.bytes, other.bytes, one.length) == 0;
}

bool same_time(struct timespec one, struct timespec other)
{
	return one.tv_sec == other.tv_sec && one.tv_nsec == other.tv_nsec;
}

static struct timespec get_time(struct xdr *xdr)
{
	struct timespec time = { .tv_sec = get_u32(xdr) };

	time.tv_nsec = get_u32(xdr);
	return time;
}

static struct attributes get_attributes(struct xdr *xdr)
{
	struct attributes attributes = { .present = true, .type = get_u32(xdr) };

	attributes.mode = get_u32(xdr);
	attributes.links = get_u32(xdr);
	attributes.uid = get_u32(xdr);
	attributes.gid = get_u32(xdr);
	attributes.size = get_u64(xdr);
	attributes.used = get_u64(xdr);

	uint32_t device_major = get_u32(xdr);

	attributes.device = makedev(device_major, get_u32(xdr));
	attributes.fsid = get_u64(xdr);
	attributes.fileid = get_u64(xdr);
	attributes.atime = get_time(xdr);
	attributes.mtime = get_time(xdr);
	attributes.ctime = get_time(xdr);
	return attributes;
}

static struct attributes get_optional_attributes(struct xdr *xdr)
{
	return get_bool(xdr) ? get_attributes(xdr) : (struct attributes){ 0 };
}

static struct handle get_optional_handle(struct xdr *xdr)
{
	return get_bool(xdr) ? get_handle(xdr) : (struct handle){ 0 };
}

static struct change get_change(struct xdr *xdr)
{
	struct change change = { .before.present = get_bool(xdr) };

	if (change.before.present) {
		change.before.size = get_u64(xdr);
		change.before.mtime = get_time(xdr);
		change.before.ctime = get_time(xdr);
	}
	change.after = get_optional_attributes(xdr);
	return change;
}

static void get_listing(struct xdr *xdr, bool plus, struct result *result)
{
	struct entry **end = &result->entries;

	result->verifier = get_u64(xdr);
	while (get_bool(xdr)) {
		struct entry *entry = keep(sizeof(*entry));

		entry->fileid = get_u64(xdr);
		entry->name = get_text(xdr);
		entry->cursor = (struct cursor){ get_u64(xdr), result->verifier };
		if (plus) {
			entry->attributes = get_optional_attributes(xdr);
			entry->handle = get_optional_handle(xdr);
		}
		result->cursor = entry->cursor;
		*end = entry;
		end = &entry->next;
	}
	result->eof = get_bool(xdr);
}

static void get_space(struct xdr *xdr, struct result *result)
{
	result->space.bytes = get_u64(xdr);
	result->space.free_bytes = get_u64(xdr);
	result->space.available_bytes = get_u64(xdr);
	result->space.files = get_u64(xdr);
	result->space.free_files = get_u64(xdr);
	result->space.available_files = get_u64(xdr);
	get_u32(xdr); /* invarsec */
}

static void get_info(struct xdr *xdr, struct result *result)
{
	result->info.read_max = get_u32(xdr);
	result->info.read_best = get_u32(xdr);
	result->info.read_unit = get_u32(xdr);
	result->info.write_max = get_u32(xdr);
	result->info.write_best = get_u32(xdr);
	result->info.write_unit = get_u32(xdr);
	result->info.listing_best = get_u32(xdr);
	result->info.file_size_max = get_u64(xdr);
	result->info.time_step = get_time(xdr);
	result->info.properties = get_u32(xdr);
}

static void get_limits(struct xdr *xdr, struct result *result)
{
	result->limits.links_max = get_u32(xdr);
	result->limits.name_max = get_u32(xdr);
	result->limits.no_truncation = get_bool(xdr);
	result->limits.chown_restricted = get_bool(xdr);
	result->limits.case_insensitive = get_bool(xdr);
	result->limits.case_preserving = get_bool(xdr);
}

/* A result has up to three parts, and a failure only the middle one. */
static void get_head(struct xdr *xdr, uint32_t procedure, struct result *result)
{
	switch (procedure) {
	case NFS3_GETATTR:
		result->attributes = get_attributes(xdr);
		break;
	case NFS3_LOOKUP:
		result->handle = get_handle(xdr);
		result->attributes = get_optional_attributes(xdr);
		break;
	case NFS3_CREATE:
	case NFS3_MKDIR:
	case NFS3_SYMLINK:
	case NFS3_MKNOD:
		result->handle = get_optional_handle(xdr);
		result->attributes = get_optional_attributes(xdr);
		break;
	}
}

static void get_middle(struct xdr *xdr, uint32_t procedure, struct result *result)
{
	switch (procedure) {
	case NFS3_GETATTR:
		break;
	case NFS3_LOOKUP:
		result->directory = get_optional_attributes(xdr);
		break;
	case NFS3_SETATTR:
	case NFS3_WRITE:
	case NFS3_CREATE:
	case NFS3_MKDIR:
	case NFS3_SYMLINK:
	case NFS3_MKNOD:
	case NFS3_REMOVE:
	case NFS3_RMDIR:
	case NFS3_COMMIT:
		result->change = get_change(xdr);
		break;
	case NFS3_RENAME:
		result->change = get_change(xdr);
		result->target_change = get_change(xdr);
		break;
	case NFS3_LINK:
		result->attributes = get_optional_attributes(xdr);
		result->change = get_change(xdr);
		break;
	default:
		result->attributes = get_optional_attributes(xdr);
	}
}

static void get_tail(struct xdr *xdr, uint32_t procedure, struct result *result)
{
	switch (procedure) {
	case NFS3_ACCESS:
		result->rights = get_u32(xdr);
		break;
	case NFS3_READLINK:
		result->target = get_text(xdr);
		break;
	case NFS3_READ:
		result->count = get_u32(xdr);
		result->eof = get_bool(xdr);
		result->data = get_opaque(xdr);
		require(result->count == result->data.length, "READ's count is not its data's");
		break;
	case NFS3_WRITE:
		result->count = get_u32(xdr);
		result->committed = get_u32(xdr);
		result->verifier = get_u64(xdr);
		break;
	case NFS3_READDIR:
	case NFS3_READDIRPLUS:
		get_listing(xdr, procedure == NFS3_READDIRPLUS, result);
		break;
	case NFS3_FSSTAT:
		get_space(xdr, result);
		break;
	case NFS3_FSINFO:
		get_info(xdr, result);
		break;
	case NFS3_PATHCONF:
		get_limits(xdr, result);
		break;
	case NFS3_COMMIT:
		result->verifier = get_u64(xdr);
		break;
	}
}

struct result nfs3_decode(uint32_t procedure, struct reply reply)
{
	struct xdr xdr = rpc_results(reply);
	struct result result = { .status = get_u32(&xdr) };

	result.size = xdr.length - xdr.position;
	if (result.status == NFS3_OK)
		get_head(&xdr, procedure, &result);
	get_middle(&xdr, procedure, &result);
	if (result.status == NFS3_OK)
		get_tail(&xdr, procedure, &result);
	get_end(&xdr);
	return result;
}

struct result nfs3_ask(const struct client *client, struct call call)
{
	return nfs3_decode(call.procedure, rpc_ask(client, call));
}
