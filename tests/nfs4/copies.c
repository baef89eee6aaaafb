/* COPY and CLONE (RFC 7862). */
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tests/nfs4/suite.h"

enum {
	PIECE = 64 * 1024,
	SIZE = MIB + 123,
};

static const uint8_t *pattern;
static struct open_file source;
static struct open_file target;

static void open_both(struct handle target_directory)
{
	pattern = keep_pattern(SIZE);
	local_data("source", pattern, SIZE, 0644);
	source = nfs4_open(nfs, root,
			   (struct opening){ .name = "source", .access = OPEN4_SHARE_ACCESS_READ });
	target = nfs4_create(nfs, target_directory, "target");
}

#define between(from, to, op, status) \
	fails4(nfs, status, op_putfh(from), op_plain(OP_SAVEFH), op_putfh(to), op)

static struct result4 copy(uint64_t from, uint64_t to, uint64_t count, bool synchronous)
{
	struct op op = op_copy(source.stateid, target.stateid, from, to, count, synchronous);

	return *between(source.handle, target.handle, op, NFS4_OK).last;
}

static void clone_range(uint64_t from, uint64_t to, uint64_t count, uint32_t status)
{
	between(source.handle, target.handle,
		op_clone(source.stateid, target.stateid, from, to, count), status);
}

static void expect_contents(const char *path, const void *data, size_t size)
{
	size_t found;
	const char *contents = local_contents(path, &found);

	ck_assert_uint_eq(found, size);
	ck_assert_int_eq(memcmp(contents, data, size), 0);
}

static bool shares_its_blocks(const char *path)
{
	struct fiemap *map = keep(sizeof(*map) + sizeof(struct fiemap_extent));
	int file = open(path, O_RDONLY | O_CLOEXEC);

	map->fm_length = FIEMAP_MAX_OFFSET;
	map->fm_extent_count = 1;
	must(ioctl(file, FS_IOC_FIEMAP, map));
	close(file);
	return map->fm_mapped_extents && map->fm_extents[0].fe_flags & FIEMAP_EXTENT_SHARED;
}

START_TEST(copy_copies_a_whole_file_before_it_replies)
{
	serve_new(2, _i);
	open_both(root);

	struct result4 copied = copy(0, 0, 0, false);

	ck_assert_uint_eq(copied.count, SIZE);
	expect_contents("target", pattern, SIZE);
	ck_assert_uint_eq(succeeds_on(target.handle, op_commit(0, 0)).verifier, copied.verifier);
}
END_TEST

START_TEST(copy_takes_any_range_and_stops_at_the_end_of_the_source)
{
	uint8_t expected[120] = "text";

	serve_new(2, EXT4);
	open_both(root);
	nfs4_write(&target, 0, "text");
	ck_assert_uint_eq(copy(7, 10, 50, true).count, 50);
	ck_assert_uint_eq(copy(SIZE - 20, 100, PIECE, true).count, 20);
	ck_assert_uint_eq(copy(SIZE, 200, PIECE, true).count, 0);
	memcpy(expected + 10, pattern + 7, 50);
	memcpy(expected + 100, pattern + SIZE - 20, 20);
	expect_contents("target", expected, sizeof(expected));
}
END_TEST

START_TEST(copy_goes_between_filesystems_and_clone_does_not)
{
	mount_new(EXT4, SRV "/other");
	mount_new(BTRFS, DISK);
	serve_to(2, DISK OPEN SRV "/other" OPEN);
	enter(DISK);
	open_both(nfs4_walk(nfs, SRV "/other"));
	clone_range(0, 0, 0, NFS4ERR_XDEV);
	ck_assert_uint_eq(copy(0, 0, SIZE, true).count, SIZE);
	expect_contents(SRV "/other/target", pattern, SIZE);
}
END_TEST

START_TEST(a_copy_that_fills_the_disk_is_short_and_then_fails)
{
	make_directories(WORDS("small"));
	sandbox_mount_tmpfs(SRV "/small", "size=512k");
	serve_to(2, SRV OPEN SRV "/small" OPEN);
	enter(SRV);
	open_both(find("small"));

	uint64_t count = copy(0, 0, 0, true).count;

	ck_assert(count > 0 && count < SIZE);
	expect_contents("small/target", pattern, count);
	between(source.handle, target.handle,
		op_copy(source.stateid, target.stateid, count, count, 0, true), NFS4ERR_NOSPC);
}
END_TEST

START_TEST(each_side_of_a_copy_is_judged_by_its_own_export)
{
	struct op copy_all = op_copy(ANONYMOUS_STATEID, ANONYMOUS_STATEID, 0, 0, 0, true);

	make_directories(WORDS("trusted", "squashed"));
	local_file("trusted/secret", "trusted", 0600);
	local_file("squashed/secret", "squashed", 0600);
	local_file("squashed/open", "", 0666);
	serve_to(2, SRV "/trusted" OPEN SRV "/squashed localhost(rw,insecure)\n");
	root = nfs4_walk(nfs, SRV);
	between(find("squashed/secret"), find("trusted/secret"), copy_all, NFS4ERR_ACCESS);
	between(find("trusted/secret"), find("squashed/secret"), copy_all, NFS4ERR_ACCESS);
	between(find("trusted/secret"), find("squashed/open"), copy_all, NFS4_OK);
	ck_assert_str_eq(local_contents("squashed/open", NULL), "trusted");
	ck_assert_str_eq(local_contents("squashed/secret", NULL), "squashed");
}
END_TEST

static struct op copy_or_clone(bool clones, struct stateid from, struct stateid to)
{
	return clones ? op_clone(from, to, 0, 0, 0) : op_copy(from, to, 0, 0, 0, true);
}

START_TEST(a_copy_needs_two_files_and_the_rights_to_them)
{
	struct op without_opens = copy_or_clone(_i, ANONYMOUS_STATEID, ANONYMOUS_STATEID);

	serve_new(2, BTRFS);
	open_both(root);
	fails_on(target.handle, without_opens, NFS4ERR_NOFILEHANDLE);
	between(root, target.handle, without_opens, NFS4ERR_ISDIR);
	between(source.handle, root, without_opens, NFS4ERR_ISDIR);
	between(source.handle, source.handle, without_opens, NFS4ERR_INVAL);
	between(target.handle, source.handle, copy_or_clone(_i, target.stateid, source.stateid),
		NFS4ERR_OPENMODE);
	between(source.handle, target.handle, copy_or_clone(_i, target.stateid, target.stateid),
		NFS4ERR_BAD_STATEID);
	act_as(ALICE);
	between(source.handle, target.handle, without_opens, NFS4ERR_ACCESS);
	must(chmod("target", 0666));
	must(chmod("source", 0600));
	between(source.handle, target.handle, without_opens, NFS4ERR_ACCESS);
	ck_assert_int_eq(local_status("target").st_size, 0);
}
END_TEST

START_TEST(clone_shares_blocks_until_one_side_is_written)
{
	serve_new(2, _i);
	open_both(root);
	clone_range(0, 0, 0, NFS4_OK);
	ck_assert(shares_its_blocks("target"));
	expect_contents("target", pattern, SIZE);
	ck_assert_uint_eq(attribute_of(target.handle, FATTR4_SIZE).number, SIZE);
	nfs4_write(&target, 0, "changed");
	expect_contents("source", pattern, SIZE);
}
END_TEST

START_TEST(clone_takes_ranges_of_whole_blocks)
{
	serve_new(2, _i);
	open_both(root);
	ck_assert_uint_eq(PIECE % attribute_of(root, FATTR4_CLONE_BLKSIZE).number, 0);
	clone_range(1, 0, PIECE, NFS4ERR_INVAL);
	clone_range(MIB, 0, PIECE, NFS4ERR_INVAL);
	clone_range(PIECE, 0, PIECE, NFS4_OK);
	expect_contents("target", pattern + PIECE, PIECE);
}
END_TEST

START_TEST(clone_is_refused_where_the_filesystem_lacks_it)
{
	serve_new(2, EXT4);
	open_both(root);
	clone_range(0, 0, 0, NFS4ERR_NOTSUPP);
	ck_assert_int_eq(local_status("target").st_size, 0);
}
END_TEST

void add_copy_tests(TCase *tests)
{
	tcase_add_loop_test(tests, copy_copies_a_whole_file_before_it_replies, 0, FILESYSTEMS);
	tcase_add_test(tests, copy_takes_any_range_and_stops_at_the_end_of_the_source);
	tcase_add_test(tests, copy_goes_between_filesystems_and_clone_does_not);
	tcase_add_test(tests, a_copy_that_fills_the_disk_is_short_and_then_fails);
	tcase_add_test(tests, each_side_of_a_copy_is_judged_by_its_own_export);
	tcase_add_loop_test(tests, a_copy_needs_two_files_and_the_rights_to_them, 0, 2);
	tcase_add_loop_test(tests, clone_shares_blocks_until_one_side_is_written, XFS, BTRFS + 1);
	tcase_add_loop_test(tests, clone_takes_ranges_of_whole_blocks, XFS, BTRFS + 1);
	tcase_add_test(tests, clone_is_refused_where_the_filesystem_lacks_it);
}
