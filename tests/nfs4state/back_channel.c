/* Which connection carries callbacks, and what happens when it is lost. */
#include <unistd.h>

#include "tests/nfs4state/suite.h"

static void bind_for(struct client4 *self, uint32_t direction)
{
	struct op binding = op_bind_conn_to_session(self->slot.session, direction);

	ck_assert_uint_eq(nfs4_ask_bare(self, OPS(binding)).status, NFS4_OK);
}

static void await_path_down(struct client4 *self)
{
	wait_until(renew(self) != NFS4_OK || self->status_flags & SEQ4_STATUS_CB_PATH_DOWN);
	ck_assert(self->status_flags & SEQ4_STATUS_CB_PATH_DOWN_SESSION);
}

START_TEST(a_recall_uses_only_a_connection_that_is_bound_for_it)
{
	struct client others[3];

	serve_with(LONG_LEASE, "on");

	struct client4 *ann = join_with_callbacks(ANN, 1);
	struct client first = ann->rpc;

	for (int i = 0; i < COUNT_OF(others); i++) {
		ann->rpc = dial((struct route){ .from = ANN });
		if (i == 1)
			bind_for(ann, CDFC4_FORE);
		ck_assert_uint_eq(renew(ann), NFS4_OK);
		others[i] = ann->rpc;
	}

	struct delegated delegation = get_delegation(ann, "file", READING);

	fails(nfs3_write_text(file, 0, "next"), NFS3ERR_JUKEBOX);
	ann->rpc = first;
	take_recall(&delegation);
	for (int i = 0; i < COUNT_OF(others); i++)
		rpc_ping(&others[i]);
}
END_TEST

START_TEST(after_a_hundred_recalls_that_cannot_be_sent_a_new_binding_gets_them_all_in_order)
{
	enum {
		FILES = 100
	};
	struct delegated delegations[FILES];

	serve_with(LONG_LEASE, "on");

	struct client4 *ann = join_with_callbacks(ANN, 1);

	for (int i = 0; i < FILES; i++) {
		local_file(keep_text("%d", i), "", 0666);
		delegations[i] = get_delegation(ann, keep_text("%d", i), READING);
	}
	nfs4_reconnect(ann);
	await_path_down(ann);
	for (int i = 0; i < FILES; i++)
		rpc_send(&client, nfs3_write_text(delegations[i].file, 0, "next"));
	for (int i = 0; i < FILES; i++)
		ck_assert_uint_eq(nfs3_decode(NFS3_WRITE, rpc_receive(&client)).status,
				  NFS3ERR_JUKEBOX);
	ck_assert_int_eq(nfs4_statistic("recalls"), FILES);
	bind_for(ann, CDFC4_BACK_OR_BOTH);

	/* A recall may come again while its delegation is being returned. */
	while (nfs4_statistic("resources.delegations.used")) {
		struct callback4 recall = take_callback(ann, OP_CB_RECALL);

		nfs4_ask(ann, OPS(op_putfh(recall.file),
				  op_with_stateid(OP_DELEGRETURN, recall.stateid)));
	}
	ck_assert_uint_eq(ann->status_flags, 0);
}
END_TEST

/* The daemon cannot know whether the client has used up the lost recall's seqid. */
START_TEST(a_recall_that_is_lost_with_its_connection_is_accepted_on_the_next)
{
	serve_with(LONG_LEASE, "on");

	struct client4 *ann = join_with_callbacks(ANN, 2);
	struct delegated delegation = get_delegation(ann, "file", READING);
	struct callback4 recall;

	fails(nfs3_write_text(file, 0, "next"), NFS3ERR_JUKEBOX);
	inbox_await(&ann->inbox, &ann->rpc);
	ann->inbox.seqid += (uint32_t)_i;
	nfs4_reconnect(ann);
	await_path_down(ann);
	bind_for(ann, CDFC4_BACK_OR_BOTH);
	recall = inbox_await(&ann->inbox, &ann->rpc);
	if (!inbox_answer(&ann->inbox, &recall, NFS4_OK))
		take_recall(&delegation);
	give_back(&delegation);
	succeeds(nfs3_write_text(file, 0, "next"));
}
END_TEST

/* A recall can overtake the reply that brings the delegation. */
START_TEST(a_recall_that_the_client_refuses_is_sent_again)
{
	serve_with(LONG_LEASE, "on");

	struct client4 *ann = join_with_callbacks(ANN, (uint32_t)_i);
	struct delegated delegation = get_delegation(ann, "file", READING);

	fails(nfs3_write_text(file, 0, "next"), NFS3ERR_JUKEBOX);

	struct callback4 recall = inbox_await(&ann->inbox, &ann->rpc);

	ck_assert(inbox_answer(&ann->inbox, &recall, NFS4ERR_BAD_STATEID));
	take_recall(&delegation);
}
END_TEST

START_TEST(a_recall_goes_to_the_program_that_the_client_has_named_last)
{
	serve_with(LONG_LEASE, "on");

	struct client4 *ann = join_with_callbacks(ANN, 1);
	struct callback recall;

	get_delegation(ann, "file", READING);
	succeeds4(ann, op_backchannel_ctl(CALLBACK_PROGRAM + 1));
	fails(nfs3_write_text(file, 0, "next"), NFS3ERR_JUKEBOX);
	ck_assert(callback_receive(ann->rpc.socket, &recall));
	ck_assert_uint_eq(recall.call.program, CALLBACK_PROGRAM + 1);
}
END_TEST

START_TEST(renew_tells_a_client_of_4_0_that_its_recalls_do_not_arrive)
{
	serve_with(LONG_LEASE, "on");

	struct client4 *ann = join_with_callbacks(ANN, 0);
	struct delegated delegation = get_delegation(ann, "file", READING);

	must(close(ann->inbox.listener));
	close(ann->inbox.accepted);
	fails(nfs3_write_text(file, 0, "next"), NFS3ERR_JUKEBOX);
	wait_until(renew(ann) == NFS4ERR_CB_PATH_DOWN);
	give_back(&delegation);
	ck_assert_uint_eq(renew(ann), NFS4_OK);
}
END_TEST

START_TEST(a_client_of_4_0_is_called_at_its_own_address_whatever_it_names)
{
	serve_with(LONG_LEASE, "on");

	struct client4 *ann = new_client(ANN, 0);

	nfs4_accept_callbacks(ann);
	ann->callback_address = keep_text(BEN "%s", ann->callback_address + sizeof(ANN) - 1);
	nfs4_register(ann);
	take_callback(ann, 0);
}
END_TEST

void add_back_channel_tests(TCase *tests)
{
	tcase_add_test(tests, a_recall_uses_only_a_connection_that_is_bound_for_it);
	tcase_add_test(
		tests,
		after_a_hundred_recalls_that_cannot_be_sent_a_new_binding_gets_them_all_in_order);
	tcase_add_loop_test(
		tests, a_recall_that_is_lost_with_its_connection_is_accepted_on_the_next, 0, 2);
	tcase_add_loop_test(tests, a_recall_that_the_client_refuses_is_sent_again, 0, 2);
	tcase_add_test(tests, a_recall_goes_to_the_program_that_the_client_has_named_last);
	tcase_add_test(tests, renew_tells_a_client_of_4_0_that_its_recalls_do_not_arrive);
	tcase_add_test(tests, a_client_of_4_0_is_called_at_its_own_address_whatever_it_names);
}
