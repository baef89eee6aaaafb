/* What happens with many connections, many names, and a neighbour that is slow or greedy. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tools/bench/client.h"
#include "tools/ctl/ask.h"
#include "tools/ctl/figures.h"
#include "tools/figures/figures.h"

#define SMALL_CALLS "workload=getattr files=shared in-flight=1 seconds=0.5"

enum {
	ROUNDS = 9,
	LOOK_US = 10000,
};

static void print_spread(const char *title, const double rounds[ROUNDS])
{
	struct spread spread = spread_of(rounds, ROUNDS);

	printf("| %s | %.2f (%.2f to %.2f) |\n", title, spread.median, spread.lower, spread.upper);
	fflush(stdout);
}

static void compare(const char *title, const char *over, const char *under, const char *both)
{
	struct trial trials[] = { trial_from(over, both), trial_from(under, both) };
	struct testbed beds[2] = { 0 };
	double ratios[ROUNDS];

	for (size_t i = 0; i < 2; i++)
		testbed_open(&beds[i], &trials[i], 1);
	for (size_t round = 0; round < ROUNDS; round++)
		ratios[round] = testbed_measure(&beds[0], &trials[0]).figures[OPS_PER_SECOND] /
				testbed_measure(&beds[1], &trials[1]).figures[OPS_PER_SECOND];
	for (size_t i = 0; i < 2; i++)
		testbed_close(&beds[i]);
	print_spread(title, ratios);
}

static void await_figure(const struct testbed *bed, const char *path, double least)
{
	for (double figure = 0; figure < least; usleep(LOOK_US)) {
		json_t *stats = ask_for_stats(bed->state_dir);

		check_interrupt();
		figure = figure_of(stats, path);
		json_decref(stats);
	}
}

static void weigh_connections(void)
{
	struct trial trial = trial_from("connections=3000", SMALL_CALLS);
	struct testbed bed = { 0 };
	char why[REASON_SIZE];

	testbed_open(&bed, &trial, 1);

	double before = resident_mib(&bed);
	struct client *client = builtin_client.mount(&bed.site, &trial, why);

	if (!client)
		fail("%s", why);
	await_figure(&bed, "tcp.connections", (double)trial.connections);
	printf("| An idle connection, in KiB of the daemon's memory | %.2f |\n",
	       (resident_mib(&bed) - before) * 1024 / (double)trial.connections);
	client->operations->unmount(client);
	testbed_close(&bed);
}

/* It goes on until it is interrupted. */
static pid_t start_neighbour(const struct testbed *bed, char *size, char *in_flight)
{
	char *url =
		must_format("nfs://127.0.0.1:%u%s", bed->site.server.port, bed->site.export_path);
	char *words[] = { "./shardnfs-bench",
			  "run",
			  "--workload=rewrite",
			  "--seconds=60",
			  size,
			  in_flight,
			  url,
			  NULL };
	posix_spawn_file_actions_t silenced;
	pid_t pid;

	posix_spawn_file_actions_init(&silenced);
	posix_spawn_file_actions_addopen(&silenced, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	if (posix_spawn(&pid, words[0], &silenced, NULL, words, environ) != 0)
		fail("cannot start %s", words[0]);
	posix_spawn_file_actions_destroy(&silenced);
	free(url);
	await_figure(bed, "procedures.nfs3.write.calls", 200);
	return pid;
}

static void call_beside(const char *title, struct testbed *bed, const char *settings, char *size)
{
	struct trial trial = trial_from(settings, SMALL_CALLS);
	double p99_ms[ROUNDS];

	testbed_open(bed, &trial, 1);

	pid_t neighbour = start_neighbour(bed, size, "--in-flight=32");

	for (size_t round = 0; round < ROUNDS; round++)
		p99_ms[round] = testbed_measure(bed, &trial).figures[P99_US] / 1000;
	if (waitpid(neighbour, NULL, WNOHANG) != 0)
		fail("the neighbour did not keep writing");
	kill(neighbour, SIGINT);
	waitpid(neighbour, NULL, 0);
	testbed_close(bed);
	print_spread(title, p99_ms);
}

void watch_growth(const char *group)
{
	(void)group;
	allow_many_connections();
	puts("| Measure | Result |\n|---|---|");
	compare("GETATTRs a second with 1,000 connections, over those with 16", "connections=1000",
		"connections=16", SMALL_CALLS);
	weigh_connections();
	compare("The time to list 1,000,000 names, over that for 100,000", "names=100000",
		"names=1000000", "workload=listing in-flight=1 seconds=0.001");
	call_beside("GETATTR's p99 in ms, with every worker blocked on a disk",
		    &(struct testbed){ .daemon.preload = "./slow-disk.so", .keeps_cache = true },
		    "threads=4", "--size=8K");
	call_beside("GETATTR's p99 in ms, beside a stream of 1 MiB WRITEs",
		    &(struct testbed){ .keeps_cache = true }, "", "--size=1M");
	call_beside("An 8 KiB WRITE's p99 in ms, beside that stream",
		    &(struct testbed){ .keeps_cache = true }, "workload=random-write", "--size=1M");
}
