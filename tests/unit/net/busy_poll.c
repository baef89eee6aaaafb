/* When a loop stays awake, on a clock that the test moves. */
#include "server/net/busy_poll.h"
#include "tests/support/unit/common.h"

#define BUSY_POLL_NS (UINT64_C(100) * NS_PER_US)
#define SOON (BUSY_POLL_NS / 4)

static struct busy_poll busy_poll;
static uint64_t limit_ns = BUSY_POLL_NS;
static uint64_t now = NS_PER_SECOND;

static bool turn(uint64_t after, unsigned answered, unsigned handed_over)
{
	now += after;
	busy_poll.answered += answered;
	busy_poll.handed_over += handed_over;
	busy_poll_after_turn(&busy_poll, limit_ns, now);
	return busy_poll.awake;
}

static void call_until_awake(void)
{
	uint64_t start = now;

	while (!turn(SOON, 1, 0))
		ck_assert_uint_le(now - start, BUSY_POLL_BACKOFF_MAX_NS);
}

START_TEST(it_waits_for_a_prompt_client_and_not_for_long)
{
	ck_assert(!turn(0, 1, 0));
	for (int call = 0; call < 100; call++) {
		ck_assert(turn(SOON, 1, 0));
		ck_assert(turn(SOON, 0, 0));
	}
	ck_assert(turn(BUSY_POLL_NS - SOON - 1, 0, 0));
	ck_assert(!turn(1, 0, 0));
	ck_assert(!turn(NS_PER_SECOND, 0, 0));
}
END_TEST

START_TEST(the_limit_takes_effect_at_once_and_0_means_never)
{
	call_until_awake();
	limit_ns = 0;
	for (int call = 0; call < 1000; call++)
		ck_assert(!turn(call % 2, 1, 0));
	limit_ns = 10 * (uint64_t)BUSY_POLL_NS;
	call_until_awake();
	ck_assert(turn(limit_ns - 1, 0, 0));
	ck_assert(!turn(1, 0, 0));
}
END_TEST

START_TEST(it_sleeps_between_other_calls)
{
	static const struct {
		uint64_t gap;
		unsigned answered;
		unsigned handed_over;
	} clients[] = { { BUSY_POLL_NS, 1, 0 }, { SOON, 2, 0 }, { SOON, 0, 1 }, { SOON, 1, 1 } };

	call_until_awake();
	for (int call = 0; call < 1000; call++)
		ck_assert(!turn(clients[_i].gap, clients[_i].answered, clients[_i].handed_over));
}
END_TEST

/* As on one processor, where the client runs only when the loop sleeps. */
START_TEST(waits_that_never_pay_become_rare)
{
	unsigned in_vain = 0;

	/* That they once paid must not count for ever. */
	call_until_awake();
	for (int call = 0; call < 100 * _i; call++)
		ck_assert(turn(SOON, 1, 0));
	for (uint64_t end = now + 4 * NS_PER_SECOND; now < end; in_vain++) {
		call_until_awake();
		ck_assert(!turn(BUSY_POLL_NS, 0, 0));
	}
	ck_assert_uint_le(in_vain, 16);
}
END_TEST

/* As when another program takes the processor from a loop that has used up its share. */
START_TEST(a_rest_is_far_longer_than_the_loss_that_caused_it)
{
	uint64_t loss = (uint64_t)BUSY_POLL_NS << _i;

	call_until_awake();
	for (int round = 0; round < 20; round++) {
		for (int call = 0; call < 100; call++)
			ck_assert(turn(SOON, 1, 0));
		ck_assert(!turn(loss, 1, 0));

		uint64_t start = now;

		call_until_awake();
		ck_assert_uint_ge(now - start, 10 * loss);
		ck_assert_uint_le(now - start, 20 * loss);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("busy_poll");
	TCase *tests = test_case(suite, "busy_poll");

	tcase_add_test(tests, it_waits_for_a_prompt_client_and_not_for_long);
	tcase_add_test(tests, the_limit_takes_effect_at_once_and_0_means_never);
	tcase_add_loop_test(tests, it_sleeps_between_other_calls, 0, 4);
	tcase_add_loop_test(tests, waits_that_never_pay_become_rare, 0, 2);
	tcase_add_loop_test(tests, a_rest_is_far_longer_than_the_loss_that_caused_it, 0, 3);
	return suite;
}
