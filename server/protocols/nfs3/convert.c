/* Between the back end's types and the protocol's. */
#include <string.h>

#include "server/protocols/nfs3/internal.h"

uint32_t nfs3_status(enum fsal_error error)
{
	switch (error) {
	case FSAL_OK:
		return NFS3_OK;
	case FSAL_WOULD_BLOCK:
		return STATUS_WOULD_BLOCK;
	case FSAL_ACCES:
		return NFS3ERR_ACCES;
	case FSAL_BAD_COOKIE:
		return NFS3ERR_BAD_COOKIE;
	case FSAL_BAD_HANDLE:
		return NFS3ERR_BADHANDLE;
	case FSAL_DQUOT:
		return NFS3ERR_DQUOT;
	case FSAL_EXIST:
		return NFS3ERR_EXIST;
	case FSAL_FBIG:
		return NFS3ERR_FBIG;
	case FSAL_INVAL:
		return NFS3ERR_INVAL;
	case FSAL_IO:
		return NFS3ERR_IO;
	case FSAL_ISDIR:
		return NFS3ERR_ISDIR;
	case FSAL_MLINK:
		return NFS3ERR_MLINK;
	case FSAL_NAMETOOLONG:
		return NFS3ERR_NAMETOOLONG;
	case FSAL_NODEV:
		return NFS3ERR_NODEV;
	case FSAL_NOENT:
		return NFS3ERR_NOENT;
	case FSAL_NOSPC:
		return NFS3ERR_NOSPC;
	case FSAL_NOTDIR:
		return NFS3ERR_NOTDIR;
	case FSAL_NOTEMPTY:
		return NFS3ERR_NOTEMPTY;
	case FSAL_NOTSUPP:
		return NFS3ERR_NOTSUPP;
	case FSAL_NXIO:
		return NFS3ERR_NXIO;
	case FSAL_PERM:
		return NFS3ERR_PERM;
	case FSAL_ROFS:
		return NFS3ERR_ROFS;
	case FSAL_STALE:
		return NFS3ERR_STALE;
	case FSAL_TRY_LATER:
		return NFS3ERR_JUKEBOX;
	case FSAL_XDEV:
		return NFS3ERR_XDEV;
	case FSAL_OTHER_VOLUME:
	case FSAL_NOXATTR:
	case FSAL_XATTR2BIG:
		break;
	}
	return NFS3ERR_SERVERFAULT;
}

struct nfstime3 nfs3_time(struct timespec time)
{
	return (struct nfstime3){ nfs_wire_seconds(time), (uint32_t)time.tv_nsec };
}

struct fattr3 nfs3_fattr(const struct fsal_attr *attr)
{
	static const uint32_t types[] = {
		[FSAL_REGULAR] = NF3REG,      [FSAL_DIRECTORY] = NF3DIR,
		[FSAL_BLOCK_DEVICE] = NF3BLK, [FSAL_CHAR_DEVICE] = NF3CHR,
		[FSAL_SYMLINK] = NF3LNK,      [FSAL_SOCKET] = NF3SOCK,
		[FSAL_FIFO] = NF3FIFO,
	};

	return (struct fattr3){
		.type = types[attr->type],
		.mode = attr->mode,
		.nlink = attr->nlink,
		.uid = attr->uid,
		.gid = attr->gid,
		.size = attr->size,
		.used = attr->used,
		.rdev = { attr->device.major, attr->device.minor },
		.fsid = attr->fsid,
		.fileid = attr->fileid,
		.atime = nfs3_time(attr->atime),
		.mtime = nfs3_time(attr->mtime),
		.ctime = nfs3_time(attr->ctime),
	};
}

struct post_op_attr nfs3_post_op(const struct ops_object *object)
{
	if (!object->has_attr)
		return (struct post_op_attr){ 0 };
	return (struct post_op_attr){ true, nfs3_fattr(&object->file.attr) };
}

struct wcc_data nfs3_wcc(const struct ops_change *change)
{
	const struct fsal_attr *before = &change->before;
	struct wcc_data wcc = { 0 };

	if (change->has_before)
		wcc.before = (struct pre_op_attr){ true, before->size, nfs3_time(before->mtime),
						   nfs3_time(before->ctime) };
	if (change->has_after)
		wcc.after = (struct post_op_attr){ true, nfs3_fattr(&change->after) };
	return wcc;
}

struct nfs_fh3 nfs3_handle(const struct handle *handle)
{
	struct nfs_fh3 fh = { .length = handle->length };

	memcpy(fh.data, handle->bytes, handle->length);
	return fh;
}

static unsigned time_field(const struct set_time3 *set, unsigned given, unsigned touched)
{
	return set->how == SET_TO_CLIENT_TIME   ? given
	       : set->how == SET_TO_SERVER_TIME ? touched
						: 0;
}

struct fsal_new_attr nfs3_new_attr(const struct sattr3 *sattr)
{
	return (struct fsal_new_attr){
		.fields = (sattr->set_mode ? FSAL_SET_MODE : 0) |
			  (sattr->set_uid ? FSAL_SET_UID : 0) |
			  (sattr->set_gid ? FSAL_SET_GID : 0) |
			  (sattr->set_size ? FSAL_SET_SIZE : 0) |
			  time_field(&sattr->atime, FSAL_SET_ATIME, FSAL_TOUCH_ATIME) |
			  time_field(&sattr->mtime, FSAL_SET_MTIME, FSAL_TOUCH_MTIME),
		.mode = sattr->mode,
		.uid = sattr->uid,
		.gid = sattr->gid,
		.size = sattr->size,
		.atime = { sattr->atime.time.seconds, sattr->atime.time.nseconds },
		.mtime = { sattr->mtime.time.seconds, sattr->mtime.time.nseconds },
	};
}
