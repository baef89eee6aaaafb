#include "tests/support/wire/wire.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct daemon server;
struct client client;
struct handle root;

/* A test that passes takes its log out of this directory. */
static char logs[PATH_MAX];

static void make_logs_directory(void)
{
	scratch_directory(logs);
}

static void print_logs_left(void)
{
	glob_t left;

	if (glob(keep_text("%s/*", logs), 0, NULL, &left) != 0)
		return;
	for (size_t i = 0; i < left.gl_pathc; i++)
		fprintf(stderr, "# The daemon's log in %s:\n%s", basename(left.gl_pathv[i]),
			local_contents(left.gl_pathv[i], NULL));
	globfree(&left);
}

static void begin_test(void)
{
	require(sandbox_enter(), "cannot make namespaces: %s", last_error());
	umask(0);
	daemon_prepare(&server, keep_text("%s/%s.%d", logs, tcase_name(), getpid()));
	must(chdir(server.directory));
}

static void end_test(void)
{
	if (server.pid)
		daemon_stop(&server);
	unlink(server.log_path);
}

Suite *wire_suite(const char *name, TCase **tests)
{
	test_needs(geteuid() == 0 && sandbox_enter(), "root, with network and mount namespaces");

	Suite *suite = suite_create(name);

	*tests = test_case(suite, name);
	tcase_add_unchecked_fixture(*tests, make_logs_directory, print_logs_left);
	tcase_add_checked_fixture(*tests, begin_test, end_test);
	return suite;
}

struct client dial(struct route route)
{
	if (!route.port)
		route.port = server.port;
	return rpc_connect(route);
}

void serve(const char *const *flags)
{
	/* Once more, as the test may have mounted something there. */
	must(chdir(server.directory));
	daemon_start(&server, flags);
	client = dial((struct route){ .from_port = RESERVED_PORT });
	root = mount3(&client, server.directory);
}

void crash_and_restart(void)
{
	struct identity identity = client.identity;

	daemon_kill(&server);
	rpc_reset(&client);
	daemon_start(&server, server.flags);
	client = rpc_connect(client.route);
	client.identity = identity;
}

void become(uint32_t uid, uint32_t gid)
{
	client.identity = (struct identity){ .uid = uid, .gid = gid };
}

struct result ask_expecting(struct call call, uint32_t status)
{
	/* Few, so that a daemon that keeps putting off a stale handle still fails the test. */
	enum {
		RETRIES = 5,
		RETRY_US = 20 * 1000,
	};
	struct result result = ask_once(call);

	for (int i = 0; i < RETRIES && status == NFS3ERR_STALE && result.status == NFS3ERR_JUKEBOX;
	     i++) {
		usleep(RETRY_US);
		result = ask_once(call);
	}
	return result;
}

struct result expect_status(struct call call, uint32_t status, const char *text, int line)
{
	struct result result = ask_expecting(call, status);

	require(result.status == status, "line %d: %s, procedure %u, gave %s instead of %s", line,
		text, call.procedure, nfsstat3_to_str((int)result.status),
		nfsstat3_to_str((int)status));
	return result;
}

struct handle handle_of(const char *path)
{
	struct handle handle = root;

	for (char *rest = keep_text("%s", path); rest;)
		handle = succeeds(nfs3_lookup(handle, strsep(&rest, "/"))).handle;
	return handle;
}

struct handle new_file(const char *path, const char *text, mode_t mode)
{
	local_file(path, text, mode);
	return handle_of(path);
}

struct handle new_directory(const char *path, mode_t mode)
{
	local_directory(path, mode);
	return handle_of(path);
}

const char *text_of(struct handle file)
{
	struct result read = succeeds(nfs3_read(file, 0, 4096));

	require(read.eof, "READ of a small file did not reach its end");
	return memcpy(keep(read.count + 1), read.data.bytes, read.count);
}

static uint32_t type_of(mode_t mode)
{
	static const mode_t formats[] = {
		[NF3REG] = S_IFREG, [NF3DIR] = S_IFDIR,   [NF3BLK] = S_IFBLK,  [NF3CHR] = S_IFCHR,
		[NF3LNK] = S_IFLNK, [NF3SOCK] = S_IFSOCK, [NF3FIFO] = S_IFIFO,
	};
	uint32_t type = NF3FIFO;

	while (type && formats[type] != (mode & S_IFMT))
		type--;
	return type;
}

static void expect_field(const char *field, uint64_t sent, uint64_t local, int line)
{
	require(sent == local, "line %d: the daemon sent %s %ju, but it is %ju", line, field,
		(uintmax_t)sent, (uintmax_t)local);
}

static uint64_t nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void expect_size_and_times(struct attributes sent, struct stat local, int line)
{
	expect_field("size", sent.size, (uint64_t)local.st_size, line);
	expect_field("mtime", nanoseconds(sent.mtime), nanoseconds(local.st_mtim), line);
	expect_field("ctime", nanoseconds(sent.ctime), nanoseconds(local.st_ctim), line);
}

void expect_attributes_at(struct attributes attributes, const char *path, int line)
{
	struct stat local = local_status(path);

	require(attributes.present, "line %d: no attributes came for %s", line, path);
	expect_field("type", attributes.type, type_of(local.st_mode), line);
	expect_field("fileid", attributes.fileid, local.st_ino, line);
	expect_field("mode", attributes.mode, local.st_mode & ALLPERMS, line);
	expect_field("nlink", attributes.links, local.st_nlink, line);
	expect_field("uid", attributes.uid, local.st_uid, line);
	expect_field("gid", attributes.gid, local.st_gid, line);
	expect_field("rdev", attributes.device, local.st_rdev, line);
	expect_size_and_times(attributes, local, line);
}

void expect_change_at(struct change change, struct stat before, const char *path, int line)
{
	require(change.before.present, "line %d: no before-attributes came for %s", line, path);
	expect_size_and_times(change.before, before, line);
	expect_attributes_at(change.after, path, line);
}
