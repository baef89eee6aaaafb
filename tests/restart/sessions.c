/* Client ids, sessions, slots, and the seqids of version 4.0. */
#include "tests/restart/suite.h"

/* With a new xid, so that only a slot or an owner can recognise it. */
static struct results ask_anew(struct client4 *self, struct call call)
{
	call.xid = rpc_call(0, 0, 0).xid;
	return nfs4_exchange(self, call);
}

static struct result4 ask_bare(struct client4 *self, struct op op)
{
	return *nfs4_ask_bare(self, OPS(op)).last;
}

static struct call read_on(const struct client4 *self, struct slot slot)
{
	return nfs4_compound(self->minor, OPS(op_sequence(slot), op_putfh(file),
					      op_read(ANONYMOUS_STATEID, 0, 100)));
}

static struct slot slot_of(const struct client4 *self, uint32_t number, uint32_t seqid)
{
	return (struct slot){ self->slot.session, number, seqid, .uncached = number % 2 };
}

/* Slot N has had N - 1 calls, so slot 1 has had none. */
START_TEST(each_slot_goes_on_with_its_number_even_after_reads)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, SESSION_MINOR);

	for (uint32_t number = 1; number < ann->fore.slots; number++)
		for (uint32_t seqid = 1; seqid < number; seqid++)
			nfs4_exchange(ann, read_on(ann, slot_of(ann, number, seqid)));
	restart(WAY);
	for (uint32_t number = 1; number < ann->fore.slots; number++) {
		struct call early = read_on(ann, slot_of(ann, number, number + 1));
		struct call next = read_on(ann, slot_of(ann, number, number));

		ck_assert_uint_eq(nfs4_exchange(ann, early).status, NFS4ERR_SEQ_MISORDERED);
		ck_assert_uint_eq(nfs4_exchange(ann, next).status, NFS4_OK);
	}
	ck_assert_uint_eq(nfs4_exchange(ann, read_on(ann, slot_of(ann, ann->fore.slots, 1))).status,
			  NFS4ERR_BADSLOT);
	fails4(ann, NFS4ERR_COMPLETE_ALREADY, op_with_word(OP_RECLAIM_COMPLETE, false));
	ck_assert_uint_eq(ann->status_flags, 0);
}
END_TEST

START_TEST(a_slot_replays_what_it_has_cached_and_reads_again_what_it_has_not)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, SESSION_MINOR);
	struct call making = nfs4_call(ann, OPS(op_putfh(root), op_mkdir("made"), op_getfh()));
	struct call cached = read_on(ann, slot_of(ann, 2, 1));
	struct call uncached = read_on(ann, slot_of(ann, 3, 1));
	struct results made = nfs4_exchange(ann, making);
	struct results read = nfs4_exchange(ann, cached);

	ck_assert_uint_eq(made.status, NFS4_OK);
	ck_assert_uint_eq(nfs4_exchange(ann, uncached).last->data.length, 4);
	local_file("file", "longer", 0666);
	restart(WAY);
	ck_assert(same_bytes(ask_anew(ann, making).bytes, made.bytes));
	ck_assert(same_bytes(ask_anew(ann, cached).bytes, read.bytes));
	ck_assert_uint_eq(ask_anew(ann, uncached).last->data.length, 6);

	ann->slot.seqid--;
	fails4(ann, NFS4ERR_SEQ_FALSE_RETRY, op_putfh(root), op_remove("made"));
	ck_assert(local_exists("made"));
}
END_TEST

START_TEST(a_slot_does_not_replay_a_reply_that_a_later_read_has_replaced)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, 1);
	struct call making = nfs4_call(ann, OPS(op_putfh(root), op_mkdir("made")));

	nfs4_exchange(ann, making);
	ann->slot.uncached = true;

	struct call reading = nfs4_call(ann, OPS(op_putfh(file), op_read(ANONYMOUS_STATEID, 0, 9)));

	nfs4_exchange(ann, reading);
	restart(WAY);
	ck_assert_uint_eq(ask_anew(ann, making).status, NFS4ERR_SEQ_MISORDERED);
	ck_assert_uint_eq(ask_anew(ann, reading).last->data.length, 4);
}
END_TEST

static struct result4 create_session(struct client4 *self, uint32_t sequence)
{
	return ask_bare(self, op_create_session(self->id, sequence, 0, self->fore));
}

START_TEST(create_session_goes_on_with_its_number_and_replays_the_last)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, SESSION_MINOR);
	struct result4 second = create_session(ann, ann->sequence);

	restart(WAY);

	struct result4 known = ask_bare(ann, op_exchange_id(ann->name, ann->verifier, 0));
	struct result4 again = create_session(ann, ann->sequence);

	ck_assert_uint_eq(known.client_id, ann->id);
	ck_assert(known.flags & EXCHGID4_FLAG_CONFIRMED_R);
	ck_assert_uint_eq(again.status, NFS4_OK);
	ck_assert_mem_eq(&again.session, &second.session, sizeof(second.session));
	ck_assert_uint_eq(create_session(ann, ann->sequence + 2).status, NFS4ERR_SEQ_MISORDERED);

	struct result4 third = create_session(ann, ann->sequence + 1);

	ck_assert_uint_eq(third.status, NFS4_OK);
	ck_assert_mem_ne(&third.session, &second.session, sizeof(second.session));
	ck_assert_mem_ne(&third.session, &ann->slot.session, sizeof(second.session));
	ck_assert_int_eq(nfs4_statistic("resources.sessions.used"), 3);
}
END_TEST

START_TEST(a_client_id_that_was_only_offered_can_be_confirmed)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = new_client(ANN, MINOR);
	struct result4 offer =
		ask_bare(ann, MINOR ? op_exchange_id(ann->name, 1, 0)
				    : op_setclientid(ann->name, 1, ann->callback_address));

	follow(&ann->rpc);
	restart(WAY);
	ann->id = offer.client_id;

	struct result4 confirmed =
		MINOR ? create_session(ann, offer.sequence)
		      : ask_bare(ann, op_setclientid_confirm(ann->id, offer.verifier));

	ck_assert_uint_eq(confirmed.status, NFS4_OK);
	ann->slot = (struct slot){ .session = confirmed.session, .seqid = 1 };
	ck_assert_uint_eq(renew(ann), NFS4_OK);
}
END_TEST

START_TEST(what_was_destroyed_stays_so_and_its_id_is_not_given_again)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, 1);
	struct client4 *ben = member(BEN, 2);

	ck_assert_uint_eq(ask_bare(ann, op_destroy_session(ann->slot.session)).status, NFS4_OK);
	ck_assert_uint_eq(ask_bare(ben, op_destroy_session(ben->slot.session)).status, NFS4_OK);
	ck_assert_uint_eq(ask_bare(ben, op_with_client(OP_DESTROY_CLIENTID, ben->id)).status,
			  NFS4_OK);
	restart(WAY);
	ck_assert_uint_ne(member(CAT, 2)->id, ben->id);
	ck_assert_uint_eq(create_session(ben, ben->sequence).status, NFS4ERR_STALE_CLIENTID);
	ck_assert_uint_eq(create_session(ann, ann->sequence).status, NFS4_OK);
	ck_assert_uint_eq(renew(ann), NFS4ERR_BADSESSION);
	ck_assert_uint_eq(renew(ben), NFS4ERR_BADSESSION);
}
END_TEST

START_TEST(a_client_that_reboots_afterwards_frees_what_it_held)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, MINOR);

	locks(NFS4_OK, locker_of(ann), 0);
	restart(WAY);
	ann->verifier++;
	nfs4_register(ann);
	locks(NFS4_OK, locker_of(member(BEN, 1)), 0, 2);
	restart(BY_KILL);
	ck_assert_str_eq(local_view("file"), "ww..........");
	ck_assert_uint_eq(renew(ann), NFS4_OK);
}
END_TEST

/* Restarts between a call of 4.0 and its retry. */
static struct stateid ask_twice(enum way way, struct client4 *self, struct handle at, struct op op)
{
	struct call call = nfs4_call(self, OPS(op_putfh(at), op));
	struct results first = nfs4_exchange(self, call);

	ck_assert_uint_eq(first.status, NFS4_OK);
	restart(way);
	ck_assert_msg(same_bytes(ask_anew(self, call).bytes, first.bytes),
		      "operation %u was not replayed", op.number);
	return first.last->stateid;
}

START_TEST(an_owner_of_4_0_replays_its_last_reply_and_takes_only_the_next_seqid)
{
	serve_with(LONG_TIMES);

	struct client4 *ann = member(ANN, 0);
	struct owner *opener = &ann->owner;
	struct owner *locker = nfs4_new_owner(ann, "locker");
	struct range range = { .length = 2 };
	struct opening opening = { .name = "file" };
	struct stateid open = nfs4_ask_as(ann, opener, root, op_open(opener, opening)).stateid;

	restart(WAY);
	ask_twice(WAY, ann, file, op_open_confirm(opener, open));
	opener->seqid++;
	open = ask_twice(WAY, ann, root, op_open(opener, opening));
	opener->seqid++;

	struct stateid lock = ask_twice(WAY, ann, file, op_first_lock(opener, open, locker, range));

	ck_assert_str_eq(local_view("file"), "ww..........");
	opener->seqid += 2;
	locker->seqid += 2;
	fails4(ann, NFS4ERR_BAD_SEQID, op_putfh(file), op_close(opener, open));
	fails4(ann, NFS4ERR_BAD_SEQID, op_putfh(file), op_locku(locker, lock, range));
	opener->seqid--;
	locker->seqid--;
	ask_twice(WAY, ann, file, op_locku(locker, lock, range));
	ask_twice(WAY, ann, file, op_close(opener, open));
	ck_assert_int_eq(nfs4_statistic("resources.opens.used"), 0);
}
END_TEST

START_TEST(a_seqid_of_4_0_that_a_denial_has_used_up_stays_so)
{
	serve_with(LONG_TIMES);

	struct locker *ann = locker_of(member(ANN, 0));
	struct locker *ben = locker_of(member(BEN, 0));

	locks(NFS4_OK, ann, 0, 1);
	locks(NFS4_OK, ben, 1, 1);
	locks(NFS4ERR_DENIED, ann, 1, 1);
	ck_assert_uint_eq(
		nfs4_try_open(ann->open.client, root, (struct opening){ .name = "absent" }).status,
		NFS4ERR_NOENT);
	restart(WAY);
	locks(NFS4_OK, ann, 2, 1);
	nfs4_close(&ann->open);
}
END_TEST

void add_session_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_slot_goes_on_with_its_number_even_after_reads, 0, 2 * WAYS);
	tcase_add_loop_test(tests,
			    a_slot_replays_what_it_has_cached_and_reads_again_what_it_has_not, 0,
			    2 * WAYS);
	tcase_add_loop_test(tests, a_slot_does_not_replay_a_reply_that_a_later_read_has_replaced, 0,
			    SINGLE_WAYS);
	tcase_add_loop_test(tests, create_session_goes_on_with_its_number_and_replays_the_last, 0,
			    WAYS);
	tcase_add_loop_test(tests, a_client_id_that_was_only_offered_can_be_confirmed, 0, WAYS);
	tcase_add_loop_test(tests, what_was_destroyed_stays_so_and_its_id_is_not_given_again, 0,
			    WAYS);
	tcase_add_loop_test(tests, a_client_that_reboots_afterwards_frees_what_it_held, 0,
			    SINGLE_WAYS);
	tcase_add_loop_test(tests,
			    an_owner_of_4_0_replays_its_last_reply_and_takes_only_the_next_seqid, 0,
			    SINGLE_WAYS);
	tcase_add_loop_test(tests, a_seqid_of_4_0_that_a_denial_has_used_up_stays_so, 0,
			    SINGLE_WAYS);
}
