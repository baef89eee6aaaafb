/* `drc`: how long the cache's hash chains are, and which buckets' locks are most contended. */
#include <stdlib.h>
#include <string.h>

#include "tools/ctl/commands.h"
#include "tools/ctl/interval.h"
#include "tools/ctl/query.h"
#include "tools/ctl/show.h"

#define DEFAULT_COUNT "10"
#define BAR "########################################"

static void print_chains(json_t *cache)
{
	double buckets = snapshot_number(cache, "hash_size");
	const char *lengths;
	json_t *class;

	printf("%s, %.0f buckets, %.0f entries in %s of %s\n\n%-12s %9s\n",
	       json_string_value(snapshot_find(cache, "mode")), buckets,
	       snapshot_number(cache, "entries"), show_bytes(snapshot_number(cache, "bytes")).text,
	       show_bytes(snapshot_number(cache, "max_bytes")).text, "chain length", "buckets");
	json_object_foreach (snapshot_find(cache, "chains"), lengths, class) {
		double count = snapshot_number(class, "buckets");

		if (count > 0)
			printf("%-12s %9.0f %4.0f%% %.*s\n", lengths, count, 100 * count / buckets,
			       (int)((double)strlen(BAR) * count / buckets + 0.5), BAR);
	}
	printf("%-12s %9.0f\n", "longest", snapshot_number(cache, "longest_chain"));
}

static void print_lock(const char *name, json_t *bucket)
{
	double acquisitions = snapshot_number(bucket, "lock.acquisitions");
	double contended = snapshot_number(bucket, "lock.contended");

	printf("%-12s %9.0f %13.0f %11.0f %6.2f%% %8s %8s\n", name,
	       snapshot_number(bucket, "entries"), acquisitions, contended,
	       100 * share_of(contended, acquisitions),
	       show_time(snapshot_number(bucket, "lock.wait_ns")).text,
	       show_time(snapshot_number(bucket, "lock.longest_wait_ns")).text);
}

static void print_locks(json_t *cache)
{
	const char *index;
	json_t *bucket;

	printf("\n%-12s %9s %13s %11s %7s %8s %8s\n", "bucket", "entries", "acquisitions",
	       "contended", "share", "waited", "longest");
	print_lock("all", cache);
	json_object_foreach (snapshot_find(cache, "hottest"), index, bucket) {
		print_lock(index, bucket);
	}
	if (strcmp(json_string_value(snapshot_find(cache, "mode")), "single") == 0)
		puts("\nIn this mode one lock stands in for the buckets' own, and counts under "
		     "\"all\".");
}

int ctl_drc(const struct invocation *invocation)
{
	const char *words[] = { "drc",
				invocation->word_count > 1 ? invocation->words[1] : DEFAULT_COUNT };
	json_t *answer = query_daemon(invocation->state_dir, words, 2);
	int status = query_exit_status(answer);

	if (status == EXIT_SUCCESS && invocation->json) {
		show_json(snapshot_find(answer, "stats"));
	} else if (status == EXIT_SUCCESS) {
		print_chains(snapshot_find(answer, "stats.drc"));
		print_locks(snapshot_find(answer, "stats.drc"));
	}
	json_decref(answer);
	return status;
}
