/* `xprtsec=`, on every program. */
#include "tests/support/wire/nfs2_calls.h"
#include "tests/support/wire/nfsacl.h"
#include "tests/support/wire/samples.h"
#include "tests/tls/wire/suite.h"

static struct handle old_root;

static void serve_with(const char *options)
{
	serve_everyone(NULL);
	old_root = old_mount(&client, MOUNT_V1, SRV).handle;
	local_directory("/run/other", 0777); /* a client with no export at all cannot register */
	reload_with(
		keep_text(SRV " *(rw,no_root_squash,insecure%s)\n/run/other" EVERYONE, options));
}

static uint32_t lock_status(void)
{
	struct machine machine = { client, "client", NLM_V4, .state = 1 };

	return nlm_ask(&machine, nlm_call(&machine, NLM4_TEST, file, (struct lock){ 0 })).status;
}

static void expect_version4(uint32_t minor, uint32_t status)
{
	struct client4 *self = nfs4_start(client, minor, keep_text("%u", client.route.from_port));

	fails4(self, status, op_putfh(root), op_getattr(BITS(FATTR4_SIZE)));
	fails4(self, status, op_putfh(file), op_read(ANONYMOUS_STATEID, 0, 4));
}

static void expect_admission(bool admitted)
{
	uint32_t status = admitted ? NFS3_OK : NFS3ERR_ACCES;

	fails(nfs3_getattr(root), status);
	fails(nfs3_on(NFS3_FSINFO, root), status);
	fails(nfs3_read(file, 0, 4), status);
	ck_assert_uint_eq(nfs2_ask(&client, nfs2_on(NFS2_GETATTR, old_root)).status, status);
	ck_assert_uint_eq(nfs2_ask(&client, nfs2_on(NFS2_STATFS, old_root)).status, status);
	ck_assert_uint_eq(
		nfsacl_ask(&client, nfsacl_with_mask(3, NFSACL3_GETACL, file, NFSACL_MASK_ALL))
			.status,
		status);
	ck_assert_int_eq(lock_status() == NLM4_GRANTED, admitted);
	if (!client.route.udp) {
		expect_version4(0, status);
		expect_version4(2, status);
	}
}

static const struct {
	const char *option;
	bool admits[AS_LAPTOP + 1];
} lists[] = {
	{ "", { true, true, true } },
	{ ",xprtsec=none", { true, false, false } },
	{ ",xprtsec=tls", { false, true, false } },
	{ ",xprtsec=mtls", { false, false, true } },
	{ ",xprtsec=none:tls", { true, true, false } },
	{ ",xprtsec=none:mtls", { true, false, true } },
	{ ",xprtsec=tls:mtls", { false, true, true } },
	{ ",xprtsec=none:tls:mtls", { true, true, true } },
};

START_TEST(each_list_admits_exactly_its_protections)
{
	serve_with(lists[_i].option);
	for (enum way way = IN_THE_CLEAR; way <= AS_LAPTOP; way++) {
		call_by(way);
		expect_admission(lists[_i].admits[way]);
		if (lists[_i].admits[way])
			ck_assert(same_handle(mount3(&client, SRV), root));
	}
	client = dial((struct route){ .udp = true });
	expect_admission(lists[_i].admits[IN_THE_CLEAR]);
}
END_TEST

START_TEST(no_procedure_runs_in_the_clear)
{
	serve_everyone(NULL);

	struct samples samples = samples_make("samples");
	const char *before = local_snapshot("samples");

	reload_with(SRV " *(rw,no_root_squash,xprtsec=tls:mtls,insecure)\n");
	for (uint32_t procedure = NFS3_GETATTR; procedure < PROCEDURE_COUNT; procedure++)
		fails(sample_call(&samples, procedure), NFS3ERR_ACCES);
	ck_assert_str_eq(local_snapshot("samples"), before);
	call_by(UNDER_TLS);
	for (uint32_t procedure = NFS3_GETATTR; procedure < PROCEDURE_COUNT; procedure++)
		succeeds(sample_call(&samples, procedure));
}
END_TEST

/* Linux sends MOUNT in the clear, even for a mount with xprtsec=. */
START_TEST(mount_is_answered_in_the_clear)
{
	serve_with(_i ? ",xprtsec=mtls" : ",xprtsec=tls");
	ck_assert(same_handle(mount3(&client, SRV), root));
	client = dial((struct route){ .udp = true });
	ck_assert(same_handle(mount3(&client, SRV), root));
	fails(nfs3_getattr(root), NFS3ERR_ACCES);
}
END_TEST

START_TEST(insecure_locks_admits_only_locks_in_the_clear)
{
	serve_with(",xprtsec=tls:mtls,insecure_locks");
	ck_assert_uint_eq(lock_status(), NLM4_GRANTED);
	fails(nfs3_getattr(file), NFS3ERR_ACCES);
}
END_TEST

START_TEST(a_lock_call_to_a_certificates_export_is_told_what_would_work)
{
	serve_with("");
	reload_with(SRV " cert/laptop(rw)\n");
	ck_assert_uint_ne(lock_status(), NLM4_GRANTED);
	expect_logged_once("mount with vers=4 or nolock");
}
END_TEST

START_TEST(a_lookup_does_not_cross_into_an_export_that_wants_more)
{
	local_directory("inner", 0777);
	sandbox_mount_tmpfs("inner", NULL);
	local_file("inner/secret", "", 0644);
	serve_everyone(NULL);
	reload_with(SRV " *(crossmnt,insecure)\n" SRV "/inner *(insecure,xprtsec=mtls,fsid=7)\n");
	for (enum way way = IN_THE_CLEAR; way <= AS_LAPTOP; way++) {
		struct client4 *self = nfs4_start(dial_by(way), 1, "name");
		struct results results = nfs4_ask(
			self, OPS(op_putfh(root), op_lookup("inner"), op_lookup("secret")));

		ck_assert_int_eq(results.status == NFS4_OK, way == AS_LAPTOP);
	}
}
END_TEST

START_TEST(plain_tls_still_believes_user_ids_and_wants_a_reserved_port)
{
	serve_everyone(NULL);
	reload_with(SRV " *(rw,xprtsec=tls)\n");
	call_by(UNDER_TLS);
	fails(nfs3_getattr(root), NFS3ERR_ACCES);
	client = dial((struct route){ .from_port = RESERVED_PORT + 1, .upgrade = WITH_TLS(0) });
	become(ALICE, STAFF);
	expect_acting_as(ALICE, STAFF);
	become(0, 0);
	expect_acting_as(NOBODY, NOBODY);
}
END_TEST

START_TEST(a_refusal_names_the_protection_that_is_wanted)
{
	static const char *const wanted[] = { "xprtsec=tls", "xprtsec=mtls", "xprtsec=none" };

	serve_with(keep_text(",%s", wanted[_i]));
	call_by(_i);
	fails(nfs3_getattr(root), NFS3ERR_ACCES);
	expect_cause("127.0.0.1", wanted[_i]);
}
END_TEST

/* Earlier releases read these options, and admitted nobody. */
START_TEST(an_export_that_demands_tls_admits_nobody_until_it_is_set_up)
{
	remove_tls_files();
	serve_with(",xprtsec=tls:mtls,insecure_locks");
	expect_mount(SRV, MNT3ERR_ACCES);
	fails(nfs3_getattr(root), NFS3ERR_ACCES);
	ck_assert_uint_ne(lock_status(), NLM4_GRANTED);
	ck_assert_uint_ne(nfs4_ask(nfs4_start(client, 1, "name"),
				   OPS(op_putfh(file), op_read(ANONYMOUS_STATEID, 0, 4)))
				  .status,
			  NFS4_OK);
	expect_in(why_for("127.0.0.1"), "shardnfsctl tls init");
	expect_in(check_setup(NULL).output, "shardnfsctl tls init");
	save_server_files(own);
	control(WORDS("reload"));
	mount3(&client, SRV);
	call_by(UNDER_TLS);
	expect_admission(true);
}
END_TEST

START_TEST(a_client_that_no_export_admits_by_its_transport_cannot_register)
{
	serve_exports(SRV " *(insecure,xprtsec=mtls)\n", NULL);
	for (enum way way = IN_THE_CLEAR; way <= AS_LAPTOP; way++) {
		uint32_t status = way == AS_LAPTOP ? NFS4_OK : NFS4ERR_ACCESS;

		call_by(way);
		fails4(nfs4_new(client, 0, "name"), status,
		       op_setclientid("name", 1, "0.0.0.0.0.0"));
		ck_assert_uint_eq(nfs4_ask_bare(nfs4_new(client, 1, "name"),
						OPS(op_exchange_id("name", 1, 0)))
					  .status,
				  status);
	}
	expect_cause("127.0.0.1", "mount with that");
}
END_TEST

START_TEST(the_log_shows_what_each_export_demands)
{
	serve_exports(SRV " " ANN "(xprtsec=none:mtls) " BEN "\n", NULL);
	expect_logged_once(ANN " (ro,sync,secure,root_squash,xprtsec=none:mtls)\n");
	expect_logged_once("xprtsec");
}
END_TEST

void add_export_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_list_admits_exactly_its_protections, 0, COUNT_OF(lists));
	tcase_add_test(tests, no_procedure_runs_in_the_clear);
	tcase_add_loop_test(tests, mount_is_answered_in_the_clear, 0, 2);
	tcase_add_test(tests, insecure_locks_admits_only_locks_in_the_clear);
	tcase_add_test(tests, a_lock_call_to_a_certificates_export_is_told_what_would_work);
	tcase_add_test(tests, a_lookup_does_not_cross_into_an_export_that_wants_more);
	tcase_add_test(tests, plain_tls_still_believes_user_ids_and_wants_a_reserved_port);
	tcase_add_loop_test(tests, a_refusal_names_the_protection_that_is_wanted, 0, 3);
	tcase_add_test(tests, an_export_that_demands_tls_admits_nobody_until_it_is_set_up);
	tcase_add_test(tests, a_client_that_no_export_admits_by_its_transport_cannot_register);
	tcase_add_test(tests, the_log_shows_what_each_export_demands);
}
