/*
 * All 22 procedures of version 3 through libnfs, checked against the directory on disk. A loop
 * index is a version, so most tests also run on 4.0.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tests/support/wire/libnfs.h"
#include "tests/support/wire/wire.h"

enum {
	NAMES = 500
};

static struct nfs_context *nfs;

#define works(call) require((call) >= 0, "%s: %s", #call, nfs_get_error(nfs))

/* Mounting takes NULL, FSINFO and GETATTR. */
static void mount_export(int version)
{
	serve(NULL);
	nfs = libnfs_mount_version(server.directory, server.port, version);
}

static void unmount_export(void)
{
	nfs_destroy_context(nfs);
}

/* CREATE, WRITE, COMMIT, LOOKUP, ACCESS, READ */
START_TEST(a_large_file_goes_there_and_back)
{
	/* Under version 4, libnfs splits no transfer, and cannot write 4 KiB at once. */
	const int length = _i == 3 ? (5 << 20) + 123 : (1 << 20) - 123;
	const int piece = _i == 3 ? length : 3000;
	const char *data = keep_pattern(length);
	char *copy = keep(length);
	struct nfsfh *file;
	size_t size;

	mount_export(_i);
	works(nfs_create(nfs, "/file", O_WRONLY | O_EXCL, 0640, &file));
	for (int done = 0; done < length; done += piece) {
		int count = length - done < piece ? length - done : piece;

		ck_assert_int_eq(nfs_pwrite(nfs, file, done, count, data + done), count);
	}
	works(nfs_fsync(nfs, file));
	works(nfs_close(nfs, file));
	ck_assert(memcmp(local_contents("file", &size), data, length) == 0);
	ck_assert_uint_eq(size, length);
	ck_assert_uint_eq(local_status("file").st_mode, S_IFREG | 0640);

	works(nfs_open(nfs, "/file", O_RDONLY, &file));
	ck_assert_int_eq(nfs_pread(nfs, file, 0, length, copy), length);
	ck_assert_int_eq(nfs_pread(nfs, file, length, 1, copy), 0);
	works(nfs_close(nfs, file));
	ck_assert(memcmp(copy, data, length) == 0);
}
END_TEST

/* SETATTR, GETATTR, ACCESS */
START_TEST(attributes_agree_with_the_disk)
{
	struct nfs_stat_64 remote;
	struct nfsfh *file;

	mount_export(_i);
	local_file("file", "0123456789", 0644);
	works(nfs_truncate(nfs, "/file", 4));
	/* Under version 4, nfs_chown() of libnfs 5.0.2 names the file's directory instead. */
	works(nfs_open(nfs, "/file", O_RDONLY, &file));
	works(nfs_fchown(nfs, file, ALICE, STAFF));
	works(nfs_close(nfs, file));
	works(nfs_chmod(nfs, "/file", 0604));
	works(nfs_utimes(nfs, "/file", (struct timeval[]){ { 1000, 1 }, { 2000, 2 } }));
	works(nfs_stat64(nfs, "/file", &remote));

	struct stat local = local_status("file");

	ck_assert(local.st_size == 4 && remote.nfs_size == 4);
	ck_assert(local.st_uid == ALICE && remote.nfs_uid == ALICE);
	ck_assert(local.st_gid == STAFF && remote.nfs_gid == STAFF);
	ck_assert(local.st_mode == (S_IFREG | 0604) && remote.nfs_mode == local.st_mode);
	ck_assert(local.st_mtime == 2000 && remote.nfs_mtime == 2000);
	ck_assert(local.st_mtim.tv_nsec == 2000 && remote.nfs_mtime_nsec == 2000);
	ck_assert_uint_eq(remote.nfs_ino, local.st_ino);

	nfs_set_uid(nfs, BOB);
	works(nfs_access(nfs, "/file", R_OK));
	ck_assert_int_eq(nfs_access(nfs, "/file", W_OK), -EACCES);
}
END_TEST

/* MKDIR, SYMLINK, READLINK, MKNOD, LINK, RENAME, REMOVE, RMDIR */
START_TEST(a_tree_is_built_and_taken_down)
{
	mount_export(_i);

	const char *empty = local_snapshot(".");
	char target[16] = "";

	works(nfs_mkdir2(nfs, "/a", 0750));
	works(nfs_symlink(nfs, "device", "/a/link"));
	works(nfs_mknod(nfs, "/a/device", S_IFCHR | 0600, (int)makedev(240, 7)));
	works(nfs_link(nfs, "/a/device", "/second"));
	works(nfs_rename(nfs, "/a", "/b"));
	works(nfs_readlink(nfs, "/b/link", target, sizeof(target)));
	ck_assert_str_eq(target, "device");
	ck_assert_uint_eq(local_status("b").st_mode, S_IFDIR | 0750);
	ck_assert(S_ISLNK(local_status("b/link").st_mode));
	ck_assert_uint_eq(local_status("b/device").st_nlink, 2);
	ck_assert_uint_eq(local_status("second").st_rdev, makedev(240, 7));

	ck_assert_int_eq(nfs_mkdir(nfs, "/b"), -EEXIST);
	ck_assert_int_eq(nfs_rmdir(nfs, "/b"), -ENOTEMPTY);
	ck_assert_int_eq(nfs_unlink(nfs, "/b/missing"), -ENOENT);
	works(nfs_unlink(nfs, "/b/link"));
	works(nfs_unlink(nfs, "/b/device"));
	works(nfs_unlink(nfs, "/second"));
	works(nfs_rmdir(nfs, "/b"));
	ck_assert_str_eq(local_snapshot("."), empty);
}
END_TEST

/* READDIRPLUS */
START_TEST(a_long_listing_is_complete)
{
	struct nfsdir *directory;
	int count = 0;

	mount_export(_i);
	for (int i = 0; i < NAMES; i++)
		local_data(keep_text("file-%d", i), keep(NAMES), (size_t)i % 3, 0644);
	works(nfs_opendir(nfs, "/", &directory));
	for (const struct nfsdirent *entry; (entry = nfs_readdir(nfs, directory));) {
		if (entry->name[0] == '.')
			continue;
		if (_i == 3) /* libnfs leaves it 0 under version 4 */
			ck_assert_uint_eq(entry->inode, local_status(entry->name).st_ino);
		ck_assert_uint_eq(entry->size, local_status(entry->name).st_size);
		must(unlink(entry->name));
		count++;
	}
	nfs_closedir(nfs, directory);
	ck_assert_int_eq(count, NAMES);
}
END_TEST

/* FSSTAT */
START_TEST(the_size_of_the_disk_is_told)
{
	struct statvfs remote;
	struct statvfs local;

	mount_export(_i);
	works(nfs_statvfs(nfs, "/", &remote));
	must(statvfs(".", &local));
	ck_assert_uint_eq(remote.f_blocks, local.f_blocks * local.f_frsize / remote.f_frsize);
}
END_TEST

START_TEST(a_lock_shuts_a_local_program_out)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = 2, .l_len = 1 };
	struct nfsfh *file;

	mount_export(4);
	local_file("file", "text", 0644);

	int local = open("file", O_RDWR);

	must(local);
	works(nfs_open(nfs, "/file", O_RDWR, &file));
	works(nfs_lockf(nfs, file, NFS4_F_TLOCK, 4));
	ck_assert_int_eq(fcntl(local, F_OFD_SETLK, &lock), -1);
	works(nfs_lockf(nfs, file, NFS4_F_ULOCK, 4));
	must(fcntl(local, F_OFD_SETLK, &lock));
	ck_assert_int_lt(nfs_lockf(nfs, file, NFS4_F_TLOCK, 4), 0);

	/* libnfs sends this with the seqid that the first LOCK has used up. */
	works(nfs_close(nfs, file));
	works(nfs_open(nfs, "/file", O_RDONLY, &file));
	works(nfs_close(nfs, file));
	close(local);
}
END_TEST

/* libnfs never renews its lease, and a paused film is read on much later. */
START_TEST(an_idle_client_goes_on_after_its_lease)
{
	struct nfsfh *file;
	char text[5] = "";

	serve(WORDS("--lease-seconds", "1"));
	nfs = libnfs_mount_version(server.directory, server.port, 4);
	local_file("film", "text", 0644);
	works(nfs_open(nfs, "/film", O_RDONLY, &file));
	sleep(3);
	ck_assert_int_eq(nfs_pread(nfs, file, 0, 4, text), 4);
	ck_assert_str_eq(text, "text");
	works(nfs_close(nfs, file));
	works(nfs_open(nfs, "/film", O_RDONLY, &file));
	works(nfs_close(nfs, file));
}
END_TEST

static void check_pathconf(struct rpc_context *rpc, int status, void *data, void *pending)
{
	const PATHCONF3res *result = data;

	require(status == RPC_STATUS_SUCCESS, "PATHCONF: %s", rpc_get_error(rpc));
	ck_assert_int_eq(result->status, NFS3_OK);
	ck_assert_int_eq(result->PATHCONF3res_u.resok.name_max, pathconf(".", _PC_NAME_MAX));
	--*(int *)pending;
}

static void check_readdir(struct rpc_context *rpc, int status, void *data, void *pending)
{
	const READDIR3res *result = data;
	int found = 0;

	require(status == RPC_STATUS_SUCCESS, "READDIR: %s", rpc_get_error(rpc));
	ck_assert_int_eq(result->status, NFS3_OK);
	/* libnfs does not align the entries that it decodes. */
	for (entry3 entry = { .nextentry = result->READDIR3res_u.resok.reply.entries };
	     entry.nextentry;) {
		memcpy(&entry, (const void *)entry.nextentry, sizeof(entry));
		found += strcmp(entry.name, "file") == 0 &&
			 entry.fileid == local_status("file").st_ino;
	}
	ck_assert_int_eq(found, 1);
	--*(int *)pending;
}

/* PATHCONF and READDIR, which only the library's lower level sends */
START_TEST(limits_and_plain_listings_are_understood)
{
	mount_export(3);

	struct rpc_context *rpc = nfs_get_rpc_context(nfs);
	nfs_fh3 top = { { root.length, (char *)root.bytes } };
	int pending = 2;

	local_file("file", "", 0644);
	works(rpc_nfs3_pathconf_async(rpc, check_pathconf, &(PATHCONF3args){ top }, &pending));
	works(rpc_nfs3_readdir_async(rpc, check_readdir,
				     &(READDIR3args){ .dir = top, .count = 4096 }, &pending));
	while (pending) {
		struct pollfd wanted = { nfs_get_fd(nfs), (short)nfs_which_events(nfs), 0 };

		ck_assert_int_eq(poll(&wanted, 1, TIMEOUT_SECONDS * 1000), 1);
		works(nfs_service(nfs, wanted.revents));
	}
}
END_TEST

START_TEST(the_portmapper_leads_to_a_subdirectory)
{
	struct nfs_stat_64 remote;

	serve(WORDS("--portmap", "auto"));
	local_directory("inner", 0755);
	local_file("inner/file", "text", 0644);
	nfs = libnfs_mount(keep_text("%s/inner", server.directory), 0);
	works(nfs_stat64(nfs, "/file", &remote));
	ck_assert_uint_eq(remote.nfs_ino, local_status("inner/file").st_ino);
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("libnfs", &tests);

	tcase_add_checked_fixture(tests, NULL, unmount_export);
	tcase_add_loop_test(tests, a_large_file_goes_there_and_back, 3, 5);
	tcase_add_loop_test(tests, attributes_agree_with_the_disk, 3, 5);
	tcase_add_loop_test(tests, a_tree_is_built_and_taken_down, 3, 5);
	tcase_add_loop_test(tests, a_long_listing_is_complete, 3, 5);
	tcase_add_loop_test(tests, the_size_of_the_disk_is_told, 3, 5);
	tcase_add_test(tests, a_lock_shuts_a_local_program_out);
	tcase_add_test(tests, an_idle_client_goes_on_after_its_lease);
	tcase_add_test(tests, limits_and_plain_listings_are_understood);
	tcase_add_test(tests, the_portmapper_leads_to_a_subdirectory);
	return suite;
}
