/* What makes two calls the same. */
#include "tests/unit/drc/fixture.h"

static uint8_t address[16];
static uint32_t xid;
static uint8_t header[128];
static uint8_t arguments[MIB];

static void open_default(void)
{
	open_cache(DRC_SHARDED, DRC_HASH_SIZE_AUTO, MIB);
}

static struct drc_key key_of(size_t header_length, size_t arguments_length)
{
	return drc_identify(cache, address, xid, (struct drc_bytes){ header, header_length },
			    (struct drc_bytes){ arguments, arguments_length });
}

/* Both halves must differ: one chooses the bucket, and the other the bits of its filter. */
static bool digests_differ(struct drc_key one, struct drc_key other)
{
	return one.digest[0] != other.digest[0] && one.digest[1] != other.digest[1];
}

static void expect_byte_to_count(uint8_t *byte, size_t arguments_length)
{
	struct drc_key before = key_of(sizeof(header), arguments_length);
	uint8_t bit = (uint8_t)(1U << (uintptr_t)byte % 8);

	*byte ^= bit;
	require(digests_differ(key_of(sizeof(header), arguments_length), before),
		"a changed byte went unnoticed, with %zu bytes of arguments", arguments_length);
	*byte ^= bit;
}

START_TEST(the_same_call_has_the_same_key)
{
	struct drc_key one = key_of(sizeof(header), MIB);
	struct drc_key other = key_of(sizeof(header), MIB);

	ck_assert_mem_eq(&one, &other, sizeof(one));
}
END_TEST

START_TEST(every_byte_of_the_address_the_xid_and_the_header_counts)
{
	for (size_t i = 0; i < sizeof(address); i++)
		expect_byte_to_count(&address[i], 0);
	for (size_t i = 0; i < sizeof(xid); i++)
		expect_byte_to_count((uint8_t *)&xid + i, 0);
	for (size_t i = 0; i < sizeof(header); i++)
		expect_byte_to_count(&header[i], 0);
}
END_TEST

START_TEST(every_byte_of_short_arguments_counts)
{
	for (size_t length = 1; length <= 300; length++)
		for (size_t i = 0; i < length; i++)
			expect_byte_to_count(&arguments[i], length);
}
END_TEST

/* A prime stride meets every offset within the blocks in which a hash might take its input. */
START_TEST(a_byte_anywhere_in_a_mebibyte_counts)
{
	for (size_t i = 0; i < MIB; i += 1021)
		expect_byte_to_count(&arguments[i], MIB);
	for (size_t i = 0; i < 64; i++) {
		expect_byte_to_count(&arguments[256 + i], MIB);
		expect_byte_to_count(&arguments[MIB - 1 - i], MIB);
	}
}
END_TEST

START_TEST(lengths_count_even_if_all_bytes_are_zero)
{
	for (size_t length = 1; length <= sizeof(header); length++) {
		ck_assert(digests_differ(key_of(length, 0), key_of(length - 1, 0)));
		ck_assert(digests_differ(key_of(0, length), key_of(0, length - 1)));
		ck_assert(digests_differ(key_of(length, 0), key_of(0, length)));
	}
}
END_TEST

START_TEST(each_cache_has_its_own_seed)
{
	struct drc_key first = key_of(sizeof(header), KIB);

	close_cache();
	open_default();
	ck_assert(digests_differ(key_of(sizeof(header), KIB), first));
}
END_TEST

/* Each key shares a chain with the first, and all of its bytes but one. */
START_TEST(a_lookup_compares_the_whole_key)
{
	const struct drc_key key = key_of(0, 0);
	uint8_t reply[1] = { 0 };

	reconfigure(DRC_SHARDED, 1, MIB);
	for (size_t i = 0; i <= offsetof(struct drc_key, client_hash); i++) {
		struct drc_call call = { .key = key, .port = PORT, .reply_max = sizeof(reply) };

		if (i > 0)
			((uint8_t *)&call.key)[i - 1] ^= 1;
		ck_assert_int_eq(drc_begin(cache, &call, reply, now), DRC_RUN);
		drc_finish(cache, &call, (struct drc_bytes){ reply, sizeof(reply) }, now);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("digest");
	TCase *tests = cache_case(suite, "digest");

	tcase_add_checked_fixture(tests, open_default, NULL);
	tcase_add_test(tests, the_same_call_has_the_same_key);
	tcase_add_test(tests, every_byte_of_the_address_the_xid_and_the_header_counts);
	tcase_add_test(tests, every_byte_of_short_arguments_counts);
	tcase_add_test(tests, a_byte_anywhere_in_a_mebibyte_counts);
	tcase_add_test(tests, lengths_count_even_if_all_bytes_are_zero);
	tcase_add_test(tests, each_cache_has_its_own_seed);
	tcase_add_test(tests, a_lookup_compares_the_whole_key);
	return suite;
}
