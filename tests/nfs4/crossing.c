/* Going from an export into the mounts and the exports within it. */
#include <sys/mount.h>

#include "tests/nfs4/suite.h"

#define CROSSING " localhost(rw,no_root_squash,insecure,crossmnt)\n"
#define READ_ONLY " localhost(ro,insecure)\n"

static void mount_with_file(const char *directory)
{
	mount_new(TMPFS, directory);
	local_file(keep_text("%s/file", directory), directory, 0666);
}

static void serve_srv(uint32_t minor, const char *exports)
{
	serve_to(minor, exports);
	root = nfs4_walk(nfs, SRV);
}

START_TEST(crossmnt_leads_into_a_mount_and_back)
{
	mount_with_file(DISK);
	serve_srv(_i, SRV CROSSING);

	struct handle disk = find("disk");

	ck_assert_str_eq(contents_of(find("disk/file")), DISK);
	expect_same(disk, handle_of("disk"));
	expect_same(parent_of(disk), root);
	ck_assert_uint_ne(attribute_of(disk, FATTR4_FSID).number,
			  attribute_of(root, FATTR4_FSID).number);
	ck_assert_uint_ne(attribute_of(disk, FATTR4_MOUNTED_ON_FILEID).number, 0);
	fails4(nfs, NFS4ERR_XDEV, op_putfh(disk), op_plain(OP_SAVEFH), op_putfh(root),
	       op_rename("file", "moved"));
	fails4(nfs, NFS4ERR_XDEV, op_putfh(find("disk/file")), op_plain(OP_SAVEFH), op_putfh(root),
	       op_with_name(OP_LINK, "linked"));
}
END_TEST

/* A client that took the directory's fsid for the mount point would mix their file ids up. */
START_TEST(a_listing_gives_a_mount_its_own_fsid_or_an_error)
{
	struct bitmap wanted = _i ? BITS(FATTR4_FSID, FATTR4_RDATTR_ERROR) : BITS(FATTR4_FSID);

	mount_with_file(DISK);
	serve_srv(1, SRV CROSSING);

	const struct name4 *entry =
		succeeds_on(root, op_readdir((struct cursor){ 0 }, 4096, 4096, wanted)).entries;

	ck_assert_str_eq(sorted_names(entry), "disk ");
	if (bitmap_has(entry->attributes.present, FATTR4_FSID))
		ck_assert_uint_eq(number_of(entry->attributes, FATTR4_FSID),
				  attribute_of(find("disk"), FATTR4_FSID).number);
	else
		ck_assert_uint_ne(number_of(entry->attributes, FATTR4_RDATTR_ERROR), NFS4_OK);
}
END_TEST

START_TEST(without_crossmnt_a_mount_is_an_empty_directory_that_takes_no_change)
{
	make_directories(WORDS(DISK));
	local_file("disk/covered", "", 0666);
	mount_with_file(DISK);
	serve_srv(2, SRV OPEN);

	struct handle hidden = find("disk");

	ck_assert_str_eq(listing_of(nfs, root), "disk ");
	ck_assert_str_eq(listing_of(nfs, hidden), "");
	fails_on(hidden, op_lookup("file"), NFS4ERR_NOENT);
	fails_on(hidden, op_lookup("covered"), NFS4ERR_NOENT);
	fails_on(hidden, op_mkdir("new"), NFS4ERR_ACCESS);
	fails_on(hidden, op_setxattr(SETXATTR4_EITHER, "name", "", 0), NFS4ERR_ACCESS);
	fails_on(hidden, op_open(&nfs->owner, (struct opening){ .name = "file" }), NFS4ERR_NOENT);
	expect_same(parent_of(hidden), root);
	reload_with(SRV CROSSING);
	ck_assert_str_eq(listing_of(nfs, find("disk")), "file ");
}
END_TEST

START_TEST(an_exported_mount_is_entered_without_nohide)
{
	mount_with_file(DISK);
	mount_with_file(SRV "/theirs");
	serve_srv(_i, SRV OPEN DISK READ_ONLY SRV "/theirs 192.0.2.7\n");
	ck_assert_str_eq(contents_of(find("disk/file")), DISK);
	expect_same(find("disk"), mount3(&client, DISK));
	expect_same(parent_of(find("disk")), root);
	fails_on(find("disk"), op_mkdir("new"), NFS4ERR_ROFS);
	ck_assert_str_eq(listing_of(nfs, find("theirs")), "");
}
END_TEST

START_TEST(a_hidden_mount_shows_only_the_way_to_an_export_in_it)
{
	mount_with_file(DISK);
	make_directories(WORDS("disk/way", "disk/way/inner", "disk/private"));
	local_file("disk/way/inner/file", "inner", 0644);
	serve_srv(1, SRV OPEN DISK "/way/inner" OPEN);
	ck_assert_str_eq(listing_of(nfs, find("disk")), "way ");
	fails_on(find("disk"), op_lookup("file"), NFS4ERR_NOENT);
	fails_on(find("disk"), op_lookup("private"), NFS4ERR_NOENT);
	ck_assert_str_eq(contents_of(find("disk/way/inner/file")), "inner");

	struct handle way = parent_of(find("disk/way/inner"));

	ck_assert_str_eq(listing_of(nfs, way), "inner ");
	expect_same(way, find("disk/way"));
	expect_same(parent_of(way), find("disk"));
	expect_same(parent_of(find("disk")), root);
}
END_TEST

START_TEST(a_nested_export_has_its_own_options)
{
	make_directories(WORDS("way", "way/open", "way/open/shut"));
	serve_srv(_i, SRV READ_ONLY SRV "/way/open" OPEN SRV "/way/open/shut" READ_ONLY);
	fails_on(find("way"), op_mkdir("new"), NFS4ERR_ROFS);
	succeeds_on(find("way/open"), op_mkdir("new"));
	fails_on(find("way/open/shut"), op_mkdir("new"), NFS4ERR_ROFS);
	expect_same(find("way/open"), mount3(&client, SRV "/way/open"));
	expect_same(parent_of(find("way/open")), find("way"));
	fails4(nfs, NFS4ERR_ROFS, op_putfh(find("way/open")), op_plain(OP_LOOKUPP),
	       op_mkdir("new"));
}
END_TEST

START_TEST(a_listing_never_gives_the_outer_handle_of_a_nested_export)
{
	struct bitmap wanted = BITS(FATTR4_FILEHANDLE);

	make_directories(WORDS("shut"));
	serve_srv(1, SRV OPEN SRV "/shut" READ_ONLY);

	const struct name4 *entry =
		succeeds_on(root, op_readdir((struct cursor){ 0 }, 4096, 4096, wanted)).entries;

	expect_same(value_of(entry->attributes, FATTR4_FILEHANDLE).handle,
		    mount3(&client, SRV "/shut"));
}
END_TEST

START_TEST(lookupp_does_not_lead_into_the_export_of_another_client)
{
	make_directories(WORDS("inner", "private"));
	serve_srv(1, SRV " 192.0.2.7(rw)\n" SRV "/inner" OPEN);

	struct handle above = parent_of(find("inner"));

	ck_assert_str_eq(listing_of(nfs, above), "inner ");
	fails_on(above, op_lookup("private"), NFS4ERR_NOENT);
}
END_TEST

/* The layout that most guides to NFSv4 teach. */
START_TEST(bind_mounts_below_fsid_0_have_short_paths)
{
	make_directories(WORDS("top", "top/media", "films"));
	local_file("films/file", "film", 0644);
	must(mount("films", "top/media", NULL, MS_BIND, NULL));
	serve_to(_i, SRV "/top localhost(ro,insecure,fsid=0)\n" SRV "/top/media" OPEN);
	ck_assert_str_eq(listing_of(nfs, nfs4_walk(nfs, "/")), "media ");
	ck_assert_str_eq(contents_of(nfs4_walk(nfs, "/media/file")), "film");
	ck_assert_str_eq(contents_of(nfs4_walk(nfs, SRV "/top/media/file")), "film");
	fails_on(nfs4_walk(nfs, "/"), op_mkdir("new"), NFS4ERR_ROFS);
	succeeds_on(nfs4_walk(nfs, "/media"), op_mkdir("new"));
	ck_assert(local_exists("films/new"));
}
END_TEST

void add_crossing_tests(TCase *tests)
{
	tcase_add_loop_test(tests, crossmnt_leads_into_a_mount_and_back, 0, MINOR_VERSIONS);
	tcase_add_loop_test(tests, a_listing_gives_a_mount_its_own_fsid_or_an_error, 0, 2);
	tcase_add_test(tests, without_crossmnt_a_mount_is_an_empty_directory_that_takes_no_change);
	tcase_add_loop_test(tests, an_exported_mount_is_entered_without_nohide, 0, MINOR_VERSIONS);
	tcase_add_test(tests, a_hidden_mount_shows_only_the_way_to_an_export_in_it);
	tcase_add_loop_test(tests, a_nested_export_has_its_own_options, 0, MINOR_VERSIONS);
	tcase_add_test(tests, a_listing_never_gives_the_outer_handle_of_a_nested_export);
	tcase_add_test(tests, lookupp_does_not_lead_into_the_export_of_another_client);
	tcase_add_loop_test(tests, bind_mounts_below_fsid_0_have_short_paths, 0, MINOR_VERSIONS);
}
