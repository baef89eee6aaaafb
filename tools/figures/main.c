/* figures: the benchmarks that the manual's figures come from. tools/measure runs it. */
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/figures/commands.h"
#include "tools/figures/figures.h"

/* Each has one of the three functions. */
static const struct command {
	const char *name;
	void (*with_name)(const char *group);
	void (*with_seconds)(const char *seconds);
	void (*with_word)(const char *first, const char *word);
} commands[] = {
	{ "growth", .with_name = scaling_measure },
	{ "cache", .with_name = variants_compare },
	{ "writes", .with_name = variants_compare },
	{ "counters", .with_name = variants_compare },
	{ "threads", .with_name = variants_compare },
	{ "noise", .with_name = noise_measure },
	{ "sizes", .with_name = sizes_measure },
	{ "restarts", .with_name = restarts_measure },
	{ "ganesha", .with_seconds = ganesha_compare },
	{ "versions", .with_seconds = versions_compare },
	{ "tls", .with_seconds = tls_measure },
	{ "limit", .with_word = limit_compare },
	{ "waits", .with_word = waits_compare },
	{ "kernel", .with_word = kernel_compare },
	{ "builds", .with_word = builds_compare },
};

static bool run(const struct command *command, int count, char **words)
{
	if (command->with_name && count == 0)
		command->with_name(command->name);
	else if (command->with_seconds && count <= 1)
		command->with_seconds(words[0]);
	else if (command->with_word && count <= 2)
		command->with_word(words[0], count == 2 ? words[1] : "");
	else
		return false;
	return true;
}

int main(int argc, char **argv)
{
	fail_catch_signals();
	for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++)
		if (strcmp(argv[1], commands[i].name) == 0 && run(&commands[i], argc - 2, argv + 2))
			return EXIT_SUCCESS;
	fail_usage("name one of growth, sizes, restarts, cache, writes, counters, threads and "
		   "noise, or ganesha, versions or tls [SECONDS], or limit, waits or kernel "
		   "[SECONDS [WORD]], or builds OTHER-SHARDNFSD [WORD]");
}
