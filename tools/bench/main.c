/*
 * shardnfs-bench: the command line. The rest is in these directories, and each of them calls only
 * those above it:
 *
 *	common/		a trial's settings, grids of them, results, and statistics
 *	workloads/	the operations to perform, and the data in the files
 *	client/		the built-in NFS client, and the one that makes system calls
 *	testbed/	the server and scratch files, and one run of a trial on them
 *	reports/	tables and charts, as text, CSV, JSON and HTML
 *	experiments/	the commands, and the order in which they run their trials
 */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/bench/common/fail.h"
#include "tools/bench/experiments/commands.h"

enum flag {
	FLAG_DIR = 256,
	FLAG_REMOUNT,
	FLAG_SCRATCH,
	FLAG_STATE_DIR,
	FLAG_SERVER_PID,
	FLAG_RUNS,
	FLAG_QUICK,
	FLAG_BUDGET,
	FLAG_YES,
	FLAG_FRESH,
	FLAG_CSV,
	FLAG_JSON,
	FLAG_HTML,
	FLAG_HELP,
	FLAG_VERSION,
	FIRST_PARAMETER,
	FLAGS = FIRST_PARAMETER - FLAG_DIR,
};

/* In the order of enum flag. */
static const struct {
	const char *name;
	const char *value;
	const char *help;
} flags[FLAGS] = {
	{ "dir", "PATH",
	  "work through that mount or directory; for compare and tune, as --scratch" },
	{ "remount", NULL, "as root: mount with the kernel's client, afresh for each measurement" },
	{ "scratch", "DIR",
	  "where the benchmark's own daemon keeps its files ($TMPDIR, or /var/tmp)" },
	{ "state-dir", "DIR", "of the shardnfsd behind the URL or the mount, for its counters" },
	{ "server-pid", "PID", "of any server on this machine, for its processor time" },
	{ "runs", "N", "of each measurement, and no more where the result is uncertain" },
	{ "quick", NULL, "the small size of compare, tune or a sweep" },
	{ "budget", "SECONDS",
	  "the time after which compare (600), tune (60) or a sweep adds no more runs" },
	{ "yes", NULL, "do not ask before a long run" },
	{ "fresh", NULL, "do not resume a run that was interrupted" },
	{ "csv", "FILE", "write every measurement there; - is standard output" },
	{ "json", "FILE", "the same, with the tables" },
	{ "html", "FILE", "write a page with the tables and charts; needs gnuplot" },
	{ "help", NULL, "print this, and exit" },
	{ "version", NULL, "print the version, and exit" },
};

static void print_help(void)
{
	puts("Usage: shardnfs-bench run [FLAG...] [nfs://HOST[:PORT]/PATH | --dir PATH]\n"
	     "       shardnfs-bench compare [--quick] [FLAG...]\n"
	     "       shardnfs-bench sweep [NAME] [FLAG...] [nfs://HOST[:PORT]/PATH | --dir PATH]\n"
	     "       shardnfs-bench tune [FLAG...]\n\n"
	     "With no URL and no directory, it starts a shardnfsd of its own. The sweeps vary:\n");
	sweep_print_list();
	putchar('\n');
	for (size_t i = 0; i < FLAGS; i++)
		printf("  --%s%s%s\n        %s\n", flags[i].name, flags[i].value ? " " : "",
		       flags[i].value ? flags[i].value : "", flags[i].help);
	puts("\nSettings, with their defaults. A sweep takes lists, as in --threads 1,4,16.\n");
	for (const struct parameter *each = parameters; each < parameters + PARAMETERS; each++)
		printf("  --%s %s%s%s\n        %s (%s)\n", each->name,
		       each->type == CHOICE ? ""
		       : each->type == SIZE ? "SIZE"
					    : "N",
		       each->words && each->type != CHOICE ? "|" : "",
		       each->words ? each->words : "", each->help, each->initial);
}

static uint64_t read_own(const char *name, enum parameter_type type, uint64_t min, uint64_t max)
{
	return parameter_read(&(struct parameter){ name, .type = type, .min = min, .max = max },
			      optarg);
}

static void take_flag(struct job *job, int code)
{
	const char **texts[FIRST_PARAMETER] = {
		[FLAG_DIR] = &job->testbed.dir,
		[FLAG_SCRATCH] = &job->testbed.scratch,
		[FLAG_STATE_DIR] = &job->testbed.state_dir,
		[FLAG_CSV] = &job->report.paths[AS_CSV],
		[FLAG_JSON] = &job->report.paths[AS_JSON],
		[FLAG_HTML] = &job->report.paths[AS_HTML],
	};

	if (code >= FIRST_PARAMETER && strchr(optarg, ' '))
		fail_usage("--%s takes values with commas between them, and no blanks",
			   parameters[code - FIRST_PARAMETER].name);
	else if (code >= FIRST_PARAMETER)
		job->grid.values[code - FIRST_PARAMETER] = optarg;
	else if (texts[code])
		*texts[code] = optarg;
	else if (code == FLAG_SERVER_PID)
		job->testbed.server_pid = (pid_t)read_own("server-pid", NUMBER, 1, INT32_MAX);
	else if (code == FLAG_RUNS)
		job->schedule.runs = (unsigned)read_own("runs", NUMBER, 1, 1000);
	else if (code == FLAG_BUDGET)
		job->schedule.budget = (double)read_own("budget", DECIMAL, 1000, 86400000) / 1000;
	job->remount |= code == FLAG_REMOUNT;
	job->schedule.quick |= code == FLAG_QUICK;
	job->schedule.yes |= code == FLAG_YES;
	job->schedule.fresh |= code == FLAG_FRESH;
}

/* Returns false after --help or --version. */
static bool read_flags(struct job *job, int argc, char **argv)
{
	struct option options[FLAGS + PARAMETERS + 1] = { 0 };

	for (int i = 0; i < FLAGS; i++)
		options[i] = (struct option){ flags[i].name,
					      flags[i].value ? required_argument : no_argument,
					      NULL, FLAG_DIR + i };
	for (int i = 0; i < PARAMETERS; i++)
		options[FLAGS + i] = (struct option){ parameters[i].name, required_argument, NULL,
						      FIRST_PARAMETER + i };
	for (int code; (code = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
		if (code == ':' || code == '?')
			fail_usage(code == ':' ? "%s needs a value: see --help"
					       : "there is no flag %s: see --help",
				   argv[optind - 1]);
		if (code == FLAG_HELP || code == 'h')
			print_help();
		else if (code == FLAG_VERSION)
			puts("shardnfs-bench " PACKAGE_VERSION);
		else
			take_flag(job, code);
		if (code == FLAG_HELP || code == 'h' || code == FLAG_VERSION)
			return false;
	}
	return true;
}

static const struct command {
	const char *name;
	void (*run)(struct job *job);
	bool needs_own_daemon;
} commands[] = {
	{ "run", run_command, false },
	{ "compare", compare_command, true },
	{ "sweep", sweep_command, false },
	{ "tune", tune_command, true },
};

static const struct command *read_words(struct job *job, char **words)
{
	const struct command *command = commands;
	struct testbed *testbed = &job->testbed;

	if (!*words)
		fail_usage("name a command: see --help");
	while (strcmp(command->name, *words) != 0)
		if (++command == commands + COUNT_OF(commands))
			fail_usage("there is no command \"%s\": see --help", *words);
	while (*++words) {
		if (command->run == sweep_command && !job->sweep && !strchr(*words, '/'))
			job->sweep = *words;
		else if (!command->needs_own_daemon && !testbed->url && !testbed->dir)
			testbed->url = *words;
		else
			fail_usage("\"%s\" is one word too many%s", *words,
				   command->needs_own_daemon ? ": this starts a daemon of its own, "
							       "on the disk of --scratch"
							     : "");
	}
	if (command->needs_own_daemon && testbed->dir) {
		testbed->scratch = testbed->dir;
		testbed->dir = NULL;
	}
	return command;
}

int main(int argc, char **argv)
{
	char **typed = memcpy(must_calloc((size_t)argc + 1, sizeof(*argv)), argv,
			      (size_t)argc * sizeof(*argv));
	struct job job = { 0 };

	if (argc > 0 && read_flags(&job, argc, argv)) {
		const struct command *command = read_words(&job, argv + optind);
		const char *target = job.testbed.url ? job.testbed.url : job.testbed.dir;

		job.report.has_daemon = !target;
		report_begin(&job.report, typed, target ? target : "a shardnfsd of its own");
		rpc_socket_raise_file_limit();
		fail_catch_signals();
		command->run(&job);
		/* First, so that a server that has gone by now costs no result. */
		report_end(&job.report);
		testbed_close(&job.testbed);
	}
	free(typed);
	return EXIT_SUCCESS;
}
