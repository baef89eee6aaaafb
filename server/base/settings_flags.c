/* Settings from the command line. */
#include <getopt.h>
#include <stdlib.h>

#include "server/base/log.h"
#include "server/base/settings.h"

enum {
	FIRST_LONG_CODE = 256
};

/* The table of settings in the form that getopt_long() takes. */
struct getopt_tables {
	struct option options[SETTINGS_MAX + 1];
	char letters[2 * SETTINGS_MAX + 2];
};

static int code_of(const struct setting *setting)
{
	return setting->letter ? setting->letter : FIRST_LONG_CODE + (int)(setting - setting_table);
}

static const struct setting *setting_with_code(int code)
{
	for (size_t i = 0; i < setting_count; i++)
		if (code_of(&setting_table[i]) == code)
			return &setting_table[i];
	return NULL;
}

static void fill_getopt_tables(struct getopt_tables *tables)
{
	char *letter = tables->letters;

	*letter++ = ':';
	for (size_t i = 0; i < setting_count; i++) {
		const struct setting *setting = &setting_table[i];

		tables->options[i] =
			(struct option){ setting->name,
					 setting->value ? required_argument : no_argument, NULL,
					 code_of(setting) };
		if (setting->letter)
			*letter++ = setting->letter;
		if (setting->letter && setting->value)
			*letter++ = ':';
	}
}

static void report_misuse(const char *word)
{
	const struct setting *setting = setting_with_code(optopt);

	if (setting && setting->value)
		log_error("--%s needs a value: --%s %s", setting->name, setting->name,
			  setting->value);
	else if (setting)
		log_error("--%s takes no value: leave it out", setting->name);
	else if (optopt)
		log_error("there is no flag -%c: see --help", optopt);
	else
		log_error("there is no flag %s: see --help", word);
}

static bool check_combination(const struct settings *settings)
{
	if (settings->directories.count && settings->exports)
		log_error("--exports and a directory cannot be served together: give one of them");
	else if (!settings->directories.count && (settings->allow.count || settings->options.count))
		log_error(
			"--allow and -o are for directories on the command line: name a directory");
	else
		return true;
	return false;
}

static void mark_as_given(struct settings *settings, const struct setting *setting)
{
	settings->given |= UINT64_C(1) << (setting - setting_table);
}

bool settings_flags_read(struct settings *settings, int argc, char **argv)
{
	struct getopt_tables tables = { 0 };
	int code;

	fill_getopt_tables(&tables);
	optind = 0;
	while ((code = getopt_long(argc, argv, tables.letters, tables.options, NULL)) != -1) {
		const struct setting *setting = setting_with_code(code);

		if (!setting) {
			report_misuse(argv[optind - 1]);
			return false;
		}

		char *problem = setting_apply(setting, settings, setting->value ? optarg : "yes");

		if (problem) {
			log_error("--%s", problem);
			free(problem);
			return false;
		}
		mark_as_given(settings, setting);
	}
	/* If a flag chose a transport, the settings file must not add the other one. */
	if (settings->tcp || settings->udp) {
		mark_as_given(settings, setting_named("tcp"));
		mark_as_given(settings, setting_named("udp"));
	}
	for (int i = optind; i < argc; i++)
		text_list_add(&settings->directories, argv[i]);
	return settings->help || settings->version || check_combination(settings);
}

void settings_flags_print_help(FILE *out)
{
	fputs("Usage: shardnfsd [FLAG...] DIR...             serve these directories over NFS\n"
	      "       shardnfsd [FLAG...] [--exports FILE]   serve an exports(5) file\n\n"
	      "Defaults are in parentheses. Sizes take K, M and G. --allow, -o and --bind may\n"
	      "be repeated.\n\n",
	      out);
	for (size_t i = 0; i < setting_count; i++) {
		const struct setting *setting = &setting_table[i];

		if (setting->letter)
			fprintf(out, "  -%c, ", setting->letter);
		else
			fputs("  ", out);
		fprintf(out, "--%s%s%s\n        %s", setting->name, setting->value ? " " : "",
			setting->value ? setting->value : "", setting->help);
		if (setting->value && setting->initial)
			fprintf(out, " (%s)", setting->initial);
		fputc('\n', out);
	}
}
