/* The procedures that the benchmark's client uses. */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tools/figures/bare/bare.h"

struct name {
	char text[NFS3_FHSIZE + 1];
};

static struct name text_of(struct span span)
{
	struct name name = { 0 };

	if (!span_to_text(span, name.text, sizeof(name.text)) || name.text[0] == '/' ||
	    strstr(name.text, ".."))
		errx(EXIT_FAILURE, "a name is too long, or leads out of the directory");
	return name;
}

/* The errors that the benchmark meets have the same numbers in NFS. */
static uint32_t status_of(ssize_t result)
{
	return result < 0 ? (uint32_t)errno : NFS3_OK;
}

void bare_sync_if_needed(struct bare_files *files)
{
	if (files->needs_sync && fsync(files->fd) != 0)
		err(EXIT_FAILURE, "fsync");
	files->needs_sync = false;
}

static int descriptor_of(struct bare_files *files, const struct nfs_fh3 *handle)
{
	if (files->fd >= 0 && handle->length == files->handle.length &&
	    memcmp(handle->data, files->handle.data, handle->length) == 0)
		return files->fd;

	struct name path = text_of((struct span){ handle->data, handle->length });

	bare_sync_if_needed(files);
	if (files->fd >= 0)
		close(files->fd);
	files->handle = *handle;
	files->fd = open(path.text, O_RDWR);
	if (files->fd < 0)
		files->fd = open(path.text, O_RDONLY);
	return files->fd;
}

static struct nfs_fh3 handle_of(const struct diropargs3 *where)
{
	struct nfs_fh3 handle = where->dir;

	if (handle.length + 1 + where->name.length > sizeof(handle.data))
		errx(EXIT_FAILURE, "a path is too long for a file handle");
	handle.data[handle.length++] = '/';
	memcpy(handle.data + handle.length, where->name.data, where->name.length);
	handle.length += where->name.length;
	return handle;
}

static struct fattr3 attributes_of(const struct stat *status)
{
	return (struct fattr3){ S_ISDIR(status->st_mode) ? NF3DIR : NF3REG,
				status->st_mode & ALLPERMS,
				(uint32_t)status->st_nlink,
				status->st_uid,
				status->st_gid,
				(uint64_t)status->st_size,
				.fileid = status->st_ino };
}

static bool getattr(struct bare_files *files, XDR *args, XDR *result)
{
	struct nfs_fh3 handle;
	struct stat status = { 0 };

	if (!xdr_nfs_fh3(args, &handle))
		return false;

	uint32_t outcome = status_of(fstat(descriptor_of(files, &handle), &status));

	return xdr_getattr3res(result, &(struct getattr3res){ outcome, attributes_of(&status) });
}

static bool lookup(struct bare_files *files, XDR *args, XDR *result)
{
	struct diropargs3 where;
	struct stat status = { 0 };

	if (!xdr_diropargs3(args, &where))
		return false;

	uint32_t outcome =
		status_of(fstatat(descriptor_of(files, &where.dir), text_of(where.name).text,
				  &status, AT_SYMLINK_NOFOLLOW));

	return xdr_lookup3res(
		result, &(struct lookup3res){ outcome, handle_of(&where),
					      .attributes = { true, attributes_of(&status) } });
}

/* The benchmark reads whole words, and never beyond a file's end. */
static bool read_data(struct bare_files *files, XDR *args, XDR *result)
{
	struct read3args range;

	if (!xdr_read3args(args, &range) || range.count % XDR_UNIT)
		return false;

	int fd = descriptor_of(files, &range.file);

	xdr_unused(result, 2); /* NFS3_OK, and no attributes */
	xdr_put32(result, range.count);
	xdr_put32(result, false);
	xdr_put32(result, range.count);
	if (range.count <= BARE_COPIED_MAX)
		return pread(fd, xdr_inline(result, range.count), range.count,
			     (off_t)range.offset) == (ssize_t)range.count;
	files->data_offset = range.offset;
	files->data_length = range.count;
	return true;
}

static bool write_data(struct bare_files *files, XDR *args, XDR *result)
{
	struct write3args call;

	if (!xdr_write3args(args, &call))
		return false;

	ssize_t written = pwrite(descriptor_of(files, &call.range.file), call.data.data,
				 call.data.length, (off_t)call.range.offset);

	files->needs_sync |= call.stable != UNSTABLE;
	return xdr_write3res(result,
			     &(struct write3res){ status_of(written), .count = (uint32_t)written,
						  .committed = call.stable });
}

static bool commit(struct bare_files *files, XDR *args, XDR *result)
{
	struct read3args range;

	return xdr_read3args(args, &range) &&
	       xdr_commit3res(result, &(struct commit3res){ .status = status_of(fsync(descriptor_of(
								    files, &range.file))) });
}

/* A file that exists is kept, as UNCHECKED asks. */
static bool make(struct bare_files *files, bool is_directory, XDR *args, XDR *result)
{
	struct diropargs3 where;

	if (!xdr_diropargs3(args, &where))
		return false;

	int directory = descriptor_of(files, &where.dir);
	struct name name = text_of(where.name);
	uint32_t outcome = status_of(
		is_directory ? mkdirat(directory, name.text, S_IRWXU)
			     : mknodat(directory, name.text, S_IFREG | S_IRUSR | S_IWUSR, 0));

	return xdr_create3res(
		result,
		&(struct create3res){ outcome == NFS3ERR_EXIST && !is_directory ? NFS3_OK : outcome,
				      .object = { true, handle_of(&where) } });
}

static bool remove_name(struct bare_files *files, int flags, XDR *args, XDR *result)
{
	struct diropargs3 where;

	return xdr_diropargs3(args, &where) &&
	       xdr_wccstat3(result,
			    &(struct wccstat3){ .status = status_of(unlinkat(
							descriptor_of(files, &where.dir),
							text_of(where.name).text, flags)) });
}

/* This is only for cleaning up, so it need not be quick. */
static bool list(XDR *args, XDR *result)
{
	uint32_t entries[BARE_COPIED_MAX / XDR_UNIT];
	struct readdir3args call;
	struct list_writer writer;
	const struct dirent *entry;
	DIR *directory =
		xdr_readdir3args(args, &call)
			? opendir(text_of((struct span){ call.dir.data, call.dir.length }).text)
			: NULL;

	if (!directory)
		return false;
	seekdir(directory, (long)call.cookie);
	xdr_list_begin(&writer, entries,
		       call.count < sizeof(entries) ? call.count / 2 : sizeof(entries) / 2);
	do
		entry = readdir(directory);
	while (entry && xdr_list_add(&writer, (xdr_codec *)xdr_entry3,
				     &(struct entry3){ entry->d_ino, span_of(entry->d_name),
						       (uint64_t)entry->d_off }));

	bool is_encoded = xdr_readdir3res(
		result, &(struct readdir3res){ .entries = xdr_list_end(&writer), .eof = !entry });

	closedir(directory);
	return is_encoded;
}

static bool tell_space(XDR *result)
{
	struct statvfs space;

	return statvfs(".", &space) == 0 &&
	       xdr_fsstat3res(result, &(struct fsstat3res){ .abytes = (uint64_t)space.f_bavail *
								      space.f_frsize });
}

bool bare_answer(struct bare_files *files, uint32_t procedure, XDR *args, XDR *result)
{
	switch (procedure) {
	case NFS3_GETATTR:
		return getattr(files, args, result);
	case NFS3_LOOKUP:
		return lookup(files, args, result);
	case NFS3_READ:
		return read_data(files, args, result);
	case NFS3_WRITE:
		return write_data(files, args, result);
	case NFS3_COMMIT:
		return commit(files, args, result);
	case NFS3_CREATE:
	case NFS3_MKDIR:
		return make(files, procedure == NFS3_MKDIR, args, result);
	case NFS3_REMOVE:
	case NFS3_RMDIR:
		return remove_name(files, procedure == NFS3_RMDIR ? AT_REMOVEDIR : 0, args, result);
	case NFS3_READDIR:
		return list(args, result);
	case NFS3_FSSTAT:
		return tell_space(result);
	case NFS3_FSINFO:
		return xdr_fsinfo3res(result, &(struct fsinfo3res){ .rtmax = BARE_TRANSFER_MAX,
								    .wtmax = BARE_TRANSFER_MAX });
	default:
		return false;
	}
}
