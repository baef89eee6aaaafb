/*
 * Taking over a shared state directory once it is locked, and releasing it. The files that are
 * never synced are marked with a boot id. Here that id passes from one daemon to the next whenever
 * those files are known to be whole, and is replaced otherwise.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fsal/posix/posix.h"
#include "server/base/control_path.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/daemon/active_file.h"
#include "server/daemon/daemon.h"
#include "server/daemon/shared_mark.h"

/* The margin is for clocks that run at different rates. */
#define WAIT_FOR_LEASE (FENCE_LEASE + FENCE_LEASE / 30)

static const char *const unsynced_files[] = { STATE_REPLIES_FILE, STATE_LIVE_FILE,
					      STATE_IDLE_MARKS_FILE };

/* The fence calls back without an argument, and a process has one state directory. */
static const struct daemon *fenced;
static struct active_record own_record;
static struct active_block own_block;
static uint64_t former_mount; /* that of the record which this daemon found */

static uint64_t random_number(void)
{
	uint64_t number;

	arc4random_buf(&number, sizeof(number));
	return number;
}

/* Puts those files on stable storage, and drops what this machine has cached of them. */
static bool flush_unsynced_files(const struct state_dir *state_dir)
{
	bool are_synced = true;

	for (size_t i = 0; i < COUNT_OF(unsynced_files); i++) {
		int fd = openat(state_dir->fd, unsynced_files[i], O_RDWR | O_NOFOLLOW | O_CLOEXEC);

		are_synced &= fd < 0 ? errno == ENOENT : fsync(fd) == 0;
		if (fd >= 0) {
			posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
			close(fd);
		}
	}
	return are_synced && fsync(state_dir->fd) == 0;
}

/* A daemon that has lost the directory cannot say so there, and leaves this on its own machine. */
static char *path_of_loss_mark(const struct state_dir *state_dir)
{
	char *directory = control_path_of_runtime(state_dir->path);
	char *path = directory ? must_format("%s/lost", directory) : must_strdup("");

	free(directory);
	return path;
}

static void on_loss(int error)
{
	log_error("the state directory %s is lost, so this daemon stops at once: %s",
		  fenced->settings.state_dir,
		  error == ENOLCK ? "its lock was taken away"
		  : error         ? strerror(error)
				  : "another has taken it over");
	mknod(path_of_loss_mark(&fenced->state_dir), S_IFREG | S_IRUSR, 0);
	daemon_exit_at_once(fenced->open_files, EXIT_FAILED);
}

/* This stands in for the fence, until that has started. */
static void confirm_lock(const struct state_dir *state_dir)
{
	if (!state_dir_is_still_locked(state_dir))
		on_loss(ENOLCK);
}

/*
 * The last daemon's machine may yet write pages back to them. And where Linux has dropped such
 * pages at an eviction, the next write can hang. Only `replies` has something that is still true,
 * its mark.
 */
static void replace_unsynced_files(const struct state_dir *state_dir)
{
	int directory = state_dir->fd;
	int former = openat(directory, STATE_REPLIES_FILE, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

	for (size_t i = 0; i < COUNT_OF(unsynced_files); i++) {
		confirm_lock(state_dir);
		unlinkat(directory, unsynced_files[i], 0);
	}
	if (former < 0)
		return;
	confirm_lock(state_dir);

	int copy = openat(directory, STATE_REPLIES_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			  S_IRUSR | S_IWUSR);

	if (copy >= 0) {
		sendfile(copy, former, NULL, INT32_MAX);
		close(copy);
	}
	close(former);
}

/* These writes come before the fence has started, or after it has stopped. */
static bool write_record(const struct state_dir *state_dir, const struct active_record *record)
{
	if (active_file_write(state_dir, record, &own_block))
		return true;
	if (errno == ENOLCK)
		on_loss(ENOLCK);
	return false;
}

/*
 * An eviction drops what the mount had not written back. The mount may then recover and look as
 * before, so a daemon's files are trusted only if no eviction can have come since its end.
 */
static bool has_left_doubt(const struct active_record *last, const struct state_dir *state_dir)
{
	char *mark = path_of_loss_mark(state_dir);
	bool was_lost = access(mark, F_OK) == 0;

	free(mark);
	return last->state == ACTIVE_SERVING &&
	       (last->mount != active_file_mount(state_dir) || was_lost ||
		(!daemon_was_active() && !heartbeat_is_recent(state_dir->fd)));
}

bool daemon_follows_failure(const struct state_dir *state_dir)
{
	struct active_record last;
	struct active_block block;

	return active_file_read(state_dir, &last, &block) && has_left_doubt(&last, state_dir);
}

/* The saved replies and contexts have times, so the last daemon's clock goes on here. */
static struct active_record record_after(const struct active_record *last,
					 const struct daemon *daemon)
{
	struct active_record next = { ACTIVE_SERVING, random_number(),
				      active_file_mount(&daemon->state_dir), .boot_id = "" };
	uint64_t now = clock_read(CLOCK_REALTIME);

	if (last->state == ACTIVE_RELEASED)
		next.clock_offset = last->clock +
				    (now > last->real_time ? now - last->real_time : 0) -
				    clock_now();
	if (last->state == ACTIVE_SERVING)
		snprintf(next.boot_id, sizeof(next.boot_id), "%016" PRIx64 "\n", next.token);
	else
		memcpy(next.boot_id, last->state == ACTIVE_NONE ? daemon->boot_id : last->boot_id,
		       sizeof(next.boot_id));
	return next;
}

/* If this daemon dies meanwhile, its record is of no mount, so that the next one waits too. */
static bool outwait_last_daemon(const struct state_dir *state_dir)
{
	struct active_record waiting = own_record;

	waiting.mount = 0;
	if (!write_record(state_dir, &waiting))
		return false;
	log_info("the last daemon did not hand over: waiting %" PRIu64
		 " s until it can no longer answer",
		 FENCE_LEASE / NS_PER_SECOND);
	usleep(WAIT_FOR_LEASE / NS_PER_US);
	return true;
}

static bool succeed(struct daemon *daemon, const struct active_record *last)
{
	const struct state_dir *state_dir = &daemon->state_dir;
	bool follows_failure = last->state == ACTIVE_SERVING;

	own_record = record_after(last, daemon);
	if ((follows_failure && !outwait_last_daemon(state_dir)) ||
	    !write_record(state_dir, &own_record))
		return false;
	if (follows_failure)
		replace_unsynced_files(state_dir);
	flush_unsynced_files(state_dir);

	char *mark = path_of_loss_mark(state_dir);

	unlink(mark);
	free(mark);
	daemon->failover.has_succeeded = follows_failure || (last->state == ACTIVE_RELEASED &&
							     last->mount != own_record.mount);
	daemon->failover.follows_failure = follows_failure;
	return true;
}

/* After a restart or a crash on this machine, the record that is there still holds. */
bool daemon_take_over(struct daemon *daemon)
{
	const struct state_dir *state_dir = &daemon->state_dir;
	struct active_record last;

	daemon->failover.is_shared = fsal_posix_is_shared(state_dir->fd);
	if (!daemon->failover.is_shared)
		return true;
	fenced = daemon;
	if (daemon->settings.standby)
		shared_mark_make(state_dir->path);

	bool is_taken = active_file_read(state_dir, &last, &own_block);

	own_record = last;
	former_mount = last.mount;
	if (is_taken && (last.state != ACTIVE_SERVING || has_left_doubt(&last, state_dir)))
		is_taken = succeed(daemon, &last);
	if (!is_taken) {
		log_error("cannot take over %s/" ACTIVE_FILE
			  ": %s: a shared state directory must be writable, and have room",
			  state_dir->path, strerror(errno));
		return false;
	}
	daemon->failover.has_record = true;
	clock_offset = own_record.clock_offset;
	memset(daemon->boot_id, 0, sizeof(daemon->boot_id));
	snprintf(daemon->boot_id, sizeof(daemon->boot_id), "%s", own_record.boot_id);
	return true;
}

/*
 * The kernel's Ceph client can recover from an eviction, without its locks. Only the reads of a
 * file that had a lock fail then, so this one gets a lock that is in nobody's way.
 */
static int open_for_fence(const struct state_dir *state_dir)
{
	int fd = active_file_open(state_dir);

	if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0) {
		close(fd);
		return -1;
	}

	/* Those reads would not show an eviction that came before this lock. */
	confirm_lock(state_dir);
	return fd;
}

bool daemon_start_fence(struct daemon *daemon)
{
	if (!daemon->failover.is_shared)
		return true;

	int fd = open_for_fence(&daemon->state_dir);

	daemon->failover.is_fenced = fd >= 0 && fence_start(fd, own_block.text, on_loss);
	if (!daemon->failover.is_fenced) {
		log_error("cannot watch %s/" ACTIVE_FILE ": %s", daemon->state_dir.path,
			  strerror(errno));
		return false;
	}
	fence_await();
	return !daemon->failover.has_succeeded || daemon_start_flusher(daemon);
}

void daemon_lose_state_dir(const struct daemon *daemon)
{
	fenced = daemon;
	on_loss(ENOLCK);
}

/* A daemon that could not start, as for want of its port, passes on what was handed to it. */
void daemon_release(struct daemon *daemon)
{
	if (!daemon->failover.has_record)
		return;

	bool is_saved = flush_unsynced_files(&daemon->state_dir);

	fence_confirm();
	fence_stop();
	own_record.state = ACTIVE_RELEASED;

	/* Until the state is restored, its records have the device numbers of the last mount. */
	if (!daemon->failover.has_restored)
		own_record.mount = former_mount;
	own_record.clock = clock_now();
	own_record.real_time = clock_read(CLOCK_REALTIME);
	if (is_saved && write_record(&daemon->state_dir, &own_record))
		log_info(
			"the replies and what clients hold are saved, for a daemon on any machine");
	else
		log_warning("cannot save the state in %s: %s: on another machine, clients have to "
			    "reclaim what they hold",
			    daemon->state_dir.path, strerror(errno));
}
