/* What DOS and Windows use: shares, locks that are not monitored, and FREE_ALL. */
#include "tests/locks/suite.h"

START_TEST(a_share_is_denied_if_either_denies_what_the_other_does)
{
	serve_locks(NULL, NULL);
	ann->version = 3;
	for (uint32_t held = 0; held < 16; held++) {
		asks(GRANTED, SHARE, ann, 0, .access = held & 3, .deny = held >> 2);
		for (uint32_t asked = 0; asked < 16; asked++) {
			struct call call =
				NLM(NLM4_SHARE, ben, 0, .access = asked & 3, .deny = asked >> 2);
			bool clash = (asked & held >> 2) || (held & asked >> 2);

			expect_answer(clash ? NLM4_DENIED : NLM4_GRANTED, ben, call, __LINE__);
			asks(GRANTED, UNSHARE, ben, 0);
		}
	}
	ck_assert_str_eq(locks_listed(),
			 "share " ANN " ann - read,write deny=read,write " SRV "/file\n");
}
END_TEST

START_TEST(a_share_binds_only_other_shares)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, SHARE, ann, 0, .process = 1, .access = READING, .deny = READING | WRITING);
	asks(GRANTED, UNSHARE, ann, 0, .process = 2);
	asks(DENIED, SHARE, ann, 0, .process = 2, .access = READING);
	asks(GRANTED, LOCK, ben, 0, 0);
	succeeds(nfs3_write_text(file, 0, "text"));
	ck_assert_str_eq(text_of(file), "text");
	asks(GRANTED, UNSHARE, ann, 0, .process = 1);
	asks(GRANTED, SHARE, ann, 0, .process = 2, .access = READING);
}
END_TEST

START_TEST(free_all_frees_one_machine_at_the_senders_address)
{
	serve_locks(NULL, NULL);
	asks(GRANTED, NM_LOCK, ann, 0, 2);
	asks(GRANTED, SHARE, ann, 0, .deny = WRITING);
	asks(GRANTED, NM_LOCK, ben, 4, 2);
	asks(DENIED, NM_LOCK, ben, 0, 1, .wait = true);

	struct call lock = waits(cat, 1, 1, .shared = true);
	struct call free_all = restart_notice(NLM_PROGRAM, "ANN", 0);

	announce(ben, NLM_PROGRAM, "ann", 0);
	announce(ann, NLM_PROGRAM, "ben", 0);
	ck_assert_str_eq(local_view(), "ww..ww......");
	rpc_results(rpc_ask(&ann->client, free_all));
	take_grant(cat, lock, NLM4_GRANTED);
	asks(GRANTED, SHARE, ben, 0, .access = WRITING);

	asks(GRANTED, NM_LOCK, ann, 8, 2);
	rpc_results(rpc_ask(&ann->client, free_all));
	ck_assert_str_eq(local_view(), ".r..ww..ww..");
}
END_TEST

void add_share_tests(TCase *tests)
{
	tcase_add_test(tests, a_share_is_denied_if_either_denies_what_the_other_does);
	tcase_add_test(tests, a_share_binds_only_other_shares);
	tcase_add_test(tests, free_all_frees_one_machine_at_the_senders_address);
}
