#include "tests/faults/settling/describe.h"

#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/support/wire/nfs2_calls.h"

enum {
	VALUE_MAX = 256,
	LOCKED_BYTES = 4, /* changes lock no byte beyond these */
};

static unsigned digest_of(const char *bytes, size_t length)
{
	unsigned digest = 0;

	while (length--)
		digest = digest * 31 + (uint8_t)*bytes++;
	return digest;
}

static const char *describe_time(struct timespec time)
{
	return time.tv_sec < LONG_AGO ? keep_text("%jd.%ld", (intmax_t)time.tv_sec, time.tv_nsec)
				      : "recent";
}

static const char *describe_contents(const char *name, struct stat status)
{
	char target[VALUE_MAX] = "";
	size_t length;

	if (S_ISLNK(status.st_mode)) {
		must(readlink(name, target, sizeof(target) - 1));
		return keep_text("to %s", target);
	}
	if (!S_ISREG(status.st_mode))
		return keep_text("device %jx", (uintmax_t)status.st_rdev);

	int file = open(name, O_RDONLY | O_NOATIME | O_CLOEXEC);

	must(file);

	const char *contents = keep_contents(file, &length);

	close(file);
	return keep_text("%zu bytes (%x) in %jd blocks", length, digest_of(contents, length),
			 (intmax_t)status.st_blocks);
}

static const char *describe_xattrs(const char *name)
{
	const char *text = "";
	char value[VALUE_MAX];

	for (const char *const *xattr = WORDS("user.old", "user.new", "system.posix_acl_access",
					      "system.posix_acl_default");
	     *xattr; xattr++) {
		ssize_t length = lgetxattr(name, *xattr, value, sizeof(value));

		if (length >= 0)
			text = keep_text("%s %s=%x", text, *xattr,
					 digest_of(value, (size_t)length));
	}
	return text;
}

/* Reading moves the atime, also that of a directory or a symbolic link, and settling may read. */
static const char *describe_file(const char *name)
{
	struct stat status = local_status(name);

	return keep_text("[%s: %o %u:%u, %ju links, mtime %s, %s%s]", name, status.st_mode,
			 status.st_uid, status.st_gid, (uintmax_t)status.st_nlink,
			 describe_time(status.st_mtim), describe_contents(name, status),
			 describe_xattrs(name));
}

const char *describe_files(void)
{
	const char *text = "";

	for (const char *const *name = SCENE_NAMES; *name; name++)
		if (local_exists(*name))
			text = keep_text("%s%s", text, describe_file(*name));
	return text;
}

/*
 * State
 */

static const char *describe_locks(const char *name)
{
	char *text = keep(LOCKED_BYTES + 1);
	int file = open(name, O_RDONLY | O_CLOEXEC);

	must(file);
	for (int byte = 0; byte < LOCKED_BYTES; byte++) {
		struct flock lock = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };

		must(fcntl(file, F_OFD_GETLK, &lock));
		text[byte] = "-rw"[(lock.l_type != F_UNLCK) + (lock.l_type == F_WRLCK)];
	}
	close(file);
	return text;
}

static const char *describe_shares(struct handle file)
{
	static const struct lock probes[] = { { .access = READING },
					      { .access = WRITING },
					      { .deny = READING },
					      { .deny = WRITING } };
	struct machine *prober = scene_machine("prober");
	const char *text = "";

	for (int i = 0; i < COUNT_OF(probes); i++) {
		uint32_t status =
			nlm_ask(prober, nlm_call(prober, NLM4_SHARE, file, probes[i])).status;

		if (status == NLM4_GRANTED)
			nlm_ask(prober, nlm_call(prober, NLM4_UNSHARE, file, probes[i]));
		text = keep_text("%s%u", text, status);
	}
	return text;
}

const char *describe_state(void)
{
	const char *text = "";

	for (const char *const *name = WORDS("file", "new"); *name; name++)
		if (local_exists(*name))
			text = keep_text("%s[%s: locks %s, shares %s]", text, *name,
					 describe_locks(*name),
					 describe_shares(scene_handle(*name)));
	return text;
}

/*
 * Replies
 */

/* The scene may have changed since the call, so this only tells a new file from the old one. */
static const char *describe_handle(struct handle handle)
{
	return !handle.length ? "none" : same_handle(handle, scene.file) ? "old" : "new";
}

static const char *describe_attributes(struct attributes attributes)
{
	return keep_text("(%u %o %u:%u %ju %s)", attributes.type, attributes.mode, attributes.uid,
			 attributes.gid, (uintmax_t)attributes.size,
			 describe_time(attributes.mtime));
}

static const char *describe_result2(struct result2 result)
{
	return keep_text("handle %s, (%o %u:%u %u)", describe_handle(result.handle),
			 result.attributes.mode, result.attributes.uid, result.attributes.gid,
			 result.attributes.size);
}

static const char *describe_result3(struct result result)
{
	return keep_text("handle %s, %s, %s, %u bytes at stability %u",
			 describe_handle(result.handle), describe_attributes(result.attributes),
			 describe_attributes(result.change.after), result.count, result.committed);
}

static const char *describe_results4(struct results results)
{
	const char *text = "";

	for (const struct result4 *result = results.list; result <= results.last; result++)
		text = keep_text("%s[%u: %u, %s, set %x %x, %ju at %u, seqid %u, flags %x]", text,
				 result->number, result->status, describe_handle(result->handle),
				 result->set.words[0], result->set.words[1],
				 (uintmax_t)result->count, result->committed, result->stateid.seqid,
				 result->flags);
	return text;
}

const char *describe_reply(struct call call, struct reply reply)
{
	const char *rest = "";

	if (call.program == NFS_PROGRAM && call.version == NFS_V2)
		rest = describe_result2(nfs2_decode(call.procedure, reply));
	else if (call.program == NFS_PROGRAM && call.version == NFS_V3)
		rest = describe_result3(nfs3_decode(call.procedure, reply));
	else if (call.program == NFS_PROGRAM)
		rest = describe_results4(nfs4_decode(reply));
	return keep_text("status %u, %s", status_of(call, reply), rest);
}
