/* Between the back end's types and the protocol's, in which every number has 32 bits. */
#include <assert.h>
#include <sys/stat.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/protocols/nfs2/internal.h"

enum {
	US_PER_SECOND = 1000 * 1000,
	BLOCK_SIZE = 4096,
	SECTOR_SIZE = 512, /* the unit of `blocks` in practice, whatever `blocksize` says */
};

static_assert((int)NFS2_FHSIZE == HANDLE_PADDED, "");

uint32_t nfs2_status(enum fsal_error error)
{
	static const uint32_t statuses[] = {
		[FSAL_WOULD_BLOCK] = STATUS_WOULD_BLOCK,
		[FSAL_ACCES] = NFS2ERR_ACCES,
		[FSAL_BAD_COOKIE] = NFS2ERR_INVAL,
		[FSAL_BAD_HANDLE] = NFS2ERR_STALE,
		[FSAL_DQUOT] = NFS2ERR_DQUOT,
		[FSAL_EXIST] = NFS2ERR_EXIST,
		[FSAL_FBIG] = NFS2ERR_FBIG,
		[FSAL_INVAL] = NFS2ERR_INVAL,
		[FSAL_ISDIR] = NFS2ERR_ISDIR,
		[FSAL_MLINK] = NFS2ERR_MLINK,
		[FSAL_NAMETOOLONG] = NFS2ERR_NAMETOOLONG,
		[FSAL_NODEV] = NFS2ERR_NODEV,
		[FSAL_NOENT] = NFS2ERR_NOENT,
		[FSAL_NOSPC] = NFS2ERR_NOSPC,
		[FSAL_NOTDIR] = NFS2ERR_NOTDIR,
		[FSAL_NOTEMPTY] = NFS2ERR_NOTEMPTY,
		[FSAL_NXIO] = NFS2ERR_NXIO,
		[FSAL_PERM] = NFS2ERR_PERM,
		[FSAL_ROFS] = NFS2ERR_ROFS,
		[FSAL_STALE] = NFS2ERR_STALE,
		[FSAL_TRY_LATER] = STATUS_BUSY,
		[FSAL_XDEV] = NFS2ERR_XDEV,
	};

	if (!error)
		return NFS2_OK;
	return error < COUNT_OF(statuses) && statuses[error] ? statuses[error] : NFS2ERR_IO;
}

/* Folds a 64-bit id into 32 bits. An id that already fits is unchanged. */
uint32_t nfs2_fold(uint64_t id)
{
	return (uint32_t)(id ^ id >> 32);
}

static struct timeval2 time_of(struct timespec time)
{
	return (struct timeval2){ nfs_wire_seconds(time), (uint32_t)time.tv_nsec / NS_PER_US };
}

/* Linux's encoding of a device number, which is the traditional one for numbers below 256. */
static uint32_t rdev_of(struct fsal_device device)
{
	return (device.minor & 0xff) | device.major << 8 | (device.minor & ~0xffU) << 12;
}

struct fsal_device nfs2_device(uint32_t rdev)
{
	return (struct fsal_device){ rdev >> 8 & 0xfff, (rdev & 0xff) | (rdev >> 12 & ~0xffU) };
}

uint32_t nfs2_attrstat(enum fsal_error error, const struct fsal_attr *attr, struct fattr2 *fattr)
{
	/* By custom, a FIFO is a character device with the number -1. */
	static const struct {
		uint32_t type;
		uint32_t mode;
	} kinds[] = {
		[FSAL_REGULAR] = { NF2REG, S_IFREG },      [FSAL_DIRECTORY] = { NF2DIR, S_IFDIR },
		[FSAL_BLOCK_DEVICE] = { NF2BLK, S_IFBLK }, [FSAL_CHAR_DEVICE] = { NF2CHR, S_IFCHR },
		[FSAL_SYMLINK] = { NF2LNK, S_IFLNK },      [FSAL_SOCKET] = { NF2SOCK, S_IFSOCK },
		[FSAL_FIFO] = { NF2CHR, S_IFIFO },
	};

	if (error)
		return nfs2_status(error);
	if (attr->size > UINT32_MAX)
		return NFS2ERR_FBIG;
	*fattr = (struct fattr2){
		.type = kinds[attr->type].type,
		.mode = kinds[attr->type].mode | attr->mode,
		.nlink = attr->nlink,
		.uid = attr->uid,
		.gid = attr->gid,
		.size = (uint32_t)attr->size,
		.blocksize = BLOCK_SIZE,
		.rdev = attr->type == FSAL_FIFO ? UINT32_MAX : rdev_of(attr->device),
		.blocks = at_most(attr->used / SECTOR_SIZE, UINT32_MAX),
		.fsid = nfs2_fold(attr->fsid),
		.fileid = nfs2_fold(attr->fileid),
		.atime = time_of(attr->atime),
		.mtime = time_of(attr->mtime),
		.ctime = time_of(attr->ctime),
	};
	return NFS2_OK;
}

uint32_t nfs2_diropres(enum fsal_error error, const struct ops_object *found, struct diropres2 *res)
{
	if (!error && !handle_pad(&found->handle, res->file.data))
		error = FSAL_NOTSUPP;
	return nfs2_attrstat(error, &found->file.attr, &res->attributes);
}

static bool is_set(struct timeval2 time)
{
	return time.seconds != NFS2_UNSET && time.useconds != NFS2_UNSET;
}

/* By Sun's convention, a million microseconds ask for the server's own time. */
static unsigned time_fields(const struct sattr2 *sattr)
{
	if (sattr->mtime.useconds == US_PER_SECOND)
		return FSAL_TOUCH_MTIME | (is_set(sattr->atime) ? FSAL_TOUCH_ATIME : 0);

	unsigned atime = sattr->atime.useconds == US_PER_SECOND ? FSAL_TOUCH_ATIME : FSAL_SET_ATIME;

	return (is_set(sattr->atime) ? atime : 0) | (is_set(sattr->mtime) ? FSAL_SET_MTIME : 0);
}

/* A million microseconds or more become an invalid time, which ops/ refuses. */
static struct timespec timespec_of(struct timeval2 time)
{
	return (struct timespec){ time.seconds,
				  (long)at_most(time.useconds, US_PER_SECOND) * NS_PER_US };
}

struct fsal_new_attr nfs2_new_attr(const struct sattr2 *sattr)
{
	/* Old clients have modes of 16 bits, so their "not set" is 0xffff. */
	bool has_mode = sattr->mode != NFS2_UNSET && sattr->mode != UINT16_MAX;

	return (struct fsal_new_attr){
		.fields = (has_mode ? FSAL_SET_MODE : 0) |
			  (sattr->uid != NFS2_UNSET ? FSAL_SET_UID : 0) |
			  (sattr->gid != NFS2_UNSET ? FSAL_SET_GID : 0) |
			  (sattr->size != NFS2_UNSET ? FSAL_SET_SIZE : 0) | time_fields(sattr),
		.mode = has_mode ? sattr->mode & ALLPERMS : 0,
		.uid = sattr->uid,
		.gid = sattr->gid,
		.size = sattr->size,
		.atime = timespec_of(sattr->atime),
		.mtime = timespec_of(sattr->mtime),
	};
}
