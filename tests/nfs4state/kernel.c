/* --delegations auto, under which the kernel holds local programs back until a recall is done. */
#include "tests/nfs4state/kernel.h"

#include <errno.h>
#include <unistd.h>

#include "tests/nfs4state/suite.h"

static bool kernel_delegates(void)
{
	int descriptor = open("file", O_RDONLY | O_CLOEXEC);

	must(descriptor);

	bool delegates = fcntl(descriptor, GET_DELEGATION, &(struct kernel_delegation){ 0 }) == 0;

	close(descriptor);
	return delegates;
}

/* See leases_as_delegations.c. */
static void serve_with_kernel_delegations(const char *lease_seconds)
{
	static const char *program[2];

	program[0] = program_built("tests/nfs4state/shardnfsd");
	server.program = program;
	serve_with(lease_seconds, "auto");
}

/* An attempt that fails has begun to break the delegation. */
static bool can_open_locally(int flags)
{
	int descriptor = open("file", flags | O_NONBLOCK | O_CLOEXEC);

	require(descriptor >= 0 || errno == EWOULDBLOCK, "cannot open: %s", last_error());
	return descriptor >= 0 && close(descriptor) == 0;
}

START_TEST(by_default_a_delegation_is_given_only_if_the_kernel_has_them)
{
	serve_with(LONG_LEASE, NULL);

	struct client4 *ann = join_with_callbacks(ANN, 2);

	ck_assert_uint_eq(delegation_offered(ann, READING),
			  kernel_delegates() ? OPEN_DELEGATE_READ : OPEN_DELEGATE_NONE);
}
END_TEST

START_TEST(a_local_open_for_writing_recalls_and_waits_for_the_return)
{
	serve_with_kernel_delegations(LONG_LEASE);
	local_give("file", ALICE, ALICE, 0666);

	struct delegated ann =
		get_delegation(join_with_callbacks(ANN, (uint32_t)_i), "file", READING);

	ck_assert(can_open_locally(O_RDONLY));
	ck_assert_str_eq(text_of(file), "text");
	ck_assert_int_eq(nfs4_statistic("recalls"), 0);
	ck_assert(!can_open_locally(O_WRONLY));
	take_recall(&ann);
	ck_assert(!can_open_locally(O_WRONLY));
	give_back(&ann);
	ck_assert(can_open_locally(O_WRONLY));
}
END_TEST

START_TEST(a_file_that_is_open_for_writing_is_not_delegated)
{
	serve_with_kernel_delegations(LONG_LEASE);

	struct client4 *ann = join_with_callbacks(ANN, 1);
	int writer = open("file", O_WRONLY | O_CLOEXEC);

	ck_assert_uint_eq(delegation_offered(ann, READING), OPEN_DELEGATE_NONE);
	must(close(writer));
	get_delegation(ann, "file", READING);
	ck_assert_uint_eq(nfs4_create(ann, root, "new").result.delegation.type, OPEN_DELEGATE_NONE);
}
END_TEST

/* The daemon's own descriptors for writing must not stay in the way. */
START_TEST(a_file_that_a_client_has_written_and_closed_is_delegated)
{
	serve_with_kernel_delegations(LONG_LEASE);

	struct client4 *ann = join_with_callbacks(ANN, 1);
	struct open_file open = opens(NFS4_OK, join(BEN, 1));

	nfs4_write(&open, 0, "next");
	nfs4_close(&open);
	wait_until(delegation_offered(ann, READING) == OPEN_DELEGATE_READ);
}
END_TEST

START_TEST(a_clients_write_recalls_a_delegation_of_the_kernel_even_if_it_is_its_own)
{
	serve_with_kernel_delegations(LONG_LEASE);

	struct delegated ann = get_delegation(join_with_callbacks(ANN, 1), "file", READING);
	struct client4 *writer = _i ? ann.holder : join(BEN, 1);

	opens(NFS4ERR_DELAY, writer);
	take_recall(&ann);
	give_back(&ann);

	struct open_file open = opens(NFS4_OK, writer);

	nfs4_write(&open, 0, "next");
}
END_TEST

START_TEST(a_local_program_goes_on_when_the_delegation_is_revoked)
{
	serve_with_kernel_delegations("4");

	struct delegated ann = get_delegation(join_with_callbacks(ANN, 1), "file", READING);

	ck_assert(!can_open_locally(O_WRONLY));
	take_recall(&ann);
	wait_until(renew(ann.holder) != NFS4_OK || can_open_locally(O_WRONLY));
	ck_assert_uint_eq(tested(ann.holder, ann.stateid), NFS4ERR_DELEG_REVOKED);
}
END_TEST

START_TEST(a_client_that_falls_silent_loses_its_delegation_before_anyone_asks)
{
	serve_with_kernel_delegations("1");

	struct client4 *ann = join_with_callbacks(ANN, 1);

	wait_until(delegation_offered(ann, READING) == OPEN_DELEGATE_READ);
	wait_until(daemon_open_files(&server, SRV "/file") == 0);
	ck_assert(can_open_locally(O_WRONLY));
}
END_TEST

void add_kernel_tests(TCase *tests)
{
	tcase_add_test(tests, by_default_a_delegation_is_given_only_if_the_kernel_has_them);
	tcase_add_loop_test(tests, a_local_open_for_writing_recalls_and_waits_for_the_return, 0, 2);
	tcase_add_test(tests, a_file_that_is_open_for_writing_is_not_delegated);
	tcase_add_test(tests, a_file_that_a_client_has_written_and_closed_is_delegated);
	tcase_add_loop_test(
		tests, a_clients_write_recalls_a_delegation_of_the_kernel_even_if_it_is_its_own, 0,
		2);
	tcase_add_test(tests, a_local_program_goes_on_when_the_delegation_is_revoked);
	tcase_add_test(tests, a_client_that_falls_silent_loses_its_delegation_before_anyone_asks);
}
