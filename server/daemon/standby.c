/* Waiting for the state directory. A thread does that, since a cluster may keep it waiting. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fsal/posix/posix.h"
#include "server/base/handover.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/daemon/daemon.h"
#include "server/daemon/shared_mark.h"

/* How long the other machine is left the first try: after a crash there, and after a handover. */
#define FOR_RESTART NS_PER_SECOND
#define FOR_SUCCESSOR (5 * NS_PER_SECOND)

#define ATTEMPT_PERIOD (100 * NS_PER_MS)

enum {
	FIRST_ATTEMPTS = 5
};

/*
 * A missing directory may be on a filesystem that is not mounted yet. One made beneath the mount
 * point would be free, and two machines would serve. So it is not made in an empty local directory.
 */
static bool may_make(const char *path)
{
	char *copy = must_strdup(path);
	char *mark = shared_mark_find(path);
	const char *parent = dirname(copy);
	int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool may = fd >= 0 && (fsal_posix_is_shared(fd) || (!mark && !state_dir_is_empty(parent)));

	if (fd >= 0)
		close(fd);
	free(mark);
	free(copy);
	return may;
}

static bool is_beneath_mount_point(const struct state_dir *state_dir)
{
	if (fsal_posix_is_shared(state_dir->fd)) {
		shared_mark_make(state_dir->path);
		return false;
	}

	char *mark = shared_mark_find(state_dir->path);
	bool is_beneath = mark != NULL;

	if (is_beneath)
		log_limited(
			"waiting for the state directory %s, which was on a shared filesystem and "
			"is now local: mount that, or remove the directory %s if this is intended",
			state_dir->path, mark);
	free(mark);
	return is_beneath;
}

/* After an eviction, the root of a mount may be opened, but not examined. */
static enum standby_outcome open_directory(struct daemon *daemon)
{
	struct state_dir *state_dir = &daemon->state_dir;

	if (access(state_dir->path, F_OK) != 0 && errno == ENOENT && may_make(state_dir->path))
		state_dir_make(state_dir->path);
	state_dir->fd = open(state_dir->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (state_dir->fd < 0 || fstat(state_dir->fd, &(struct stat){ 0 }) != 0)
		log_limited("waiting for the state directory %s: %s: %s", state_dir->path,
			    strerror(errno),
			    errno == ENOENT ? "mount its filesystem, or make it"
					    : "its filesystem may have to be mounted again");
	else if (!is_beneath_mount_point(state_dir))
		return state_dir_make_private(state_dir) ? STANDBY_WAITS : STANDBY_HAS_FAILED;
	state_dir_let_go(state_dir);
	return STANDBY_WAITS;
}

/* A daemon that is started again on its own machine loses nothing, so it gets the first try. */
static bool should_give_way(struct failover *failover, const struct state_dir *state_dir)
{
	if (failover->has_given_way || !fsal_posix_is_shared(state_dir->fd) ||
	    !daemon_follows_failure(state_dir) || !heartbeat_is_recent(state_dir->fd))
		return false;
	failover->has_given_way = true;
	failover->next_attempt = clock_now() + FOR_RESTART;
	return true;
}

/* The descriptors stay open, since each lookup would take a right that Ceph must recall. */
static enum standby_outcome attempt(struct daemon *daemon)
{
	struct state_dir *state_dir = &daemon->state_dir;
	struct failover *failover = &daemon->failover;

	if (state_dir->fd < 0 && open_directory(daemon) == STANDBY_HAS_FAILED)
		return STANDBY_HAS_FAILED;
	if (state_dir->fd < 0 || clock_now() < failover->next_attempt)
		return STANDBY_WAITS;

	int error = state_dir_try_lock(state_dir);

	if (!error && !should_give_way(failover, state_dir)) {
		state_dir_keep_lock(state_dir);
		return STANDBY_HAS_LOCK;
	}
	if (error == EWOULDBLOCK) {
		failover->has_given_way = false;
		return STANDBY_WAITS;
	}
	if (error)
		log_limited("cannot lock the state directory %s: %s: waiting until that works, for "
			    "which its filesystem may have to be mounted again",
			    state_dir->path, strerror(error));
	heartbeat_close(&failover->heartbeat);
	state_dir_let_go(state_dir);
	return STANDBY_WAITS;
}

enum standby_outcome daemon_try_state_dir(struct daemon *daemon)
{
	struct failover *failover = &daemon->failover;

	daemon->state_dir =
		(struct state_dir){ -1, .path = must_strdup(daemon->settings.state_dir) };
	heartbeat_init(&failover->heartbeat, true);
	if (daemon_has_handed_over())
		failover->next_attempt = clock_now() + FOR_SUCCESSOR;
	failover->outcome = attempt(daemon);

	/* After a crash here, the other machine has the lock for a moment before it gives way. */
	for (int more = FIRST_ATTEMPTS - 1; more && failover->outcome == STANDBY_WAITS; more--) {
		usleep(ATTEMPT_PERIOD / NS_PER_US);
		failover->outcome = attempt(daemon);
	}
	failover->is_standby = failover->outcome == STANDBY_WAITS;

	/* One that is not there yet is taken to be shared. */
	failover->is_shared =
		daemon->state_dir.fd < 0 || fsal_posix_is_shared(daemon->state_dir.fd);
	return failover->outcome;
}

static void *wait_for_lock(void *argument)
{
	struct daemon *daemon = argument;
	struct failover *failover = &daemon->failover;

	pthread_setname_np(pthread_self(), "standby");
	for (unsigned round = 0; failover->outcome == STANDBY_WAITS &&
				 side_thread_pause(&failover->thread, ATTEMPT_PERIOD);
	     round++) {
		if (failover->is_shared && daemon->state_dir.fd >= 0 &&
		    round % (HEARTBEAT_PERIOD / ATTEMPT_PERIOD) == 0)
			heartbeat_beat(&failover->heartbeat, daemon->state_dir.fd);
		failover->outcome = attempt(daemon);
	}
	heartbeat_close(&failover->heartbeat);
	failover->on_outcome(failover->context);
	return NULL;
}

static void *hasten_heartbeat(void *argument)
{
	struct daemon *daemon = argument;

	pthread_setname_np(pthread_self(), "flusher");
	while (side_thread_pause(&daemon->failover.flusher, ATTEMPT_PERIOD))
		heartbeat_hasten(&daemon->failover.heartbeat, daemon->settings.state_dir);
	return NULL;
}

/* Locks that systemd has kept from a crash would be in the way of the other machine's clients. */
bool daemon_start_standby(struct daemon *daemon, void (*on_outcome)(void *context), void *context)
{
	handover_close_unclaimed(true);
	daemon->failover.on_outcome = on_outcome;
	daemon->failover.context = context;
	return side_thread_start(&daemon->failover.flusher, hasten_heartbeat, daemon) &&
	       side_thread_start(&daemon->failover.thread, wait_for_lock, daemon);
}
