/* The state's start and end, and the thread that does its periodic work. */
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/disk_task.h"
#include "server/base/fence.h"
#include "server/base/memory.h"
#include "server/base/wait.h"
#include "server/state/clients.h"
#include "server/state/grace.h"
#include "server/state/monitored_hosts.h"
#include "server/state/saved.h"

/* Linux tells nobody when a local program gives up a lock, so waiters have to poll. */
#define POLL_PERIOD (100 * NS_PER_MS)
#define IDLE_PERIOD NS_PER_SECOND

static void free_memory(struct state *state)
{
	struct lease_table *table = &state->leases;
	struct hash_table *tables[] = {
		&table->by_number,        &table->addresses, &table->owners,
		&table->owners_by_close,  &state->files,     &state->holdings,
		&state->holdings_by_owner
	};

	client_table_forget(&state->clients, true);
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		hash_clear(tables[i]);
	if (table->records.marks.fd >= 0)
		close(table->records.marks.fd);
	grace_files_free(&state->grace_files);
	free(table->records.earlier.records);
	free(state->change_values.sets);
	free(state);
}

static bool load(struct state *state)
{
	const struct state_config *config = &state->config;

	if (config->leases.seconds)
		state->change_values.sets = must_calloc(CHANGE_SETS, sizeof(struct change_set));
	return (!config->grace_seconds || monitored_hosts_load(&state->clients)) &&
	       lease_grace_load(state) &&
	       (!config->leases.seconds || change_clock_load(&state->change_values, config));
}

/* Its mutexes and conditions are ready to use, as they are all zeros. */
struct state *state_new(const struct state_config *config)
{
	struct state *state = MUST_NEW_ALIGNED(struct state);

	state->config = *config;
	state->clients.config = &state->config;
	state->leases.records.marks.fd = -1;

	/* Tickets start at random, so that a late answer to an earlier daemon matches no waiter. */
	randombytes_buf(&state->last_ticket, sizeof(state->last_ticket));
	randombytes_buf(state->leases.number_key, sizeof(state->leases.number_key));
	if (!load(state)) {
		free_memory(state);
		return NULL;
	}
	grace_files_load(state);
	restore_run(state);
	return state;
}

/* An eviction changes the list of waiters, so the search starts again after each. */
static void poll_file(struct state *state, struct held_file *file, void *unused)
{
	const struct waiter *waiter = TAILQ_FIRST(&file->waiters);

	while (waiter) {
		struct fsal_lock lock = waiter->lock;
		bool may_evict = !waiter->granted && !waiter->blocker.client &&
				 !(waiter->holder->leased &&
				   lease_has_lapsed(waiter->holder->leased->lease));

		waiter = may_evict && holdings_evict_blockers(file, waiter->holder, &lock)
				 ? TAILQ_FIRST(&file->waiters)
				 : TAILQ_NEXT(waiter, in_file);
	}
	waiters_poll(state, file, unused);
}

/* If a disk hangs, this is left behind with that file locked, which later rounds then skip. */
static void poll_waiters(struct disk_task *task, void *state)
{
	(void)task;
	file_table_each_awaited(state, poll_file);
}

static void tick_leases(struct state *state)
{
	lease_grace_tick(state);
	reaper_tick(state);
	leases_save_lapses(state);
	records_update(state, false);
	change_clock_store(&state->change_values, &state->config, false);
}

/* A grace period that is cut off goes on after the restart, and so does one that is never offered.
 */
static void save_grace(struct state *state)
{
	bool locks_are_whole = state->config.grace_seconds && !state->clients.grace_end;
	bool leases_are_whole = state->config.leases.seconds && !leases_in_grace(state);

	/* A write that changes nothing would still keep the state directory's disk awake. */
	if (locks_are_whole != state->skips_lock_grace)
		run_set_word(state, RUN_LOCKS_ARE_WHOLE, locks_are_whole);
	if (leases_are_whole != state->skips_lease_grace)
		run_set_word(state, RUN_LEASES_ARE_WHOLE, leases_are_whole);
	state->skips_lock_grace = locks_are_whole;
	state->skips_lease_grace = leases_are_whole;
}

/* Clients cannot reclaim while the fence is closed, so that time does not count. */
static void make_up_for_pauses(struct state *state, uint64_t *counted)
{
	fence_await();

	uint64_t paused = fence_paused_ns();

	if (paused != *counted) {
		grace_prolong(&state->clients, paused - *counted);
		lease_grace_prolong(state, paused - *counted);
	}
	*counted = paused;
}

static void *run(void *argument)
{
	struct state *state = argument;
	uint64_t paused = fence_paused_ns();

	pthread_setname_np(pthread_self(), "locks");
	pthread_mutex_lock(&state->lock);
	while (state->running) {
		state->has_work = false;
		pthread_mutex_unlock(&state->lock);
		if (state->is_reattaching)
			reattach_files(state);
		if (state->waiter_count)
			disk_task_run(poll_waiters, state, NULL);
		make_up_for_pauses(state, &paused);
		grace_tick(&state->clients);
		clients_expire(&state->clients);
		if (state->config.leases.seconds)
			tick_leases(state);
		save_grace(state);
		grace_files_tick(state);
		pthread_mutex_lock(&state->lock);
		if (state->running && !state->has_work)
			wait_at_most(&state->wake_thread, &state->lock,
				     state->waiter_count || state->is_reattaching ? POLL_PERIOD
										  : IDLE_PERIOD);
	}
	pthread_mutex_unlock(&state->lock);
	return NULL;
}

bool state_start(struct state *state)
{
	grace_begin(&state->clients);
	lease_grace_begin(state);
	save_grace(state);
	grace_files_start(state);
	reattach_files(state);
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

static bool is_any(const struct lease *lease, const void *unused)
{
	(void)lease;
	(void)unused;
	return true;
}

static void close_leases(struct state *state)
{
	struct lease **leases = leases_gather(state, is_any, NULL);

	records_update(state, true);
	change_clock_store(&state->change_values, &state->config, true);
	for (struct lease **each = leases; *each; each++) {
		reaper_free_lease(*each);
		lease_release(*each);
	}
	free(leases);
}

void state_free(struct state *state)
{
	if (!state)
		return;
	clients_close(&state->clients);
	file_table_each(state, NULL, drop_all, NULL);
	if (state->config.leases.seconds)
		close_leases(state);
	free_memory(state);
}

uint32_t state_nsm_number(const struct state *state)
{
	return state->clients.nsm_number;
}

bool state_await_reclaim(struct state *state, const struct state_client_id *client)
{
	return grace_may_reclaim(&state->clients, client, true);
}

void state_hear_from(struct state *state, const struct state_client_id *client)
{
	grace_hear_from(&state->clients, client);
}

void state_begin_reclaim(struct state *state)
{
	state->clients.running_reclaims++;
}

void state_end_reclaim(struct state *state, bool is_datagram)
{
	grace_expect_reclaim(&state->clients, is_datagram);
	state->clients.running_reclaims--;
}

void state_restart_acknowledged(struct state *state, uint64_t ticket)
{
	grace_notice_answered(&state->clients, ticket);
}
