/* Reading, comparing and setting attributes. */
#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tests/nfs4/suite.h"

static struct attributes4 all_attributes_of(struct handle file)
{
	struct bitmap wanted = { { UINT32_MAX, UINT32_MAX, UINT32_MAX } };
	struct bitmap write_only =
		BITS(FATTR4_TIME_ACCESS_SET, FATTR4_TIME_MODIFY_SET, FATTR4_MODE_UMASK);

	for (int i = 0; i < COUNT_OF(wanted.words); i++)
		wanted.words[i] &= ~write_only.words[i];

	struct attributes4 all = nfs4_attributes_of(nfs, file, wanted);
	struct bitmap supported = value_of(all, FATTR4_SUPPORTED_ATTRS).bitmap;

	for (int i = 0; i < COUNT_OF(wanted.words); i++)
		ck_assert_uint_eq(all.present.words[i], supported.words[i] & wanted.words[i]);
	return all;
}

static void expect_as_local(const char *path, uint32_t type)
{
	struct attributes4 all = all_attributes_of(find(path));
	struct stat local = local_status(path);

	ck_assert_uint_eq(number_of(all, FATTR4_TYPE), type);
	ck_assert_uint_eq(number_of(all, FATTR4_SIZE), local.st_size);
	ck_assert_uint_eq(number_of(all, FATTR4_FILEID), local.st_ino);
	ck_assert_uint_eq(number_of(all, FATTR4_MOUNTED_ON_FILEID), local.st_ino);
	ck_assert_uint_eq(number_of(all, FATTR4_MODE), local.st_mode & ALLPERMS);
	ck_assert_uint_eq(number_of(all, FATTR4_NUMLINKS), local.st_nlink);
	ck_assert_uint_eq(number_of(all, FATTR4_SPACE_USED), local.st_blocks * 512);
	ck_assert_uint_eq(value_of(all, FATTR4_RAWDEV).number, major(local.st_rdev));
	ck_assert_uint_eq(value_of(all, FATTR4_RAWDEV).second, minor(local.st_rdev));
	ck_assert_str_eq(value_of(all, FATTR4_OWNER).text, keep_text("%u", local.st_uid));
	ck_assert_str_eq(value_of(all, FATTR4_OWNER_GROUP).text, keep_text("%u", local.st_gid));
	ck_assert(same_time(value_of(all, FATTR4_TIME_ACCESS).time, local.st_atim));
	ck_assert(same_time(value_of(all, FATTR4_TIME_MODIFY).time, local.st_mtim));
	ck_assert(same_time(value_of(all, FATTR4_TIME_METADATA).time, local.st_ctim));
}

static struct attributes4 with_text(int number, const char *text)
{
	return with_value(number, (struct value4){ .text = text });
}

static struct value4 at_time(time_t seconds, long nanoseconds)
{
	return (struct value4){ SET_TO_CLIENT_TIME4, .time = { seconds, nanoseconds } };
}

START_TEST(every_type_of_file_has_the_attributes_that_stat_gives)
{
	struct attributes4 mode = with_number(FATTR4_MODE, 0640);

	serve_new(_i, EXT4);
	local_file("file", "some text", 0600);
	local_give("file", ALICE, STAFF, 02751);
	must(link("file", "again"));
	succeeds_on(root, op_mkdir("directory"));
	succeeds_on(root, op_symlink("link", "some/where"));
	succeeds_on(root, op_mknod(NF4CHR, "character", makedev(1, 3), mode));
	succeeds_on(root, op_mknod(NF4BLK, "block", makedev(240, 300), mode));
	succeeds_on(root, op_create(NF4FIFO, "fifo", mode));
	succeeds_on(root, op_create(NF4SOCK, "socket", mode));
	expect_as_local("file", NF4REG);
	expect_as_local("directory", NF4DIR);
	expect_as_local("link", NF4LNK);
	expect_as_local("character", NF4CHR);
	expect_as_local("block", NF4BLK);
	expect_as_local("fifo", NF4FIFO);
	expect_as_local("socket", NF4SOCK);
	ck_assert_uint_eq(local_status("block").st_rdev, makedev(240, 300));
	ck_assert_str_eq(succeeds_on(find("link"), op_plain(OP_READLINK)).target, "some/where");
}
END_TEST

START_TEST(each_minor_version_has_its_mandatory_attributes_everywhere)
{
	serve_directory(_i, SRV);

	const struct handle places[] = { nfs4_walk(nfs, "/"), root };

	for (int i = 0; i < COUNT_OF(places); i++) {
		struct attributes4 all = all_attributes_of(places[i]);

		for (int number = FATTR4_SUPPORTED_ATTRS; number <= FATTR4_RDATTR_ERROR; number++)
			require(bitmap_has(all.present, number), "attribute %d is missing", number);
		expect_same(value_of(all, FATTR4_FILEHANDLE).handle, places[i]);
		ck_assert_uint_eq(number_of(all, FATTR4_FH_EXPIRE_TYPE), 0);
		ck_assert(number_of(all, FATTR4_LINK_SUPPORT) &&
			  number_of(all, FATTR4_SYMLINK_SUPPORT));
		ck_assert_int_eq(bitmap_has(all.present, FATTR4_SUPPATTR_EXCLCREAT), _i >= 1);
		ck_assert_int_eq(bitmap_has(all.present, FATTR4_XATTR_SUPPORT), _i >= 2);
	}
}
END_TEST

START_TEST(the_attributes_of_a_filesystem_follow_it_and_the_flags)
{
	struct statvfs local;

	mount_new(EXT4, DISK);
	serve_exports(DISK OPEN, WORDS("--lease-seconds", "77", "--max-xfer", "64K"));
	nfs = client_at(NULL, 2);

	struct attributes4 all = all_attributes_of(nfs4_walk(nfs, DISK));

	must(statvfs(DISK, &local));
	ck_assert_uint_eq(number_of(all, FATTR4_SPACE_TOTAL), local.f_blocks * local.f_frsize);
	ck_assert_uint_eq(number_of(all, FATTR4_SPACE_FREE), local.f_bfree * local.f_frsize);
	ck_assert_uint_eq(number_of(all, FATTR4_SPACE_AVAIL), local.f_bavail * local.f_frsize);
	ck_assert_uint_eq(number_of(all, FATTR4_FILES_TOTAL), local.f_files);
	ck_assert_uint_eq(number_of(all, FATTR4_FILES_FREE), local.f_ffree);
	ck_assert_uint_eq(number_of(all, FATTR4_MAXNAME), local.f_namemax);
	ck_assert_uint_eq(number_of(all, FATTR4_LEASE_TIME), 77);
	ck_assert_uint_eq(number_of(all, FATTR4_MAXREAD), 65536);
	ck_assert_uint_eq(number_of(all, FATTR4_MAXWRITE), 65536);
	ck_assert(!number_of(all, FATTR4_CASE_INSENSITIVE));
}
END_TEST

START_TEST(setattr_sets_all_that_it_is_given_and_says_so)
{
	struct attributes4 given = with_number(FATTR4_SIZE, 3);

	given = and_value(given, FATTR4_MODE, (struct value4){ .number = 0604 });
	given = and_value(given, FATTR4_TIME_ACCESS_SET, at_time(-86400, 5));
	given = and_value(given, FATTR4_TIME_MODIFY_SET, at_time(5000000000, 999999999));
	local_file("file", "some text", 0666);
	serve_directory(_i, SRV);

	struct bitmap set = succeeds_on(find("file"), op_set(given)).set;
	struct stat local = local_status("file");

	ck_assert_mem_eq(&set, &given.present, sizeof(set));
	ck_assert_int_eq(local.st_size, 3);
	ck_assert_uint_eq(local.st_mode & ALLPERMS, 0604);
	ck_assert(same_time(local.st_atim, value_of(given, FATTR4_TIME_ACCESS_SET).time));
	ck_assert(same_time(local.st_mtim, value_of(given, FATTR4_TIME_MODIFY_SET).time));
	expect_as_local("file", NF4REG);
}
END_TEST

START_TEST(a_setattr_that_is_refused_changes_nothing)
{
	struct attributes4 mode = with_number(FATTR4_MODE, 0600);

	local_file("file", "text", 0666);
	serve_directory(_i, SRV);

	struct handle file = find("file");

	fails_on(file, op_set(and_value(mode, FATTR4_SPACE_USED, (struct value4){ 0 })),
		 NFS4ERR_INVAL);
	fails_on(file, op_set(and_value(mode, FATTR4_SYSTEM, (struct value4){ 0 })),
		 NFS4ERR_ATTRNOTSUPP);
	fails_on(file, op_set(and_value(mode, FATTR4_TIME_MODIFY_SET, at_time(1, 1000000000))),
		 NFS4ERR_INVAL);
	fails_on(file, op_getattr(BITS(FATTR4_TIME_MODIFY_SET)), NFS4ERR_INVAL);
	act_as(ALICE);
	fails_on(file, op_set(mode), NFS4ERR_PERM);
	ck_assert_uint_eq(local_status("file").st_mode & ALLPERMS, 0666);
}
END_TEST

START_TEST(owners_are_numbers_even_without_an_account)
{
	const uint32_t ids[] = { ALICE, 0, NOBODY, 1234567, 4294967294 };

	local_file("file", "", 0644);
	serve_directory(_i, SRV);
	for (int i = 0; i < COUNT_OF(ids); i++) {
		uint32_t group = ids[(i + 1) % COUNT_OF(ids)];

		succeeds_on(find("file"), op_set(with_text(FATTR4_OWNER, keep_text("%u", ids[i]))));
		succeeds_on(find("file"),
			    op_set(with_text(FATTR4_OWNER_GROUP, keep_text("%u", group))));
		ck_assert_uint_eq(local_status("file").st_uid, ids[i]);
		ck_assert_uint_eq(local_status("file").st_gid, group);
		expect_as_local("file", NF4REG);
	}
	for (const char *const *name =
		     WORDS("alice@example.org", "-1", "4294967295", "4294967296", "1x", " 1");
	     *name; name++)
		fails_on(find("file"), op_set(with_text(FATTR4_OWNER, *name)), NFS4ERR_BADOWNER);
}
END_TEST

START_TEST(verify_and_nverify_guard_what_follows)
{
	local_file("file", "text", 0644);
	serve_directory(_i, SRV);

	struct handle file = find("file");
	struct attributes4 right =
		nfs4_attributes_of(nfs, file, BITS(FATTR4_CHANGE, FATTR4_SIZE, FATTR4_OWNER));
	struct attributes4 wrong = and_value(right, FATTR4_SIZE, (struct value4){ .number = 5 });
	struct op empty_it = op_set(with_number(FATTR4_SIZE, 0));

	fails4(nfs, NFS4ERR_NOT_SAME, op_putfh(file), op_with_attributes(OP_VERIFY, wrong),
	       empty_it);
	fails4(nfs, NFS4ERR_SAME, op_putfh(file), op_with_attributes(OP_NVERIFY, right), empty_it);
	ck_assert_int_eq(local_status("file").st_size, 4);
	succeeds4(nfs, op_putfh(file), op_with_attributes(OP_VERIFY, right), empty_it,
		  op_with_attributes(OP_NVERIFY, right));
	ck_assert_int_eq(local_status("file").st_size, 0);
}
END_TEST

/* A client sets the times that the reply names, as those may hold the verifier. */
static void finish_exclusive_create(const struct open_file *file)
{
	struct value4 now = { .number = SET_TO_SERVER_TIME4 };
	struct attributes4 times = no_attributes();

	if (bitmap_has(file->result.set, FATTR4_TIME_ACCESS))
		times = and_value(times, FATTR4_TIME_ACCESS_SET, now);
	if (bitmap_has(file->result.set, FATTR4_TIME_MODIFY))
		times = and_value(times, FATTR4_TIME_MODIFY_SET, now);
	succeeds_on(file->handle, op_setattr(file->stateid, times));
}

START_TEST(an_exclusive_create_can_be_retried_and_leaves_the_times_right)
{
	struct opening opening = { .name = "file",
				   .create = true,
				   .how = _i ? EXCLUSIVE4_1 : EXCLUSIVE4,
				   .attributes = with_number(FATTR4_MODE, 0640),
				   .verifier = 0xfedcba9876543210 };
	time_t began = time(NULL) - 1;

	serve_new(_i, EXT4);
	act_as(ALICE);

	struct open_file first = nfs4_open(nfs, root, opening);
	struct open_file again = nfs4_open(nfs, root, opening);

	expect_same(again.handle, first.handle);
	opening.verifier++;
	ck_assert_uint_eq(nfs4_try_open(nfs, root, opening).status, NFS4ERR_EXIST);
	finish_exclusive_create(&again);

	struct stat local = local_status("file");

	ck_assert(local.st_atime >= began && local.st_atime <= time(NULL) + 1);
	ck_assert(local.st_mtime >= began && local.st_mtime <= time(NULL) + 1);
	if (_i)
		ck_assert_uint_eq(local.st_mode & ALLPERMS, 0640);
}
END_TEST

START_TEST(the_time_of_creation_is_given_and_setting_it_does_not_fail)
{
	struct attributes4 given =
		and_value(with_number(FATTR4_MODE, 0600), FATTR4_TIME_CREATE, at_time(1000, 0));
	struct statx local;

	serve_new(_i, EXT4);

	struct open_file file = nfs4_open(
		nfs, root, (struct opening){ .name = "file", .create = true, .attributes = given });

	must(statx(AT_FDCWD, "file", 0, STATX_BTIME, &local));
	ck_assert(same_time(attribute_of(file.handle, FATTR4_TIME_CREATE).time,
			    (struct timespec){ local.stx_btime.tv_sec, local.stx_btime.tv_nsec }));
	succeeds_on(file.handle, op_set(with_value(FATTR4_TIME_CREATE, at_time(2000, 0))));
	succeeds_on(file.handle,
		    op_set(and_value(given, FATTR4_MODE, (struct value4){ .number = 0644 })));
	ck_assert_uint_eq(local_status("file").st_mode & ALLPERMS, 0644);
}
END_TEST

void add_attribute_tests(TCase *tests)
{
	const TTest *const in_each[] = {
		every_type_of_file_has_the_attributes_that_stat_gives,
		each_minor_version_has_its_mandatory_attributes_everywhere,
		setattr_sets_all_that_it_is_given_and_says_so,
		a_setattr_that_is_refused_changes_nothing,
		owners_are_numbers_even_without_an_account,
		verify_and_nverify_guard_what_follows,
		an_exclusive_create_can_be_retried_and_leaves_the_times_right,
		the_time_of_creation_is_given_and_setting_it_does_not_fail,
	};

	for (int i = 0; i < COUNT_OF(in_each); i++)
		tcase_add_loop_test(tests, in_each[i], 0, MINOR_VERSIONS);
	tcase_add_test(tests, the_attributes_of_a_filesystem_follow_it_and_the_flags);
}
