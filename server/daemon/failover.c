/* The threads that the active daemon has for failover, and its role. */
#include <fcntl.h>
#include <unistd.h>

#include "server/base/fence.h"
#include "server/daemon/connections.h"
#include "server/daemon/daemon.h"

#define RESET_PERIOD (100 * NS_PER_MS)

#define FLUSH_FILE "journal-flush"
#define FLUSHING_TIME (10 * NS_PER_SECOND)
#define FLUSH_PERIOD (20 * NS_PER_MS)

/*
 * The first use of each file that the last machine wrote waits until Ceph's metadata server has
 * written its journal, which by itself it does every 5 seconds. Any fsync makes it do so now.
 */
static void *flush_journal(void *argument)
{
	struct daemon *daemon = argument;
	uint64_t end = clock_now() + FLUSHING_TIME;

	pthread_setname_np(pthread_self(), "flusher");

	int fd = state_dir_open_to_write(&daemon->state_dir, FLUSH_FILE, O_WRONLY);

	if (fd < 0)
		return NULL;
	state_dir_remove(&daemon->state_dir, FLUSH_FILE);
	while (clock_now() < end && pwrite(fd, "\n", 1, 0) == 1 && fsync(fd) == 0 &&
	       side_thread_pause(&daemon->failover.flusher, FLUSH_PERIOD))
		continue;
	close(fd);
	return NULL;
}

bool daemon_start_flusher(struct daemon *daemon)
{
	return side_thread_start(&daemon->failover.flusher, flush_journal, daemon);
}

static void *run_as_active(void *argument)
{
	struct daemon *daemon = argument;
	struct failover *failover = &daemon->failover;
	struct connections *connections =
		connections_load(&daemon->state_dir, failover->follows_failure);
	uint64_t next_beat = 0;

	pthread_setname_np(pthread_self(), "heartbeat");
	for (uint64_t pause = 0; side_thread_pause(&failover->thread, pause);) {
		pause = connections_reset_former(connections, daemon->net) ? RESET_PERIOD
									   : HEARTBEAT_PERIOD;
		if (clock_now() < next_beat)
			continue;
		next_beat = clock_now() + HEARTBEAT_PERIOD - RESET_PERIOD;
		fence_await();
		heartbeat_beat(&failover->heartbeat, daemon->state_dir.fd);
		if (side_thread_pause(&failover->thread, 0))
			connections_store(connections, daemon->port.number);
	}
	heartbeat_close(&failover->heartbeat);
	connections_free(connections);
	return NULL;
}

bool daemon_start_heartbeat(struct daemon *daemon)
{
	heartbeat_init(&daemon->failover.heartbeat, false);
	return !daemon->failover.is_shared ||
	       side_thread_start(&daemon->failover.thread, run_as_active, daemon);
}

const char *daemon_role(const struct daemon *daemon)
{
	return daemon->failover.is_standby ? "standby" : fence_is_closed() ? "paused" : "active";
}

bool daemon_has_peer(const struct daemon *daemon)
{
	return heartbeat_has_peer(&daemon->failover.heartbeat);
}
