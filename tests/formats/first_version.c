/*
 * version-1/ holds what the first release left on x86-64: its state directory after a kill -9, its
 * exports, their disk, and the handles that clients had. Nothing in there is ever to change.
 */
#include <endian.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>
#include <xxhash.h>

#include "tests/formats/suite.h"
#include "tests/support/box/privilege.h"

#define DISK "/run/srv/old disk"
#define NAMED "/run/srv/named"

enum {
	NLM = 100021,
	NLM_LOCK = 2,
	LOCK_GRANTED = 0,
	LOCK_IN_GRACE = 4,

	RETRIED_XID = 0x12345678,
	REPLIES_HEADER_SIZE = 256,
	REPLIES_VERSION_AT = 16,
	REPLIES_BOOT_ID_AT = 24,
};

/* A line of version-1/handles. */
struct held {
	const char *kind;
	struct handle handle;
	uint64_t fsid;
	const char *path;
};

static const char *recorded(const char *name)
{
	return keep_text("%s/tests/formats/version-1/%s", getenv("SHARDNFS_SOURCE"), name);
}

static bool next_held(char **rest, struct held *held)
{
	char *line = strsep(rest, "\n");

	if (!line || !line[0])
		return false;
	*held = (struct held){ .kind = strsep(&line, " ") };
	for (const char *hex = strsep(&line, " "); *hex; hex += 2)
		held->handle.bytes[held->handle.length++] =
			(uint8_t)strtoul(keep_text("%.2s", hex), NULL, 16);
	held->fsid = strtoull(strsep(&line, " "), NULL, 16);
	held->path = line;
	return true;
}

static struct handle held_for(const char *path)
{
	char *rest = local_contents(recorded("handles"), NULL);
	struct held held = { 0 };

	do
		require(next_held(&rest, &held), "no handle of %s was recorded", path);
	while (strcmp(held.path, path) != 0);
	return held.handle;
}

/* The further mounts give the other kinds of line in `volumes`. */
static void mount_old_disk(void)
{
	make_directories(WORDS(DISK, NAMED));
	program_run(WORDS("cp", recorded("disk.ext4.gz"), "/run"));
	program_run(WORDS("gzip", "-d", "/run/disk.ext4.gz"));
	program_run(WORDS("mount", "-t", "ext4", "-o", "loop", "/run/disk.ext4", DISK));
	must(mount(DISK "/folder", NAMED, NULL, MS_BIND, NULL));
	must(mount(DISK "/folder", DISK "/mount", NULL, MS_BIND, NULL));
	must(mount(DISK "/folder", DISK "/twin", NULL, MS_BIND, NULL));
	write_exports(local_contents(recorded("exports"), NULL));
}

static void restore(void)
{
	mount_old_disk();
	program_run(WORDS("cp", "-r", "--no-preserve=mode", recorded("state/."), server.state));
	program_run(WORDS("gzip", "-dr", server.state));
}

static void start(void)
{
	daemon_start(&server, NULL);
	client = dial((struct route){ .from_port = RESERVED_PORT, .udp = true });
}

static struct handle look_up(const char *path)
{
	char *directory = keep_text("%s", path);
	char *name = strrchr(directory, '/');

	*name++ = '\0';
	return succeeds(nfs3_lookup(mount3(&client, directory), name)).handle;
}

/*
 * With privilege handles are the kernel's, and without it they are mapped. Either daemon opens
 * both. The one without cannot list "unlisted", so only the old map leads to the file in there.
 */
START_TEST(old_handles_open_their_files)
{
	const char *own_kind = _i == AS_ROOT ? "kernel" : "mapped";
	char *lines = local_contents(recorded("handles"), NULL);
	int issued_again = 0;
	struct held held;

	restore();
	run_daemon((enum privilege)_i);
	start();
	for (char *rest = keep_text("%s", lines); next_held(&rest, &held);) {
		struct attributes attributes = attributes_of(held.handle);

		expect_attributes(attributes, held.path);
		ck_assert_uint_eq(attributes.fsid, held.fsid);
		if (attributes.type == NF3REG)
			ck_assert_str_eq(text_of(held.handle), local_contents(held.path, NULL));
	}
	/* A client treats a different handle as a different file. */
	for (char *rest = lines; next_held(&rest, &held);) {
		if (strcmp(held.kind, own_kind) == 0) {
			ck_assert_msg(same_handle(look_up(held.path), held.handle), "%s",
				      held.path);
			issued_again++;
		}
	}
	ck_assert_int_gt(issued_again, 0);
	ck_assert_str_eq(local_contents(state_file("volumes"), NULL),
			 local_contents(recorded("state/volumes"), NULL));
}
END_TEST

static uint32_t lock(struct handle file, const char *host, bool reclaim)
{
	struct call call = rpc_call(NLM, 4, NLM_LOCK);
	struct xdr *arguments = &call.arguments;

	put_text(arguments, ""); /* the cookie */
	put_u64(arguments, 0); /* neither blocking nor exclusive */
	put_text(arguments, host);
	put_opaque(arguments, file.bytes, file.length);
	put_text(arguments, "owner");
	put_u32(arguments, 1); /* the process */
	put_u64(arguments, 0);
	put_u64(arguments, 0); /* the whole file */
	put_u32(arguments, reclaim);
	put_u32(arguments, 1); /* the client's state */

	struct xdr results = rpc_results(rpc_ask(&client, call));

	get_opaque(&results);
	return get_u32(&results);
}

static struct call retried_call(struct handle directory)
{
	struct call call = nfs3_mkdir(directory, "made-once", with_mode(0755));

	call.xid = RETRIED_XID;
	return call;
}

/* For the processes that start from now on, it is a minute after the start of the old boot. */
static void return_to_old_boot(void)
{
	const char *header = local_contents(state_file("replies"), NULL);
	struct timespec now;

	local_file("/run/boot_id", header + REPLIES_BOOT_ID_AT, 0444);
	must(mount("/run/boot_id", "/proc/sys/kernel/random/boot_id", NULL, MS_BIND, NULL));
	must(unshare(CLONE_NEWTIME));
	clock_gettime(CLOCK_BOOTTIME, &now);

	int offsets = open("/proc/self/timens_offsets", O_WRONLY | O_CLOEXEC);

	must(dprintf(offsets, "boottime %ld 0\n", 60 - now.tv_sec));
	close(offsets);
}

/* That release kept neither the locks nor a list of their files, so every file waits. */
START_TEST(an_old_holder_reclaims_its_lock_on_any_boot)
{
	struct handle file = held_for(DISK "/file");

	restore();
	if (_i)
		return_to_old_boot();
	start();
	ck_assert_int_eq(times_logged("live-state") + times_logged("grace-files"), 0);
	local_file(DISK "/other", "", 0666);
	ck_assert_uint_eq(lock(look_up(DISK "/other"), "newcomer", false), LOCK_IN_GRACE);
	ck_assert_uint_eq(lock(file, "newcomer", false), LOCK_IN_GRACE);
	ck_assert_uint_ne(lock(file, "newcomer", true), LOCK_GRANTED);
	ck_assert_uint_eq(lock(file, "old client", true), LOCK_GRANTED);
}
END_TEST

START_TEST(an_old_reply_is_replayed_on_its_own_boot_only)
{
	restore();
	if (_i)
		return_to_old_boot();
	start();
	fails(retried_call(held_for(DISK "/folder")), _i ? NFS3_OK : NFS3ERR_EXIST);
}
END_TEST

static const char *const text_files[] = { "handle-key", "volumes", "lock-hosts" };

START_TEST(a_newer_text_file_is_refused_by_name)
{
	const char *path = state_file(text_files[_i]);
	const char *heading = keep_text("shardnfs %s 2", text_files[_i]);
	const char *text = keep_text("%s\nwhatever it may hold\n", heading);

	restore();
	text = keep_text("%schecksum %016llx\n", text,
			 (unsigned long long)XXH3_64bits(text, strlen(text)));
	local_file(path, text, 0600);
	expect_refusal(text_files[_i], heading);
	ck_assert_str_eq(local_contents(path, NULL), text);
}
END_TEST

START_TEST(a_newer_file_of_replies_is_refused_by_name)
{
	size_t size;

	restore();
	return_to_old_boot();

	char *file = local_contents(state_file("replies"), &size);

	file[REPLIES_VERSION_AT] = 2;

	uint64_t checksum =
		XXH3_64bits(file + sizeof(checksum), REPLIES_HEADER_SIZE - sizeof(checksum));

	local_data(state_file("replies"), memcpy(file, &checksum, sizeof(checksum)), size, 0600);
	expect_refusal("replies", "version 2");
	ck_assert_mem_eq(local_contents(state_file("replies"), NULL), file, REPLIES_HEADER_SIZE);
}
END_TEST

START_TEST(a_newer_map_is_left_alone_and_a_newer_handle_refused)
{
	struct handle file = held_for(DISK "/file");

	restore();
	local_file(state_file("map-2-1-00000000"), "newer", 0600);
	run_daemon(AS_USER);
	start();
	succeeds(nfs3_getattr(file));
	file.bytes[0] += 1 << 5;
	fails(nfs3_getattr(file), NFS3ERR_BADHANDLE);
	daemon_stop(&server);
	ck_assert_str_eq(local_contents(state_file("map-2-1-00000000"), NULL), "newer");
}
END_TEST

void add_first_version_tests(TCase *tests)
{
	test_needs(htole16(1) == 1 && sizeof(size_t) == 8, "a little-endian machine of 64 bits");
	test_needs(access("/proc/self/ns/time", F_OK) == 0, "time namespaces");
	tcase_add_loop_test(tests, old_handles_open_their_files, AS_ROOT, AS_USER + 1);
	tcase_add_loop_test(tests, an_old_holder_reclaims_its_lock_on_any_boot, 0, 2);
	tcase_add_loop_test(tests, an_old_reply_is_replayed_on_its_own_boot_only, 0, 2);
	tcase_add_loop_test(tests, a_newer_text_file_is_refused_by_name, 0, COUNT_OF(text_files));
	tcase_add_test(tests, a_newer_file_of_replies_is_refused_by_name);
	tcase_add_test(tests, a_newer_map_is_left_alone_and_a_newer_handle_refused);
}
