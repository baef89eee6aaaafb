/* Each procedure, and the attributes. */
#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tests/nfs2/suite.h"

static void expect_time(nfstime3 sent, struct timespec local)
{
	ck_assert_uint_eq(sent.seconds, local.tv_sec);
	ck_assert_uint_eq(sent.nseconds, local.tv_nsec / 1000);
}

static struct result2 describing(const char *path, uint32_t type, struct result2 result)
{
	struct stat local = local_status(path);
	fattr2 sent = result.attributes;

	ck_assert_uint_eq(sent.type, type);
	ck_assert_uint_eq(sent.mode, local.st_mode);
	ck_assert_uint_eq(sent.nlink, local.st_nlink);
	ck_assert(sent.uid == local.st_uid && sent.gid == local.st_gid);
	ck_assert_uint_eq(sent.size, local.st_size);
	ck_assert_uint_eq(sent.blocks, local.st_blocks);
	ck_assert_uint_eq(sent.fileid, local.st_ino);
	ck_assert_uint_eq(sent.rdev, S_ISFIFO(local.st_mode) ? UNSET : local.st_rdev);
	expect_time(sent.mtime, local.st_mtim);
	expect_time(sent.ctime, local.st_ctim);
	return result;
}

START_TEST(data_is_written_and_read_in_pieces_of_8_kib)
{
	const char *data = keep_pattern(DATA_MAX + 1);

	serve2(SRV, NULL, WORDS("--max-xfer", "4096"));
	use_udp(_i);
	become(ALICE, STAFF);

	struct handle file =
		describing("file", NF2REG, works(nfs2_create(root, "file", new_mode(0640)))).handle;

	ck_assert_uint_eq(local_status("file").st_mode, S_IFREG | 0640);
	ck_assert(local_status("file").st_uid == ALICE && local_status("file").st_gid == STAFF);
	ck_assert(same_handle(look_up("file"), file));
	describing("file", NF2REG, works(nfs2_write(file, 3, data, DATA_MAX)));
	ck_assert_mem_eq(local_contents("file", NULL) + 3, data, DATA_MAX);
	ck_assert_uint_eq(rpc_ask(&client, nfs2_write(file, 0, data, DATA_MAX + 1)).status,
			  GARBAGE_ARGS);

	struct xdr read = describing("file", NF2REG, works(nfs2_read(file, 0, UNSET))).data;

	ck_assert_uint_eq(read.length, DATA_MAX);
	ck_assert_mem_eq(read.bytes + 3, data, DATA_MAX - 3);
	ck_assert_uint_eq(works(nfs2_read(file, DATA_MAX, 100)).data.length, 3);
	ck_assert_uint_eq(works(nfs2_read(file, UNSET, 100)).data.length, 0);

	/* A change from elsewhere shows in the attributes of the next READ. */
	local_file("file", "short", 0);
	describing("file", NF2REG, works(nfs2_read(file, 0, 100)));
	ends_in(ISDIR, nfs2_read(root, 0, 100));
}
END_TEST

START_TEST(names_are_made_moved_and_removed)
{
	serve2(SRV, NULL, NULL);
	use_udp(_i);
	for (const uint32_t *empty = (uint32_t[]){ NFS2_ROOT, NFS2_WRITECACHE, NFS2_NULL, UNSET };
	     *empty != UNSET; empty++) {
		struct xdr results =
			rpc_results(rpc_ask(&client, rpc_call(NFS_PROGRAM, NFS_V2, *empty)));

		get_end(&results);
	}
	ck_assert_uint_eq(rpc_ask(&client, nfs2_on(NFS2_STATFS + 1, root)).status, PROC_UNAVAIL);

	struct handle directory =
		describing("dir", NF2DIR, works(nfs2_mkdir(root, "dir", new_mode(040750)))).handle;
	struct handle file = works(nfs2_create(root, "file", no_change())).handle;

	ck_assert_uint_eq(local_status("dir").st_mode, S_IFDIR | 0750);
	ends_in(EXIST, nfs2_mkdir(root, "dir", no_change()));
	works(nfs2_link(file, directory, "second"));
	ends_in(EXIST, nfs2_link(file, directory, "second"));
	works(nfs2_rename(root, "file", directory, "first"));
	ck_assert_uint_eq(local_status("dir/second").st_nlink, 2);
	describing("dir/first", NF2REG, works(nfs2_on(NFS2_GETATTR, file)));
	ck_assert(same_handle(works(nfs2_at(NFS2_LOOKUP, directory, "..")).handle, root));
	ck_assert(same_handle(look_up(".."), root));

	ends_in(NOENT, nfs2_at(NFS2_LOOKUP, root, "file"));
	ends_in(NOTDIR, nfs2_at(NFS2_LOOKUP, file, "name"));
	ends_in(ACCES, nfs2_at(NFS2_LOOKUP, root, "dir/first"));
	ends_in(NAMETOOLONG, nfs2_create(root, keep_repeated('n', 256), no_change()));
	ends_in(NOTEMPTY, nfs2_at(NFS2_RMDIR, root, "dir"));
	ends_in(ISDIR, nfs2_at(NFS2_REMOVE, root, "dir"));
	ends_in(NOTDIR, nfs2_at(NFS2_RMDIR, directory, "first"));
	works(nfs2_at(NFS2_REMOVE, directory, "first"));
	works(nfs2_at(NFS2_REMOVE, directory, "second"));
	works(nfs2_at(NFS2_RMDIR, root, "dir"));
	ck_assert(!local_exists("dir"));
	ends_in(STALE, nfs2_on(NFS2_GETATTR, file));

	const char *longest = keep_repeated('t', 1024);

	works(nfs2_symlink(root, "link", longest));
	ck_assert_str_eq(works(nfs2_on(NFS2_READLINK, look_up("link"))).target, longest);
	describing("link", NF2LNK, works(nfs2_at(NFS2_LOOKUP, root, "link")));
	ends_in(NAMETOOLONG, nfs2_symlink(root, "longer", keep_repeated('t', 1025)));
	must(symlink(keep_repeated('t', 1025), "longer"));
	ends_in(NAMETOOLONG, nfs2_on(NFS2_READLINK, look_up("longer")));
	ends_in(INVAL, nfs2_on(NFS2_READLINK, root));
}
END_TEST

START_TEST(create_makes_special_files_by_their_mode)
{
	static const struct {
		uint32_t mode;
		uint32_t size;
		uint32_t type;
		mode_t made;
		unsigned major, minor;
	} cases[] = {
		{ S_IFCHR, 0x103, NF2CHR, S_IFCHR, 1, 3 },
		{ S_IFBLK, 0x12310345, NF2BLK, S_IFBLK, 0x103, 0x12345 },
		{ S_IFCHR, UNSET, NF2CHR, .made = S_IFIFO },
		{ S_IFIFO, 0, NF2CHR, .made = S_IFIFO },
		{ S_IFSOCK, UNSET, NF2SOCK, .made = S_IFSOCK },
		{ S_IFREG, 0x103, NF2REG, .made = S_IFREG },
	};

	serve2(SRV, NULL, NULL);
	for (int i = 0; i < COUNT_OF(cases); i++) {
		const char *name = keep_text("%d", i);
		sattr2 asked = new_size(cases[i].size);

		asked.mode = cases[i].mode | 0604;
		describing(name, cases[i].type, works(nfs2_create(root, name, asked)));
		ck_assert_uint_eq(local_status(name).st_mode, cases[i].made | 0604);
		ck_assert_uint_eq(local_status(name).st_rdev,
				  makedev(cases[i].major, cases[i].minor));
	}
	ends_in(EXIST, nfs2_create(root, "5", new_mode(S_IFIFO)));
	become(ALICE, ALICE);

	sattr2 device = new_size(0x103);

	device.mode = S_IFCHR | 0666;
	ends_in(PERM, nfs2_create(root, "device", device));
}
END_TEST

START_TEST(create_reuses_a_file_and_changes_only_its_size)
{
	serve2(SRV, NULL, NULL);
	local_file("file", "text", 0644);
	ck_assert(same_handle(works(nfs2_create(root, "file", new_mode(0600))).handle,
			      look_up("file")));
	ck_assert_str_eq(local_contents("file", NULL), "text");
	ck_assert_uint_eq(works(nfs2_create(root, "file", new_size(0))).attributes.size, 0);
	ck_assert_uint_eq(local_status("file").st_mode, S_IFREG | 0644);
}
END_TEST

START_TEST(setattr_sets_only_what_is_given)
{
	serve2(SRV, NULL, NULL);
	local_file("file", "text", 0644);

	struct handle file = look_up("file");
	sattr2 all = { S_IFREG | 0604, ALICE, STAFF, 2, { 1000, 999999 }, { 0xf0000000, 1 } };

	works(nfs2_setattr(file, all));
	works(nfs2_setattr(file, no_change()));
	works(nfs2_setattr(file, new_mode(UINT16_MAX)));

	fattr2 got = describing("file", NF2REG, works(nfs2_on(NFS2_GETATTR, file))).attributes;

	ck_assert(got.mode == all.mode && got.uid == ALICE && got.gid == STAFF && got.size == 2);
	ck_assert(got.atime.seconds == 1000 && got.atime.nseconds == 999999);
	ck_assert(got.mtime.seconds == 0xf0000000 && got.mtime.nseconds == 1);
	all.mtime.nseconds = NOW + 1;
	ends_in(INVAL, nfs2_setattr(file, all));

	/* Neither time fits, and neither is wrapped. */
	must(utimensat(AT_FDCWD, "file", (struct timespec[]){ { -5, 0 }, { 1LL << 33, 0 } }, 0));
	got = works(nfs2_on(NFS2_GETATTR, file)).attributes;
	ck_assert(got.atime.seconds == 0 && got.mtime.seconds == UINT32_MAX);
}
END_TEST

START_TEST(a_million_microseconds_ask_for_the_servers_time)
{
	serve2(SRV, NULL, NULL);
	local_file("file", "", 0666);

	struct handle file = look_up("file");
	time_t before = local_status("file").st_mtime;
	sattr2 times = no_change();

	times.atime = times.mtime = (nfstime3){ 1000, 0 };
	works(nfs2_setattr(file, times));
	times = no_change();
	times.atime = (nfstime3){ 5, NOW };
	works(nfs2_setattr(file, times));
	ck_assert(local_status("file").st_atime >= before && local_status("file").st_mtime == 1000);

	/*
	 * Setting the current time needs only write permission; setting any other needs ownership.
	 */
	become(BOB, BOB);
	times.atime = times.mtime = (nfstime3){ 5, 0 };
	ends_in(PERM, nfs2_setattr(file, times));
	times.mtime.nseconds = NOW;
	works(nfs2_setattr(file, times));
	ck_assert(local_status("file").st_atime >= before &&
		  local_status("file").st_mtime >= before);
}
END_TEST

void add_file_tests(TCase *tests)
{
	tcase_add_loop_test(tests, data_is_written_and_read_in_pieces_of_8_kib, 0, 2);
	tcase_add_loop_test(tests, names_are_made_moved_and_removed, 0, 2);
	tcase_add_test(tests, create_makes_special_files_by_their_mode);
	tcase_add_test(tests, create_reuses_a_file_and_changes_only_its_size);
	tcase_add_test(tests, setattr_sets_only_what_is_given);
	tcase_add_test(tests, a_million_microseconds_ask_for_the_servers_time);
}
