/* The pseudo filesystem, which leads from the root to the exports. */
#include <unistd.h>

#include "tests/nfs4/suite.h"
#include "tests/support/wire/nfsacl.h"

#define OURS " 127.0.0.1(rw,no_root_squash,insecure)\n"
#define THEIRS " 127.0.0.2(rw,insecure)\n"
#define SHORT_ROOT " 127.0.0.1(rw,no_root_squash,insecure,fsid=0)\n"
#define BRANCHES SRV "/a/one" OURS SRV "/a/two" OURS SRV "/b/theirs" THEIRS

enum {
	Q_NOQUOTA = 2,
	Q_EPERM = 3,
};

static void serve_branches(uint32_t minor)
{
	make_directories(WORDS("a", "a/one", "a/one/inner", "a/two", "a/private", "b", "b/theirs"));
	local_file("a/one/file", "one", 0644);
	local_file("a/file", "private", 0644);
	serve_to(minor, BRANCHES);
}

static struct handle walk(const char *path)
{
	return nfs4_walk(nfs, path);
}

START_TEST(a_client_sees_only_the_way_to_its_own_exports)
{
	serve_branches(_i);
	ck_assert_str_eq(listing_of(nfs, walk("/")), "run ");
	ck_assert_str_eq(listing_of(nfs, walk(SRV)), "a ");
	ck_assert_str_eq(listing_of(nfs, walk(SRV "/a")), "one two ");
	fails_on(walk("/"), op_lookup("etc"), NFS4ERR_NOENT);
	fails_on(walk(SRV), op_lookup("b"), NFS4ERR_NOENT);
	for (const char *const *name = WORDS("private", "file", "missing"); *name; name++)
		fails_on(walk(SRV "/a"), op_lookup(*name), NFS4ERR_NOENT);

	struct client4 *other = client_at("127.0.0.2", _i);

	ck_assert_str_eq(listing_of(other, nfs4_walk(other, SRV)), "b ");
	fails4(other, NFS4ERR_STALE, op_putfh(walk(SRV "/a")), op_getfh());
	fails4(other, NFS4ERR_ACCESS, op_putfh(walk(SRV "/a/one")), op_getfh());
}
END_TEST

START_TEST(a_stranger_gets_no_root)
{
	serve_branches(0);

	struct client4 *stranger = nfs4_new(dial((struct route){ .from = "127.0.0.3" }), 0, "it");

	fails4(stranger, NFS4ERR_ACCESS, op_plain(OP_PUTROOTFH));
	fails4(stranger, NFS4ERR_ACCESS, op_plain(OP_PUTPUBFH));
	fails4(stranger, NFS4ERR_STALE, op_putfh(walk("/")), op_getfh());
}
END_TEST

START_TEST(a_full_path_gives_the_handle_that_version_3_has)
{
	serve_branches(_i);
	enter(SRV "/a/one");
	expect_same(walk(SRV "/a/one"), root);
	expect_same(walk(SRV "/a/one/inner"), mount3(&client, SRV "/a/one/inner"));
	expect_same(walk(SRV "/a/one/file"), handle_of("file"));
	expect_same(attribute_of(find("file"), FATTR4_FILEHANDLE).handle, handle_of("file"));
	expect_same(succeeds4(nfs, op_plain(OP_PUTPUBFH), op_getfh()).last->handle, walk("/"));
	ck_assert_str_eq(contents_of(handle_of("file")), "one");

	struct handle made = nfs4_create(nfs, root, "new").handle;

	expect_same(made, handle_of("new"));
}
END_TEST

START_TEST(lookupp_goes_back_the_way_that_lookup_came)
{
	serve_branches(_i);

	struct handle place = walk(SRV "/a/one/inner");

	for (const char *const *path = WORDS(SRV "/a/one", SRV "/a", SRV, "/run", "/"); *path;
	     path++) {
		place = parent_of(place);
		require(same_handle(place, walk(*path)), "LOOKUPP did not lead to %s", *path);
	}
	fails_on(place, op_plain(OP_LOOKUPP), NFS4ERR_NOENT);
	fails_on(walk(SRV "/a/one/file"), op_plain(OP_LOOKUPP), NFS4ERR_NOTDIR);
	fails_on(walk(SRV "/a/one"), op_lookup(".."), NFS4ERR_BADNAME);
	fails_on(walk(SRV "/a"), op_lookup("one/../private"), NFS4ERR_BADNAME);
}
END_TEST

START_TEST(a_pseudo_directory_takes_no_change)
{
	serve_branches(2);

	const char *before = local_snapshot(SRV);
	struct handle pseudo = walk(SRV "/a");
	struct ops changes =
		OPS(op_mkdir("new"), op_remove("two"), op_set(with_number(FATTR4_MODE, 0700)),
		    op_open(&nfs->owner, (struct opening){ .name = "new", .create = true }),
		    op_rename("two", "three"), op_setxattr(SETXATTR4_EITHER, "name", "", 0));

	for (int i = 0; i < changes.count; i++)
		fails4(nfs, NFS4ERR_ROFS, op_putfh(pseudo), op_plain(OP_SAVEFH), changes.list[i]);
	fails4(nfs, NFS4ERR_XDEV, op_putfh(pseudo), op_plain(OP_SAVEFH),
	       op_putfh(walk(SRV "/a/one")), op_rename("file", "taken"));
	fails_on(pseudo, op_read(ANONYMOUS_STATEID, 0, 1), NFS4ERR_ISDIR);
	ck_assert_uint_eq(succeeds_on(pseudo, op_with_word(OP_ACCESS, ALL_RIGHTS)).rights,
			  ACCESS4_READ | ACCESS4_LOOKUP);
	ck_assert_str_eq(local_snapshot(SRV), before);
}
END_TEST

START_TEST(no_file_id_is_zero_or_repeats_on_the_way_to_an_export)
{
	const char *const paths[] = { "/", "/run", SRV, SRV "/a", SRV "/a/one" };
	struct bitmap ids = BITS(FATTR4_FILEID, FATTR4_MOUNTED_ON_FILEID);
	uint64_t seen[COUNT_OF(paths)];

	serve_branches(_i);
	for (int i = 0; i < COUNT_OF(paths); i++) {
		struct handle place = walk(paths[i]);
		struct result4 page =
			succeeds_on(place, op_readdir((struct cursor){ 0 }, 4096, 4096, ids));

		seen[i] = attribute_of(place, FATTR4_FILEID).number;
		ck_assert_uint_ne(seen[i], 0);
		ck_assert_uint_ne(attribute_of(place, FATTR4_MOUNTED_ON_FILEID).number, 0);
		for (int earlier = 0; earlier < i; earlier++)
			ck_assert_uint_ne(seen[earlier], seen[i]);
		ck_assert_ptr_nonnull(page.entries);
		for (const struct name4 *entry = page.entries; entry; entry = entry->next) {
			ck_assert_uint_ne(number_of(entry->attributes, FATTR4_FILEID), 0);
			ck_assert_uint_ne(number_of(entry->attributes, FATTR4_MOUNTED_ON_FILEID),
					  0);
		}
	}
	ck_assert_uint_ne(attribute_of(walk(SRV "/a"), FATTR4_FSID).number,
			  attribute_of(walk(SRV "/a/one"), FATTR4_FSID).number);
}
END_TEST

START_TEST(pseudo_handles_outlive_a_restart_and_follow_a_reload)
{
	serve_branches(1);

	struct handle top = walk("/");
	struct handle way = walk(SRV "/a");
	uint64_t id = attribute_of(way, FATTR4_FILEID).number;
	uint64_t change = attribute_of(way, FATTR4_CHANGE).number;

	reload_with(BRANCHES SRV "/a/private" OPEN);
	ck_assert_str_eq(listing_of(nfs, way), "one private two ");
	ck_assert_uint_gt(attribute_of(way, FATTR4_CHANGE).number, change);
	change = attribute_of(way, FATTR4_CHANGE).number;

	write_exports(SRV "/a/two" OPEN);
	restart(true);
	ck_assert_str_eq(listing_of(nfs, way), "two ");
	ck_assert_uint_gt(attribute_of(way, FATTR4_CHANGE).number, change);
	ck_assert_uint_eq(attribute_of(way, FATTR4_FILEID).number, id);
	expect_same(walk("/"), top);

	reload_with(SRV "/b" OPEN);
	fails_on(way, op_getfh(), NFS4ERR_STALE);
	ck_assert_str_eq(listing_of(nfs, nfs4_find(nfs, top, SRV)), "b ");
}
END_TEST

START_TEST(an_export_that_is_missing_does_not_spoil_the_listing)
{
	make_directories(WORDS("here"));
	serve_to(1, SRV "/here" OPEN SRV "/later" OPEN);
	expect_in(listing_of(nfs, walk(SRV)), "here ");
	fails_on(walk(SRV), op_lookup("later"), NFS4ERR_NOENT);
	make_directories(WORDS("later", "later/inner"));
	ck_assert_str_eq(listing_of(nfs, walk(SRV "/later")), "inner ");
}
END_TEST

START_TEST(an_export_through_a_link_is_found_by_both_paths)
{
	make_directories(WORDS("real", "real/data", "real/private"));
	must(symlink("real", "link"));
	serve_to(_i, SRV "/link/data" OPEN);
	expect_same(walk(SRV "/link/data"), mount3(&client, SRV "/real/data"));
	expect_same(walk(SRV "/real/data"), mount3(&client, SRV "/real/data"));
	ck_assert_str_eq(listing_of(nfs, walk(SRV "/link")), "data ");
	fails_on(walk(SRV "/link"), op_lookup("private"), NFS4ERR_NOENT);
}
END_TEST

START_TEST(below_fsid_0_both_short_and_full_paths_work)
{
	make_directories(WORDS("top", "top/media", "apart"));
	local_file("top/media/file", "media", 0644);
	local_file("apart/file", "apart", 0644);
	serve_to(_i, SRV "/top" SHORT_ROOT SRV "/apart" OPEN);
	ck_assert_str_eq(listing_of(nfs, walk("/")), "media ");
	ck_assert_str_eq(contents_of(walk("/media/file")), "media");
	ck_assert_str_eq(contents_of(walk(SRV "/top/media/file")), "media");
	ck_assert_str_eq(contents_of(walk(SRV "/apart/file")), "apart");
	expect_same(walk(SRV "/top"), mount3(&client, SRV "/top"));
	expect_same(parent_of(walk("/media")), walk("/"));
	fails_on(walk("/"), op_plain(OP_LOOKUPP), NFS4ERR_NOENT);
	fails_on(walk("/"), op_lookup("apart"), NFS4ERR_NOENT);

	struct handle file = walk("/media/file");

	restart(true);
	ck_assert_str_eq(contents_of(file), "media");
}
END_TEST

START_TEST(a_short_path_and_a_full_one_may_begin_alike)
{
	make_directories(WORDS("top", "top/run"));
	local_file("top/run/file", "short", 0644);
	local_file("top/file", "full", 0644);
	serve_to(2, SRV "/top" SHORT_ROOT);
	ck_assert_str_eq(contents_of(walk("/run/file")), "short");
	ck_assert_str_eq(contents_of(walk(SRV "/top/file")), "full");
}
END_TEST

START_TEST(full_paths_are_no_names_in_fsid_0_but_for_a_client_that_is_mounting)
{
	make_directories(WORDS("top"));
	serve_to(2, SRV "/top" SHORT_ROOT);

	struct handle short_root = walk("/");

	fails_on(walk(SRV "/top"), op_lookup("run"), NFS4ERR_NOENT);
	succeeds_on(short_root, op_lookup("run"));
	restart(false);
	fails_on(short_root, op_lookup("run"), NFS4ERR_NOENT);
}
END_TEST

START_TEST(the_root_of_fsid_0_takes_changes)
{
	make_directories(WORDS("top"));
	serve_to(2, SRV "/top" SHORT_ROOT);
	nfs4_create(nfs, walk("/"), "file");
	succeeds_on(walk("/"), op_mkdir("run"));
	succeeds_on(walk("/run"), op_mkdir("inner"));
	ck_assert(local_exists("top/file") && local_exists("top/run/inner"));
}
END_TEST

START_TEST(fsid_0_is_the_root_only_for_its_own_clients)
{
	make_directories(WORDS("top", "top/media", "theirs"));
	serve_to(1, SRV "/top" SHORT_ROOT SRV "/theirs" THEIRS);

	struct client4 *other = client_at("127.0.0.2", 1);

	ck_assert_str_eq(listing_of(other, nfs4_walk(other, "/")), "run ");
	fails4(other, NFS4ERR_ACCESS, op_putfh(walk("/media")), op_getfh());
	fails_on(walk(SRV), op_lookup("theirs"), NFS4ERR_NOENT);
}
END_TEST

static uint32_t quota_status(const char *path, uint32_t uid)
{
	struct xdr result = rpc_results(rpc_ask(&client, rquota_call(2, RQUOTA_GET, path, uid)));

	return get_u32(&result);
}

/* There are no quotas here. But only on a path that is found is just the other user's refused. */
START_TEST(rquota_takes_a_short_path)
{
	make_directories(WORDS("top", "top/media", "apart"));
	serve_to(0, SRV "/top" SHORT_ROOT SRV "/apart" OURS);
	become(ALICE, ALICE);
	for (const char *const *path = WORDS("/", "/media", SRV "/top/media", SRV "/apart"); *path;
	     path++)
		require(quota_status(*path, ALICE) == Q_NOQUOTA &&
				quota_status(*path, BOB) == Q_EPERM,
			"%s is not found", *path);
	ck_assert_uint_eq(quota_status("/missing", BOB), Q_NOQUOTA);
}
END_TEST

static const char *why(const char *address, const char *path)
{
	return daemon_control(&server, WORDS("why", address, path)).output;
}

START_TEST(why_explains_a_short_path)
{
	make_directories(WORDS("top", "top/media"));
	serve_to(0, SRV "/top" SHORT_ROOT);
	expect_in(why("127.0.0.1", SRV "/top/media"),
		  "over NFSv4 it may also mount that as /media,");
	ck_assert_str_eq(why("127.0.0.1", "/media"), why("127.0.0.1", SRV "/top/media"));
	expect_in(why("127.0.0.2", "/media"), "127.0.0.2 at /media ");
	daemon_stop(&server);
	daemon_start(&server, WORDS("--nfs-versions", "3"));
	expect_in(why("127.0.0.1", "/media"), "127.0.0.1 at /media ");
}
END_TEST

void add_pseudo_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_client_sees_only_the_way_to_its_own_exports, 0,
			    MINOR_VERSIONS);
	tcase_add_test(tests, a_stranger_gets_no_root);
	tcase_add_loop_test(tests, a_full_path_gives_the_handle_that_version_3_has, 0,
			    MINOR_VERSIONS);
	tcase_add_loop_test(tests, lookupp_goes_back_the_way_that_lookup_came, 0, MINOR_VERSIONS);
	tcase_add_test(tests, a_pseudo_directory_takes_no_change);
	tcase_add_loop_test(tests, no_file_id_is_zero_or_repeats_on_the_way_to_an_export, 0,
			    MINOR_VERSIONS);
	tcase_add_test(tests, pseudo_handles_outlive_a_restart_and_follow_a_reload);
	tcase_add_test(tests, an_export_that_is_missing_does_not_spoil_the_listing);
	tcase_add_loop_test(tests, an_export_through_a_link_is_found_by_both_paths, 0,
			    MINOR_VERSIONS);
	tcase_add_loop_test(tests, below_fsid_0_both_short_and_full_paths_work, 0, MINOR_VERSIONS);
	tcase_add_test(tests, a_short_path_and_a_full_one_may_begin_alike);
	tcase_add_test(tests, full_paths_are_no_names_in_fsid_0_but_for_a_client_that_is_mounting);
	tcase_add_test(tests, the_root_of_fsid_0_takes_changes);
	tcase_add_test(tests, fsid_0_is_the_root_only_for_its_own_clients);
	tcase_add_test(tests, rquota_takes_a_short_path);
	tcase_add_test(tests, why_explains_a_short_path);
}
