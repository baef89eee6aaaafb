/* Settings from a file. */
#include <stdlib.h>
#include <string.h>

#include "tests/unit/base/base.h"

static bool read_with(const char *flags, const char *text)
{
	write_text("f", text);
	ck_assert(read_flags(flags));
	settings.config = must_strdup("f");
	return settings_file_read(&settings);
}

static const char *const spellings[] = {
	"port = 7\nstate-dir = /a b#c\n",
	"port = 7\r\n\r\nstate-dir = /a b#c\r\n",
	"\xef\xbb\xbfport = 7\nstate-dir = /a b#c\n",
	"\xef\xbb\xbf# comment\r\nport = 7\r\nstate-dir = /a b#c",
	"\tport\t=\t7\t\n\tstate-dir\t=\t/a b#c\t\n",
	"port=7\nstate-dir=/a b#c",
	"port = 7 # lucky\n  ; state-dir = /x\nstate-dir = /a b#c ; here\n",
	"port = 1\nport = \"7\"\nstate-dir = \"/a b#c\" # here\n",
	"port = 7\nstate-dir = \"/a b#c\" # the \"new\" disk\n",
	"#\u00a0port = 1\nport = 7 #\u00a0lucky\nstate-dir = /a b#c\n",
};

START_TEST(line_ends_spacing_and_comments_make_no_difference)
{
	ck_assert(read_with("", spellings[_i]));
	ck_assert_uint_eq(settings.port, 7);
	ck_assert_pstr_eq(settings.state_dir, "/a b#c");
	ck_assert_str_eq(logged(), "");
}
END_TEST

START_TEST(flags_win)
{
	ck_assert(read_with("-p 2049 --bind ::1 --udp",
			    "port = 7\nthreads = 3\nbind = 127.0.0.1\ntcp = yes\n"));
	ck_assert(settings.port == 2049 && settings.threads == 3);
	ck_assert(settings.udp && !settings.tcp);
	ck_assert_uint_eq(settings.bind.count, 1);
	ck_assert_str_eq(settings.bind.items[0], "::1");
}
END_TEST

static const struct {
	const char *flags;
	const char *text;
	const char *printed;
	const char *warning;
} transports[] = {
	{ "", "", "tcp = yes\nudp = yes\n", NULL },
	{ "", "tcp = no\nudp = no\n", "tcp = yes\nudp = yes\n", "both are served" },
	{ "", "tcp = yes\n", "tcp = yes\nudp = no\n", NULL },
	{ "-u", "tcp = no\n", "tcp = no\nudp = yes\n", NULL },
	{ "", "udp = no\n", "tcp = yes\nudp = yes\n", "both are served" },
};

START_TEST(the_printed_transports_are_those_that_are_served)
{
	ck_assert(read_with(transports[_i].flags, transports[_i].text));
	assert_contains(printed_settings(), transports[_i].printed);
	if (transports[_i].warning)
		assert_contains(logged(), transports[_i].warning);
	else
		ck_assert_str_eq(logged(), "");
}
END_TEST

START_TEST(every_mistake_is_reported_with_its_line_and_column)
{
	static const char *const expected[] = {
		"f:1:8: error: port takes 0 to 65535, not \"x\"",
		"f:3:3: error: there is no setting \"prot\"",
		"f:4:1: error: not understood",
		"f:5:1: error: not understood",
		"f:7:11: error: threads takes auto, or 1 to 1024",
		"f:8:1: error: there is no setting \"config\"",
		"f:9:5: error: tcp takes yes or no",
		"f:10:2: error: not understood",
	};

	ck_assert(!read_with("-n 2", "port = x\r\n\n  prot = 1\nthreads 4\n[nfsd]\ndrc = off\n"
				     "\tthreads =0\nconfig = g\ntcp=maybe\n udp"));

	const char *said = logged();

	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_contains(said, expected[i]);
	ck_assert_uint_eq(count_of("\n", said), COUNT_OF(expected));
}
END_TEST

START_TEST(a_long_line_is_read_whole_or_refused)
{
	char *text = must_format("state-dir = /%0*d\n", PATH_MAX, 1);

	ck_assert(read_with("", text));
	ck_assert_uint_eq(strlen(settings.state_dir), 1 + PATH_MAX);
	free(text);
	text = must_format("#%0*d\nstate-dir = /%0*d\n", 20000, 1, 20000, 1);
	ck_assert(!read_with("", text));
	assert_contains(logged(), "f:2:1: error: the line is longer than");
	free(text);
}
END_TEST

START_TEST(a_file_that_is_not_readable_text_is_refused)
{
	ck_assert(!read_with("", "port = 7\rthreads = 3\r"));
	assert_contains(logged(), "f:1:1: error: lines end in a bare carriage return");
	ck_assert(!read_with("", "# A comment must not swallow the rest.\rport = 7\r"));
	write_bytes("f", "\xff\xfep\0o\0", 6);
	ck_assert(!settings_file_read(&settings));
	assert_contains(logged(), "save the file as UTF-8");

	ck_assert(read_flags("--config absent") && !settings_file_read(&settings));
	assert_contains(logged(), "cannot read the settings file absent: No such file");
	ck_assert(read_flags("--config .") && !settings_file_read(&settings));
	assert_contains(logged(), "cannot read the settings file .: Is a directory");
}
END_TEST

START_TEST(printed_numbers_and_lists_read_back_the_same)
{
	ck_assert(read_flags("/a -u -n 5 -p 0 --max-xfer 1025 --drc off --drc-max-bytes 2G "
			     "--drc-scope all --manage-gids -o rw -o async --bind ::1 "
			     "--bind 127.0.0.1 --log-level debug --portmap builtin"));

	char *first = must_strdup(printed_settings());

	assert_contains(first, "drc-max-bytes = 2G\n");
	assert_contains(first, "options = rw\noptions = async\n");
	ck_assert(read_with("", first));
	ck_assert_str_eq(printed_settings(), first);
	ck_assert(settings.threads == 5 && settings.max_xfer == 1025 && settings.manage_gids);
	ck_assert(settings.drc == CHOOSE_OFF && settings.portmap == PORTMAP_BUILTIN);
	free(first);
}
END_TEST

static const char *const awkward_texts[] = {
	" /a b ", "/a #b",      ";a",         "/a=b:c",    "/a \"b\"",
	"\"a\"",  "/a\" # \"b", "/caf\xe9\\", "/a\u00a0b", "/a\u200bb",
};

START_TEST(printed_text_reads_back_the_same)
{
	ck_assert_ptr_null(setting_apply(setting_named("state-dir"), &settings, awkward_texts[_i]));
	ck_assert(read_with("", printed_settings()));
	ck_assert_pstr_eq(settings.state_dir, awkward_texts[_i]);
}
END_TEST

static const struct {
	const char *text;
	const char *place;
} odd_spaces[] = {
	{ "state-dir =\u00a0/a\n", "f:1:12: " },  { "state-dir =\u00a0\"/a\"\n", "f:1:12: " },
	{ "state-dir = /a\u00a0\n", "f:1:15: " }, { "state-dir = \u200b/a\n", "f:1:13: " },
	{ "port\u00a0= 7\n", "f:1:5: " },
};

START_TEST(a_no_break_or_zero_width_space_is_reported)
{
	ck_assert(!read_with("", odd_spaces[_i].text));

	const char *said = logged();

	assert_contains(said, odd_spaces[_i].place);
	assert_contains(said, "error: a no-break or zero-width space");
	ck_assert_uint_eq(count_of("\n", said), 1);
}
END_TEST

void add_settings_file_tests(Suite *suite)
{
	TCase *tests = base_case(suite, "settings file");

	add_for_each(tests, line_ends_spacing_and_comments_make_no_difference, spellings);
	tcase_add_test(tests, flags_win);
	add_for_each(tests, the_printed_transports_are_those_that_are_served, transports);
	tcase_add_test(tests, every_mistake_is_reported_with_its_line_and_column);
	tcase_add_test(tests, a_long_line_is_read_whole_or_refused);
	tcase_add_test(tests, a_file_that_is_not_readable_text_is_refused);
	add_for_each(tests, a_no_break_or_zero_width_space_is_reported, odd_spaces);
	tcase_add_test(tests, printed_numbers_and_lists_read_back_the_same);
	add_for_each(tests, printed_text_reads_back_the_same, awkward_texts);
}
