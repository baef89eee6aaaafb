/* `drc`: how long the cache's chains are, and which buckets' locks are fought over. */
#include <stdlib.h>
#include <string.h>

#include "tools/ctl/ask.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/figures.h"

#define USUAL_COUNT "10"
#define BAR "########################################"

static void print_chains(json_t *cache)
{
	double buckets = figure_of(cache, "hash_size");
	const char *lengths;
	json_t *class;

	printf("%s, %.0f buckets, %.0f entries in %s of %s\n\n%-12s %9s\n",
	       json_string_value(part_of(cache, "mode")), buckets, figure_of(cache, "entries"),
	       show_bytes(figure_of(cache, "bytes")).text,
	       show_bytes(figure_of(cache, "max_bytes")).text, "chain length", "buckets");
	json_object_foreach (part_of(cache, "chains"), lengths, class) {
		double count = figure_of(class, "buckets");

		if (count > 0)
			printf("%-12s %9.0f %4.0f%% %.*s\n", lengths, count, 100 * count / buckets,
			       (int)((double)strlen(BAR) * count / buckets + 0.5), BAR);
	}
	printf("%-12s %9.0f\n", "longest", figure_of(cache, "longest_chain"));
}

static void print_lock(const char *name, json_t *holder)
{
	double acquisitions = figure_of(holder, "lock.acquisitions");
	double contended = figure_of(holder, "lock.contended");

	printf("%-12s %9.0f %13.0f %11.0f %6.2f%% %8s %8s\n", name, figure_of(holder, "entries"),
	       acquisitions, contended, 100 * share_of(contended, acquisitions),
	       show_time(figure_of(holder, "lock.wait_ns")).text,
	       show_time(figure_of(holder, "lock.longest_wait_ns")).text);
}

static void print_locks(json_t *cache)
{
	const char *index;
	json_t *bucket;

	printf("\n%-12s %9s %13s %11s %7s %8s %8s\n", "bucket", "entries", "acquisitions",
	       "contended", "share", "waited", "longest");
	print_lock("all", cache);
	json_object_foreach (part_of(cache, "hottest"), index, bucket) {
		print_lock(index, bucket);
	}
	if (strcmp(json_string_value(part_of(cache, "mode")), "single") == 0)
		puts("\nIn this mode one lock stands in for the buckets' own, and counts under "
		     "\"all\".");
}

int run_drc(const struct invocation *invocation)
{
	const char *words[] = { "drc",
				invocation->word_count > 1 ? invocation->words[1] : USUAL_COUNT };
	json_t *answer = ask_daemon(invocation->state_dir, words, 2);
	int status = status_of_answer(answer);

	if (status == EXIT_SUCCESS && invocation->json) {
		print_json(part_of(answer, "stats"));
	} else if (status == EXIT_SUCCESS) {
		print_chains(part_of(answer, "stats.drc"));
		print_locks(part_of(answer, "stats.drc"));
	}
	json_decref(answer);
	return status;
}
