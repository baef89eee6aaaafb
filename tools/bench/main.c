/* drc-bench: the figures of docs/drc.md and docs/tuning.md. `make bench` runs it; it is not
 * installed. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "tools/bench/benchmarks.h"

void give_up(const char *what)
{
	log_error("%s: %s", what, strerror(errno));
	exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "cache") == 0) {
		bench_cache();
	} else if (argc == 4 && strcmp(argv[1], "writes") == 0) {
		bench_writes(argv[2], argv[3]);
	} else if (argc == 4 && strcmp(argv[1], "counters") == 0) {
		bench_counters(argv[2], argv[3]);
	} else if (argc == 4 && strcmp(argv[1], "threads") == 0) {
		bench_threads(argv[2], argv[3]);
	} else {
		fputs("Usage: drc-bench cache\n"
		      "       drc-bench writes|counters|threads BUILD-FOLDER SCRATCH-FOLDER\n",
		      stderr);
		return 2;
	}
	return EXIT_SUCCESS;
}
