/* Escaping, numbers and paths. */
#include <stdlib.h>
#include <string.h>

#include "server/base/path.h"
#include "server/base/text.h"
#include "tests/unit/base/base.h"

START_TEST(only_unsafe_characters_are_escaped)
{
	static const char *const rows[][2] = {
		{ "", "" },
		{ "caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x93\x81 %s ~",
		  "caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x93\x81 %s ~" },
		{ "\n\r\t\x1b[2J\x7f", "\\x0a\\x0d\\x09\\x1b[2J\\x7f" },
		{ "\xc2\x9b", "\\xc2\\x9b" }, /* a control sequence introducer */
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" }, /* a line separator */
		{ "\xe2\x80\xae-\xe2\x80\xac",
		  "\\xe2\\x80\\xae-\\xe2\\x80\\xac" }, /* an override */
		{ "\xe2\x81\xa6-\xe2\x81\xa9", "\\xe2\\x81\\xa6-\\xe2\\x81\\xa9" }, /* an isolate */
		{ "caf\xe9", "caf\\xe9" }, /* Latin-1 */
		{ "\xc0\xaf\xe0\x80\xaf", "\\xc0\\xaf\\xe0\\x80\\xaf" }, /* overlong */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" }, /* a surrogate */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" }, /* beyond Unicode */
		{ "\xe2\x82!\xf0\x9f", "\\xe2\\x82!\\xf0\\x9f" }, /* cut short */
	};
	char out[64];

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		text_escape(out, sizeof(out), rows[i][0]);
		ck_assert_str_eq(out, rows[i][1]);
	}
}
END_TEST

START_TEST(truncation_is_marked_and_splits_no_character)
{
	static const char whole[] = "\xf0\x9f\x93\x81\\x01\xf0\x9f\x93\x81\\xff\xf0\x9f\x93\x81";

	for (size_t size = 8; size < sizeof(whole) + 8; size++) {
		char *out = must_malloc(size);

		text_escape(out, size, "\xf0\x9f\x93\x81\x01\xf0\x9f\x93\x81\xff\xf0\x9f\x93\x81");

		size_t kept = strcspn(out, ".");

		ck_assert_uint_lt(strlen(out), size);
		ck_assert(kept % 4 == 0 && strncmp(out, whole, kept) == 0);
		ck_assert_str_eq(out + kept, kept < strlen(whole) ? "..." : "");
		ck_assert_uint_ge(kept + 8, size < sizeof(whole) ? size : sizeof(whole));
		free(out);
	}
}
END_TEST

START_TEST(numbers_are_digits_and_sizes_may_have_a_unit)
{
	static const char *const neither[] = {
		"",
		" 1",
		"1 ",
		"-1",
		"+1",
		"0x10",
		"1.5",
		"K",
		"1KB",
		"1T",
		"1 K",
		"18446744073709551616",
		"17179869184G",
	};
	uint64_t number;

	ck_assert(text_to_number("010", &number) && number == 10);
	ck_assert(text_to_number("18446744073709551615", &number) && number == UINT64_MAX);
	ck_assert(!text_to_number("1K", &number));
	ck_assert(text_to_size("0", &number) && number == 0);
	ck_assert(text_to_size("3k", &number) && number == 3072);
	ck_assert(text_to_size("32M", &number) && number == 33554432);
	ck_assert(text_to_size("5G", &number) && number == 5368709120);
	for (size_t i = 0; i < COUNT_OF(neither); i++)
		ck_assert_msg(!text_to_number(neither[i], &number) &&
				      !text_to_size(neither[i], &number),
			      "took \"%s\"", neither[i]);
}
END_TEST

START_TEST(a_word_is_in_a_list_only_if_it_matches_exactly)
{
	static const char *const absent[] = { "", " ", "r", "sync", "RO", "ro rw", "rw " };

	ck_assert(text_is_one_of("ro", "ro rw async"));
	ck_assert(text_is_one_of("rw", "ro rw async"));
	ck_assert(text_is_one_of("async", "ro rw async"));
	for (size_t i = 0; i < COUNT_OF(absent); i++)
		ck_assert_msg(!text_is_one_of(absent[i], "ro rw async"), "found \"%s\"", absent[i]);
}
END_TEST

START_TEST(a_tidy_path_has_no_dots_or_spare_slashes)
{
	static const char *const rows[][2] = {
		{ "/", "/" },
		{ "///", "/" },
		{ "/..", "/" },
		{ "/a//b/", "/a/b" },
		{ "/./a/.", "/a" },
		{ "/a/b/../c", "/a/c" },
		{ "/a/../../b", "/b" },
		{ "/a/b/../..", "/" },
		{ "/.../..a/.b/c..", "/.../..a/.b/c.." },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		char *path = must_strdup(rows[i][0]);

		path_tidy(path);
		ck_assert_str_eq(path, rows[i][1]);
		free(path);
	}
}
END_TEST

START_TEST(a_path_is_under_a_directory_by_whole_names)
{
	ck_assert_pstr_eq(path_under("/srv", "/srv/a/b"), "a/b");
	ck_assert_pstr_eq(path_under("/srv", "/srv"), "");
	ck_assert_pstr_eq(path_under("/", "/srv"), "srv");
	ck_assert_pstr_eq(path_under("/", "/"), "");
	ck_assert_ptr_null(path_under("/srv", "/srv2"));
	ck_assert_ptr_null(path_under("/srv/a", "/srv"));
}
END_TEST

void add_text_tests(Suite *suite)
{
	TCase *tests = test_case(suite, "text");

	tcase_add_test(tests, only_unsafe_characters_are_escaped);
	tcase_add_test(tests, truncation_is_marked_and_splits_no_character);
	tcase_add_test(tests, numbers_are_digits_and_sizes_may_have_a_unit);
	tcase_add_test(tests, a_word_is_in_a_list_only_if_it_matches_exactly);
	tcase_add_test(tests, a_tidy_path_has_no_dots_or_spare_slashes);
	tcase_add_test(tests, a_path_is_under_a_directory_by_whole_names);
}
