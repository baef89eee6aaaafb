/* shardnfsctl: asks a running shardnfsd, and tells it. */
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/state.h"
#include "tools/ctl/ask.h"

enum {
	EXIT_MISUSED = 2,
	WORDS_MAX = 3,
	VALUE_COLUMN = 40,
};

static const struct command {
	const char *name;
	const char *arguments;
	size_t argument_count;
	const char *help;
} commands[] = {
	{ "stats", "[--json]", 0, "the counters of threads, cache and locks" },
	{ "get", "", 0, "the settings in force, as a settings file" },
	{ "set", "NAME VALUE", 2, "change threads, log-level or a drc setting while serving" },
	{ "clients", "", 0, "who has mounted what since the daemon started" },
	{ "locks", "[clear ADDRESS]", 2,
	  "who holds and awaits which locks; or free a dead client's" },
	{ "exports", "", 0, "the exports in force, as an exports file" },
	{ "reload", "", 0, "read the exports again, as SIGHUP does" },
	{ "why", "ADDRESS PATH", 2, "what that client may do there, and the line that decides it" },
};

struct invocation {
	const char *state_dir;
	const char *words[WORDS_MAX];
	size_t word_count;
	bool json;
	bool help;
	bool version;
};

static void print_help(void)
{
	puts("Usage: shardnfsctl [--state-dir DIR] COMMAND\n");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		printf("  %s %-*s %s\n", commands[i].name, 20 - (int)strlen(commands[i].name),
		       commands[i].arguments, commands[i].help);
	puts("\n  --state-dir DIR       the daemon's state folder, if it is not the default"
	     "\n  --help                print this, and exit"
	     "\n  --version             print the version, and exit");
}

/* By hand, as getopt would take a value such as -1 for a flag. */
static bool read_arguments(char **argv, struct invocation *invocation)
{
	for (const char *word; (word = *++argv);) {
		if (strcmp(word, "--state-dir") == 0 && argv[1]) {
			invocation->state_dir = *++argv;
		} else if (strncmp(word, "--state-dir=", strlen("--state-dir=")) == 0) {
			invocation->state_dir = strchr(word, '=') + 1;
		} else if (strcmp(word, "--json") == 0) {
			invocation->json = true;
		} else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
			invocation->help = true;
		} else if (strcmp(word, "--version") == 0) {
			invocation->version = true;
		} else if (strncmp(word, "--", 2) == 0 || invocation->word_count == WORDS_MAX) {
			log_error("\"%s\" is unknown, lacks its value, or is one word too many: "
				  "see --help",
				  word);
			return false;
		} else {
			invocation->words[invocation->word_count++] = word;
		}
	}
	return true;
}

static bool check_command(const struct invocation *invocation)
{
	if (!invocation->word_count) {
		log_error("name a command: see --help");
		return false;
	}
	for (const struct command *each = commands; each < commands + COUNT_OF(commands); each++) {
		if (strcmp(each->name, invocation->words[0]) != 0)
			continue;

		bool optional = each->arguments[0] == '[' && invocation->word_count == 1;

		if ((each->argument_count == invocation->word_count - 1 || optional) &&
		    (!invocation->json || strstr(each->arguments, "--json")))
			return true;
		log_error("write it as: shardnfsctl %s %s", each->name, each->arguments);
		return false;
	}
	log_error("there is no command \"%s\": see --help", invocation->words[0]);
	return false;
}

static void print_value(const char *prefix, const char *key, const json_t *value)
{
	int width = VALUE_COLUMN - printf("  %s%s%s", prefix, prefix[0] ? " " : "", key);

	if (json_is_string(value))
		printf(" %*s\n", width, json_string_value(value));
	else
		printf(" %*" JSON_INTEGER_FORMAT "\n", width, json_integer_value(value));
}

static void print_group(json_t *group)
{
	const char *inner_key;
	const char *key;
	json_t *inner;
	json_t *value;

	json_object_foreach (group, key, value) {
		if (!json_is_object(value))
			print_value("", key, value);
		json_object_foreach (value, inner_key, inner) {
			print_value(key, inner_key, inner);
		}
	}
}

static void print_stats(json_t *stats, bool as_json)
{
	const char *key;
	json_t *group;

	if (as_json) {
		json_dumpf(stats, stdout, JSON_INDENT(2));
		putchar('\n');
		return;
	}
	json_object_foreach (stats, key, group) {
		puts(key);
		print_group(group);
	}
}

static int show(json_t *answer, bool as_json)
{
	const char *error = json_string_value(json_object_get(answer, "error"));
	const char *text = json_string_value(json_object_get(answer, "text"));

	if (error) {
		fprintf(stderr, "shardnfsctl: %s", error);
		return json_is_true(json_object_get(answer, "misuse")) ? EXIT_MISUSED
								       : EXIT_FAILURE;
	}
	if (text)
		fputs(text, stdout);
	else
		print_stats(json_object_get(answer, "stats"), as_json);
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(const struct invocation *invocation)
{
	char *usual = state_default_path();
	json_t *answer = ask_daemon(invocation->state_dir ? invocation->state_dir : usual,
				    invocation->words, invocation->word_count);
	int status = answer ? show(answer, invocation->json) : EXIT_FAILURE;

	json_decref(answer);
	free(usual);
	return status;
}

int main(int argc, char **argv)
{
	struct invocation invocation = { 0 };

	if (argc < 1 || !read_arguments(argv, &invocation))
		return EXIT_MISUSED;
	if (invocation.help)
		print_help();
	else if (invocation.version)
		puts("shardnfsctl " PACKAGE_VERSION);
	else
		return check_command(&invocation) ? run(&invocation) : EXIT_MISUSED;
	return EXIT_SUCCESS;
}
