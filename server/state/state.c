/* The state's start and end, and the thread that does its periodic work. */
#include <sodium.h>
#include <stdlib.h>

#include "server/base/clock.h"
#include "server/base/disk_task.h"
#include "server/base/memory.h"
#include "server/base/wait.h"
#include "server/state/clients.h"
#include "server/state/grace.h"
#include "server/state/internal.h"
#include "server/state/monitored_hosts.h"

/* Linux tells nobody when a local program gives up a lock, so waiters have to poll. */
#define POLL_PERIOD (100 * NS_PER_MS)
#define IDLE_PERIOD NS_PER_SECOND

struct state *state_new(const struct state_config *config)
{
	struct state *state = must_calloc(1, sizeof(*state));

	state->config = *config;
	state->clients.config = &state->config;
	pthread_mutex_init(&state->lock, NULL);
	pthread_mutex_init(&state->clients.lock, NULL);
	pthread_cond_init(&state->wake_thread, NULL);

	/* Tickets start at random, so that a late answer to an earlier daemon matches no waiter. */
	randombytes_buf(&state->last_ticket, sizeof(state->last_ticket));
	if (!config->state_dir || monitored_hosts_load(&state->clients))
		return state;
	free(state);
	return NULL;
}

/* If a disk hangs, this is left behind with that file locked, which later rounds then skip. */
static void poll_waiters(struct disk_task *task, void *state)
{
	(void)task;
	file_table_each_awaited(state, waiters_poll);
}

static void *run(void *argument)
{
	struct state *state = argument;

	pthread_setname_np(pthread_self(), "locks");
	pthread_mutex_lock(&state->lock);
	while (state->running) {
		pthread_mutex_unlock(&state->lock);
		if (state->waiter_count)
			disk_task_run(poll_waiters, state, NULL);
		grace_tick(&state->clients);
		clients_expire(&state->clients);
		pthread_mutex_lock(&state->lock);
		if (state->running)
			wait_at_most(&state->wake_thread, &state->lock,
				     state->waiter_count ? POLL_PERIOD : IDLE_PERIOD);
	}
	pthread_mutex_unlock(&state->lock);
	return NULL;
}

bool state_start(struct state *state)
{
	if (!state->config.state_dir)
		return true;
	grace_begin(&state->clients);
	state->running = true;
	if (pthread_create(&state->thread, NULL, run, state) == 0)
		return true;
	state->running = false;
	return false;
}

void state_stop(struct state *state)
{
	if (!state || !state->running)
		return;
	pthread_mutex_lock(&state->lock);
	state->running = false;
	pthread_cond_signal(&state->wake_thread);
	pthread_mutex_unlock(&state->lock);
	pthread_join(state->thread, NULL);
	disk_tasks_await();
}

static void drop_all(struct state *state, struct held_file *file, void *unused)
{
	(void)unused;
	for (struct holder *holder = LIST_FIRST(&file->holders), *next; holder; holder = next) {
		next = LIST_NEXT(holder, neighbours);
		waiters_drop_with_holder(state, file, holder);
	}
}

void state_free(struct state *state)
{
	if (!state)
		return;
	clients_close(&state->clients);
	file_table_each(state, NULL, drop_all, NULL);
	client_table_forget(&state->clients, true);
	free(state);
}

uint32_t state_nsm_number(const struct state *state)
{
	return state->clients.nsm_number;
}

bool state_await_reclaim(struct state *state, const struct state_client_id *client)
{
	return grace_may_reclaim(&state->clients, client, true);
}

void state_restart_acknowledged(struct state *state, uint64_t ticket)
{
	grace_notice_answered(&state->clients, ticket);
}
