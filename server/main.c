/* shardnfsd: the order of starting, the signals, and the order of stopping. */
#include <event2/thread.h>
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

static void on_signal(evutil_socket_t fd, short events, void *argument)
{
	const struct main_loop *loop = argument;
	struct signalfd_siginfo received;

	(void)events;
	if (read(fd, &received, sizeof(received)) != sizeof(received))
		return;
	if (received.ssi_signo == SIGHUP)
		control_reload(loop->control);
	else if (received.ssi_signo == SIGIO)
		state_wake(loop->daemon->state);
	else
		event_base_loopbreak(loop->base);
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

static void run_until_stopped(struct main_loop *loop, const sigset_t *handled)
{
	const struct timeval second = timeval_for_library(1000);
	int signal_fd = signalfd(-1, handled, SFD_NONBLOCK | SFD_CLOEXEC);
	struct event *signals =
		must(event_new(loop->base, signal_fd, EV_READ | EV_PERSIST, on_signal, loop));
	struct event *tick = must(event_new(loop->base, -1, EV_PERSIST, on_tick, loop->daemon));

	event_add(signals, NULL);
	event_add(tick, &second);
	announce_ready(loop->daemon);
	daemon_notify_systemd("READY=1");
	control_answer_restart();
	handover_tick();
	event_base_dispatch(loop->base);
	if (control_restart_asker(loop->control) >= 0)
		daemon_restart(loop->daemon, control_restart_asker(loop->control));
	daemon_notify_systemd("STOPPING=1");
	event_free(tick);
	event_free(signals);
	close(signal_fd);
	log_info("stopping, once the running calls have finished");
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

/* It changes nothing in the state directory, which the running daemon still uses. */
static void try_to_start(struct daemon *daemon, const struct loaded *loaded,
			 struct event_base *base)
{
	daemon_end_trial(loaded, daemon_open_state_dir(daemon) && daemon_open_port(daemon) &&
					 daemon_can_read_keys(&daemon->settings) &&
					 (!daemon->settings.metrics || metrics_open(daemon, base)));
}

static enum exit_status serve(struct daemon *daemon, struct loaded *loaded)
{
	sigset_t handled = block_signals();
	struct metrics *metrics = NULL;

	daemon->started = clock_now();
	daemon->pool = pool_new();
	evthread_use_pthreads();

	struct main_loop loop = { .daemon = daemon, .base = must(event_base_new()) };

	if (daemon_is_on_trial())
		try_to_start(daemon, loaded, loop.base);
	if (daemon_open_state_dir(daemon) && daemon_open_port(daemon) && daemon_drop_privileges() &&
	    daemon_start_files(daemon) && daemon_start_cache(daemon) &&
	    daemon_start_operations(daemon) && daemon_start_keys(daemon) &&
	    daemon_offer_services(daemon) && daemon_install_exports(daemon, loaded))
		loop.control = control_open(daemon, loop.base);
	if (loop.control)
		daemon_catch_up_with_exportfs(daemon, loaded);
	if (loop.control && daemon->settings.metrics)
		metrics = metrics_open(daemon, loop.base);

	bool started =
		loop.control && (metrics || !daemon->settings.metrics) && start_threads(daemon);

	if (started)
		run_until_stopped(&loop, &handled);
	else
		daemon_undo_restart(daemon);
	daemon_limit_stopping(daemon, started ? EXIT_DONE : EXIT_FAILED);
	metrics_close(metrics);
	control_close(loop.control);
	event_base_free(loop.base);
	daemon_stop(daemon);
	return started ? EXIT_DONE : EXIT_FAILED;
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
			status = serve(daemon, &loaded);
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
