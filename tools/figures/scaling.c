/* How the daemon scales to many connections and names, and how one client's writes slow another. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tools/bench/client/client.h"
#include "tools/ctl/query.h"
#include "tools/ctl/snapshot.h"
#include "tools/figures/commands.h"
#include "tools/figures/figures.h"

#define SMALL_CALLS "workload=getattr files=shared in-flight=1 seconds=0.5"

enum {
	ROUNDS = 9,
	POLL_US = 10000,
};

static void compare(const char *title, const char *over, const char *under, const char *both)
{
	struct trial trials[] = { figures_trial(over, both), figures_trial(under, both) };
	struct testbed testbeds[2] = { 0 };
	double ratios[ROUNDS];

	for (size_t i = 0; i < 2; i++)
		testbed_open(&testbeds[i], &trials[i], 1);
	for (size_t round = 0; round < ROUNDS; round++)
		ratios[round] = testbed_measure(&testbeds[0], &trials[0]).metrics[OPS_PER_SECOND] /
				testbed_measure(&testbeds[1], &trials[1]).metrics[OPS_PER_SECOND];
	for (size_t i = 0; i < 2; i++)
		testbed_close(&testbeds[i]);
	figures_print_quartiles(title, ratios, ROUNDS);
}

static void await_counter(const struct testbed *testbed, const char *path, double min)
{
	for (double value = 0; value < min; usleep(POLL_US)) {
		json_t *stats = query_stats(testbed->state_dir);

		fail_if_interrupted();
		value = snapshot_number(stats, path);
		json_decref(stats);
	}
}

static void measure_connection_memory(void)
{
	struct trial trial = figures_trial("connections=3000", SMALL_CALLS);
	struct testbed testbed = { 0 };
	char why[REASON_SIZE];

	testbed_open(&testbed, &trial, 1);

	double before = figures_resident_mib(&testbed);
	struct client *client = builtin_client.mount(&testbed.target, &trial, why);

	if (!client)
		fail("%s", why);
	await_counter(&testbed, "tcp.connections", (double)trial.connections);
	printf("| An idle connection, in KiB of the daemon's memory | %.2f |\n",
	       (figures_resident_mib(&testbed) - before) * 1024 / (double)trial.connections);
	client->operations->unmount(client);
	testbed_close(&testbed);
}

/* Starts a second client, which writes until it is interrupted. */
static pid_t start_writer(const struct testbed *testbed, char *size, char *in_flight)
{
	char *url = must_format("nfs://127.0.0.1:%u%s", testbed->target.server.port,
				testbed->target.export_path);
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
	await_counter(testbed, "procedures.nfs3.write.calls", 200);
	return pid;
}

static void measure_latency_under_load(const char *title, struct testbed *testbed,
				       const char *settings, char *size)
{
	struct trial trial = figures_trial(settings, SMALL_CALLS);
	double p99_ms[ROUNDS];

	testbed_open(testbed, &trial, 1);

	pid_t writer = start_writer(testbed, size, "--in-flight=32");

	for (size_t round = 0; round < ROUNDS; round++)
		p99_ms[round] = testbed_measure(testbed, &trial).metrics[P99_US] / 1000;
	if (waitpid(writer, NULL, WNOHANG) != 0)
		fail("the second client did not keep writing");
	kill(writer, SIGINT);
	waitpid(writer, NULL, 0);
	testbed_close(testbed);
	figures_print_quartiles(title, p99_ms, ROUNDS);
}

void scaling_measure(const char *group)
{
	(void)group;
	rpc_socket_raise_file_limit();
	puts("| Measure | Result |\n|---|---|");
	compare("GETATTRs a second with 1,000 connections, over those with 16", "connections=1000",
		"connections=16", SMALL_CALLS);
	measure_connection_memory();
	compare("The time to list 1,000,000 names, over that for 100,000", "names=100000",
		"names=1000000", "workload=listing in-flight=1 seconds=0.001");
	measure_latency_under_load(
		"GETATTR's p99 in ms, with every worker blocked on a disk",
		&(struct testbed){ .daemon.preload = "./slow-disk.so", .keeps_cache = true },
		"threads=4", "--size=8K");
	measure_latency_under_load("GETATTR's p99 in ms, beside a stream of 1 MiB WRITEs",
				   &(struct testbed){ .keeps_cache = true }, "", "--size=1M");
	measure_latency_under_load("An 8 KiB WRITE's p99 in ms, beside that stream",
				   &(struct testbed){ .keeps_cache = true },
				   "workload=random-write", "--size=1M");
}
