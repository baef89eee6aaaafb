/* The accounts of memory. */
#include "server/net/quota.h"
#include "tests/support/unit/common.h"

#define MIB ((size_t)1 << 20)

static struct quotas quotas = { .limits.buffered = 16 * MIB };
static const struct quota one = { &quotas, &quotas.by_address[0] };
static const struct quota other = { &quotas, &quotas.by_address[1] };
static const struct quota third = { &quotas, &quotas.by_address[2] };

START_TEST(an_address_gets_half)
{
	ck_assert(quota_take(one, 8 * MIB, false));
	ck_assert(!quota_take(one, 1, true));
	ck_assert(quota_is_tight(one) && !quota_is_tight(other));
	ck_assert(quota_take(other, 8 * MIB, false));
	ck_assert(!quota_take(third, 1, true));
	ck_assert(quota_is_tight(third));
	quota_give(one, 1);
	ck_assert(quota_take(third, 1, false));
}
END_TEST

START_TEST(what_is_freed_goes_to_those_who_wait)
{
	struct quota waiter = _i ? third : one;

	quota_overdraw(one, 8 * MIB);
	quota_overdraw(other, _i ? 8 * MIB : 0);
	ck_assert(!quota_blocks_others(one));
	waiter.own->waiters = quotas.all.waiters = 1;
	ck_assert(quota_blocks_others(one) && !quota_blocks_others(third));
	quota_give(one, MIB);
	ck_assert(!quota_take(one, MIB, false));
	ck_assert(quota_take(waiter, MIB, true));
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("quota");
	TCase *tests = test_case(suite, "quota");

	tcase_add_test(tests, an_address_gets_half);
	tcase_add_loop_test(tests, what_is_freed_goes_to_those_who_wait, 0, 2);
	return suite;
}
