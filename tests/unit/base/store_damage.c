/* Damage either does no harm or is noticed: no record is ever lost or changed in silence. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "server/base/store_format.h"
#include "tests/unit/base/store_fixture.h"

enum {
	USED_CELLS = 6,
	RECORDS = 4,
	IMAGE_MAX = 64 * 1024,
};

static uint8_t sound[IMAGE_MAX];
static uint8_t image[IMAGE_MAX];
static size_t size;
static int file;

/* Records follow each other, follow one free cell and follow two. */
static void save_records(void)
{
	for (uint32_t key = 0; key <= USED_CELLS; key++)
		put(key, 1, 20);
	store_drop(store, &refs[1]);
	store_drop(store, &refs[4]);
	store_drop(store, &refs[5]);
	size = store_size(store);
	file = open(STORE_PATH, O_RDWR | O_CLOEXEC);
	ck_assert_int_eq(read(file, sound, sizeof(sound)), size);
	memcpy(image, sound, size);
}

/* Returns whether the damage was noticed. */
static bool try_image(const char *damage, size_t at)
{
	if (pwrite(file, image, size, 0) != (ssize_t)size)
		ck_abort_msg("cannot write the file");

	unsigned count = reopen(BOOT, MARK);

	if (count != RECORDS && (count || !strstr(logged(), "is damaged")))
		ck_abort_msg("after %s at %zu, %u records are left with no warning", damage, at,
			     count);
	memcpy(image, sound, size);
	return !count;
}

/* Returns how many were noticed. */
static unsigned flip_bits(size_t start, size_t length, unsigned step)
{
	unsigned noticed = 0;

	for (size_t bit = start * 8; bit < (start + length) * 8; bit += step) {
		image[bit / 8] ^= (uint8_t)(1 << bit % 8);
		noticed += try_image("a flipped bit", bit / 8);
	}
	return noticed;
}

START_TEST(a_flipped_bit_in_the_header_is_noticed)
{
	const size_t length = offsetof(struct store_header, marks);

	ck_assert(!try_image("no damage", 0));
	ck_assert_uint_eq(flip_bits(0, length, 1), length * 8);
}
END_TEST

START_TEST(a_flipped_bit_in_any_cell_loses_no_record_in_silence)
{
	const size_t head = sizeof(struct store_cell);
	size_t start = STORE_HEADER_ROOM + (size_t)_i * SMALLEST_CELL;

	ck_assert_uint_ge(flip_bits(start, head, 1), 64);
	flip_bits(start + head, SMALLEST_CELL - head, 7);
}
END_TEST

START_TEST(a_sector_of_zeros_or_ones_is_noticed)
{
	const size_t sector = 512;

	for (size_t at = 0; at < size; at += at ? sector : STORE_HEADER_ROOM) {
		memset(image + at, _i ? 0xff : 0, sector);
		ck_assert(try_image("a wiped sector", at));
	}
}
END_TEST

START_TEST(a_file_that_is_cut_short_is_noticed)
{
	for (size_t length = size - 1; length < size; length -= 509) {
		ck_assert_int_eq(pwrite(file, sound, size, 0), size);
		ck_assert_int_eq(ftruncate(file, (off_t)length), 0);
		ck_assert_uint_eq(reopen(BOOT, MARK), 0);
		assert_contains(logged(), "is damaged");
	}
}
END_TEST

void add_store_damage_tests(Suite *suite)
{
	TCase *tests = store_case(suite, "damage");

	tcase_add_checked_fixture(tests, save_records, NULL);
	tcase_add_test(tests, a_flipped_bit_in_the_header_is_noticed);
	tcase_add_loop_test(tests, a_flipped_bit_in_any_cell_loses_no_record_in_silence, 0,
			    USED_CELLS);
	tcase_add_loop_test(tests, a_sector_of_zeros_or_ones_is_noticed, 0, 2);
	tcase_add_test(tests, a_file_that_is_cut_short_is_noticed);
}
