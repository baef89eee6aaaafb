/* How long `shardnfsctl restart` keeps a client waiting, for docs/restarts.md. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "server/base/clock.h"
#include "tools/bench/testbed/measure.h"
#include "tools/ctl/query.h"
#include "tools/ctl/snapshot.h"
#include "tools/figures/commands.h"
#include "tools/figures/open_files.h"

enum {
	ROUNDS = 15
};

struct restarter {
	const char *state_dir;
	int status;
	atomic_bool is_done;
};

static void *restart(void *argument)
{
	struct restarter *restarter = argument;
	json_t *answer = query_daemon(restarter->state_dir, (const char *[]){ "restart" }, 1);

	restarter->status = query_exit_status(answer);
	json_decref(answer);
	restarter->is_done = true;
	return NULL;
}

/* The client makes one call after another, on its old session, and reconnects as it has to. */
static double longest_call_ms(struct open_files *held)
{
	struct restarter restarter = { .state_dir = held->testbed.state_dir };
	struct builtin *client = held->client;
	uint64_t longest = 0;
	pthread_t thread;

	if (pthread_create(&thread, NULL, restart, &restarter) != 0)
		fail("cannot start a thread");
	for (bool is_last = false; !is_last;) {
		uint64_t start = clock_now();

		is_last = restarter.is_done;
		calls_make(client, client->connections,
			   (struct request){ REQUEST_GETATTR, &client->directory, .name = NULL },
			   &(struct response){ 0 });

		uint64_t took = clock_now() - start;

		longest = took > longest ? took : longest;
	}
	pthread_join(thread, NULL);
	if (restarter.status)
		fail("the restart has failed");
	return (double)longest / NS_PER_MS;
}

static void print_row(struct open_files *held)
{
	double stalls[ROUNDS];
	double longest = 0;

	for (unsigned round = 0; round < ROUNDS; round++) {
		stalls[round] = longest_call_ms(held);
		longest = stalls[round] > longest ? stalls[round] : longest;
	}

	json_t *stats = measure_counters(&held->testbed);

	printf("| %.0f | %.0f | %.0f | %.0f |\n",
	       snapshot_number(stats, "nfs4.resources.opens.used"),
	       snapshot_number(stats, "nfs4.descriptors"),
	       statistics_quartiles(stalls, ROUNDS).median, longest);
	json_decref(stats);
}

void restarts_measure(const char *group)
{
	struct open_files held;

	(void)group;
	puts("| Open files | With a descriptor | Stall, median in ms | Longest "
	     "|\n|--:|--:|--:|--:|");
	open_files_mount(&held);
	print_row(&held);
	open_files_open(&held);
	print_row(&held);
	open_files_close(&held);
}
