/* Record marking: RFC 5531, section 11. */
#include <stdlib.h>
#include <string.h>

#include "server/rpc/record.h"
#include "tests/unit/codecs/codecs.h"

enum {
	PREFIX = 24,
	LIMIT = 1000,
	RECORDS = 300,
};

static struct record_reader reader = { .prefix = PREFIX, .limit = LIMIT };
static uint8_t stream[RECORDS * 4 * LIMIT];

static struct iovec stream_of(const char *hex)
{
	return (struct iovec){ stream, from_hex(hex, stream, sizeof(stream)) };
}

static void assert_record(const void *expected, size_t expected_length)
{
	size_t length;
	uint8_t *memory = record_take(&reader, &length);

	memset(memory, 0xee, PREFIX);
	ck_assert_uint_eq(length, expected_length);
	ck_assert(memcmp(memory + PREFIX, expected, length) == 0);
	ck_assert(!record_is_begun(&reader));
	free(memory);
}

START_TEST(a_mark_says_last_fragment_and_length)
{
	uint8_t mark[RECORD_MARK_SIZE];

	record_mark(mark, 0x010203);
	ck_assert_mem_eq(mark, "\x80\x01\x02\x03", sizeof(mark));
}
END_TEST

START_TEST(feeding_stops_at_the_end_of_each_record)
{
	struct iovec input = stream_of("00000001 61 00000000 00000002 6263 80000000 80000000 80");

	ck_assert_int_eq(record_feed(&reader, &input), RECORD_WHOLE);
	ck_assert_uint_eq(input.iov_len, 5);
	assert_record("abc", 3);
	ck_assert_int_eq(record_feed(&reader, &input), RECORD_WHOLE);
	assert_record("", 0);
	ck_assert_int_eq(record_feed(&reader, &input), RECORD_PARTIAL);
	ck_assert(record_is_begun(&reader));
}
END_TEST

static const struct {
	const char *hex;
	enum record_state state;
} announcements[] = {
	{ "800003e8", RECORD_PARTIAL },
	{ "800003e9", RECORD_TOO_LONG },
	{ "000003e9", RECORD_TOO_LONG },
	{ "ffffffff", RECORD_TOO_LONG },
	{ "00000002 6162", RECORD_PARTIAL },
	{ "00000002 6162 800003e6", RECORD_PARTIAL },
	{ "00000002 6162 800003e7", RECORD_TOO_LONG },
	{ "47455420", RECORD_TOO_LONG }, /* "GET " */
};

START_TEST(the_limit_is_on_all_fragments_together)
{
	struct iovec input = stream_of(announcements[_i].hex);

	ck_assert_int_eq(record_feed(&reader, &input), announcements[_i].state);
	ck_assert(record_is_begun(&reader));
	record_discard(&reader);
	ck_assert(!record_is_begun(&reader));
}
END_TEST

static uint8_t content[LIMIT + RECORDS];
static size_t lengths[RECORDS];
static uint64_t seed;

/* Small sizes as often as large ones. */
static size_t random_size(size_t most)
{
	size_t size = random_below(&seed, random_below(&seed, 2) ? 6 : 2 * LIMIT);

	return size < most ? size : most;
}

static uint8_t *append_record(uint8_t *end, const uint8_t *record, size_t left)
{
	for (bool last = false; !last;) {
		size_t length = random_size(left);

		last = length == left && random_below(&seed, 4);
		*end++ = last ? 0x80 : 0;
		*end++ = 0;
		*end++ = (uint8_t)(length >> 8);
		*end++ = (uint8_t)length;
		end = mempcpy(end, record, length);
		record += length;
		left -= length;
	}
	return end;
}

/* As a connection does, it may receive the start of a segment in place. */
static struct iovec receive(uint8_t *segment, size_t length)
{
	struct iovec gap = record_gap(&reader);
	size_t in_place = length < gap.iov_len ? length : gap.iov_len;

	if (in_place == 0 || random_below(&seed, 2))
		return (struct iovec){ segment, length };
	memcpy(gap.iov_base, segment, in_place);
	record_gap_filled(&reader, in_place);
	return (struct iovec){ segment + in_place, length - in_place };
}

START_TEST(records_survive_any_fragments_and_segments)
{
	uint8_t *end = stream;
	size_t taken = 0;

	seed = (uint64_t)_i;
	for (size_t i = 0; i < sizeof(content); i++)
		content[i] = (uint8_t)random_below(&seed, 256);
	for (size_t i = 0; i < RECORDS; i++) {
		lengths[i] = random_size(LIMIT);
		end = append_record(end, content + i, lengths[i]);
	}
	for (uint8_t *next = stream; next < end;) {
		size_t length = random_size((size_t)(end - next));
		struct iovec input = receive(next, length);

		for (; record_feed(&reader, &input) == RECORD_WHOLE; taken++)
			assert_record(content + taken, lengths[taken]);
		ck_assert_uint_eq(input.iov_len, 0);
		next += length;
	}
	ck_assert_uint_eq(taken, RECORDS);
}
END_TEST

static size_t allowance;

static bool within_allowance(struct record_reader *asker, size_t more)
{
	(void)asker;
	if (more > allowance)
		return false;
	allowance -= more;
	return true;
}

START_TEST(a_record_that_finds_no_room_goes_on_where_it_was)
{
	struct iovec input = stream_of("00000001 61 80000004 62636465");

	reader.may_grow = within_allowance;
	allowance = PREFIX;
	for (int again = 0; again < 2; again++)
		ck_assert_int_eq(record_feed(&reader, &input), RECORD_NO_ROOM);
	ck_assert_uint_eq(input.iov_len, 9);
	ck_assert_uint_eq(record_gap(&reader).iov_len, 0);
	ck_assert(record_is_begun(&reader));

	allowance += 4;
	ck_assert_int_eq(record_feed(&reader, &(struct iovec){ 0 }), RECORD_PARTIAL);
	ck_assert_int_eq(record_feed(&reader, &input), RECORD_NO_ROOM);
	ck_assert_uint_eq(input.iov_len, 4);

	allowance += 1;
	ck_assert_int_eq(record_feed(&reader, &input), RECORD_WHOLE);
	ck_assert_uint_eq(allowance, 0);
	assert_record("abcde", 5);
	input = stream_of("80000000");
	ck_assert_int_eq(record_feed(&reader, &input), RECORD_NO_ROOM);
}
END_TEST

void add_record_tests(Suite *suite)
{
	TCase *tests = test_case(suite, "record");

	tcase_add_test(tests, a_mark_says_last_fragment_and_length);
	tcase_add_test(tests, feeding_stops_at_the_end_of_each_record);
	tcase_add_test(tests, a_record_that_finds_no_room_goes_on_where_it_was);
	add_for_each(tests, the_limit_is_on_all_fragments_together, announcements);
	tcase_add_loop_test(tests, records_survive_any_fragments_and_segments, 0, 4);
}
