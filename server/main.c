/* shardnfsd: the order of starting, the signals, and the order of stopping. */
#include <event2/thread.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "server/admin/control.h"
#include "server/admin/metrics.h"
#include "server/admin/watchers.h"
#include "server/base/clock.h"
#include "server/base/disks.h"
#include "server/base/handover.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/timeval.h"

struct main_loop {
	struct daemon *daemon;
	struct event_base *base;
	struct control *control;
	struct metrics *metrics;
	sigset_t handled;
	bool is_told_to_stop;
};

/* Runs before any thread starts, so that all inherit the mask and only the signalfd gets these. */
static sigset_t block_signals(void)
{
	sigset_t handled;

	sigemptyset(&handled);
	sigaddset(&handled, SIGTERM);
	sigaddset(&handled, SIGINT);
	sigaddset(&handled, SIGHUP);
	sigaddset(&handled, SIGIO); /* a local program wants a file that is delegated */
	pthread_sigmask(SIG_BLOCK, &handled, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return handled;
}

static void end_loop(struct main_loop *loop)
{
	loop->is_told_to_stop = true;
	event_base_loopbreak(loop->base);
}

static void on_signal(evutil_socket_t fd, short events, void *argument)
{
	struct main_loop *loop = argument;
	struct signalfd_siginfo received;

	(void)events;
	if (read(fd, &received, sizeof(received)) != sizeof(received))
		return;
	if (received.ssi_signo == SIGHUP)
		control_reload(loop->control);
	else if (received.ssi_signo != SIGIO)
		end_loop(loop);
	else if (loop->daemon->state)
		state_wake(loop->daemon->state);
}

static void on_tick(evutil_socket_t unused, short events, void *argument)
{
	struct daemon *daemon = argument;

	(void)unused;
	(void)events;
	daemon_tick_cache(daemon);
	daemon_tick_allocator();
	pool_check_stalls(daemon->pool);
	disks_log_changes();
	watchers_end_abandoned();
	handover_tick();
}

/* Returns the connection that has asked for a handover, or -1. A restart does not return. */
static int run_loop(struct main_loop *loop, const char *status)
{
	int signal_fd = signalfd(-1, &loop->handled, SFD_NONBLOCK | SFD_CLOEXEC);
	struct event *signals =
		must(event_new(loop->base, signal_fd, EV_READ | EV_PERSIST, on_signal, loop));

	event_add(signals, NULL);
	daemon_notify_systemd(status);
	control_answer_restart();
	handover_tick();
	event_base_dispatch(loop->base);
	event_free(signals);
	close(signal_fd);

	int asker = loop->is_told_to_stop ? -1 : control_restart_asker(loop->control);

	if (asker >= 0 && !loop->daemon->failover.is_handing_over)
		daemon_restart(loop->daemon, asker);
	return asker < 0 ? -1 : fcntl(asker, F_DUPFD_CLOEXEC, 0);
}

static int serve_until_stopped(struct main_loop *loop)
{
	const struct timeval second = timeval_for_library(1000);
	struct event *tick = must(event_new(loop->base, -1, EV_PERSIST, on_tick, loop->daemon));

	event_add(tick, &second);
	announce_ready(loop->daemon);

	int asker = run_loop(loop,
			     loop->daemon->settings.standby ? "READY=1\nSTATUS=active" : "READY=1");

	if (asker < 0)
		daemon_notify_systemd("STOPPING=1");
	event_free(tick);
	log_info("%s, once the running calls have finished",
		 asker < 0 ? "stopping" : "handing over");
	return asker;
}

static bool start_threads(struct daemon *daemon)
{
	unsigned threads = (unsigned)daemon->settings.threads;

	daemon_restore_state(daemon);
	daemon->state_disk = disk_space_start(daemon->state_dir.fd);
	if (daemon->state_disk && daemon_watch_keys(daemon) && pool_resize(daemon->pool, threads) &&
	    state_start(daemon->state)) {
		net_settle(daemon->net, &daemon->service);
		store_end_restoring(daemon->store);

		/*
		 * The loops take their threads from the pool, and the second resize replaces those.
		 */
		if (net_start(daemon->net) && pool_resize(daemon->pool, threads))
			return true;
	}
	log_error(
		"cannot start the threads: ask for fewer with -n, or raise the limit on processes");
	return false;
}

static bool open_metrics(struct main_loop *loop)
{
	if (loop->daemon->settings.metrics)
		loop->metrics = metrics_open(loop->daemon, loop->base);
	return loop->metrics || !loop->daemon->settings.metrics;
}

static bool may_have_to_wait(const struct daemon *daemon)
{
	return daemon->settings.standby && !state_dir_is_inherited();
}

/* It changes nothing in the state directory, which the running daemon still uses. */
static void try_to_start(struct main_loop *loop, const struct loaded *loaded)
{
	struct daemon *daemon = loop->daemon;

	daemon->pool = pool_new();

	bool has_port = may_have_to_wait(daemon)
				? daemon_check_port_for_takeover(daemon)
				: daemon_open_state_dir(daemon) && daemon_open_port(daemon);

	daemon_end_trial(loaded,
			 has_port && daemon_can_read_keys(&daemon->settings) && open_metrics(loop));
}

static enum exit_status serve(struct main_loop *loop, struct loaded *loaded)
{
	struct daemon *daemon = loop->daemon;
	bool has_lock = daemon_open_state_dir(daemon);
	bool has_directory = has_lock && daemon_take_over(daemon);
	int asker = -1;

	daemon->started = clock_now();
	daemon->pool = pool_new();
	if (has_directory && daemon_open_port(daemon) && daemon_drop_privileges() &&
	    daemon_start_fence(daemon) && daemon_start_files(daemon) &&
	    daemon_start_cache(daemon) && daemon_start_operations(daemon) &&
	    daemon_start_keys(daemon) && daemon_offer_services(daemon) &&
	    daemon_install_exports(daemon, loaded))
		loop->control = control_open(daemon, loop->base);
	if (loop->control)
		daemon_catch_up_with_exportfs(daemon, loaded);

	bool started = loop->control && open_metrics(loop) && start_threads(daemon) &&
		       daemon_start_heartbeat(daemon);

	if (started)
		asker = serve_until_stopped(loop);
	else
		daemon_undo_restart(daemon);
	if (!has_lock && daemon_was_active())
		daemon_lose_state_dir(daemon);
	daemon_limit_stopping(daemon, started && asker < 0 ? EXIT_DONE : EXIT_FAILED);
	daemon_leave_to_standby(daemon);
	metrics_close(loop->metrics);
	control_close(loop->control);
	daemon_stop(daemon);
	if (asker >= 0)
		daemon_restart(daemon, asker);
	return started ? EXIT_DONE : EXIT_FAILED;
}

static void end_waiting(void *base)
{
	event_base_loopexit(base, NULL);
}

/*
 * It may wait for months, so it takes over by way of a restart, which reads the settings and the
 * exports as they then are. The lock passes on with its descriptor.
 */
static enum exit_status stand_by(struct main_loop *loop, const struct loaded *loaded)
{
	struct daemon *daemon = loop->daemon;

	daemon->started = clock_now();
	daemon->restart.known_mistakes = daemon_list_mistakes(loaded);
	loop->control = control_open(daemon, loop->base);
	if (loop->control && open_metrics(loop) &&
	    daemon_start_standby(daemon, end_waiting, loop->base)) {
		log_info("standing by until the state directory %s is free",
			 daemon->settings.state_dir);
		daemon_check_port_for_takeover(daemon);
		run_loop(loop, "READY=1\nSTATUS=standby");
	}
	control_close(loop->control);

	enum exit_status status = loop->is_told_to_stop ? EXIT_DONE : EXIT_FAILED;
	bool has_flusher_ended = side_thread_stop(&daemon->failover.flusher);

	if (!side_thread_stop(&daemon->failover.thread))
		daemon_exit_at_once(daemon->open_files, status);
	if (daemon->failover.outcome == STANDBY_HAS_LOCK && !loop->is_told_to_stop) {
		log_info("the state directory is free, so this daemon takes over");
		daemon_restart(daemon, -1);
	}
	if (!has_flusher_ended)
		daemon_exit_at_once(daemon->open_files, status);
	metrics_close(loop->metrics);
	free(daemon->restart.known_mistakes);
	return status;
}

static bool can_take_over_later(const struct daemon *daemon)
{
	char *problem = daemon_check_files_last(daemon);

	if (problem)
		log_error("%s, as a standby has to when it takes over", problem);
	free(problem);
	return !problem;
}

static enum exit_status start(struct daemon *daemon, struct loaded *loaded)
{
	struct main_loop loop = { daemon, .handled = block_signals() };
	enum standby_outcome outcome = STANDBY_HAS_LOCK;

	evthread_use_pthreads();
	loop.base = must(event_base_new());
	daemon_prepare_files(daemon);
	if (daemon_is_on_trial())
		try_to_start(&loop, loaded);
	if (may_have_to_wait(daemon))
		outcome = can_take_over_later(daemon) ? daemon_try_state_dir(daemon)
						      : STANDBY_HAS_FAILED;

	enum exit_status status = outcome == STANDBY_HAS_LOCK ? serve(&loop, loaded)
				  : outcome == STANDBY_WAITS  ? stand_by(&loop, loaded)
							      : EXIT_FAILED;

	state_dir_close(&daemon->state_dir);
	event_base_free(loop.base);
	return status;
}

static enum exit_status run(struct daemon *daemon)
{
	struct settings *settings = &daemon->settings;
	bool settings_sound = daemon_read_settings(daemon);
	struct loaded loaded;

	/* --check goes on, to report every mistake at once. */
	if (!settings_sound && !settings->check)
		return EXIT_FAILED;
	if (!settings->check)
		log_set_level((enum log_level)settings->log_level);

	enum exit_status status = daemon_load_exports(settings, &loaded);

	if (status == EXIT_DONE && settings->check) {
		status = daemon_check_only(settings, &loaded);
	} else if (status == EXIT_DONE && settings->print_unit_order) {
		daemon_print_unit_order(loaded.table);
	} else {
		export_diagnostics_log(&loaded.diagnostics);
		if (status == EXIT_DONE)
			status = start(daemon, &loaded);
	}
	daemon_clear_loaded(&loaded);
	return settings_sound ? status : EXIT_FAILED;
}

int main(int argc, char **argv)
{
	struct daemon daemon = { .reload_lock = PTHREAD_MUTEX_INITIALIZER,
				 .settings_file_lock = PTHREAD_MUTEX_INITIALIZER,
				 .settings_lock = PTHREAD_MUTEX_INITIALIZER };
	enum exit_status status = EXIT_DONE;

	daemon_init_restart(&daemon, argv);
	settings_init(&daemon.settings);
	if (!settings_flags_read(&daemon.settings, argc, argv))
		status = EXIT_MISUSED;
	else if (daemon.settings.help)
		settings_flags_print_help(stdout);
	else if (daemon.settings.version)
		puts("shardnfsd " PACKAGE_VERSION);
	else
		status = run(&daemon);
	if (status != EXIT_DONE)
		daemon_undo_restart(&daemon);
	handover_close_unclaimed(false);
	free(daemon.restart.program);
	settings_clear(&daemon.settings);
	return (int)status;
}
