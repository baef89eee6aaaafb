/* The options of exports, and how the daemon is started. */
#include "tests/nfs4/suite.h"

static void serve_with(uint32_t minor, const char *options)
{
	serve_to(minor, keep_text(SRV " localhost(insecure,%s)\n", options));
	root = nfs4_walk(nfs, SRV);
}

static const char *flavors_in(struct result4 result)
{
	const char *text = "";

	for (uint64_t i = 0; i < result.count; i++)
		text = keep_text("%s%u ", text, result.words[i]);
	return text;
}

START_TEST(a_read_only_export_takes_no_change)
{
	local_file("file", "text", 0666);
	local_file("other", "other", 0666);
	serve_with(2, "ro,no_root_squash");

	const char *before = local_snapshot(".");
	const struct stateid none = ANONYMOUS_STATEID;
	struct ops of_directory =
		OPS(op_mkdir("new"), op_symlink("new", "file"), op_remove("file"),
		    op_rename("file", "new"), op_with_name(OP_LINK, "new"),
		    op_open(&nfs->owner, (struct opening){ .name = "file" }),
		    op_open(&nfs->owner, (struct opening){ .name = "new", .create = true }));
	struct ops of_file = OPS(
		op_write_text(none, 0, "new"), op_set(with_number(FATTR4_SIZE, 0)),
		op_with_range(OP_ALLOCATE, none, 0, 99), op_with_range(OP_DEALLOCATE, none, 0, 99),
		op_copy(none, none, 0, 0, 0, true), op_clone(none, none, 0, 0, 0),
		op_setxattr(SETXATTR4_EITHER, "name", "", 0), op_with_name(OP_REMOVEXATTR, "name"));

	for (int i = 0; i < of_directory.count; i++)
		fails4(nfs, NFS4ERR_ROFS, op_putfh(root), op_plain(OP_SAVEFH),
		       of_directory.list[i]);
	for (int i = 0; i < of_file.count; i++)
		fails4(nfs, NFS4ERR_ROFS, op_putfh(find("other")), op_plain(OP_SAVEFH),
		       op_putfh(find("file")), of_file.list[i]);
	ck_assert_uint_eq(succeeds_on(find("file"), op_with_word(OP_ACCESS, 0x1ff)).rights,
			  ACCESS4_READ | ACCESS4_XAREAD | ACCESS4_XALIST);

	struct open_file file = nfs4_open(
		nfs, root, (struct opening){ .name = "file", .access = OPEN4_SHARE_ACCESS_READ });

	ck_assert_str_eq(nfs4_read(&file), "text");
	ck_assert_str_eq(local_snapshot("."), before);
}
END_TEST

START_TEST(root_is_squashed)
{
	local_file("secret", "secret", 0600);
	serve_with(_i, "rw");
	nfs4_create(nfs, root, "made");
	succeeds_on(root, op_create(NF4DIR, "asked",
				    with_value(FATTR4_OWNER, (struct value4){ .text = "0" })));
	ck_assert_uint_eq(local_status("made").st_uid, NOBODY);
	ck_assert_uint_eq(local_status("asked").st_uid, NOBODY);
	fails_on(find("made"), op_set(with_value(FATTR4_OWNER, (struct value4){ .text = "0" })),
		 NFS4ERR_PERM);
	fails_on(find("secret"), op_read(ANONYMOUS_STATEID, 0, 9), NFS4ERR_ACCESS);
	fails_on(find("secret"), op_read(BYPASS_STATEID, 0, 9), NFS4ERR_ACCESS);
	ck_assert_uint_eq(nfs4_try_open(nfs, root, (struct opening){ .name = "secret" }).status,
			  NFS4ERR_ACCESS);
}
END_TEST

START_TEST(one_compound_acts_as_each_export_says)
{
	make_directories(WORDS("trusted", "squashed"));
	serve_to(1, SRV "/trusted" OPEN SRV "/squashed localhost(rw,insecure)\n");
	root = nfs4_walk(nfs, SRV);
	succeeds4(nfs, op_putfh(find("trusted")), op_mkdir("first"), op_putfh(find("squashed")),
		  op_mkdir("second"), op_putfh(find("trusted")), op_mkdir("third"));
	ck_assert_uint_eq(local_status("trusted/first").st_uid, 0);
	ck_assert_uint_eq(local_status("squashed/second").st_uid, NOBODY);
	ck_assert_uint_eq(local_status("trusted/third").st_uid, 0);
}
END_TEST

START_TEST(a_secure_export_needs_a_reserved_port)
{
	local_file("file", "text", 0644);
	serve_exports(SRV " localhost(rw)\n", NULL);
	nfs = nfs4_start(client, 0, "reserved");

	struct handle file = nfs4_walk(nfs, SRV "/file");
	struct handle above = nfs4_walk(nfs, "/run");

	ck_assert_str_eq(contents_of(file), "text");
	nfs->rpc = dial((struct route){ 0 });
	fails_on(file, op_read(ANONYMOUS_STATEID, 0, 9), NFS4ERR_ACCESS);
	fails_on(above, op_lookup("srv"), NFS4ERR_ACCESS);
}
END_TEST

START_TEST(a_wrong_flavor_gets_wrongsec_and_secinfo_tells_the_right_one)
{
	make_directories(WORDS("sys", "none", "both"));
	local_file("none/file", "text", 0644);
	serve_to(_i, SRV "/sys" OPEN SRV "/none localhost(insecure,sec=none)\n" SRV
			 "/both localhost(insecure,sec=sys:none)\n");
	root = nfs4_walk(nfs, SRV);
	ck_assert_str_eq(flavors_in(succeeds_on(root, op_with_name(OP_SECINFO, "sys"))), "1 ");
	ck_assert_str_eq(flavors_in(succeeds_on(root, op_with_name(OP_SECINFO, "none"))), "0 ");
	ck_assert_str_eq(flavors_in(succeeds_on(root, op_with_name(OP_SECINFO, "both"))), "1 0 ");
	fails_on(root, op_with_name(OP_SECINFO, "missing"), NFS4ERR_NOENT);
	fails_on(root, op_lookup("none"), NFS4ERR_WRONGSEC);

	nfs->rpc.identity.anonymous = true;
	fails_on(nfs4_walk(nfs, SRV), op_lookup("sys"), NFS4ERR_WRONGSEC);

	struct handle directory = find("none");
	struct handle file = find("none/file");

	ck_assert_str_eq(contents_of(file), "text");
	act_as(0);
	fails_on(file, op_read(ANONYMOUS_STATEID, 0, 9), NFS4ERR_WRONGSEC);
	fails_on(directory, op_lookup("file"), NFS4ERR_WRONGSEC);
	fails_on(directory, op_plain(OP_LOOKUPP), NFS4ERR_WRONGSEC);
	ck_assert_str_eq(flavors_in(succeeds_on(directory, op_with_name(OP_SECINFO, "file"))),
			 "0 ");
}
END_TEST

START_TEST(from_4_1_on_secinfo_needs_no_name_and_uses_the_handle_up)
{
	struct op of_current = op_with_word(OP_SECINFO_NO_NAME, SECINFO_STYLE4_CURRENT_FH);
	struct op of_parent = op_with_word(OP_SECINFO_NO_NAME, SECINFO_STYLE4_PARENT);

	make_directories(WORDS("inner"));
	serve_with(1, "sec=sys");
	ck_assert_str_eq(flavors_in(succeeds_on(root, of_current)), "1 ");
	ck_assert_str_eq(flavors_in(succeeds_on(find("inner"), of_parent)), "1 ");
	ck_assert_str_eq(flavors_in(succeeds_on(root, of_parent)), "1 0 ");
	fails4(nfs, NFS4ERR_NOENT, op_plain(OP_PUTROOTFH), of_parent);
	fails4(nfs, NFS4ERR_NOFILEHANDLE, op_putfh(root), of_current, op_getfh());
	fails4(nfs, NFS4ERR_NOFILEHANDLE, op_putfh(root), op_with_name(OP_SECINFO, "inner"),
	       op_getfh());
	succeeds4(client_at(NULL, 0), op_putfh(root), op_with_name(OP_SECINFO, "inner"),
		  op_getfh());
	nfs->rpc.identity.anonymous = true;
	ck_assert_str_eq(flavors_in(succeeds_on(root, of_current)), "1 ");
}
END_TEST

START_TEST(a_daemon_without_privilege_serves_version_4)
{
	const struct stateid none = ANONYMOUS_STATEID;

	run_daemon(AS_USER);
	serve_new(2, EXT4);
	act_as(ALICE);
	succeeds_on(nfs4_walk(nfs, DISK), op_mkdir("inner"));

	struct open_file source = nfs4_create(nfs, root, "source");
	struct open_file target = nfs4_create(nfs, find("inner"), "target");

	nfs4_write(&source, 0, "text");
	nfs4_close(&source);
	nfs4_close(&target);
	succeeds4(nfs, op_putfh(source.handle), op_plain(OP_SAVEFH), op_putfh(target.handle),
		  op_copy(none, none, 0, 0, 0, true), op_setxattr(SETXATTR4_CREATE, "name", "", 0));
	restart(true);
	ck_assert_str_eq(contents_of(target.handle), "text");
	succeeds_on(target.handle, op_with_name(OP_GETXATTR, "name"));
	expect_same(parent_of(find("inner")), root);
}
END_TEST

static const struct {
	const char *flag;
	bool serves[MINOR_VERSIONS + 1];
} choices[] = {
	{ "4", { true, true, true } },
	{ "3,4.0", { true, false, false } },
	{ "4.1", { false, true, false } },
	{ "4.0,4.2", { true, false, true } },
};

START_TEST(only_the_chosen_minor_versions_are_served)
{
	serve_exports(SRV OPEN, WORDS("--nfs-versions", choices[_i].flag));
	for (uint32_t minor = 0; minor <= MINOR_VERSIONS; minor++) {
		if (choices[_i].serves[minor]) {
			expect_same(nfs4_walk(client_at(NULL, minor), SRV), mount3(&client, SRV));
			continue;
		}

		struct results refusal = nfs4_ask_bare(nfs4_new(client, minor, "refused"),
						       OPS(op_plain(OP_PUTROOTFH)));

		ck_assert_uint_eq(refusal.status, NFS4ERR_MINOR_VERS_MISMATCH);
		ck_assert_int_eq(refusal.count, 0);
	}
}
END_TEST

static void expect_versions_2_to_3(const struct client *caller)
{
	struct reply reply = rpc_ask(caller, nfs4_compound(0, OPS(op_plain(OP_PUTROOTFH))));

	ck_assert(!reply.denied);
	ck_assert_uint_eq(reply.status, PROG_MISMATCH);
	ck_assert_uint_eq(get_u32(&reply.message), 2);
	ck_assert_uint_eq(get_u32(&reply.message), 3);
}

START_TEST(version_4_can_be_turned_off)
{
	serve_exports(SRV OPEN, WORDS("--nfs-versions", "2,3"));
	expect_versions_2_to_3(&client);
}
END_TEST

START_TEST(version_4_is_not_served_over_udp)
{
	serve_directory(0, SRV);

	struct client datagrams = dial((struct route){ .udp = true });

	rpc_ping(&datagrams);
	expect_versions_2_to_3(&datagrams);
}
END_TEST

START_TEST(version_4_alone_does_not_start_without_tcp)
{
	write_exports(SRV OPEN);

	struct outcome start = daemon_try(&server, WORDS("--udp", "--nfs-versions", "4"));

	ck_assert_int_ne(start.status, 0);
	expect_in(start.errors, "NFSv4 needs TCP");
}
END_TEST

void add_option_tests(TCase *tests)
{
	tcase_add_test(tests, a_read_only_export_takes_no_change);
	tcase_add_loop_test(tests, root_is_squashed, 0, MINOR_VERSIONS);
	tcase_add_test(tests, one_compound_acts_as_each_export_says);
	tcase_add_test(tests, a_secure_export_needs_a_reserved_port);
	tcase_add_loop_test(tests, a_wrong_flavor_gets_wrongsec_and_secinfo_tells_the_right_one, 0,
			    MINOR_VERSIONS);
	tcase_add_test(tests, from_4_1_on_secinfo_needs_no_name_and_uses_the_handle_up);
	tcase_add_loop_test(tests, only_the_chosen_minor_versions_are_served, 0, COUNT_OF(choices));
	tcase_add_test(tests, a_daemon_without_privilege_serves_version_4);
	tcase_add_test(tests, version_4_can_be_turned_off);
	tcase_add_test(tests, version_4_is_not_served_over_udp);
	tcase_add_test(tests, version_4_alone_does_not_start_without_tcp);
}
