/* Signed handles. */
#include <string.h>
#include <unistd.h>

#include "server/handles/handle.h"
#include "tests/unit/codecs/codecs.h"

#include "server/base/state_file.h"

#define DIGEST UINT64_C(0x0123456789abcdef)

static const struct handle_key key = { { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 } };

/*
 * Clients hold such bytes for years: these rows must never change. The signatures are those that
 * "openssl mac -macopt size:8 SIPHASH" gives for the same bytes with DIGEST in their place.
 */
static const struct {
	struct handle_content content;
	const char *hex;
} issued[] = {
	{ { 0x0102, { FSAL_ID_KERNEL, 1, 8, "\x11\x22\x33\x44\x55\x66\x77\x88" } },
	  "22 01 0102 2a74f4d860eead03 1122334455667788" },
	{ { 0xfffe,
	    { FSAL_ID_MAPPED, 0, 20,
	      "\xa0\xa1\xa2\xa3\xa4\xa5\xa6\xa7\xa8\xa9\xaa\xab\xac\xad\xae\xaf\xb0\xb1\xb2"
	      "\xb3" } },
	  "35 00 fffe 28dc7d5e5090031f a0a1a2a3a4a5a6a7a8a9aaabacadaeafb0b1b2b3" },
};

static bool is_accepted(const uint8_t *bytes, size_t length)
{
	struct handle_content content;

	return handle_decode(bytes, length, &content) &&
	       handle_is_genuine(&key, bytes, length, DIGEST);
}

static struct handle round_trip(const struct handle_content *content)
{
	struct handle_content decoded;
	struct handle handle;

	handle_encode(&key, content, DIGEST, &handle);
	ck_assert(is_accepted(handle.bytes, handle.length));
	ck_assert(handle_decode(handle.bytes, handle.length, &decoded));
	ck_assert_uint_eq(decoded.volume, content->volume);
	ck_assert(fsal_same_id(&decoded.id, &content->id));
	return handle;
}

START_TEST(the_format_is_fixed)
{
	struct handle handle = round_trip(&issued[_i].content);
	uint8_t expected[HANDLE_MAX];

	ck_assert_uint_eq(handle.length, from_hex(issued[_i].hex, expected, sizeof(expected)));
	ck_assert_mem_eq(handle.bytes, expected, handle.length);
}
END_TEST

START_TEST(every_id_fits_and_20_bytes_fit_nfsv2)
{
	struct handle_content content = { .volume = 7, .id.type = 0xff };

	memset(content.id.bytes, 0x5a, sizeof(content.id.bytes));
	for (; content.id.length <= FSAL_ID_MAX; content.id.length += 4) {
		struct handle handle = round_trip(&content);

		ck_assert_uint_eq(handle.length % 4, 0);
		ck_assert_uint_le(handle.length, content.id.length <= 20 ? 32 : 64);
	}
}
END_TEST

START_TEST(a_handle_that_is_too_long_is_not_cut_to_fit)
{
	uint8_t padded[HANDLE_PADDED];

	ck_assert(handle_pad(&(struct handle){ .length = HANDLE_PADDED }, padded));
	ck_assert(!handle_pad(&(struct handle){ .length = HANDLE_PADDED + 4 }, padded));
}
END_TEST

START_TEST(any_altered_bit_or_length_is_refused)
{
	uint8_t bytes[2 * HANDLE_MAX] = { 0 };
	size_t length = from_hex(issued[_i].hex, bytes, sizeof(bytes));

	for (size_t bit = 0; bit < 8 * length; bit++) {
		bytes[bit / 8] ^= 1 << bit % 8;
		ck_assert_msg(!is_accepted(bytes, length), "bit %zu is not covered", bit);
		bytes[bit / 8] ^= 1 << bit % 8;
	}
	for (size_t other = 0; other <= sizeof(bytes); other++)
		ck_assert_int_eq(is_accepted(bytes, other),
				 other == length || (other == HANDLE_PADDED && other > length));
	for (size_t bit = 8 * length; bit < 8 * (size_t)HANDLE_PADDED; bit++) {
		bytes[bit / 8] ^= 1 << bit % 8;
		ck_assert_msg(!is_accepted(bytes, HANDLE_PADDED), "bit %zu of the padding is free",
			      bit);
		bytes[bit / 8] ^= 1 << bit % 8;
	}
}
END_TEST

START_TEST(another_key_or_volume_is_refused)
{
	struct handle handle = round_trip(&issued[0].content);

	for (int bit = 0; bit < 8 * HANDLE_KEY_SIZE; bit++) {
		struct handle_key other = key;

		other.bytes[bit / 8] ^= 1 << bit % 8;
		ck_assert(!handle_is_genuine(&other, handle.bytes, handle.length, DIGEST));
		ck_assert(!handle_is_genuine(&key, handle.bytes, handle.length,
					     DIGEST ^ UINT64_C(1) << bit % 64));
	}
}
END_TEST

START_TEST(a_key_is_made_once_and_never_replaced)
{
	struct handle_key first;
	struct handle_key again;
	struct state_dir state;

	enter_scratch_directory();
	capture_log();
	ck_assert(state_dir_open(&state, "."));
	ck_assert(handle_key_load(&state, true, &first));
	ck_assert(handle_key_load(&state, false, &again));
	ck_assert_mem_eq(&first, &again, sizeof(first));

	ck_assert_int_eq(unlink(STATE_KEY_FILE), 0);
	ck_assert(!handle_key_load(&state, false, &again));
	assert_contains(logged(), "handle-key is missing");
	ck_assert(handle_key_load(&state, true, &again));
	ck_assert_mem_ne(&first, &again, sizeof(first));

	ck_assert(state_file_write(&state, STATE_KEY_FILE, 1, "000102\n"));
	ck_assert(!handle_key_load(&state, true, &again));
	assert_contains(logged(), "holds no key");
	ck_assert(
		state_file_write(&state, STATE_KEY_FILE, 1, "000102030405060708090a0b0c0d0e0f\n"));
	ck_assert(handle_key_load(&state, false, &again));
	ck_assert_mem_eq(&again, &key, sizeof(key));
	state_dir_close(&state);
}
END_TEST

void add_handle_tests(Suite *suite)
{
	TCase *tests = test_case(suite, "handle");

	add_for_each(tests, the_format_is_fixed, issued);
	tcase_add_test(tests, every_id_fits_and_20_bytes_fit_nfsv2);
	tcase_add_test(tests, a_handle_that_is_too_long_is_not_cut_to_fit);
	add_for_each(tests, any_altered_bit_or_length_is_refused, issued);
	tcase_add_test(tests, another_key_or_volume_is_refused);
	tcase_add_test(tests, a_key_is_made_once_and_never_replaced);
}
