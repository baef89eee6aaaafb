/* NFSv2's cookies. */
#include "server/protocols/nfs2/cookies.h"

#include "tests/unit/codecs/codecs.h"

enum {
	DIRECTORY = 7,
	MORE_THAN_REMEMBERED = 400000,
};

#define WIDE UINT64_C(0x123456789abcdef0)

static uint64_t position_of(uint32_t cookie)
{
	uint64_t position = 0;

	if (!cookie || cookie > INT32_MAX || !nfs2_cookie_position(DIRECTORY, cookie, &position))
		ck_abort_msg("the cookie %#x leads nowhere", cookie);
	return position;
}

START_TEST(a_small_position_is_its_own_cookie)
{
	for (uint32_t position = 1; position < 1 << 29; position = 2 * position + 1) {
		ck_assert_uint_eq(nfs2_cookie_for(DIRECTORY, position, 0, position % 3), position);
		ck_assert_uint_eq(position_of(position), position);
	}
}
END_TEST

/* With steps of every size, so that many neighbours share their upper bits. */
START_TEST(a_cookie_leads_past_the_name_before_and_not_past_the_next)
{
	uint64_t seed = 1;
	uint64_t previous = 0;
	bool ordered = _i;

	for (int i = 0; i <= 20000; i++) {
		uint64_t step = (uint64_t)random_below(&seed, 1 << 16) << random_below(&seed, 32);
		uint64_t position = i < 20000 ? previous + 1 + step : INT64_MAX;
		uint64_t found =
			position_of(nfs2_cookie_for(DIRECTORY, position, previous, ordered));

		if (found > position || found <= (ordered ? previous : position - 1))
			ck_abort_msg("%#jx leads to %#jx", (uintmax_t)position, (uintmax_t)found);
		previous = position;
	}
}
END_TEST

START_TEST(a_forgotten_hash_is_still_recognised_in_its_own_directory)
{
	uint32_t hashed = nfs2_cookie_for(DIRECTORY, WIDE, 0, false);
	uint32_t prefix = nfs2_cookie_for(DIRECTORY, WIDE, 0, true);
	uint64_t position = position_of(prefix);

	ck_assert(!nfs2_cookie_position(DIRECTORY + 1, hashed, &position));
	for (uint64_t i = 1; i <= MORE_THAN_REMEMBERED; i++)
		nfs2_cookie_for(DIRECTORY, WIDE + i, 0, false);
	ck_assert(!nfs2_cookie_position(DIRECTORY, hashed, &position));
	ck_assert(nfs2_cookie_is_hash_of(hashed, DIRECTORY, WIDE));
	ck_assert(!nfs2_cookie_is_hash_of(hashed, DIRECTORY, WIDE + 1));
	ck_assert(!nfs2_cookie_is_hash_of(hashed, DIRECTORY + 1, WIDE));
	ck_assert_uint_eq(position_of(prefix), position);
}
END_TEST

void add_cookie_tests(Suite *suite)
{
	TCase *tests = test_case(suite, "cookies");

	tcase_add_test(tests, a_small_position_is_its_own_cookie);
	tcase_add_loop_test(tests, a_cookie_leads_past_the_name_before_and_not_past_the_next, 0, 2);
	tcase_add_test(tests, a_forgotten_hash_is_still_recognised_in_its_own_directory);
}
