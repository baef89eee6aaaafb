/* shardnfs-exportfs: the command line of nfs-utils' exportfs, for shardnfsd. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/base/log.h"
#include "tools/exportfs/changes.h"
#include "tools/exportfs/listing.h"

#define USAGE "usage: exportfs [-adfhioruvs] [host:/path]"

enum {
	FLAG_STATE_DIR = 256,
	FLAG_HELP,
	FLAG_VERSION,
};

struct flags {
	struct request request;
	const char *state_dir;
	bool all;
	bool reexport;
	bool unexport;
	bool flush;
	bool as_file;
};

static void print_help(void)
{
	puts("Usage: shardnfs-exportfs [--state-dir DIR] [FLAG...] [CLIENT:/PATH...]\n\n"
	     "With no client and path, and without -a or -r, it lists the exports.\n\n"
	     "  -a               export what the exports files have; with -u, unexport everything\n"
	     "  -r               export only what the exports files have\n"
	     "  -u               unexport\n"
	     "  -o OPTIONS       export with these options too\n"
	     "  -i               take no options from the exports files\n"
	     "  -f               forget what is known of host names and groups\n"
	     "  -s               list in the form of an exports file\n"
	     "  -v               list the options, or say what is done\n"
	     "  -d KIND          accepted, and ignored\n"
	     "  --state-dir DIR  the daemon's state directory, if not the default\n"
	     "  --help           print this, and exit\n"
	     "  --version        print the version, and exit");
}

/* Returns the exit status if there is no more to do, or else -1. A wrong call gives 1 here. */
static int read_flags(int argc, char **argv, struct flags *flags)
{
	static const struct option long_flags[] = {
		{ "state-dir", required_argument, NULL, FLAG_STATE_DIR },
		{ "debug", required_argument, NULL, 'd' },
		{ "help", no_argument, NULL, FLAG_HELP },
		{ "version", no_argument, NULL, FLAG_VERSION },
		{ 0 },
	};

	for (int flag; (flag = getopt_long(argc, argv, "ad:fhio:rsuv", long_flags, NULL)) != -1;) {
		flags->all |= flag == 'a' || flag == 'r';
		flags->reexport |= flag == 'r';
		flags->unexport |= flag == 'u';
		flags->flush |= flag == 'f';
		flags->as_file |= flag == 's';
		flags->request.ignores_files |= flag == 'i';
		flags->request.verbose |= flag == 'v';
		if (flag == 'o')
			flags->request.options = optarg;
		else if (flag == FLAG_STATE_DIR)
			flags->state_dir = optarg;
		else if (flag == FLAG_HELP)
			print_help();
		else if (flag == FLAG_VERSION)
			puts("shardnfs-exportfs " PACKAGE_VERSION);
		else if (flag == 'h' || flag == '?')
			fputs(USAGE "\n", stderr);
		if (flag == 'h' || flag == '?' || flag >= FLAG_HELP)
			return flag == '?' ? EXIT_FAILURE : EXIT_SUCCESS;
	}
	flags->request.targets = argv + optind;
	return -1;
}

static const char *contradiction_in(const struct flags *flags)
{
	if (flags->all && flags->request.targets[0])
		return "extra arguments are not permitted with -a or -r";
	if (flags->request.ignores_files && (flags->all || flags->unexport))
		return "-i not meaningful with -a, -r or -u";
	return flags->reexport && flags->unexport ? "-r and -u are incompatible" : NULL;
}

static enum server_purpose purpose_of(const struct flags *flags)
{
	if (flags->request.targets[0] || (flags->all && flags->unexport))
		return TO_CHANGE;
	if (flags->reexport)
		return TO_RESET;
	return flags->all || flags->flush ? TO_RELOAD : TO_LIST;
}

static bool act(struct server *server, const struct flags *flags)
{
	const struct request *request = &flags->request;

	if (flags->all)
		return flags->unexport
			       ? changes_unexport_all(server)
			       : changes_export_files(server, flags->reexport, request->verbose);
	if (request->targets[0])
		return (flags->unexport ? changes_unexport : changes_export)(server, request);
	if (flags->flush)
		return server_commit(server, "keep");
	if (flags->as_file)
		listing_print_as_file(server_exports(server));
	else
		listing_print(server_exports(server), request->verbose);
	return true;
}

int main(int argc, char **argv)
{
	struct flags flags = { .request.options = "" };
	int status = read_flags(argc, argv, &flags);
	struct server server;

	if (status >= 0)
		return status;
	if (contradiction_in(&flags)) {
		log_error("%s", contradiction_in(&flags));
		return EXIT_FAILURE;
	}
	log_set_level(LOG_LEVEL_WARNING);

	bool succeeded =
		server_open(&server, flags.state_dir, purpose_of(&flags)) && act(&server, &flags);

	server_close(&server);
	return succeeded && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
