/* No client can use up what the others need. */
#include "tests/nfs4state/suite.h"

static int64_t share_of(const char *resource)
{
	return nfs4_statistic(keep_text("resources.%s.limit", resource)) / 4 * 3;
}

static uint32_t propose(struct client4 *self, int64_t number)
{
	const void *mark = keep_mark();
	const char *name = keep_text("client %jd", (intmax_t)number);
	struct op proposal = self->minor ? op_exchange_id(name, 1, 0)
					 : op_setclientid(name, 1, self->callback_address);
	uint32_t status = nfs4_ask_bare(self, OPS(proposal)).status;

	keep_release(mark);
	return status;
}

/* Returns how many clients it could make. */
static int64_t take_all_clients(struct client4 *self)
{
	int64_t limit = nfs4_statistic("resources.clients.limit");
	int64_t made = 0;

	while (made < limit && propose(self, made) == NFS4_OK)
		made++;
	return made;
}

START_TEST(one_address_cannot_take_all_clients)
{
	serve_state();

	struct client4 *ann = new_client(ANN, (uint32_t)_i);

	ck_assert_int_eq(take_all_clients(ann), share_of("clients"));
	ck_assert_uint_eq(propose(ann, -1), NFS4ERR_DELAY);
	opens(NFS4_OK, join(BEN, 1));
	ck_assert_int_eq(nfs4_statistic("resources.clients.refused"), 2);
	expect_logged_once(ANN " has to wait, at the limit of");
}
END_TEST

static uint32_t add_session(struct client4 *self, int64_t number)
{
	struct op creation =
		op_create_session(self->id, self->sequence + (uint32_t)number, 0, self->fore);

	return nfs4_ask_bare(self, OPS(creation)).status;
}

/* Makes many opens with one call, so that reaching a limit takes little time. */
static uint32_t open_batch(struct client4 *self, int64_t batch, int files_per_owner)
{
	enum {
		OPENS = 48
	};
	static const char *const names[] = { "file", "second", "third" };
	struct op list[2 * OPENS];
	struct op *next = list;

	for (int64_t number = batch * OPENS; number < (batch + 1) * OPENS; number++) {
		const char *owner = keep_text("%jd", (intmax_t)(number / files_per_owner));

		*next++ = op_putfh(root);
		*next++ = op_open(nfs4_new_owner(self, owner),
				  (struct opening){ .name = names[number % files_per_owner] });
	}
	return nfs4_ask(self, (struct ops){ list, COUNT_OF(list) }).status;
}

/* An owner that has a file open cannot be forgotten. */
static uint32_t add_owners(struct client4 *self, int64_t batch)
{
	return open_batch(self, batch, 1);
}

/* With three files for each owner, the opens run out before the owners. */
static uint32_t add_opens(struct client4 *self, int64_t batch)
{
	return open_batch(self, batch, 3);
}

START_TEST(one_client_cannot_take_all_of_a_resource)
{
	static const struct {
		const char *name;
		uint32_t (*add)(struct client4 *self, int64_t number);
	} resources[] = { { "sessions", add_session },
			  { "owners", add_owners },
			  { "opens", add_opens } };
	const char *name = resources[_i].name;

	local_file("second", "", 0666);
	local_file("third", "", 0666);
	serve_state();

	struct client4 *ann = new_client(ANN, 1);
	int64_t share = share_of(name);
	uint32_t status = NFS4_OK;

	ann->fore.operations_max = 128;
	ann->slot.uncached = true;
	nfs4_register(ann);
	nfs4_finish_reclaims(ann);
	for (int64_t number = 0; number <= share && !status; number++) {
		const void *mark = keep_mark();

		status = resources[_i].add(ann, number);
		keep_release(mark);
	}
	ck_assert_uint_eq(status, NFS4ERR_DELAY);
	ck_assert_int_eq(nfs4_statistic(keep_text("resources.%s.used", name)), share);
	ck_assert_int_eq(nfs4_statistic(keep_text("resources.%s.refused", name)), 1);
	opens(NFS4_OK, join(BEN, 1));
}
END_TEST

START_TEST(the_thousandth_session_is_granted_with_fewer_slots)
{
	serve_state();

	struct client4 *ann = new_client(ANN, 1);
	struct channel asked = ann->fore;

	asked.slots = 64;
	for (int i = 0; i < 1000; i++) {
		ann->name = keep_text("client %d", i);
		ann->fore = asked;
		nfs4_register(ann);
		require(i || ann->fore.slots == asked.slots, "the first session is short of slots");
	}
	ck_assert(ann->fore.slots >= 1 && ann->fore.slots < asked.slots);
	nfs4_finish_reclaims(ann);
	opens(NFS4_OK, ann);

	struct client4 *ben = new_client(BEN, 1);

	ben->fore = asked;
	nfs4_register(ben);
	ck_assert_uint_eq(ben->fore.slots, asked.slots);
}
END_TEST

START_TEST(a_compound_with_too_many_operations_is_refused)
{
	enum {
		MOST = 128
	};

	serve_state();

	struct client4 *ann = new_client(ANN, (uint32_t)_i);
	struct ops ops = OPS(op_putfh(root));

	ann->fore.operations_max = 1000;
	nfs4_register(ann);
	ann->slot.uncached = true;
	while (ops.count + (_i > 0) < MOST)
		ops = ops_joined(ops, OPS(op_getfh()));
	ck_assert_int_eq(expect_status4(ann, ops, NFS4_OK, __LINE__).count, MOST);
	expect_status4(ann, ops_joined(ops, OPS(op_remove("file"))),
		       _i ? NFS4ERR_TOO_MANY_OPS : NFS4ERR_RESOURCE, __LINE__);
	ck_assert(local_exists("file"));
}
END_TEST

START_TEST(a_change_whose_result_would_not_fit_the_session_is_not_made)
{
	serve_state();

	struct client4 *ann = new_client(ANN, 1);

	ann->fore.cached_max = 100;
	nfs4_register(ann);
	fails4(ann, NFS4ERR_REP_TOO_BIG_TO_CACHE, op_putfh(root), op_remove("file"));
	ck_assert(local_exists("file"));
}
END_TEST

START_TEST(files_are_opened_beyond_the_descriptors_that_they_may_keep)
{
	enum {
		DESCRIPTORS = 512
	};

	server.descriptor_limit = DESCRIPTORS;
	serve_state();

	struct client4 *ann = join(ANN, 2);

	for (int i = 0; i < DESCRIPTORS; i++) {
		struct open_file open = nfs4_create(ann, root, keep_text("%d", i));

		nfs4_write(&open, 0, "text");
	}
	ck_assert_int_le(nfs4_statistic("descriptors"), DESCRIPTORS / 2);
	ck_assert_int_eq(nfs4_statistic("opens_without_descriptor"),
			 DESCRIPTORS - nfs4_statistic("descriptors"));
	opens(NFS4_OK, join(BEN, 0));
}
END_TEST

START_TEST(a_host_that_no_export_lists_can_make_no_client)
{
	serve_state();
	reload_with(SRV " " ANN "(rw,insecure)\n");
	ck_assert_uint_eq(propose(new_client(BEN, (uint32_t)_i), 0), NFS4ERR_ACCESS);
	ck_assert_int_eq(nfs4_statistic("resources.clients.used"), 0);
	ck_assert_uint_eq(propose(new_client(ANN, (uint32_t)_i), 0), NFS4_OK);
}
END_TEST

START_TEST(at_the_limit_a_lapsed_client_makes_room)
{
	serve_with("1", "off");

	struct client4 *ann = new_client(ANN, 1);
	int64_t share = share_of("clients");

	for (int64_t number = 0; number <= share; number++)
		wait_until(propose(ann, number) == NFS4_OK);
	ck_assert_int_le(nfs4_statistic("resources.clients.used"), share);
}
END_TEST

void add_limit_tests(TCase *tests)
{
	tcase_add_loop_test(tests, one_address_cannot_take_all_clients, 0, 2);
	tcase_add_loop_test(tests, one_client_cannot_take_all_of_a_resource, 0, 3);
	tcase_add_test(tests, the_thousandth_session_is_granted_with_fewer_slots);
	tcase_add_loop_test(tests, a_compound_with_too_many_operations_is_refused, 0, 2);
	tcase_add_test(tests, a_change_whose_result_would_not_fit_the_session_is_not_made);
	tcase_add_test(tests, files_are_opened_beyond_the_descriptors_that_they_may_keep);
	tcase_add_loop_test(tests, a_host_that_no_export_lists_can_make_no_client, 0, 2);
	tcase_add_test(tests, at_the_limit_a_lapsed_client_makes_room);
}
