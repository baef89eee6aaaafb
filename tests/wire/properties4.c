/* The property test's operations that only version 4 has. */
#include <errno.h>
#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/support/wire/translation.h"
#include "tests/wire/properties.h"

enum {
	XATTR_MOST = 64, /* so that all of a file's fit in one block */
};

static struct results ask(struct ops ops, uint32_t due)
{
	struct results results = nfs4_ask(client_as_version4(), ops);

	/* See ask_expecting(). */
	if (due == NFS4ERR_STALE && results.status == NFS4ERR_DELAY)
		results = expect_status4(client_as_version4(), ops, due, __LINE__);

	uint32_t status = translate_results(results).status;

	expect(status == due, "NFS gave %u, not %u", status, due);
	return results;
}

/*
 * Opens
 */

/* Unlike READ and WRITE, OPEN makes no exception for the owner. But a program can be read. */
static uint32_t may_open_twin(const struct file *file, int access)
{
	const char *path = twin_path(file);
	mode_t mode = twin_status(file).st_mode;

	if (!S_ISREG(mode))
		return S_ISDIR(mode) ? NFS4ERR_ISDIR : NFS4ERR_SYMLINK;
	if (access != O_RDONLY && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
		return NFS4ERR_ACCESS;
	if (access == O_WRONLY || faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0)
		return NFS4_OK;
	return status_of(faccessat(AT_FDCWD, path, X_OK, AT_EACCESS));
}

static uint32_t find_or_make_twin(const struct opening *opening, int access, struct file *file)
{
	int directory = step.directory->twin;
	uint32_t made = NFS4ERR_EXIST;

	if (is_gone(step.directory))
		return NFS4ERR_STALE;
	if (S_ISLNK(twin_status(step.directory).st_mode) && opening->how == UNCHECKED4)
		return NFS4ERR_SYMLINK;
	if (opening->create)
		made = status_of(mknodat(directory, step.name, S_IFREG | step.mode, 0));
	if (made != NFS4_OK && (made != NFS4ERR_EXIST || opening->how == GUARDED4))
		return made;
	file->twin = openat(directory, step.name, O_PATH | O_NOFOLLOW);
	if (file->twin < 0)
		return status_of(file->twin);
	return made == NFS4_OK ? NFS4_OK : may_open_twin(file, access);
}

static struct opening any_opening(int access)
{
	struct opening opening = {
		.name = step.name,
		.access = (access != O_WRONLY ? OPEN4_SHARE_ACCESS_READ : 0) |
			  (access != O_RDONLY ? OPEN4_SHARE_ACCESS_WRITE : 0),
		.create = !one_in(4),
		.attributes = with_number(FATTR4_MODE, step.mode),
	};

	opening.how = opening.create && one_in(3) ? GUARDED4 : UNCHECKED4;
	if (opening.create && access != O_RDONLY && one_in(4))
		opening.attributes =
			and_value(opening.attributes, FATTR4_SIZE, (struct value4){ 0 });
	return opening;
}

static struct result ask_under(const struct open_file *file, struct call call, uint32_t due)
{
	return translate_results(ask(translate_call(file->client, call, file->stateid), due));
}

/* The file may lose its name first, which must make no difference. */
static void use(const struct open_file *open, const struct file *file, int opened, int access)
{
	if (one_in(4) && unlinkat(step.directory->twin, step.name, 0) == 0)
		ask(OPS(op_putfh(step.directory->handle), op_remove(step.name)), NFS4_OK);
	if (access != O_RDONLY)
		must(pwrite(opened, step.data, step.count, step.offset));
	ask_under(open, nfs3_write(open->handle, step.offset, step.data, step.count, UNSTABLE),
		  access == O_RDONLY ? NFS4ERR_OPENMODE : NFS4_OK);
	step.offset = chance_below(step.offset + 1);
	if (access != O_WRONLY)
		expect_data_like_twin(
			ask_under(open, nfs3_read(open->handle, step.offset, step.count), NFS4_OK),
			opened);
	expect_like_twin(ask_under(open, nfs3_getattr(open->handle), NFS4_OK).attributes, file);
}

static struct open_file open_over_nfs(struct opening opening, uint32_t due)
{
	struct open_file open;

	wait_until((open = nfs4_try_open(client_as_version4(), step.directory->handle, opening))
				   .status != NFS4ERR_DELAY ||
		   due != NFS4ERR_STALE);
	expect(open.status == due, "OPEN gave %u, not %u", open.status, due);
	return open;
}

static int open_as_root(const struct file *file, int access)
{
	act_as(0);

	int opened = open(twin_path(file), access);

	must(opened);
	act_as(step.user);
	return opened;
}

uint32_t open_and_use(void)
{
	static const int accesses[] = { O_RDONLY, O_WRONLY, O_RDWR };
	int access = one_of(accesses);
	struct opening opening = any_opening(access);
	struct file file = { .twin = -1 };
	bool existed = faccessat(step.directory->twin, step.name, F_OK,
				 AT_EACCESS | AT_SYMLINK_NOFOLLOW) == 0;
	struct open_file open = open_over_nfs(opening, find_or_make_twin(&opening, access, &file));

	if (open.status == NFS4_OK) {
		int opened = open_as_root(&file, access);
		struct result found = ask_under(&open, nfs3_getattr(open.handle), NFS4_OK);

		if (existed && bitmap_has(opening.attributes.present, FATTR4_SIZE))
			must(ftruncate(opened, 0));
		found.handle = open.handle;
		remember(found);
		use(&open, &file, opened, access);
		nfs4_close(&open);
		close(opened);
	}
	if (file.twin >= 0)
		close(file.twin);
	return open.status;
}

/*
 * Extents
 */

uint32_t allocate_or_punch(void)
{
	bool punch = one_in(2);
	int twin;
	uint32_t due = open_twin(step.file, O_WRONLY, &twin);

	if (due == NFS4_OK) {
		must(fallocate(twin, punch ? FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE : 0,
			       step.offset, step.count));
		close(twin);
	}
	ask(OPS(op_putfh(step.file->handle),
		op_with_range(punch ? OP_DEALLOCATE : OP_ALLOCATE, ANONYMOUS_STATEID, step.offset,
			      step.count)),
	    due);
	return due;
}

/* Both handles are checked before either file's rights. */
static uint32_t open_twins(int *from, int *to)
{
	uint32_t source = open_twin(step.other_file, O_RDONLY, from);
	uint32_t target = open_twin(step.file, O_WRONLY, to);

	if (source != NFS4_OK && source != NFS4ERR_ACCESS)
		return source;
	if (target != NFS4_OK && target != NFS4ERR_ACCESS)
		return target;
	if (twin_status(step.other_file).st_ino == twin_status(step.file).st_ino)
		return NFS4ERR_INVAL;
	return source != NFS4_OK ? source : target;
}

uint32_t copy_range(void)
{
	off_t size = twin_status(step.other_file).st_size;
	off_t from_offset = size ? chance_below((unsigned)size) : 0;
	struct op copy = op_copy(ANONYMOUS_STATEID, ANONYMOUS_STATEID, (uint64_t)from_offset,
				 step.offset, step.count, true);
	int from;
	int to;
	uint32_t due = open_twins(&from, &to);

	/* Copying nothing takes no right. */
	if (due == NFS4ERR_ACCESS && !size)
		due = NFS4_OK;

	struct results results = ask(OPS(op_putfh(step.other_file->handle), op_plain(OP_SAVEFH),
					 op_putfh(step.file->handle), copy),
				     due);
	ssize_t copied = due == NFS4_OK && size
				 ? copy_file_range(from, &from_offset, to, &(off_t){ step.offset },
						   step.count, 0)
				 : 0;

	expect(results.last->count == (uint64_t)copied, "%ju bytes were copied, not %jd",
	       (uintmax_t)results.last->count, (intmax_t)copied);
	if (from >= 0)
		close(from);
	if (to >= 0)
		close(to);
	return due;
}

/*
 * Extended attributes
 */

static const char *xattr_name(void)
{
	return keep_text("user.%s", step.name);
}

static uint32_t ask_about_xattr(struct op op, long returned, struct xdr *value)
{
	uint32_t due = returned < 0 && errno == ENODATA ? NFS4ERR_NOXATTR : status_of(returned);
	struct results results =
		ask(OPS(op_putfh(step.file->handle), op), unless_gone(step.file, due));

	if (value)
		*value = results.last->data;
	return results.status;
}

uint32_t set_xattr(void)
{
	static const int flags[] = { [SETXATTR4_EITHER] = 0,
				     [SETXATTR4_CREATE] = XATTR_CREATE,
				     [SETXATTR4_REPLACE] = XATTR_REPLACE };
	uint32_t option = chance_below(COUNT_OF(flags));
	size_t size = chance_below(XATTR_MOST);
	struct op op = op_setxattr(option, step.name, step.data, size);

	return ask_about_xattr(
		op, setxattr(twin_path(step.file), xattr_name(), step.data, size, flags[option]),
		NULL);
}

uint32_t get_xattr(void)
{
	struct op op = op_with_name(OP_GETXATTR, step.name);
	struct xdr due = { .bytes = keep(XATTR_MOST) };
	struct xdr value;
	ssize_t size = getxattr(twin_path(step.file), xattr_name(), due.bytes, XATTR_MOST);
	uint32_t status = ask_about_xattr(op, size, &value);

	due.length = (size_t)size;
	expect(status != NFS4_OK || same_bytes(value, due), "%s has another value", xattr_name());
	return status;
}

uint32_t remove_xattr(void)
{
	struct op op = op_with_name(OP_REMOVEXATTR, step.name);

	return ask_about_xattr(op, removexattr(twin_path(step.file), xattr_name()), NULL);
}
