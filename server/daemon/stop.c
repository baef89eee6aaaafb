/* Taking the layers apart, from the top down, within a limited time. */
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "server/base/disk_task.h"
#include "server/base/disks.h"
#include "server/base/handover.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/wait.h"
#include "server/daemon/daemon.h"
#include "server/protocols/mount/list.h"

struct stop_timer {
	pthread_t thread;
	sem_t cancelled;
	enum exit_status status;
	unsigned open_files;
	int state_fd;
	int lock_fd;
};

enum {
	SECONDS_FOR_ADDRESS_TO_LEAVE = 2 /* keepalived asks for the role once a second */
};

static void name_silent_disk(void *unused, const struct disk_stats *disk)
{
	(void)unused;
	if (disk->silent_ns)
		log_warning("the disk at %s is still not answering", disk->name);
}

/*
 * The kernel keeps a process, with its descriptors, until its last thread has come back from a
 * disk. The ports and the state directory are given up now, so that a new daemon can start.
 */
static void give_up_and_exit(const struct stop_timer *timer)
{
	daemon_give_up_sockets(timer->open_files);
	syscall(SYS_flock, timer->state_fd, LOCK_UN);
	syscall(SYS_flock, timer->lock_fd, LOCK_UN);
	syscall(SYS_exit_group, (int)timer->status);
}

/* Exiting now is as safe as a crash: clients repeat whatever has not been answered. */
static void *run_timer(void *argument)
{
	struct stop_timer *timer = argument;
	struct timespec until = wait_deadline(CLOCK_MONOTONIC, STOP_SECONDS * NS_PER_SECOND);

	while (sem_clockwait(&timer->cancelled, CLOCK_MONOTONIC, &until) != 0) {
		if (errno == EINTR)
			continue;
		disks_each(name_silent_disk, NULL);
		log_warning("stopping after %d s, with work unfinished: clients will repeat it",
			    STOP_SECONDS);
		give_up_and_exit(timer);
	}
	return NULL;
}

void daemon_limit_stopping(struct daemon *daemon, enum exit_status status)
{
	const struct state_dir *state_dir = &daemon->state_dir;
	struct stop_timer *timer = must_malloc(sizeof(*timer));

	*timer = (struct stop_timer){ .status = status,
				      .open_files = daemon->open_files,
				      .state_fd = state_dir->path ? state_dir->fd : -1,
				      .lock_fd =
					      state_dir->has_lock_file ? state_dir->lock_fd : -1 };
	sem_init(&timer->cancelled, 0, 0);
	if (pthread_create(&timer->thread, NULL, run_timer, timer) == 0)
		daemon->stop_timer = timer;
	else
		free(timer);
}

static void cancel_timer(struct stop_timer *timer)
{
	if (!timer)
		return;
	sem_post(&timer->cancelled);
	pthread_join(timer->thread, NULL);
	free(timer);
}

void daemon_leave_to_standby(struct daemon *daemon)
{
	if (daemon->failover.is_handing_over || daemon_has_peer(daemon))
		daemon->failover.silent_ports = net_leave(daemon->net);
}

void daemon_stop(struct daemon *daemon)
{
	side_thread_stop(&daemon->failover.flusher);
	side_thread_stop(&daemon->failover.thread);
	daemon_unregister_ports(daemon);
	net_stop(daemon->net);
	state_stop(daemon->state);
	daemon_stop_keys(daemon);
	pool_free(daemon->pool);
	store_freeze(daemon->store);
	/* Locks that stayed in systemd's store would be in the way of another machine's daemon. */
	if (!daemon->failover.silent_ports)
		handover_freeze();
	state_free(daemon->state);
	nfs4_free(daemon->nfs4);
	net_free(daemon->net);
	kerberos_free(daemon->kerberos);
	rpc_withdraw_offers(&daemon->service);
	rpc_withdraw_offers(&daemon->portmapper);
	free(daemon->addresses);
	registry_free(daemon->registry);
	mount_list_free(daemon->mountd.mounts);
	drc_free(daemon->drc);
	store_free(daemon->store);
	audit_stop(daemon);
	disk_tasks_await();
	disk_space_stop(daemon->state_disk);
	ops_free(daemon->ops);
	handles_free(daemon->handles);
	exports_free(daemon->exports);
	export_table_free(daemon->exports_source);
	free(daemon->restart.known_mistakes);
	fsal_free(daemon->backend);
	daemon->backend = NULL;
	daemon_release(daemon);
	cancel_timer(daemon->stop_timer);
	state_dir_close(&daemon->state_dir);
	if (daemon->failover.is_handing_over)
		sleep(SECONDS_FOR_ADDRESS_TO_LEAVE);
	net_close_silent_ports(daemon->failover.silent_ports);
}
