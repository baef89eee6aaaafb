/* Settings from the command line. */
#include <inttypes.h>
#include <stdlib.h>

#include "tests/unit/base/base.h"

START_TEST(the_defaults_are_the_documented_ones)
{
	ck_assert(read_flags(""));
	ck_assert_uint_eq(settings.port, 2049);
	ck_assert_uint_eq(settings.max_xfer, 1 << 20);
	ck_assert_uint_eq(settings.drc_max_bytes, 32 << 20);
	ck_assert(settings.threads == SETTING_AUTO && settings.drc_hash_size == SETTING_AUTO);
	ck_assert(settings.drc == CHOOSE_SHARDED && settings.drc_scope == SCOPE_CHANGES);
	ck_assert(settings.portmap == PORTMAP_AUTO && settings.nfs_versions & 1 << 3);
}
END_TEST

START_TEST(flags_and_directories_come_in_any_form_and_order)
{
	ck_assert(read_flags("/a -tn8 --port=0 --drc single --drc-hash-size 500 -o rw --allow lan "
			     "-o async --max-xfer 64k --portmap off --bind ::1 -- -b"));
	ck_assert(settings.tcp && !settings.udp && settings.threads == 8 && settings.port == 0);
	ck_assert(settings.drc == CHOOSE_SINGLE && settings.drc_hash_size == 500);
	ck_assert(settings.max_xfer == 65536 && settings.portmap == PORTMAP_OFF);
	ck_assert(settings.directories.count == 2 && settings.options.count == 2);
	ck_assert_str_eq(settings.directories.items[1], "-b");
	ck_assert_str_eq(settings.options.items[1], "async");
	ck_assert(setting_was_given(&settings, setting_named("port")));
	ck_assert(!setting_was_given(&settings, setting_named("drc-scope")));
	ck_assert_str_eq(logged(), "");
}
END_TEST

static const char *const misuses[][2] = {
	{ "--frob", "there is no flag --frob: see --help" },
	{ "-tz", "there is no flag -z" },
	{ "--port", "--port needs a value" },
	{ "-n", "--threads needs a value" },
	{ "--tcp=yes", "--tcp takes no value" },
	{ "-n 0", "--threads takes auto, or 1 to 1024, not \"0\"" },
	{ "-p -1", "--port takes 0 to 65535, not \"-1\"" },
	{ "-p auto", "--port takes 0 to 65535" },
	{ "--max-xfer 2M", "--max-xfer takes 1K to 1M, not \"2M\"" },
	{ "--drc shard", "--drc takes one of sharded|single|off" },
	{ "--drc single|off", "--drc takes one of" },
	{ "--nfs-versions 5", "--nfs-versions takes versions out of" },
	{ "--nfs-versions 4.3", "--nfs-versions takes versions out of" },
	{ "--nfs-versions 3.0", "--nfs-versions takes versions out of" },
	{ "--nfs-versions 3,", "--nfs-versions takes versions out of" },
	{ "--nfs-versions 33", "--nfs-versions takes versions out of" },
	{ "--bind localhost", "--bind takes a numeric IPv4 or IPv6 address" },
	{ "--state-dir=", "--state-dir takes a DIR" },
	{ "--exports /f /a", "cannot be served together" },
	{ "--allow lan", "name a directory" },
};

START_TEST(a_misuse_gets_one_line_that_names_it)
{
	ck_assert(!read_flags(misuses[_i][0]));

	const char *said = logged();

	assert_contains(said, misuses[_i][1]);
	ck_assert_uint_eq(count_of("\n", said), 1);
}
END_TEST

static bool takes(const char *name, uint64_t number)
{
	char *text = must_format("%" PRIu64, number);
	char *before = must_strdup(printed_settings());
	char *problem = setting_apply(setting_named(name), &settings, text);
	bool taken = !problem;

	if (!taken)
		ck_assert_str_eq(printed_settings(), before);
	free(problem);
	free(before);
	free(text);
	return taken;
}

START_TEST(a_number_out_of_range_changes_nothing)
{
	static const struct {
		const char *name;
		uint64_t least;
		uint64_t most;
	} ranges[] = {
		{ "threads", 1, 1024 },
		{ "port", 0, 65535 },
		{ "drc-hash-size", 1, 1048576 },
		{ "max-xfer", 1024, 1048576 },
	};

	for (size_t i = 0; i < COUNT_OF(ranges); i++) {
		const char *name = ranges[i].name;

		ck_assert(takes(name, ranges[i].least) && !takes(name, ranges[i].least - 1));
		ck_assert(takes(name, ranges[i].most) && !takes(name, ranges[i].most + 1));
	}
}
END_TEST

void add_flag_tests(Suite *suite)
{
	TCase *tests = base_case(suite, "flags");

	tcase_add_test(tests, the_defaults_are_the_documented_ones);
	tcase_add_test(tests, flags_and_directories_come_in_any_form_and_order);
	add_for_each(tests, a_misuse_gets_one_line_that_names_it, misuses);
	tcase_add_test(tests, a_number_out_of_range_changes_nothing);
}
