/* The tests of server/base, and their shared fixture. */
#include "tests/unit/base/base.h"

#include <string.h>

struct settings settings;

static void set_up(void)
{
	enter_scratch_directory();
	capture_log();
	settings_init(&settings);
}

static void tear_down(void)
{
	settings_clear(&settings);
}

TCase *base_case(Suite *suite, const char *name)
{
	TCase *added = test_case(suite, name);

	tcase_add_checked_fixture(added, set_up, tear_down);
	return added;
}

bool read_flags(const char *words)
{
	char line[1024];
	char *argv[64];
	char *rest = line;
	int argc = 0;

	snprintf(line, sizeof(line), "shardnfsd %s", words);
	while ((argv[argc] = strtok_r(rest, " ", &rest)))
		argc++;
	settings_clear(&settings);
	settings_init(&settings);
	return settings_flags_read(&settings, argc, argv);
}

const char *printed_settings(void)
{
	static char text[4096];
	FILE *out = must(fmemopen(text, sizeof(text), "w"));

	settings_print(&settings, out);
	fclose(out);
	return text;
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("base");

	add_text_tests(suite);
	add_address_tests(suite);
	add_figure_tests(suite);
	add_log_tests(suite);
	add_state_tests(suite);
	add_flag_tests(suite);
	add_settings_file_tests(suite);
	add_settings_save_tests(suite);
	return suite;
}
