/* figures: the benchmarks that the manual's figures come from. tools/measure runs it. */
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/figures/commands.h"
#include "tools/figures/figures.h"

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(const char *group);
	} groups[] = {
		{ "ganesha", ganesha_compare },   { "growth", scaling_measure },
		{ "cache", variants_compare },    { "writes", variants_compare },
		{ "counters", variants_compare }, { "threads", variants_compare },
		{ "noise", noise_measure },       { "sizes", sizes_measure },
		{ "restarts", restarts_measure },
	};

	fail_catch_signals();
	if ((argc == 3 || argc == 4) && strcmp(argv[1], "builds") == 0) {
		builds_compare(argv[2], argc == 4 ? argv[3] : "");
		return EXIT_SUCCESS;
	}
	if ((argc == 2 || argc == 3) && strcmp(argv[1], "versions") == 0) {
		versions_compare(argv[2]);
		return EXIT_SUCCESS;
	}
	if ((argc == 2 || argc == 3) && strcmp(argv[1], "tls") == 0) {
		tls_measure(argv[2]);
		return EXIT_SUCCESS;
	}
	if (argc >= 2 && argc <= 4 && strcmp(argv[1], "limit") == 0) {
		limit_compare(argv[2], argc == 4 ? argv[3] : "");
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; argc == 2 && i < COUNT_OF(groups); i++) {
		if (strcmp(argv[1], groups[i].name) == 0) {
			groups[i].run(argv[1]);
			return EXIT_SUCCESS;
		}
	}
	fail_usage("name one of ganesha, growth, sizes, restarts, cache, writes, counters, threads "
		   "and noise, or versions or tls [SECONDS], or limit [SECONDS [WORD]], or builds "
		   "OTHER-SHARDNFSD [WORD]");
}
