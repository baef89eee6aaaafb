/* Errors from the back end, as the client sees them. */
#include "tests/faults/suite.h"

static const struct {
	enum fsal_error error;
	uint32_t status;
} errors[] = {
	{ FSAL_IO, NFS3ERR_IO },
	{ FSAL_NOSPC, NFS3ERR_NOSPC },
	{ FSAL_DQUOT, NFS3ERR_DQUOT },
	{ FSAL_TRY_LATER, NFS3ERR_JUKEBOX },
};

START_TEST(a_failed_change_is_reported_and_can_be_tried_again)
{
	int which = speak_for_case(_i, COUNT_OF(errors));

	serve(NULL);
	local_file("old", "", 0644);
	local_file("unwanted", "", 0644);

	struct handle file = new_file("file", "", 0644);
	const struct {
		size_t operation;
		struct call call;
	} changes[] = {
		{ FAULTY_OP(write), nfs3_write_text(file, 0, "text") },
		{ FAULTY_OP(setattr), nfs3_setattr(file, with_mode(0600)) },
		{ FAULTY_OP(make), nfs3_create(root, "made", GUARDED, with_mode(0644)) },
		{ FAULTY_OP(make), nfs3_mkdir(root, "directory", with_mode(0755)) },
		{ FAULTY_OP(link), nfs3_link(file, root, "second") },
		{ FAULTY_OP(remove), nfs3_remove(root, "unwanted") },
		{ FAULTY_OP(rename), nfs3_rename(root, "old", root, "new") },
	};

	for (int i = 0; i < COUNT_OF(changes); i++) {
		const char *before = local_snapshot(".");
		struct call call = changes[i].call;

		faulty_arm((struct faulty_rule){ .operation = changes[i].operation,
						 .error = errors[which].error,
						 .times = 1 });
		fails(call, errors[which].status);
		ck_assert_str_eq(local_snapshot("."), before);
		call.xid += 1000;
		succeeds(call);
		ck_assert_str_ne(local_snapshot("."), before);
	}
}
END_TEST

/* The new verifier tells every client to send its uncommitted writes again (RFC 1813, 3.3.21). */
START_TEST(a_failed_sync_is_reported_and_changes_the_write_verifier)
{
	bool commits = speak_for_case(_i, 2);

	serve(NULL);

	struct handle file = new_file("file", "", 0644);
	uint64_t verifier = succeeds(nfs3_write(file, 0, "text", 4, UNSTABLE)).verifier;

	FAULTY_ARM(sync, FAULTY_FAIL, .times = 1);
	fails(commits ? nfs3_commit(file, 0, 0) : nfs3_write_text(file, 4, "more"), NFS3ERR_IO);
	ck_assert_uint_ne(succeeds(nfs3_commit(file, 0, 0)).verifier, verifier);
}
END_TEST

/* The change has been made, so a client that tried again would make it twice. */
START_TEST(a_failed_sync_of_a_name_change_is_never_try_later)
{
	enum fsal_error error = speak_for_case(_i, 2) ? FSAL_TRY_LATER : FSAL_IO;

	serve(NULL);

	struct handle file = new_file("file", "", 0644);

	FAULTY_ARM(sync, FAULTY_FAIL, .error = error);
	fails(nfs3_create(root, "made", GUARDED, with_mode(0644)), NFS3ERR_IO);
	fails(nfs3_mkdir(root, "directory", with_mode(0755)), NFS3ERR_IO);
	fails(nfs3_symlink(root, "link", "target"), NFS3ERR_IO);
	fails(nfs3_link(file, root, "second"), NFS3ERR_IO);
	fails(nfs3_rename(root, "second", root, "third"), NFS3ERR_IO);
	fails(nfs3_remove(root, "file"), NFS3ERR_IO);
	fails(nfs3_rmdir(root, "directory"), NFS3ERR_IO);
	ck_assert(local_exists("third") && !local_exists("file"));
}
END_TEST

START_TEST(the_retransmission_of_a_change_that_failed_late_does_not_run_it_again)
{
	serve(NULL);
	local_file("file", "", 0644);

	struct call call = nfs3_remove(root, "file");

	FAULTY_ARM(remove, FAULTY_FAIL, .after = true);
	fails(call, NFS3ERR_IO);
	ck_assert(!local_exists("file"));
	fails(call, NFS3ERR_IO);
	ck_assert_uint_eq(faulty_calls(FAULTY_OP(remove)), 1);
}
END_TEST

void add_error_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_failed_change_is_reported_and_can_be_tried_again, 0,
			    IN_BOTH_VERSIONS(COUNT_OF(errors)));
	tcase_add_loop_test(tests, a_failed_sync_is_reported_and_changes_the_write_verifier, 0,
			    IN_BOTH_VERSIONS(2));
	tcase_add_loop_test(tests, a_failed_sync_of_a_name_change_is_never_try_later, 0,
			    IN_BOTH_VERSIONS(2));
	tcase_add_test(tests,
		       the_retransmission_of_a_change_that_failed_late_does_not_run_it_again);
}
