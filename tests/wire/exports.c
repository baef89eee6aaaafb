/* --allow and -o are enforced on every call, whichever client obtained the handle. */
#include <string.h>

#include "tests/support/wire/samples.h"
#include "tests/support/wire/wire.h"

static void expect_every_call_refused(struct route route)
{
	struct samples samples = samples_make("samples");
	const char *before = local_snapshot(".");

	client = dial(route);
	rpc_ping(&client);
	ck_assert_uint_eq(mount3_try(&client, server.directory).status, MNT3ERR_ACCES);
	for (uint32_t procedure = 1; procedure < PROCEDURE_COUNT; procedure++) {
		struct result refusal = fails(sample_call(&samples, procedure), NFS3ERR_ACCES);

		ck_assert(!refusal.attributes.present && !refusal.directory.present);
		ck_assert(!refusal.change.after.present);
	}
	ck_assert_str_eq(local_snapshot("."), before);
}

static void expect_admitted(struct route route)
{
	struct client guest = dial(route);

	ck_assert_uint_eq(nfs3_ask(&guest, nfs3_getattr(mount3(&guest, server.directory))).status,
			  NFS3_OK);
}

/* Makes a file as `client`. */
static void expect_served_as(uid_t uid, gid_t gid)
{
	must(chmod(".", 0777));
	succeeds(nfs3_create(root, "made", GUARDED, with_mode(0600)));
	ck_assert_uint_eq(local_status("made").st_uid, uid);
	ck_assert_uint_eq(local_status("made").st_gid, gid);
	succeeds(nfs3_remove(root, "made"));
}

START_TEST(an_admitted_client_may_make_every_call)
{
	serve(WORDS("--allow", "127.0.0.1", "--allow", "127.8.0.0/16", "--allow", "::1"));

	struct samples samples = samples_make("samples");

	client = dial((struct route){
		.udp = _i & 1, .to = _i & 2 ? "::1" : NULL, .from = _i & 2 ? "::1" : "127.8.1.2" });
	for (uint32_t procedure = 1; procedure < PROCEDURE_COUNT; procedure++)
		succeeds(sample_call(&samples, procedure));
}
END_TEST

static const struct route strangers[] = {
	{ .from = "127.0.0.2" },
	{ .from = "127.9.0.1", .udp = true },
	{ .to = "::1" },
	{ .to = "::1", .udp = true },
};

START_TEST(a_stranger_is_refused_every_call)
{
	serve(WORDS("--allow", "127.0.0.1", "--allow", "127.8.0.0/16"));
	expect_every_call_refused(strangers[_i]);
	ck_assert(strstr(daemon_log(&server), strangers[_i].from ? strangers[_i].from : "::1"));
}
END_TEST

START_TEST(by_default_only_this_machine_is_served)
{
	sandbox_add_address("192.0.2.1/32");
	sandbox_add_address("2001:db8::1/128");
	serve(NULL);
	expect_admitted((struct route){ .to = "::1" });
	for (int udp = 0; udp < 2; udp++)
		for (const char *const *to = WORDS("192.0.2.1", "2001:db8::1"); *to; to++)
			ck_assert(!rpc_can_connect(
				(struct route){ .udp = udp, .to = *to, .port = server.port }));
	expect_every_call_refused((struct route){ .from = "192.0.2.1" });
}
END_TEST

START_TEST(secure_takes_only_reserved_ports)
{
	serve(WORDS("-o", "rw,no_root_squash"));
	expect_admitted((struct route){ .udp = _i, .from_port = 1023 });
	expect_every_call_refused((struct route){ .udp = _i, .from_port = 1024 });
	ck_assert(strstr(daemon_log(&server), "insecure"));
}
END_TEST

START_TEST(an_export_is_read_only_unless_told_otherwise)
{
	serve(WORDS("-o", _i ? "ro,no_root_squash" : "no_root_squash"));

	struct samples samples = samples_make("samples");
	const char *before = local_snapshot(".");

	for (int i = 0; i < CHANGE_COUNT; i++)
		fails(sample_call(&samples, changing_procedures[i]), NFS3ERR_ROFS);
	fails(nfs3_setattr(samples.file, with_mode(0600)), NFS3ERR_ROFS);
	fails(nfs3_create(samples.directory, "file", UNCHECKED, with_size(0)), NFS3ERR_ROFS);
	ck_assert_str_eq(local_snapshot("."), before);
	ck_assert_str_eq(text_of(samples.file), "some contents");
	ck_assert_uint_eq(succeeds(nfs3_access(samples.file, ALL_RIGHTS)).rights, ACCESS3_READ);
	ck_assert_uint_eq(succeeds(nfs3_access(samples.directory, ALL_RIGHTS)).rights,
			  ACCESS3_READ | ACCESS3_LOOKUP);
}
END_TEST

START_TEST(root_squash_maps_id_0_and_no_other)
{
	serve(WORDS("-o", "rw"));
	expect_served_as(NOBODY, NOBODY);
	become(0, STAFF);
	expect_served_as(NOBODY, STAFF);
	become(ALICE, 0);
	expect_served_as(ALICE, NOBODY);
	become(1, 1);
	expect_served_as(1, 1);
}
END_TEST

START_TEST(squashed_root_keeps_only_its_other_groups)
{
	serve(WORDS("-o", "rw"));

	struct handle roots = new_file("roots", "secret", 0660);
	struct handle staffs = new_file("staffs", "shared", 0660);

	local_give("staffs", 0, STAFF, 0660);
	client.identity = (struct identity){ .group_count = 2, .groups = { 0, STAFF } };
	ck_assert_str_eq(text_of(staffs), "shared");
	fails(nfs3_read(roots, 0, 10), NFS3ERR_ACCES);
	fails(nfs3_write_text(roots, 0, "x"), NFS3ERR_ACCES);
	fails(nfs3_setattr(roots, with_mode(0666)), NFS3ERR_PERM);
	fails(nfs3_remove(root, "roots"), NFS3ERR_ACCES);
	ck_assert_uint_eq(succeeds(nfs3_access(roots, ALL_RIGHTS)).rights, 0);
}
END_TEST

START_TEST(all_squash_makes_everyone_the_anonymous_user)
{
	serve(WORDS("-o", "rw,all_squash,anonuid=4000,anongid=4001"));

	struct handle file = new_file("file", "", 0660);

	local_give("file", ALICE, STAFF, 0660);
	expect_served_as(4000, 4001);
	client.identity = (struct identity){
		.uid = ALICE, .gid = STAFF, .group_count = 1, .groups = { STAFF }
	};
	expect_served_as(4000, 4001);
	fails(nfs3_read(file, 0, 10), NFS3ERR_ACCES);
}
END_TEST

/* To setfsuid(), id -1 means "no change", which would leave a thread as root. */
START_TEST(no_credentials_and_id_minus_1_are_anonymous)
{
	const struct identity callers[] = {
		{ .anonymous = true },
		{ .uid = UINT32_MAX, .gid = UINT32_MAX },
		{ .uid = UINT32_MAX,
		  .gid = UINT32_MAX,
		  .group_count = 1,
		  .groups = { UINT32_MAX } },
	};

	serve(WORDS("-n", "1", "-o", "rw,no_root_squash,anonuid=4000,anongid=4001"));

	struct handle secret = new_file("secret", "", 0660);

	for (int i = 0; i < COUNT_OF(callers); i++) {
		become(0, 0);
		expect_served_as(0, 0);
		client.identity = callers[i];
		expect_served_as(4000, 4001);
		fails(nfs3_read(secret, 0, 10), NFS3ERR_ACCES);
	}
}
END_TEST

START_TEST(nothing_moves_from_one_export_to_another)
{
	char second[PATH_MAX];

	scratch_directory(second);
	serve(WORDS(second));

	struct handle other = mount3(&client, second);
	struct handle file = new_file("file", "", 0644);

	fails(nfs3_rename(root, "file", other, "file"), NFS3ERR_XDEV);
	fails(nfs3_link(file, other, "file"), NFS3ERR_XDEV);
	ck_assert(!local_exists(keep_text("%s/file", second)));
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("exports", &tests);

	test_needs_program("ip");
	tcase_add_loop_test(tests, an_admitted_client_may_make_every_call, 0, 4);
	tcase_add_loop_test(tests, a_stranger_is_refused_every_call, 0, COUNT_OF(strangers));
	tcase_add_test(tests, by_default_only_this_machine_is_served);
	tcase_add_loop_test(tests, secure_takes_only_reserved_ports, 0, 2);
	tcase_add_loop_test(tests, an_export_is_read_only_unless_told_otherwise, 0, 2);
	tcase_add_test(tests, root_squash_maps_id_0_and_no_other);
	tcase_add_test(tests, squashed_root_keeps_only_its_other_groups);
	tcase_add_test(tests, all_squash_makes_everyone_the_anonymous_user);
	tcase_add_test(tests, no_credentials_and_id_minus_1_are_anonymous);
	tcase_add_test(tests, nothing_moves_from_one_export_to_another);
	return suite;
}
