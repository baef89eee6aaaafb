/* Compares our daemon, in versions 3 and 4.2, with the bare responder, for docs/performance.md. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tools/ctl/query.h"
#include "tools/figures/commands.h"
#include "tools/figures/rounds.h"
#include "tools/figures/rows.h"

enum {
	ROUNDS = 9
};

enum {
	BARE,
	OURS_3,
	OURS_4,
};

struct responder {
	struct testbed testbed;
	char *url;
};

/* It serves the directory that holds the daemon's export, so that both work on the same disk. */
static void start_responder(struct responder *responder, const struct testbed *ours,
			    const struct trial *trial)
{
	char *words[] = { "./bare-responder", ours->daemon.home, NULL };
	posix_spawn_file_actions_t actions;
	char port[sizeof("65535\n")] = "";
	int ends[2];
	pid_t child;

	if (pipe(ends) != 0)
		fail("cannot make a pipe: %s", strerror(errno));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

	int error = posix_spawn(&child, words[0], &actions, NULL, words, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (error || read(ends[0], port, sizeof(port) - 1) <= 0)
		fail("%s does not start", words[0]);
	close(ends[0]);
	port[strcspn(port, "\n")] = '\0';
	responder->url = must_format("nfs://127.0.0.1/?nfsport=%s&mountport=%s", port, port);
	responder->testbed = (struct testbed){ .url = responder->url, .server_pid = child };
	testbed_open(&responder->testbed, trial, 1);
}

static void stop_responder(struct responder *responder)
{
	pid_t child = responder->testbed.server_pid;

	testbed_close(&responder->testbed);
	kill(child, SIGTERM);
	waitpid(child, NULL, 0);
	free(responder->url);
}

static void stop_polling(const struct testbed *ours)
{
	json_t *answer =
		query_daemon(ours->state_dir, (const char *[]){ "set", "busy-poll-us", "0" }, 3);

	if (query_exit_status(answer))
		fail("cannot turn busy polling off");
	json_decref(answer);
}

static void print_row(const struct row *row, struct trial trial, bool polls)
{
	struct testbed ours = { .daemon.export_options = row->async ? "async" : NULL,
				.keeps_cache = true };
	struct responder responder;
	struct rounds rounds = { ROUNDS, .contenders = { { &responder.testbed, NFS_3 },
							 { &ours, NFS_3 },
							 { &ours, NFS_4_2 } } };

	testbed_open(&ours, &trial, 1);
	if (!polls)
		stop_polling(&ours);
	start_responder(&responder, &ours, &trial);
	rounds_measure(&rounds, trial);
	stop_responder(&responder);
	testbed_close(&ours);

	printf("| %s%s |", row->title, polls ? "" : ", no polling");
	rounds_print_rate(&rounds, BARE);
	for (size_t each = OURS_3; each <= OURS_4; each++) {
		rounds_print_rate(&rounds, each);
		rounds_print_ratio(&rounds, each, BARE);
	}
	rounds_end_row();
}

void limit_compare(const char *seconds, const char *word)
{
	uint64_t duration_ms = figures_duration_ms(seconds, "0.3");
	size_t printed = 0;

	for (const struct row *row = rows; row < rows + ROWS_COUNT; row++) {
		struct trial trial = rows_trial(row->settings);

		/* The responder syncs no directory. */
		if (!strstr(row->title, word) || strstr(row->title, "`sync`"))
			continue;
		if (!printed++)
			puts("| Work | The limit, ops/s | CPU, µs/op | 3, ops/s | CPU, µs/op | "
			     "Share | 4.2, ops/s | CPU, µs/op | Share "
			     "|\n|---|--:|--:|--:|--:|---|--:|--:|---|");
		trial.duration_ms = duration_ms;
		print_row(row, trial, true);
		if (trial.connections == 1 && trial.in_flight == 1)
			print_row(row, trial, false);
	}
	if (!printed)
		fail_usage("no row has \"%s\" in its title", word);
}
