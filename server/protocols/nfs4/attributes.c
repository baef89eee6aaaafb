/* Which attributes there are, finding their values, and encoding them. */
#include "server/protocols/nfs4/attributes.h"

#include <stdlib.h>

#define BIT(name) (1U << FATTR4_##name % 32)

enum {
	FH4_PERSISTENT = 0,
	CHANGE_IS_MONOTONIC_INCR = 0,
	CLONE_BLOCK = 4096,
	PSEUDO_CAPABILITIES = FSAL_HAS_LINKS | FSAL_HAS_XATTRS, /* a client may ask only the root */
};

static const struct bitmap4 of_version_0 = {
	.words = { BIT(SUPPORTED_ATTRS) | BIT(TYPE) | BIT(FH_EXPIRE_TYPE) | BIT(CHANGE) |
			   BIT(SIZE) | BIT(LINK_SUPPORT) | BIT(SYMLINK_SUPPORT) | BIT(NAMED_ATTR) |
			   BIT(FSID) | BIT(UNIQUE_HANDLES) | BIT(LEASE_TIME) | BIT(RDATTR_ERROR) |
			   BIT(ACL) | BIT(ACLSUPPORT) | BIT(CANSETTIME) | BIT(CASE_INSENSITIVE) |
			   BIT(CASE_PRESERVING) | BIT(CHOWN_RESTRICTED) | BIT(FILEHANDLE) |
			   BIT(FILEID) | BIT(FILES_AVAIL) | BIT(FILES_FREE) | BIT(FILES_TOTAL) |
			   BIT(HOMOGENEOUS) | BIT(MAXFILESIZE) | BIT(MAXLINK) | BIT(MAXNAME) |
			   BIT(MAXREAD) | BIT(MAXWRITE),
		   BIT(MODE) | BIT(NO_TRUNC) | BIT(NUMLINKS) | BIT(OWNER) | BIT(OWNER_GROUP) |
			   BIT(RAWDEV) | BIT(SPACE_AVAIL) | BIT(SPACE_FREE) | BIT(SPACE_TOTAL) |
			   BIT(SPACE_USED) | BIT(TIME_ACCESS) | BIT(TIME_ACCESS_SET) |
			   BIT(TIME_CREATE) | BIT(TIME_DELTA) | BIT(TIME_METADATA) |
			   BIT(TIME_MODIFY) | BIT(TIME_MODIFY_SET) | BIT(MOUNTED_ON_FILEID) }
};
static const struct bitmap4 of_space = {
	.words = { BIT(FILES_AVAIL) | BIT(FILES_FREE) | BIT(FILES_TOTAL),
		   BIT(SPACE_AVAIL) | BIT(SPACE_FREE) | BIT(SPACE_TOTAL) }
};
static const struct bitmap4 of_pathconf = { .words = { BIT(CASE_INSENSITIVE) | BIT(MAXLINK) |
						       BIT(MAXNAME) } };
static const struct bitmap4 of_owners = { .words = { 0, BIT(OWNER) | BIT(OWNER_GROUP) } };
static const struct bitmap4 write_only = {
	.words = { 0, BIT(TIME_ACCESS_SET) | BIT(TIME_MODIFY_SET), BIT(MODE_UMASK) }
};
static const struct bitmap4 exclusive = {
	.words = { BIT(ACL), BIT(MODE) | BIT(OWNER) | BIT(OWNER_GROUP), BIT(MODE_UMASK) }
};

static bool overlap(const struct bitmap4 *a, const struct bitmap4 *b)
{
	return (a->words[0] & b->words[0]) | (a->words[1] & b->words[1]) |
	       (a->words[2] & b->words[2]);
}

bool nfs4_has_write_only(const struct bitmap4 *mask)
{
	return overlap(mask, &write_only);
}

struct bitmap4 nfs4_exclusive_attrs(const struct bitmap4 *supported)
{
	return bitmap4_common(supported, &exclusive);
}

static unsigned capabilities_of(const struct ops_place *place)
{
	static const enum fsal_capability all[] = { FSAL_HAS_LINKS, FSAL_HAS_XATTRS, FSAL_HAS_BTIME,
						    FSAL_HAS_ACLS };
	unsigned capabilities = 0;

	if (place->pseudo_path)
		return PSEUDO_CAPABILITIES;
	for (size_t i = 0; i < sizeof(all) / sizeof(all[0]); i++)
		capabilities |= fsal_has(place->object.location.files, all[i]) ? all[i] : 0;
	return ops_shows_acls(&place->object) ? capabilities
					      : capabilities & ~(unsigned)FSAL_HAS_ACLS;
}

static struct bitmap4 supported_with(const struct compound *compound, unsigned capabilities)
{
	struct bitmap4 supported = of_version_0;

	if (compound->minor_version >= 1) {
		bitmap4_add(&supported, FATTR4_FS_LAYOUT_TYPES);
		bitmap4_add(&supported, FATTR4_SUPPATTR_EXCLCREAT);
	}
	if (compound->minor_version >= 2)
		supported.words[2] |= BIT(CLONE_BLKSIZE) | BIT(CHANGE_ATTR_TYPE) | BIT(MODE_UMASK) |
				      BIT(XATTR_SUPPORT);
	if (!(capabilities & FSAL_HAS_ACLS))
		bitmap4_remove(&supported, FATTR4_ACL);
	if (!(capabilities & FSAL_HAS_BTIME))
		bitmap4_remove(&supported, FATTR4_TIME_CREATE);
	return supported;
}

struct bitmap4 nfs4_supported_attrs(const struct compound *compound, const struct ops_place *place)
{
	return supported_with(compound, capabilities_of(place));
}

static enum fsal_error ask_filesystem(struct ops_object *object, struct file_facts *facts)
{
	enum fsal_error error = overlap(&facts->mask, &of_space)
					? fsal_space(&object->file, &facts->space)
					: FSAL_OK;

	if (!error && overlap(&facts->mask, &of_pathconf))
		error = fsal_pathconf(&object->file, &facts->pathconf);
	for (unsigned kind = 0;
	     !error && kind < FSAL_ACL_KINDS && bitmap4_has(&facts->mask, FATTR4_ACL); kind++) {
		struct fsal_acl acl;

		error = ops_get_acl(object, kind, &acl);
		if (!error)
			facts->acls[kind] = acl;
	}
	return error;
}

/* After a lookup the attributes are known, and the file need not be found again. */
uint32_t nfs4_gather(struct compound *compound, struct ops_place *place,
		     const struct bitmap4 *asked, struct file_facts *facts)
{
	bool needs_filesystem =
		!place->pseudo_path && (overlap(asked, &of_space) || overlap(asked, &of_pathconf) ||
					bitmap4_has(asked, FATTR4_ACL));

	*facts = (struct file_facts){ .object = &place->object,
				      .pathconf = { FSAL_NAME_MAX, 1, false } };
	if (needs_filesystem && compound->rpc->nowait)
		return STATUS_WOULD_BLOCK;

	uint32_t status = needs_filesystem || !place->object.has_attr
				  ? nfs4_verify(compound, place, EXPORT_TO_PROBE)
				  : NFS4_OK;

	if (status)
		return status;
	if (compound->rpc->nowait && overlap(asked, &of_owners) &&
	    !nfs4_knows_owners(compound, attr_of(place)))
		return STATUS_WOULD_BLOCK;
	facts->capabilities = capabilities_of(place);
	facts->supported = supported_with(compound, facts->capabilities);
	facts->mask = bitmap4_common(asked, &facts->supported);

	enum fsal_error error = needs_filesystem ? ask_filesystem(&place->object, facts) : FSAL_OK;

	if (!error && bitmap4_has(asked, FATTR4_CHANGE))
		error = ops_place_change_attribute(&compound->request, place, &facts->change);
	return nfs4_status(error);
}

void nfs4_release_facts(struct file_facts *facts)
{
	for (unsigned kind = 0; kind < FSAL_ACL_KINDS; kind++)
		free(facts->acls[kind].entries);
}

static bool put_time(XDR *xdr, struct timespec time)
{
	return xdr_put64(xdr, (uint64_t)time.tv_sec) && xdr_put32(xdr, (uint32_t)time.tv_nsec);
}

static bool put_bitmap(XDR *xdr, struct bitmap4 bitmap)
{
	return xdr_bitmap4(xdr, &bitmap);
}

/* Roots often share a number, and a client would take a mount point for a loop in the tree. */
static uint64_t mounted_on_fileid(const struct fsal_attr *attr)
{
	return attr->is_root ? attr->fsid % INT32_MAX + INT32_MAX : attr->fileid;
}

/* The attributes that are the same throughout a filesystem. */
static bool put_of_filesystem(const struct compound *compound, XDR *xdr, unsigned number,
			      const struct file_facts *facts)
{
	switch (number) {
	case FATTR4_SUPPORTED_ATTRS:
		return put_bitmap(xdr, facts->supported);
	case FATTR4_SUPPATTR_EXCLCREAT:
		return put_bitmap(xdr, nfs4_exclusive_attrs(&facts->supported));
	case FATTR4_FH_EXPIRE_TYPE:
		return xdr_put32(xdr, FH4_PERSISTENT);
	case FATTR4_LINK_SUPPORT:
	case FATTR4_SYMLINK_SUPPORT:
		return xdr_put32(xdr, (facts->capabilities & FSAL_HAS_LINKS) != 0);
	case FATTR4_XATTR_SUPPORT:
		return xdr_put32(xdr, (facts->capabilities & FSAL_HAS_XATTRS) != 0);
	case FATTR4_ACLSUPPORT:
		return xdr_put32(
			xdr, facts->capabilities & FSAL_HAS_ACLS ? ACL4_SUPPORT_ALLOW_AND_DENY : 0);
	case FATTR4_LEASE_TIME:
		return xdr_put32(xdr, compound->server->config.lease_seconds);
	case FATTR4_CANSETTIME:
	case FATTR4_CASE_PRESERVING:
	case FATTR4_CHOWN_RESTRICTED:
	case FATTR4_HOMOGENEOUS:
	case FATTR4_NO_TRUNC:
		return xdr_put32(xdr, true);
	case FATTR4_CASE_INSENSITIVE:
		return xdr_put32(xdr, facts->pathconf.case_insensitive);
	case FATTR4_MAXLINK:
		return xdr_put32(xdr, facts->pathconf.link_max);
	case FATTR4_MAXNAME:
		return xdr_put32(xdr, facts->pathconf.name_max);
	case FATTR4_MAXFILESIZE:
		return xdr_put64(xdr, INT64_MAX);
	case FATTR4_MAXREAD:
	case FATTR4_MAXWRITE:
		return xdr_put64(xdr, rpc_max_transfer(compound->rpc));
	case FATTR4_FILES_AVAIL:
		return xdr_put64(xdr, facts->space.available_files);
	case FATTR4_FILES_FREE:
		return xdr_put64(xdr, facts->space.free_files);
	case FATTR4_FILES_TOTAL:
		return xdr_put64(xdr, facts->space.total_files);
	case FATTR4_SPACE_AVAIL:
		return xdr_put64(xdr, facts->space.available_bytes);
	case FATTR4_SPACE_FREE:
		return xdr_put64(xdr, facts->space.free_bytes);
	case FATTR4_SPACE_TOTAL:
		return xdr_put64(xdr, facts->space.total_bytes);
	case FATTR4_TIME_DELTA:
		return put_time(xdr, (struct timespec){ .tv_nsec = 1 });
	case FATTR4_CLONE_BLKSIZE:
		return xdr_put32(xdr, CLONE_BLOCK);
	case FATTR4_CHANGE_ATTR_TYPE:
		return xdr_put32(xdr, CHANGE_IS_MONOTONIC_INCR);
	default:
		/*
		 * No named attributes, no promise of unique handles, no error and no layout types.
		 */
		return xdr_put32(xdr, 0);
	}
}

static bool put_value(const struct compound *compound, XDR *xdr, unsigned number,
		      const struct file_facts *facts)
{
	static const uint32_t types[] = {
		[FSAL_REGULAR] = NF4REG,      [FSAL_DIRECTORY] = NF4DIR,
		[FSAL_BLOCK_DEVICE] = NF4BLK, [FSAL_CHAR_DEVICE] = NF4CHR,
		[FSAL_SYMLINK] = NF4LNK,      [FSAL_SOCKET] = NF4SOCK,
		[FSAL_FIFO] = NF4FIFO,
	};
	const struct fsal_attr *attr = &facts->object->file.attr;
	const struct handle *handle = &facts->object->handle;

	switch (number) {
	case FATTR4_TYPE:
		return xdr_put32(xdr, types[attr->type]);
	case FATTR4_CHANGE:
		return xdr_put64(xdr, facts->change);
	case FATTR4_SIZE:
		return xdr_put64(xdr, attr->size);
	case FATTR4_FSID:
		return xdr_put64(xdr, attr->fsid) && xdr_put64(xdr, 0);
	case FATTR4_ACL:
		return nfs4_put_acl(compound, xdr, facts->acls, attr->type == FSAL_DIRECTORY);
	case FATTR4_FILEHANDLE:
		return xdr_put_span(xdr, (struct span){ handle->bytes, handle->length });
	case FATTR4_FILEID:
		return xdr_put64(xdr, attr->fileid);
	case FATTR4_MODE:
		return xdr_put32(xdr, attr->mode);
	case FATTR4_NUMLINKS:
		return xdr_put32(xdr, attr->nlink);
	case FATTR4_OWNER:
		return nfs4_put_id(compound, xdr, FSAL_USER, attr->uid);
	case FATTR4_OWNER_GROUP:
		return nfs4_put_id(compound, xdr, FSAL_GROUP, attr->gid);
	case FATTR4_RAWDEV:
		return xdr_put32(xdr, attr->device.major) && xdr_put32(xdr, attr->device.minor);
	case FATTR4_SPACE_USED:
		return xdr_put64(xdr, attr->used);
	case FATTR4_TIME_ACCESS:
		return put_time(xdr, attr->atime);
	case FATTR4_TIME_CREATE:
		return put_time(xdr, attr->btime);
	case FATTR4_TIME_METADATA:
		return put_time(xdr, attr->ctime);
	case FATTR4_TIME_MODIFY:
		return put_time(xdr, attr->mtime);
	case FATTR4_MOUNTED_ON_FILEID:
		return xdr_put64(xdr, mounted_on_fileid(attr));
	default:
		return put_of_filesystem(compound, xdr, number, facts);
	}
}

bool nfs4_put_values(const struct compound *compound, XDR *xdr, const struct file_facts *facts)
{
	struct bitmap4 left = facts->mask;

	for (unsigned number; bitmap4_take_first(&left, &number);)
		if (!put_value(compound, xdr, number, facts))
			return false;
	return true;
}

bool nfs4_put_fattr(const struct compound *compound, XDR *xdr, const struct file_facts *facts)
{
	if (!put_bitmap(xdr, facts->mask) || !xdr_put32(xdr, 0))
		return false;

	uint32_t start = xdr_getpos(xdr);

	if (!nfs4_put_values(compound, xdr, facts))
		return false;
	xdr_put32_at(xdr, start - XDR_UNIT, xdr_getpos(xdr) - start);
	return true;
}
