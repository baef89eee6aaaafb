/* What is not served, and COMPOUNDs that are malformed. */
#include "tests/nfs4/suite.h"

enum {
	OP_LAYOUTERROR = 64,
	OP_LAYOUTSTATS = 65,
	OP_OFFLOAD_CANCEL = 66,
	OP_OFFLOAD_STATUS = 67,
	FATTR4_FS_LOCATIONS_INFO = 67,
	NL4_NAME = 1,
};

static struct handle serve_file(uint32_t minor)
{
	serve_directory(minor, SRV);
	return new_file("file", "text", 0666);
}

/* With zeros for its arguments, and more of them than any of these takes. */
static void expect_unsupported(struct handle file, uint32_t number)
{
	struct op op = op_plain(number);

	put_bytes(&op.arguments, keep(128), 128);
	ck_assert_uint_eq(fails_on(file, op, NFS4ERR_NOTSUPP).last->number, number);
}

static void expect_no_attribute(struct handle file, int number)
{
	ck_assert(!bitmap_has(attribute_of(file, FATTR4_SUPPORTED_ATTRS).bitmap, number));
	ck_assert(!bitmap_has(nfs4_attributes_of(nfs, file, BITS(number)).present, number));
	fails_on(file, op_set(with_number(number, 0)), NFS4ERR_ATTRNOTSUPP);
	fails_on(file, op_with_attributes(OP_VERIFY, with_number(number, 0)), NFS4ERR_ATTRNOTSUPP);
}

START_TEST(there_is_no_pnfs)
{
	struct handle file = serve_file(2);

	for (uint32_t number = OP_GETDEVICEINFO; number <= OP_LAYOUTRETURN; number++)
		expect_unsupported(file, number);
	expect_unsupported(file, OP_LAYOUTERROR);
	expect_unsupported(file, OP_LAYOUTSTATS);
	ck_assert_uint_eq(attribute_of(file, FATTR4_FS_LAYOUT_TYPES).number, 0);
}
END_TEST

START_TEST(there_are_no_named_attributes_referrals_or_labels)
{
	struct handle file = serve_file(_i);

	ck_assert(!attribute_of(file, FATTR4_NAMED_ATTR).number);
	expect_unsupported(file, OP_OPENATTR);
	expect_no_attribute(file, FATTR4_FS_LOCATIONS);
	expect_no_attribute(file, FATTR4_FS_LOCATIONS_INFO);
	expect_no_attribute(file, FATTR4_SEC_LABEL);
	fails_on(root, op_create(NF4DIR, "new", with_number(FATTR4_SEC_LABEL, 0)),
		 NFS4ERR_ATTRNOTSUPP);
	fails_on(root, op_create(NF4ATTRDIR, "new", no_attributes()), NFS4ERR_BADTYPE);
	ck_assert(!local_exists("new"));
}
END_TEST

START_TEST(there_are_no_copies_between_servers_or_in_the_background)
{
	struct handle file = serve_file(2);
	struct op copy = op_copy(ANONYMOUS_STATEID, ANONYMOUS_STATEID, 0, 0, 0, true);

	copy.arguments.length -= sizeof(uint32_t); /* its empty list of servers */
	put_u32(&copy.arguments, 1);
	put_u32(&copy.arguments, NL4_NAME);
	put_text(&copy.arguments, "localhost");
	fails4(nfs, NFS4ERR_NOTSUPP, op_putfh(new_file("source", "other", 0644)),
	       op_plain(OP_SAVEFH), op_putfh(file), copy);
	ck_assert_str_eq(contents_of(file), "text");
	expect_unsupported(file, OP_COPY_NOTIFY);
	expect_unsupported(file, OP_OFFLOAD_CANCEL);
	expect_unsupported(file, OP_OFFLOAD_STATUS);
}
END_TEST

START_TEST(an_operation_of_a_later_minor_version_is_illegal)
{
	const uint32_t first_unknown[] = { OP_BACKCHANNEL_CTL, OP_ALLOCATE, OP_REMOVEXATTR + 1 };
	const uint32_t numbers[] = { 0, 2, first_unknown[_i], OP_ILLEGAL, UINT32_MAX };
	struct handle file = serve_file(_i);

	for (int i = 0; i < COUNT_OF(numbers); i++)
		ck_assert_uint_eq(
			fails_on(file, op_plain(numbers[i]), NFS4ERR_OP_ILLEGAL).last->number,
			OP_ILLEGAL);
}
END_TEST

START_TEST(bad_names_and_handles_are_refused)
{
	struct handle file = serve_file(_i);
	struct op with_nul = op_plain(OP_REMOVE);

	put_opaque(&with_nul.arguments, "file\0x", 6);
	fails_on(root, with_nul, NFS4ERR_BADNAME);
	for (const char *const *name = WORDS(".", "..", "a/b", "../file"); *name; name++)
		fails_on(root, op_mkdir(*name), NFS4ERR_BADNAME);
	fails_on(root, op_mkdir(""), NFS4ERR_INVAL);
	fails_on(root, op_mkdir(keep_repeated('x', 256)), NFS4ERR_NAMETOOLONG);
	succeeds_on(root, op_mkdir("\xff\xfe"));
	ck_assert_str_eq(listing_of(nfs, root), "file \xff\xfe ");

	fails4(nfs, NFS4ERR_NOFILEHANDLE, op_getfh());
	fails_on((struct handle){ 0 }, op_getfh(), NFS4ERR_BADHANDLE);
	succeeds_on(root, op_remove("file"));
	fails_on(file, op_getattr(BITS(FATTR4_SIZE)), NFS4ERR_STALE);
}
END_TEST

/* Sends PUTFH and the operation, less so many bytes. Returns false if nothing of them is left. */
static bool ask_cut_short(struct handle file, struct op op, size_t missing, uint32_t *status)
{
	struct slot slot = nfs->slot;
	struct call call = nfs4_call(nfs, OPS(op_putfh(file), op));

	nfs->slot = slot;
	if (missing > call.arguments.length)
		return false;
	call.arguments.length -= missing;

	struct reply reply = rpc_ask(&nfs->rpc, call);

	*status = NFS4ERR_BADXDR;
	if (!reply.denied && reply.status == GARBAGE_ARGS)
		return true;

	struct results results = nfs4_decode(reply);

	nfs->slot.seqid += results.count && results.list->status == NFS4_OK;
	*status = results.status;
	return true;
}

static void expect_truncations_refused(struct handle file, struct ops ops)
{
	for (const struct op *op = ops.list; op < ops.list + ops.count; op++) {
		const char *before = local_snapshot(".");
		uint32_t status;

		for (size_t missing = 1; ask_cut_short(file, *op, missing, &status); missing++)
			require(status == NFS4ERR_BADXDR, "operation %u less %zu bytes gave %u",
				op->number, missing, status);
		ck_assert_str_eq(local_snapshot("."), before);
		ask_cut_short(file, *op, 0, &status);
		require(status != NFS4ERR_BADXDR, "operation %u is malformed when whole",
			op->number);
	}
}

START_TEST(every_truncation_of_an_operation_on_files_is_malformed)
{
	const struct stateid none = ANONYMOUS_STATEID;
	struct attributes4 mode = with_number(FATTR4_MODE, 0600);
	struct handle file = serve_file(_i);

	expect_truncations_refused(
		root, OPS(op_lookup("file"), op_mkdir("new"), op_symlink("link", "target"),
			  op_mknod(NF4CHR, "device", 0, mode), op_remove("new"),
			  op_rename("link", "moved"), op_with_name(OP_LINK, "again"),
			  op_with_name(OP_SECINFO, "file"),
			  op_readdir((struct cursor){ 0 }, 99, 999, BITS(FATTR4_MODE))));
	expect_truncations_refused(
		file, OPS(op_with_word(OP_ACCESS, ALL_RIGHTS), op_getattr(BITS(FATTR4_MODE)),
			  op_set(mode), op_with_attributes(OP_VERIFY, mode), op_read(none, 0, 9),
			  op_write_text(none, 0, "other"), op_commit(0, 0)));
	if (_i == 2)
		expect_truncations_refused(
			file, OPS(op_seek(none, 0, 0), op_read_plus(none, 0, 9),
				  op_with_range(OP_ALLOCATE, none, 0, 9),
				  op_with_range(OP_DEALLOCATE, none, 0, 9),
				  op_copy(none, none, 0, 0, 0, true), op_clone(none, none, 0, 0, 0),
				  op_setxattr(SETXATTR4_EITHER, "name", "value", 5),
				  op_with_name(OP_GETXATTR, "name"), op_listxattrs(0, 99),
				  op_with_name(OP_REMOVEXATTR, "name")));
}
END_TEST

START_TEST(every_truncation_of_an_operation_on_state_is_malformed)
{
	const struct stateid none = ANONYMOUS_STATEID;
	const struct range all = { 0 };
	const struct session_id session = { 0 };

	serve_directory(_i, SRV);

	const struct owner *owner = &nfs->owner;
	struct opening opening = { .name = "new",
				   .create = true,
				   .attributes = with_number(FATTR4_MODE, 0600) };

	expect_truncations_refused(
		root, OPS(op_open(owner, opening), op_open_downgrade(owner, none, 1, 0),
			  op_close(owner, none), op_first_lock(owner, none, owner, all),
			  op_lock(owner, none, all), op_lockt(owner, all),
			  op_locku(owner, none, all), op_with_stateid(OP_DELEGRETURN, none)));
	if (_i)
		expect_truncations_refused(
			root,
			OPS(op_exchange_id("other", 1, 0), op_create_session(0, 1, 0, nfs->fore),
			    op_destroy_session(session), op_backchannel_ctl(CALLBACK_PROGRAM),
			    op_bind_conn_to_session(session, CDFC4_FORE), op_test_stateid(none),
			    op_with_stateid(OP_FREE_STATEID, none),
			    op_with_client(OP_DESTROY_CLIENTID, 0),
			    op_with_word(OP_RECLAIM_COMPLETE, false)));
	else
		expect_truncations_refused(
			root, OPS(op_setclientid("other", 1, nfs->callback_address),
				  op_setclientid_confirm(0, 0), op_open_confirm(owner, none),
				  op_with_client(OP_RENEW, nfs->id), op_release_lockowner(owner)));
}
END_TEST

static struct op op_set_raw(int number, size_t size)
{
	struct op op = op_with_stateid(OP_SETATTR, ANONYMOUS_STATEID);

	put_bitmap(&op.arguments, BITS(number));
	put_opaque(&op.arguments, keep(size + 1), size);
	return op;
}

START_TEST(lengths_and_values_that_do_not_fit_are_malformed)
{
	struct handle file = serve_file(_i);
	struct op long_handle = op_plain(OP_PUTFH);

	put_opaque(&long_handle.arguments, keep(NFS4_FHSIZE + 1), NFS4_FHSIZE + 1);
	fails4(nfs, NFS4ERR_BADXDR, long_handle);
	fails_on(root, op_with_word(OP_LOOKUP, UINT32_MAX), NFS4ERR_BADXDR);
	fails_on(root, op_with_word(OP_GETATTR, UINT32_MAX), NFS4ERR_BADXDR);
	fails_on(file, op_write(ANONYMOUS_STATEID, 0, "x", 1, FILE_SYNC4 + 1), NFS4ERR_BADXDR);
	fails_on(file, op_set_raw(FATTR4_SIZE, 4), NFS4ERR_BADXDR);
	fails_on(file, op_set_raw(FATTR4_SIZE, 12), NFS4ERR_BADXDR);
	ck_assert_str_eq(contents_of(file), "text");
}
END_TEST

void add_refusal_tests(TCase *tests)
{
	const TTest *const in_each[] = {
		there_are_no_named_attributes_referrals_or_labels,
		an_operation_of_a_later_minor_version_is_illegal,
		bad_names_and_handles_are_refused,
		every_truncation_of_an_operation_on_files_is_malformed,
		every_truncation_of_an_operation_on_state_is_malformed,
		lengths_and_values_that_do_not_fit_are_malformed,
	};

	for (int i = 0; i < COUNT_OF(in_each); i++)
		tcase_add_loop_test(tests, in_each[i], 0, MINOR_VERSIONS);
	tcase_add_test(tests, there_is_no_pnfs);
	tcase_add_test(tests, there_are_no_copies_between_servers_or_in_the_background);
}
