/* File attributes, file data, and filesystem statistics. */
#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tests/support/wire/wire.h"

static const uint64_t beyond_4_gib = 5ULL << 30;

START_TEST(getattr_describes_every_type)
{
	static const mode_t types[] = { S_IFREG, S_IFBLK, S_IFCHR, S_IFSOCK, S_IFIFO };

	serve(NULL);

	struct attributes top = succeeds(nfs3_getattr(root)).attributes;

	expect_attributes(top, ".");
	for (int i = 0; i < COUNT_OF(types); i++) {
		const char *name = keep_text("node%d", i);

		must(mknod(name, types[i], makedev(240, 70000)));
		local_give(name, ALICE, STAFF, 07654);

		struct attributes node = succeeds(nfs3_getattr(handle_of(name))).attributes;

		expect_attributes(node, name);
		ck_assert_uint_eq(node.fsid, top.fsid);
	}
}
END_TEST

START_TEST(setattr_sets_each_attribute_and_leaves_the_others)
{
	serve(NULL);

	struct handle file = new_file("file", "0123456789", 0644);
	struct stat before = local_status("file");
	struct settings times = { .atime_how = SET_TO_CLIENT_TIME,
				  .atime = { 1000000000, 123456789 },
				  .mtime_how = SET_TO_CLIENT_TIME,
				  .mtime = { 3000000000, 999999999 } };

	expect_change(succeeds(nfs3_setattr(file, with_size(4))).change, before, "file");
	succeeds(nfs3_setattr(file, times));
	succeeds(nfs3_setattr(file, with_owner(ALICE, STAFF)));
	succeeds(nfs3_setattr(file, with_mode(04751)));

	struct attributes now = succeeds(nfs3_getattr(file)).attributes;

	expect_attributes(now, "file");
	ck_assert_uint_eq(now.mode, 04751);
	ck_assert_uint_eq(now.uid, ALICE);
	ck_assert_uint_eq(now.gid, STAFF);
	ck_assert_uint_eq(now.used, local_status("file").st_blocks * 512);
	ck_assert(same_time(now.atime, times.atime));
	ck_assert(same_time(now.mtime, times.mtime));
	ck_assert_str_eq(local_contents("file", NULL), "0123");
}
END_TEST

START_TEST(setattr_sets_everything_at_once)
{
	serve(NULL);

	struct handle file = new_file("file", "0123456789", 0644);
	struct settings all = { .which = SET_MODE | SET_UID | SET_GID | SET_SIZE,
				.mode = 06755,
				.uid = ALICE,
				.gid = STAFF,
				.size = 20,
				.mtime_how = SET_TO_CLIENT_TIME,
				.mtime = { 1000, 1 } };
	struct attributes after = succeeds(nfs3_setattr(file, all)).change.after;

	expect_attributes(after, "file");
	ck_assert_uint_eq(after.mode, 06755);
	ck_assert_uint_eq(after.uid, ALICE);
	ck_assert_uint_eq(after.size, 20);
	ck_assert(same_time(after.mtime, all.mtime));
}
END_TEST

START_TEST(setattr_can_take_the_time_from_the_server)
{
	serve(NULL);

	struct handle file = new_file("file", "", 0644);
	time_t made = local_status("file").st_mtime;

	must(utimensat(AT_FDCWD, "file", (struct timespec[]){ { 5, 0 }, { 6, 0 } }, 0));
	succeeds(nfs3_setattr(file, (struct settings){ .mtime_how = SET_TO_SERVER_TIME }));
	ck_assert_int_ge(local_status("file").st_mtime, made);
	ck_assert_int_eq(local_status("file").st_atime, 5);
}
END_TEST

START_TEST(guarded_setattr_needs_the_present_ctime)
{
	serve(NULL);

	struct handle file = new_file("file", "", 0644);
	struct timespec ctime = local_status("file").st_ctim;
	struct timespec other = { ctime.tv_sec - 1, ctime.tv_nsec };

	fails(nfs3_setattr_if(file, with_mode(0600), other), NFS3ERR_NOT_SYNC);
	ck_assert_uint_eq(local_status("file").st_mode, S_IFREG | 0644);
	succeeds(nfs3_setattr_if(file, with_mode(0600), ctime));
	ck_assert_uint_eq(local_status("file").st_mode, S_IFREG | 0600);
}
END_TEST

START_TEST(setattr_on_a_link_never_touches_its_target)
{
	const struct settings changes[] = {
		with_mode(0600),
		with_size(0),
		with_owner(ALICE, STAFF),
		{ .mtime_how = SET_TO_CLIENT_TIME, .mtime = { 1000, 0 } },
	};

	serve(NULL);
	must(symlink("target", "link"));

	struct attributes target = succeeds(nfs3_getattr(new_file("target", "x", 0644))).attributes;

	for (int i = 0; i < COUNT_OF(changes); i++)
		nfs3_ask(&client, nfs3_setattr(handle_of("link"), changes[i]));
	expect_attributes(target, "target");
	ck_assert_uint_eq(local_status("link").st_uid, ALICE);
	ck_assert_int_eq(local_status("link").st_mtime, 1000);
}
END_TEST

START_TEST(read_sets_eof_exactly_at_the_end)
{
	static const struct {
		uint64_t offset;
		uint32_t count;
		bool eof;
		const char *data;
	} reads[] = {
		{ 0, 9, false, "012345678" }, { 0, 10, true, "0123456789" },
		{ 7, 3, true, "789" },        { 7, UINT32_MAX, true, "789" },
		{ 3, 0, false, "" },          { 10, 1, true, "" },
		{ 1ULL << 32, 10, true, "" }, { INT64_MAX, 10, true, "" },
		{ 1ULL << 63, 10, true, "" }, { UINT64_MAX, 10, true, "" },
	};

	serve(NULL);

	struct handle file = new_file("file", "0123456789", 0644);

	for (int i = 0; i < COUNT_OF(reads); i++) {
		struct result read = succeeds(nfs3_read(file, reads[i].offset, reads[i].count));

		ck_assert_msg(read.eof == reads[i].eof, "eof is wrong in row %d", i);
		ck_assert_uint_eq(read.count, strlen(reads[i].data));
		ck_assert_mem_eq(read.data.bytes, reads[i].data, read.count);
		expect_attributes(read.attributes, "file");
	}
}
END_TEST

START_TEST(read_is_whole_when_only_part_is_in_memory)
{
	const char *data = keep_pattern(MIB);

	serve(NULL);
	local_data("file", data, MIB, 0644);

	struct handle handle = handle_of("file");
	int file = open("file", O_RDONLY);

	succeeds(nfs3_read(handle, 0, 1));
	must(fsync(file));
	ck_assert_int_eq(posix_fadvise(file, 8192, 0, POSIX_FADV_DONTNEED), 0);
	close(file);

	struct result read = succeeds(nfs3_read(handle, 0, 16384));

	ck_assert(!read.eof);
	ck_assert_uint_eq(read.count, 16384);
	ck_assert_mem_eq(read.data.bytes, data, read.count);
}
END_TEST

START_TEST(write_is_as_stable_as_asked)
{
	serve(NULL);

	struct handle file = new_file("file", "..........", 0644);
	struct stat before = local_status("file");
	struct result write = succeeds(nfs3_write(file, 8, "abcde", 5, (stable_how)_i));

	ck_assert_uint_eq(write.count, 5);
	ck_assert_uint_ge(write.committed, _i);
	ck_assert_uint_le(write.committed, FILE_SYNC);
	expect_change(write.change, before, "file");
	ck_assert_str_eq(local_contents("file", NULL), "........abcde");

	struct result commit = succeeds(nfs3_commit(file, 0, 0));

	ck_assert_uint_eq(commit.verifier, write.verifier);
	expect_attributes(commit.change.after, "file");
}
END_TEST

START_TEST(an_empty_write_changes_nothing)
{
	serve(NULL);

	struct handle file = new_file("file", "abc", 0644);
	struct attributes before = succeeds(nfs3_getattr(file)).attributes;

	ck_assert_uint_eq(succeeds(nfs3_write_text(file, 100, "")).count, 0);
	expect_attributes(before, "file");
}
END_TEST

START_TEST(offsets_take_64_bits)
{
	serve(NULL);

	struct handle file = new_file("file", "", 0644);

	succeeds(nfs3_write_text(file, beyond_4_gib, "far"));
	ck_assert_uint_eq(local_status("file").st_size, beyond_4_gib + 3);
	ck_assert_mem_eq(succeeds(nfs3_read(file, beyond_4_gib - 1, 4)).data.bytes, "\0far", 4);
	succeeds(nfs3_commit(file, beyond_4_gib, UINT32_MAX));
	succeeds(nfs3_setattr(file, with_size(2 * beyond_4_gib)));
	fails(nfs3_write_text(file, INT64_MAX, "too far"), NFS3ERR_FBIG);
	fails(nfs3_write_text(file, UINT64_MAX - 2, "too far"), NFS3ERR_FBIG);
	fails(nfs3_setattr(file, with_size(UINT64_MAX)), NFS3ERR_FBIG);
	ck_assert_uint_eq(local_status("file").st_size, 2 * beyond_4_gib);
}
END_TEST

START_TEST(the_largest_transfer_is_what_fsinfo_says)
{
	uint32_t largest = _i ? 64 << 10 : MIB;
	const char *data = keep_pattern(largest);

	serve(_i ? WORDS("--max-xfer", "64K") : NULL);

	struct handle file = new_file("file", "", 0644);
	struct result fsinfo = succeeds(nfs3_on(NFS3_FSINFO, root));

	ck_assert_uint_eq(fsinfo.info.read_max, largest);
	ck_assert_uint_eq(fsinfo.info.write_max, largest);
	ck_assert_uint_eq(succeeds(nfs3_write(file, 0, data, largest, UNSTABLE)).count, largest);
	succeeds(nfs3_write_text(file, largest, "more"));

	struct result read = succeeds(nfs3_read(file, 0, 2 * largest));

	ck_assert_uint_eq(read.count, largest);
	ck_assert(!read.eof);
	ck_assert_mem_eq(read.data.bytes, data, largest);
}
END_TEST

static void expect_no_data(struct call call)
{
	uint32_t status = nfs3_ask(&client, call).status;

	ck_assert_msg(status == NFS3ERR_INVAL || status == NFS3ERR_ISDIR, "procedure %u gave %u",
		      call.procedure, status);
}

/* Opening the FIFO would block, and the device, which is /dev/zero, would give data. */
START_TEST(only_regular_files_have_data)
{
	serve(NULL);
	local_file("target", "text", 0666);
	must(symlink("target", "link"));
	must(mkfifo("fifo", 0666));
	must(mknod("device", S_IFCHR | 0666, makedev(1, 5)));
	for (const char *const *name = WORDS(".", "link", "fifo", "device"); *name; name++) {
		struct handle handle = handle_of(*name);

		expect_no_data(nfs3_read(handle, 0, 4));
		expect_no_data(nfs3_write_text(handle, 0, "data"));
		expect_no_data(nfs3_setattr(handle, with_size(0)));
	}
	ck_assert_str_eq(local_contents("target", NULL), "text");
}
END_TEST

START_TEST(a_fifo_is_never_opened)
{
	serve(NULL);

	struct handle fifo = succeeds(nfs3_mknod(root, "fifo", NF3FIFO, 0666, 0)).handle;
	int events = inotify_init1(IN_NONBLOCK);
	char event[256];

	must(inotify_add_watch(events, "fifo", IN_OPEN));
	succeeds(nfs3_setattr(fifo, with_mode(0640)));
	succeeds(nfs3_access(fifo, ALL_RIGHTS));
	succeeds(nfs3_link(fifo, root, "again"));
	nfs3_ask(&client, nfs3_read(fifo, 0, 1));
	nfs3_ask(&client, nfs3_write_text(fifo, 0, "x"));
	nfs3_ask(&client, nfs3_commit(fifo, 0, 0));
	fails(nfs3_create(root, "fifo", UNCHECKED, with_size(0)), NFS3ERR_EXIST);
	ck_assert_int_eq(read(events, event, sizeof(event)), -1);
	close(open("fifo", O_RDWR));
	ck_assert_int_gt(read(events, event, sizeof(event)), 0);
}
END_TEST

START_TEST(restarts_in_quick_succession_give_new_verifiers)
{
	uint64_t verifiers[4];

	serve(NULL);

	struct handle file = new_file("file", "", 0644);

	for (int i = 0; i < COUNT_OF(verifiers); i++) {
		verifiers[i] = succeeds(nfs3_write(file, 0, "x", 1, UNSTABLE)).verifier;
		for (int earlier = 0; earlier < i; earlier++)
			ck_assert_uint_ne(verifiers[i], verifiers[earlier]);
		crash_and_restart();
	}
}
END_TEST

/* Each WRITE lengthens the file by one byte, so a size shows whose change it includes. */
START_TEST(before_attributes_hide_no_other_write)
{
	enum {
		WRITES = 400
	};
	uint32_t first_xid = 0;

	serve(WORDS("-n", "8"));

	struct handle file = new_file("file", "", 0644);

	for (uint32_t i = 0; i < WRITES; i++) {
		struct call call = nfs3_write(file, i, "x", 1, i % 2 ? UNSTABLE : DATA_SYNC);

		first_xid = i ? first_xid : call.xid;
		rpc_send(&client, call);
	}
	for (int i = 0; i < WRITES; i++) {
		struct reply reply = rpc_receive(&client);
		struct result write = nfs3_decode(NFS3_WRITE, reply);
		uint64_t end = reply.xid - first_xid + 1;
		uint64_t before = write.change.before.size;

		ck_assert_uint_eq(write.status, NFS3_OK);
		if (write.change.before.present)
			ck_assert_uint_eq(write.change.after.size, before > end ? before : end);
	}
}
END_TEST

START_TEST(a_full_disk_is_reported)
{
	sandbox_mount_tmpfs(server.directory, "size=64k");
	serve(NULL);

	struct handle file = new_file("file", "", 0644);
	struct result write = succeeds(nfs3_write(file, 0, keep_pattern(MIB), 64 << 10, UNSTABLE));

	ck_assert_uint_eq(write.count, 64 << 10);
	fails(nfs3_write_text(file, write.count, "more"), NFS3ERR_NOSPC);
}
END_TEST

START_TEST(the_filesystem_is_described)
{
	struct statvfs local;

	sandbox_mount_tmpfs(server.directory, "size=8m,nr_inodes=100");
	serve(NULL);
	local_data("file", keep_pattern(MIB), MIB, 0644);
	must(statvfs(".", &local));

	struct result fsstat = succeeds(nfs3_on(NFS3_FSSTAT, root));
	struct result fsinfo = succeeds(nfs3_on(NFS3_FSINFO, root));
	struct result pathconf = succeeds(nfs3_on(NFS3_PATHCONF, root));

	ck_assert_uint_eq(fsstat.space.bytes, 8ULL * MIB);
	ck_assert_uint_eq(fsstat.space.free_bytes, 7ULL * MIB);
	ck_assert_uint_eq(fsstat.space.available_bytes, 7ULL * MIB);
	ck_assert_uint_eq(fsstat.space.files, 100);
	ck_assert_uint_eq(fsstat.space.free_files, local.f_ffree);
	ck_assert_uint_eq(fsinfo.info.properties,
			  FSF3_LINK | FSF3_SYMLINK | FSF3_HOMOGENEOUS | FSF3_CANSETTIME);
	ck_assert_uint_gt(fsinfo.info.file_size_max, beyond_4_gib);
	ck_assert_uint_le(fsinfo.info.read_best, fsinfo.info.read_max);
	ck_assert_uint_le(fsinfo.info.write_best, fsinfo.info.write_max);
	ck_assert_uint_eq(pathconf.limits.name_max, 255);
	ck_assert_uint_gt(pathconf.limits.links_max, 1);
	ck_assert(pathconf.limits.no_truncation && pathconf.limits.chown_restricted);
	ck_assert(pathconf.limits.case_preserving && !pathconf.limits.case_insensitive);
	expect_attributes(fsinfo.attributes, ".");
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("files", &tests);

	tcase_add_test(tests, getattr_describes_every_type);
	tcase_add_test(tests, setattr_sets_each_attribute_and_leaves_the_others);
	tcase_add_test(tests, setattr_sets_everything_at_once);
	tcase_add_test(tests, setattr_can_take_the_time_from_the_server);
	tcase_add_test(tests, guarded_setattr_needs_the_present_ctime);
	tcase_add_test(tests, setattr_on_a_link_never_touches_its_target);
	tcase_add_test(tests, read_sets_eof_exactly_at_the_end);
	tcase_add_test(tests, read_is_whole_when_only_part_is_in_memory);
	tcase_add_loop_test(tests, write_is_as_stable_as_asked, UNSTABLE, FILE_SYNC + 1);
	tcase_add_test(tests, an_empty_write_changes_nothing);
	tcase_add_test(tests, offsets_take_64_bits);
	tcase_add_loop_test(tests, the_largest_transfer_is_what_fsinfo_says, 0, 2);
	tcase_add_test(tests, only_regular_files_have_data);
	tcase_add_test(tests, a_fifo_is_never_opened);
	tcase_add_test(tests, restarts_in_quick_succession_give_new_verifiers);
	tcase_add_test(tests, before_attributes_hide_no_other_write);
	tcase_add_test(tests, a_full_disk_is_reported);
	tcase_add_test(tests, the_filesystem_is_described);
	return suite;
}
