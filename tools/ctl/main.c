/* shardnfsctl: inspects and controls a running shardnfsd. */
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/settings_file.h"
#include "server/base/state_dir.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/query.h"

static int ask_and_print(const struct invocation *invocation, const char *const *words,
			 size_t count)
{
	json_t *answer = query_daemon(invocation->state_dir, words, count);
	int status = query_print(answer, invocation->json);

	json_decref(answer);
	return status;
}

static int forward_to_daemon(const struct invocation *invocation)
{
	return ask_and_print(invocation, invocation->words, invocation->word_count);
}

static int locks(const struct invocation *invocation)
{
	if (!invocation->json || invocation->word_count == 1)
		return forward_to_daemon(invocation);
	log_error("`locks clear` prints nothing, so it takes no --json");
	return EXIT_USAGE;
}

static int set(const struct invocation *invocation)
{
	const char *words[] = { "set", "--save", invocation->words[1], invocation->words[2] };

	if (!invocation->save)
		return forward_to_daemon(invocation);
	return ask_and_print(invocation, words, COUNT_OF(words));
}

#define TAKES(count) (1U << (count))

/* clang-format off */
static const struct command {
	const char *name; /* one word, or two */
	const char *arguments;
	unsigned counts; /* a TAKES() bit for each valid number of arguments */
	int (*run)(const struct invocation *invocation);
	const char *help;
} commands[] = {
	{ "stats", "[--json] [SECONDS [COUNT]]", TAKES(0) | TAKES(1) | TAKES(2), ctl_stats, "totals, or rates every SECONDS" },
	{ "top", "[SECONDS]", TAKES(0) | TAKES(1), ctl_top, "a live view, with keys that tune" },
	{ "files", "[--json] [SECONDS]", TAKES(0) | TAKES(1), ctl_files, "the busiest files, clients and users" },
	{ "trace", "[--json] [FILTER...]", TAKES(WORDS_MAX) - 1, ctl_trace, "a line for each call, as it happens" },
	{ "drc", "[--json] [COUNT]", TAKES(0) | TAKES(1), ctl_drc, "chain lengths, and the hottest buckets" },
	{ "advise", "[--json] [SECONDS]", TAKES(0) | TAKES(1), ctl_advise, "what limits the server, and what to try" },
	{ "health", "[--json]", TAKES(0), ctl_health, "exit with 0 if the daemon answers NFS calls" },
	{ "get", "[--json]", TAKES(0), forward_to_daemon, "the settings in force, as a settings file" },
	{ "set", "[--save] NAME VALUE", TAKES(2), set, "change a setting; --save also keeps it" },
	{ "clients", "[--json] [SECONDS]", TAKES(0) | TAKES(1), forward_to_daemon, "who is active, and on which export" },
	{ "locks", "[--json] [clear ADDRESS]", TAKES(0) | TAKES(2), locks, "list locks, or free a dead client's" },
	{ "exports", "[--json]", TAKES(0), forward_to_daemon, "the exports in force, as an exports file" },
	{ "reload", "", TAKES(0), forward_to_daemon, "read the exports and settings again" },
	{ "restart", "", TAKES(0), forward_to_daemon, "run the installed daemon, unseen by clients" },
	{ "role", "[--json] [--exit-code]", TAKES(0), ctl_role, "active, paused or standby" },
	{ "handover", "", TAKES(0), ctl_handover, "let the standby serve, and become one" },
	{ "why", "[--json] [FLAG...] HOST PATH", TAKES(2), ctl_why, "what a client may do, and the deciding line" },
	{ "forget", "MOUNT-POINT", TAKES(1), forward_to_daemon, "stop waiting for a disk that is gone" },
	{ "migrate", "[--json] [EXPORTS [NFS-CONF]]", TAKES(0) | TAKES(1) | TAKES(2), ctl_migrate, "settings from the kernel's server" },
	{ "tls init", "[NAME...]", TAKES(WORDS_MAX) - 1, ctl_tls_init, "make an authority and the server's certificate" },
	{ "tls issue", "NAME", TAKES(1), ctl_tls_issue, "make a client's key and certificate" },
	{ "tls revoke", "NAME", TAKES(1), ctl_tls_revoke, "revoke a client's certificates" },
	{ "tls list", "[--json]", TAKES(0), ctl_tls_list, "the certificates, and when they expire" },
};
/* clang-format on */

struct arguments {
	struct invocation invocation;
	bool help;
	bool version;
};

static void print_help(void)
{
	puts("Usage: shardnfsctl [--state-dir DIR] COMMAND\n");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		printf("  %s %-*s %s\n", commands[i].name, 31 - (int)strlen(commands[i].name),
		       commands[i].arguments, commands[i].help);
	puts("\n  --state-dir DIR                  the daemon's state directory, if not the "
	     "default\n"
	     "  --user USER                      why: also explain that user's modes, groups and "
	     "ACLs\n"
	     "  --exit-code                      why, role: exit with 3 if it may not read, or is "
	     "not active\n"
	     "  --write                          why: with --exit-code, ask about writing instead\n"
	     "  --help                           print this, and exit\n"
	     "  --version                        print the version, and exit\n\n"
	     "Filters: client=HOST path=PATH op=NAME user=USER error error=NAME slow=TIME");
}

/* It does not use getopt, which would take a value such as -1 for a flag. */
static bool read_arguments(char **argv, struct arguments *arguments)
{
	struct invocation *invocation = &arguments->invocation;

	for (const char *word; (word = *++argv);) {
		if (strcmp(word, "--state-dir") == 0 && argv[1]) {
			invocation->state_dir = *++argv;
		} else if (strncmp(word, "--state-dir=", strlen("--state-dir=")) == 0) {
			invocation->state_dir = strchr(word, '=') + 1;
		} else if (strcmp(word, "--user") == 0 && argv[1]) {
			invocation->user = *++argv;
		} else if (strncmp(word, "--user=", strlen("--user=")) == 0) {
			invocation->user = strchr(word, '=') + 1;
		} else if (strcmp(word, "--exit-code") == 0) {
			invocation->exit_code = true;
		} else if (strcmp(word, "--write") == 0) {
			invocation->write = true;
		} else if (strcmp(word, "--json") == 0) {
			invocation->json = true;
		} else if (strcmp(word, "--save") == 0) {
			invocation->save = true;
		} else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
			arguments->help = true;
		} else if (strcmp(word, "--version") == 0) {
			arguments->version = true;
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

/* Returns how many of the invocation's words are the command's name, or 0 if it names another. */
static size_t words_of_name(const struct command *command, const struct invocation *invocation)
{
	const char *second = strchrnul(command->name, ' ');
	size_t length = (size_t)(second - command->name);

	if (strncmp(command->name, invocation->words[0], length) != 0 ||
	    invocation->words[0][length])
		return 0;
	if (!*second)
		return 1;
	return invocation->word_count > 1 && strcmp(second + 1, invocation->words[1]) == 0 ? 2 : 0;
}

/* Logs the reason and returns NULL if the command is unknown or has the wrong arguments. */
static const struct command *command_in(const struct invocation *invocation)
{
	if (!invocation->word_count) {
		log_error("name a command: see --help");
		return NULL;
	}
	for (const struct command *each = commands; each < commands + COUNT_OF(commands); each++) {
		size_t named = words_of_name(each, invocation);

		if (!named)
			continue;
		if (each->counts & TAKES(invocation->word_count - named) &&
		    (!invocation->json || strstr(each->arguments, "--json")) &&
		    (!invocation->save || strstr(each->arguments, "--save")) &&
		    (each->run == ctl_why || each->run == ctl_role || !invocation->exit_code) &&
		    (each->run == ctl_why || (!invocation->user && !invocation->write)))
			return each;
		log_error("write it as: shardnfsctl %s %s", each->name, each->arguments);
		return NULL;
	}
	if (strcmp(invocation->words[0], "tls") == 0)
		log_error("after tls, write init, issue, revoke or list: see --help");
	else
		log_error("there is no command \"%s\": see --help", invocation->words[0]);
	return NULL;
}

/* The state directory of a daemon started without flags. Errors in the settings are only logged. */
static char *default_state_dir(void)
{
	struct settings_file file;

	settings_file_load(&file, &(struct settings){ 0 });
	for (size_t i = 0; i < file.errors.count; i++)
		log_error("%s", file.errors.items[i]);

	const char *named = file.values.state_dir;
	char *path = named ? must_strdup(named) : state_dir_default_path();

	settings_file_clear(&file);
	return path;
}

static int run(struct invocation *invocation)
{
	const struct command *command = command_in(invocation);

	if (!command)
		return EXIT_USAGE;

	char *default_dir = invocation->state_dir ? NULL : default_state_dir();

	if (default_dir)
		invocation->state_dir = default_dir;

	int status = command->run(invocation);

	free(default_dir);
	return fflush(stdout) == 0 && !ferror(stdout) ? status : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	struct arguments arguments = { 0 };

	if (argc < 1 || !read_arguments(argv, &arguments))
		return EXIT_USAGE;
	if (arguments.help)
		print_help();
	else if (arguments.version)
		puts("shardnfsctl " PACKAGE_VERSION);
	else
		return run(&arguments.invocation);
	return EXIT_SUCCESS;
}
