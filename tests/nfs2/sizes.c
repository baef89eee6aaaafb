/* Numbers that do not fit in 32 bits. The large files and disks here take no room. */
#include <string.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tests/nfs2/suite.h"

#define GIB (INT64_C(1) << 30)

static const struct name2 *listed(const char *name)
{
	const struct name2 *found = works(nfs2_readdir(root, 0, DATA_MAX)).names;

	while (found && strcmp(found->name, name) != 0)
		found = found->next;
	require(found, "%s is not listed", name);
	return found;
}

START_TEST(a_file_of_4_gib_is_too_large_to_describe)
{
	serve2(SRV, NULL, NULL);
	local_file("large", "text", 0644);

	struct handle file = look_up("large");

	must(truncate("large", 4 * GIB));
	ends_in(FBIG, nfs2_on(NFS2_GETATTR, file));
	ends_in(FBIG, nfs2_at(NFS2_LOOKUP, root, "large"));
	ends_in(FBIG, nfs2_read(file, 0, 4));
	ends_in(FBIG, nfs2_create(root, "large", no_change()));

	struct stat before = local_status("large");

	ends_in(FBIG, nfs2_write(file, 0, "none", 4));
	ends_in(FBIG, nfs2_setattr(file, new_mode(0600)));
	ck_assert(same_time(local_status("large").st_ctim, before.st_ctim));
	ck_assert_uint_eq(listed("large")->fileid, before.st_ino);

	works(nfs2_rename(root, "large", root, "moved"));
	ck_assert_uint_eq(works(nfs2_setattr(file, new_size(4))).attributes.size, 4);
	ck_assert_str_eq(local_contents("moved", NULL), "text");
	must(truncate("moved", 5 * GIB));
	ck_assert_uint_eq(works(nfs2_create(root, "moved", new_size(0))).attributes.size, 0);
	must(truncate("moved", 5 * GIB));
	works(nfs2_at(NFS2_REMOVE, root, "moved"));
}
END_TEST

START_TEST(a_write_stops_short_of_4_gib)
{
	serve2(SRV, NULL, NULL);

	struct handle file = works(nfs2_create(root, "file", no_change())).handle;

	ends_in(FBIG, nfs2_write(file, UINT32_MAX - 3, "four", 4));
	ends_in(FBIG, nfs2_write(file, UINT32_MAX, "four", 4));
	ck_assert_int_eq(local_status("file").st_size, 0);
	ck_assert_uint_eq(works(nfs2_write(file, UINT32_MAX - 4, "four", 4)).attributes.size,
			  UINT32_MAX);
	ck_assert_mem_eq(works(nfs2_read(file, UINT32_MAX - 4, 100)).data.bytes, "four", 4);
}
END_TEST

START_TEST(a_write_that_fits_only_in_part_fails)
{
	local_directory(DISK, 0777);
	sandbox_mount_tmpfs(DISK, "size=4k");
	serve2(DISK, NULL, NULL);
	ends_in(NOSPC, nfs2_write(works(nfs2_create(root, "file", no_change())).handle, 0,
				  keep_pattern(DATA_MAX), DATA_MAX));
}
END_TEST

START_TEST(a_large_disk_is_told_in_large_blocks)
{
	static const struct {
		const char *option;
		uint32_t block;
	} sizes[] = { { "size=1m", 4096 }, { "size=8191g", 4096 }, { "size=100t", 65536 } };

	mount_new(TMPFS, DISK);
	serve2(DISK, NULL, NULL);
	local_data("file", keep(MIB / 2), MIB / 2, 0644);
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		struct statvfs local;

		must(mount(NULL, DISK, NULL, MS_REMOUNT, sizes[i].option));
		must(statvfs(DISK, &local));

		STATFS2resok told = works(nfs2_on(NFS2_STATFS, root)).space;

		ck_assert_uint_eq(told.tsize, DATA_MAX);
		ck_assert_uint_eq(told.bsize, sizes[i].block);
		ck_assert_uint_eq((uint64_t)told.blocks * told.bsize,
				  local.f_blocks * local.f_frsize);
		ck_assert_uint_eq((uint64_t)told.bfree * told.bsize,
				  local.f_bfree * local.f_frsize);
		ck_assert_uint_eq(told.bavail, told.bfree);
	}
}
END_TEST

START_TEST(a_wide_file_id_is_folded_alike_in_attributes_and_listings)
{
	mount_new(MERGERFS, DISK);
	serve2(DISK, NULL, NULL);

	uint32_t id = works(nfs2_create(root, "file", no_change())).attributes.fileid;
	uint64_t wide = local_status("file").st_ino;

	ck_assert_uint_gt(wide, UINT32_MAX);
	ck_assert_uint_eq(id, (uint32_t)(wide >> 32 ^ wide));
	ck_assert_uint_eq(listed("file")->fileid, id);
}
END_TEST

void add_size_tests(TCase *tests)
{
	tcase_add_test(tests, a_file_of_4_gib_is_too_large_to_describe);
	tcase_add_test(tests, a_write_stops_short_of_4_gib);
	tcase_add_test(tests, a_write_that_fits_only_in_part_fails);
	tcase_add_test(tests, a_large_disk_is_told_in_large_blocks);
	tcase_add_test(tests, a_wide_file_id_is_folded_alike_in_attributes_and_listings);
}
