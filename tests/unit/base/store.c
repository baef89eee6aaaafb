/* The live state: what the next run finds, and when it finds nothing. */
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/unit/base/store_fixture.h"

START_TEST(the_next_run_finds_the_last_version_of_each_record)
{
	uint64_t epoch = store_epoch(store);

	for (uint32_t key = 0; key < 3; key++)
		put(key, 1, 10);
	put(1, 2, 5000);
	store_drop(store, &refs[2]);
	ck_assert_uint_eq(refs[2].offset, 0);
	for (int run = 0; run < 2; run++) {
		ck_assert_uint_eq(reopen(BOOT, MARK), 2);
		ck_assert(found[0] == 1 && found[1] == 2);
		ck_assert_uint_eq(store_epoch(store), epoch);
	}
	put(0, 3, 10);
	store_drop(store, &refs[1]);
	ck_assert_uint_eq(reopen(BOOT, MARK), 1);
	ck_assert_uint_eq(found[0], 3);
	ck_assert_str_eq(logged(), "");
}
END_TEST

/* Cells are powers of two, so these lengths are on both sides of each step. */
START_TEST(records_of_any_length_leave_their_neighbours_whole)
{
	for (uint32_t step = 128; step < STORE_RECORD_MAX; step *= 2) {
		for (uint32_t key = 0; key < KEYS; key++)
			put(key, step, step - 60 + key);
		ck_assert_uint_eq(reopen(BOOT, MARK), KEYS);
	}
}
END_TEST

static bool try_put_bytes(struct store_ref *ref, size_t length)
{
	static char bytes[STORE_RECORD_MAX + 1];

	return store_try_put(store, ref,
			     &(struct store_content){ STORE_PARTS(STORE_CALL, { bytes, length }) });
}

START_TEST(a_record_that_is_too_long_changes_nothing)
{
	put(0, 1, 10);
	ck_assert(try_put_bytes(&refs[1], STORE_RECORD_MAX));
	ck_assert(!try_put_bytes(&refs[0], STORE_RECORD_MAX + 1));
	ck_assert(store_is_saving(store));
	ck_assert_uint_eq(reopen(BOOT, MARK), 1);
}
END_TEST

static bool decline(void *last, struct store_record *record)
{
	uint32_t *words = last;

	for (unsigned i = 0; i < 3; i++)
		words[i] = store_word(record, i);
	ck_assert(!store_take(record, &(uint64_t){ 0 }, record->length + 1));
	return false;
}

START_TEST(words_change_in_place_and_a_record_that_nobody_takes_is_dropped)
{
	struct store_content content = { STORE_PARTS(STORE_LEASE, { "name", 4 }), .word_count = 2 };
	struct store_ref ref = { 0 };
	uint32_t words[3] = { 9, 9, 9 };

	store_put(store, &ref, &content);
	store_set_word(store, ref, 1, UINT32_MAX);
	ck_assert_uint_eq(reopen(BOOT, MARK), 0);
	store_restore(store, STORE_LEASE, decline, words);
	ck_assert(words[0] == 0 && words[1] == UINT32_MAX && words[2] == 0);
	words[1] = 9;
	reopen(BOOT, MARK);
	store_restore(store, STORE_LEASE, decline, words);
	ck_assert_uint_eq(words[1], 9);
}
END_TEST

START_TEST(the_file_does_not_grow_while_records_are_only_replaced)
{
	put(0, 1, 10);

	uint64_t size = store_size(store);

	for (uint32_t version = 2; version < 10000; version++) {
		put(version % KEYS, version, 10);
		if (version % 1000 == 0)
			reopen(BOOT, MARK);
	}
	ck_assert_uint_eq(store_size(store), size);
}
END_TEST

START_TEST(nothing_changes_once_it_is_frozen)
{
	put(0, 1, 10);
	put(1, 1, 10);
	store_freeze(store);
	store_set_word(store, refs[0], 0, 2);
	put(0, 2, 10);
	store_drop(store, &refs[1]);
	ck_assert_uint_eq(reopen(BOOT, MARK), 2);
	ck_assert_uint_eq(found[0], 1);
}
END_TEST

START_TEST(another_boot_starts_afresh_in_silence)
{
	uint64_t epoch = store_epoch(store);

	put(0, 1, 10);
	ck_assert_uint_eq(reopen("another boot", MARK), 0);
	ck_assert(store_is_saving(store));
	ck_assert_uint_ne(store_epoch(store), epoch);
	ck_assert_str_eq(logged(), "");
}
END_TEST

/* A run that saves nothing must not leave an earlier run's records for the next. */
START_TEST(without_a_boot_id_the_file_is_removed)
{
	put(0, 1, 10);
	ck_assert_uint_eq(reopen("", MARK), 0);
	put(1, 1, 10);
	ck_assert(!store_is_saving(store));
	ck_assert_uint_ne(store_epoch(store), 0);
	ck_assert_uint_eq(reopen(BOOT, MARK), 0);
}
END_TEST

static const struct {
	int times_set; /* of the mark after MARK */
	uint32_t asked;
	bool is_trusted;
} marks[] = {
	{ 0, MARK, true },     { 0, MARK + 1, false }, { 0, 0, false },    { 1, MARK, true },
	{ 1, MARK + 1, true }, { 1, 0, false },        { 2, MARK, false }, { 2, MARK + 1, true },
};

START_TEST(a_mark_stays_valid_until_the_next_has_been_set_twice)
{
	put(0, 1, 10);
	reopen(BOOT, MARK);
	for (int i = 0; i < marks[_i].times_set; i++)
		store_mark(store, MARK + 1);
	ck_assert_uint_eq(reopen(BOOT, marks[_i].asked), marks[_i].is_trusted);
	ck_assert_uint_eq(count_of("is not from the last run", logged()), !marks[_i].is_trusted);
}
END_TEST

/* The index says whether each run is killed before or after it has marked `replies`. */
START_TEST(kills_between_the_two_settings_of_a_mark_lose_nothing)
{
	uint32_t in_replies = MARK;

	put(0, 1, 10);
	for (uint32_t mark = MARK + 1; mark < MARK + 5; mark++) {
		store_mark(store, mark);
		in_replies = _i ? mark : in_replies;
		ck_assert_uint_eq(reopen(BOOT, in_replies), 1);
	}
}
END_TEST

/* Check keeps its messages in a file too, so the limit is lifted before any assertion. */
START_TEST(a_file_that_cannot_grow_is_given_up_only_for_a_record_that_it_needs)
{
	struct rlimit usual;

	put(0, 1, 10);
	signal(SIGXFSZ, SIG_IGN);
	ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ store_size(store) + 100, usual.rlim_max });

	bool was_put = try_put_bytes(&refs[0], 5000);

	if (_i)
		put(0, 2, 5000);
	ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &usual), 0);
	ck_assert(!was_put);
	ck_assert_int_eq(store_is_saving(store), !_i);
	ck_assert_int_eq(access(STORE_PATH, F_OK) == 0, !_i);
	ck_assert_uint_eq(reopen(BOOT, MARK), !_i);
	ck_assert_str_eq(logged(), "");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("store");
	TCase *tests = store_case(suite, "records");

	tcase_add_test(tests, the_next_run_finds_the_last_version_of_each_record);
	tcase_add_test(tests, records_of_any_length_leave_their_neighbours_whole);
	tcase_add_test(tests, a_record_that_is_too_long_changes_nothing);
	tcase_add_test(tests, words_change_in_place_and_a_record_that_nobody_takes_is_dropped);
	tcase_add_test(tests, the_file_does_not_grow_while_records_are_only_replaced);
	tcase_add_test(tests, nothing_changes_once_it_is_frozen);
	tcase_add_test(tests, another_boot_starts_afresh_in_silence);
	tcase_add_test(tests, without_a_boot_id_the_file_is_removed);
	add_for_each(tests, a_mark_stays_valid_until_the_next_has_been_set_twice, marks);
	tcase_add_loop_test(tests, kills_between_the_two_settings_of_a_mark_lose_nothing, 0, 2);
	tcase_add_loop_test(
		tests, a_file_that_cannot_grow_is_given_up_only_for_a_record_that_it_needs, 0, 2);
	add_store_damage_tests(suite);
	add_store_kill_tests(suite);
	return suite;
}
