/* Each call that conflicts with a delegation recalls it, and does nothing until it is returned. */
#include <unistd.h>

#include "tests/nfs4state/suite.h"
#include "tests/support/wire/nfsacl.h"

static struct delegated delegation;
static const char *tree_before;
static struct timespec ctime_before;

static void delegate_file(uint32_t holders_minor, bool for_writing)
{
	local_file("other", "other", 0666);
	serve_with(LONG_LEASE, "on");
	delegation = get_delegation(join_with_callbacks(ANN, holders_minor), "file",
				    for_writing ? WRITING : READING);
	tree_before = local_snapshot(".");
	ctime_before = local_status("file").st_ctim;
}

static void expect_recall_and_no_change(void)
{
	take_recall(&delegation);
	ck_assert_str_eq(local_snapshot("."), tree_before);
	ck_assert(same_time(local_status("file").st_ctim, ctime_before));
	give_back(&delegation);
}

enum {
	CHANGES_OF_3 = 10,
	CALLS_OF_3 = 11,
	CHANGES_OF_4 = 17,
	CALLS_OF_4 = 24,
};

START_TEST(a_call_of_version_3_waits_for_the_return)
{
	delegate_file((uint32_t)_i % MINORS, _i >= CHANGES_OF_3);

	const struct call calls[CALLS_OF_3] = {
		nfs3_write_text(file, 0, "next"),
		nfs3_setattr(file, with_size(0)),
		nfs3_setattr(file, with_mode(0600)),
		nfs3_setattr(file, with_owner(ALICE, ALICE)),
		nfs3_setattr(file, (struct settings){ .mtime_how = SET_TO_SERVER_TIME }),
		nfs3_create(root, "file", UNCHECKED, with_size(0)),
		nfs3_remove(root, "file"),
		nfs3_rename(root, "file", root, "moved"),
		nfs3_rename(root, "other", root, "file"),
		nfs3_link(file, root, "link"),
		nfs3_read(file, 0, 4),
	};

	fails(calls[_i], NFS3ERR_JUKEBOX);
	expect_recall_and_no_change();
	succeeds(calls[_i]);
}
END_TEST

START_TEST(a_change_of_the_acl_waits_for_the_return)
{
	delegate_file(1, false);

	struct call call = nfsacl_set(3, file, "u::6 u:1002:4 g::4 m::4 o::0", NULL);

	ck_assert_uint_eq(nfsacl_ask(&client, call).status, NFS3ERR_JUKEBOX);
	expect_recall_and_no_change();
	ck_assert_uint_eq(nfsacl_ask(&client, call).status, NFS3_OK);
}
END_TEST

static struct ops copy_of(struct ops ops)
{
	return ops_joined(ops, (struct ops){ 0 });
}

static struct ops call_of_4(const struct client4 *self, int index)
{
	const struct stateid none = ANONYMOUS_STATEID;
	const struct owner *owner = &self->owner;
	struct handle other = handle_of("other");
	struct op at_file = op_putfh(file);
	struct op at_root = op_putfh(root);
	struct op save = op_plain(OP_SAVEFH);
	const struct ops calls[CALLS_OF_4] = {
		OPS(at_root, op_open(owner, (struct opening){ "file", .access = WRITING })),
		OPS(at_file, op_open(owner, (struct opening){ .claim = CLAIM_FH })),
		OPS(at_root,
		    op_open(owner, (struct opening){ "file", READING, .deny = DENY_READ })),
		OPS(at_root,
		    op_open(owner, (struct opening){ "file", .create = true,
						     .attributes = with_number(FATTR4_SIZE, 0) })),
		OPS(at_file, op_write_text(none, 0, "next")),
		OPS(at_file, op_setattr(none, with_number(FATTR4_SIZE, 0))),
		OPS(at_file, op_setattr(none, with_number(FATTR4_MODE, 0600))),
		OPS(at_root, op_remove("file")),
		OPS(at_root, save, op_rename("file", "moved")),
		OPS(at_root, save, op_rename("other", "file")),
		OPS(at_file, save, at_root, op_with_name(OP_LINK, "link")),
		OPS(at_file, op_with_range(OP_ALLOCATE, none, 0, 100)),
		OPS(at_file, op_with_range(OP_DEALLOCATE, none, 0, 2)),
		OPS(op_putfh(other), save, at_file, op_copy(none, none, 0, 0, 0, true)),
		OPS(at_file, op_write_text(BYPASS_STATEID, 0, "next")),
		OPS(at_file,
		    op_setattr(none, with_number(FATTR4_TIME_MODIFY_SET, SET_TO_SERVER_TIME4))),
		OPS(at_file, op_setxattr(SETXATTR4_EITHER, "colour", "red", 3)),

		/* These conflict only with a write delegation. */
		OPS(at_root, op_open(owner, (struct opening){ "file", .access = READING })),
		OPS(at_file, op_getattr(BITS(FATTR4_SIZE))),
		OPS(at_file, op_getattr(BITS(FATTR4_CHANGE))),
		OPS(at_file, op_read(none, 0, 4)),
		OPS(at_file, op_read_plus(none, 0, 4)),
		OPS(at_file, op_seek(none, 0, NFS4_CONTENT_HOLE)),
		OPS(at_file, save, op_putfh(other), op_copy(none, none, 0, 0, 0, true)),
	};

	return copy_of(calls[index]);
}

START_TEST(a_call_of_version_4_waits_for_the_return)
{
	delegate_file((uint32_t)_i % MINORS, _i >= CHANGES_OF_4);

	struct client4 *ben = join(BEN, 2);
	struct ops ops = call_of_4(ben, _i);

	expect_status4(ben, ops, NFS4ERR_DELAY, __LINE__);
	expect_recall_and_no_change();
	expect_status4(ben, ops, NFS4_OK, __LINE__);
}
END_TEST

/* The duplicate-request cache must not keep "try later" as the call's reply. */
START_TEST(a_call_of_4_0_that_was_put_off_runs_when_it_is_resent)
{
	delegate_file(1, false);

	struct client4 *ben = join(BEN, 0);
	struct call call = nfs4_call(ben, OPS(op_putfh(root), op_remove("file")));

	ck_assert_uint_eq(nfs4_exchange(ben, call).status, NFS4ERR_DELAY);
	expect_recall_and_no_change();
	ck_assert_uint_eq(nfs4_exchange(ben, call).status, NFS4_OK);
}
END_TEST

/* The holder may have granted its own programs locks that the daemon does not know of. */
START_TEST(a_call_of_nlm_is_not_granted_before_the_return)
{
	static const struct {
		uint32_t procedure;
		bool against_writer;
		struct lock lock;
	} cases[] = {
		{ NLM4_LOCK, false, { .shared = false } },
		{ NLM4_LOCK, true, { .shared = true } },
		{ NLM4_TEST, true, { .shared = true } },
		{ NLM4_SHARE, false, { .access = WRITING } },
		{ NLM4_SHARE, false, { .access = READING, .deny = READING } },
	};

	delegate_file(1, cases[_i].against_writer);

	struct machine *old = nlm_machine(CAT);

	ck_assert_uint_eq(
		nlm_ask(old, nlm_call(old, cases[_i].procedure, file, cases[_i].lock)).status,
		NLM4_DENIED_GRACE_PERIOD);
	expect_recall_and_no_change();
	ck_assert_uint_eq(
		nlm_ask(old, nlm_call(old, cases[_i].procedure, file, cases[_i].lock)).status,
		NLM4_GRANTED);
}
END_TEST

START_TEST(a_change_waits_for_every_holder)
{
	delegate_file(1, false);

	struct delegated ben = get_delegation(join_with_callbacks(BEN, 0), "file", READING);

	fails(nfs3_remove(root, "file"), NFS3ERR_JUKEBOX);
	take_recall(&ben);
	expect_recall_and_no_change();
	fails(nfs3_remove(root, "file"), NFS3ERR_JUKEBOX);
	give_back(&ben);
	succeeds(nfs3_remove(root, "file"));
}
END_TEST

START_TEST(a_change_through_another_name_recalls_too)
{
	local_file("file", "text", 0666);
	must(link("file", "alias"));
	delegate_file(2, false);
	fails(nfs3_remove(root, "alias"), NFS3ERR_JUKEBOX);
	expect_recall_and_no_change();
	succeeds(nfs3_remove(root, "alias"));
}
END_TEST

void add_recall_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_call_of_version_3_waits_for_the_return, 0, CALLS_OF_3);
	tcase_add_test(tests, a_change_of_the_acl_waits_for_the_return);
	tcase_add_loop_test(tests, a_call_of_version_4_waits_for_the_return, 0, CALLS_OF_4);
	tcase_add_test(tests, a_call_of_4_0_that_was_put_off_runs_when_it_is_resent);
	tcase_add_loop_test(tests, a_call_of_nlm_is_not_granted_before_the_return, 0, 5);
	tcase_add_test(tests, a_change_waits_for_every_holder);
	tcase_add_test(tests, a_change_through_another_name_recalls_too);
}
