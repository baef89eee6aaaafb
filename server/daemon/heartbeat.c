#include "server/daemon/heartbeat.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/memory.h"

#define OF_ACTIVE "heartbeat-active"
#define OF_STANDBY "heartbeat-standby"
#define PEER_TIMEOUT (4 * HEARTBEAT_PERIOD)
#define LONGEST_BEAT (8 * HEARTBEAT_PERIOD) /* on a cluster that is only busy */

enum {
	POLL_US = 10 * 1000,
	SHORTER_THAN_A_SESSION = 15, /* seconds; Ceph's session timeout is at least 30 */
};

void heartbeat_init(struct heartbeat *heartbeat, bool is_standby)
{
	*heartbeat = (struct heartbeat){ is_standby ? OF_STANDBY : OF_ACTIVE,
					 is_standby ? OF_ACTIVE : OF_STANDBY, .own_fd = -1,
					 .peer_fd = -1 };
}

/* With O_PATH, only the peer has the file open, and so it keeps its right to write. */
static void look_at_peer(struct heartbeat *heartbeat, int state_fd)
{
	struct statx_timestamp last = heartbeat->peer_time;
	struct statx status;

	if (heartbeat->peer_fd < 0)
		heartbeat->peer_fd =
			openat(state_fd, heartbeat->peer_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (heartbeat->peer_fd < 0 ||
	    statx(heartbeat->peer_fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC,
		  STATX_MTIME | STATX_SIZE, &status) != 0)
		return;
	if (last.tv_sec &&
	    (status.stx_mtime.tv_sec != last.tv_sec || status.stx_mtime.tv_nsec != last.tv_nsec))
		heartbeat->peer_seen = clock_now();
	heartbeat->peer_time = status.stx_mtime;
}

static void write_and_sync(int fd)
{
	if (pwrite(fd, "\n", 1, 0) == 1)
		fsync(fd);
}

void heartbeat_beat(struct heartbeat *heartbeat, int state_fd)
{
	heartbeat->beat_began = clock_now();
	if (heartbeat->own_fd < 0)
		heartbeat->own_fd =
			openat(state_fd, heartbeat->own_name,
			       O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (heartbeat->own_fd >= 0)
		write_and_sync(heartbeat->own_fd);
	look_at_peer(heartbeat, state_fd);
	heartbeat->beat_began = 0;
}

static bool has_lasted(const struct heartbeat *heartbeat, uint64_t ns)
{
	uint64_t began = heartbeat->beat_began;

	return began && clock_now() > began + ns;
}

/* It goes by the path, since the other thread may close its descriptors at any time. */
void heartbeat_hasten(const struct heartbeat *heartbeat, const char *state_dir)
{
	if (!has_lasted(heartbeat, HEARTBEAT_PERIOD))
		return;

	char *path = must_format("%s/%s", state_dir, heartbeat->own_name);
	int fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0) {
		write_and_sync(fd);
		close(fd);
	}
	free(path);
}

void heartbeat_close(struct heartbeat *heartbeat)
{
	if (heartbeat->own_fd >= 0)
		close(heartbeat->own_fd);
	if (heartbeat->peer_fd >= 0)
		close(heartbeat->peer_fd);
	heartbeat->own_fd = heartbeat->peer_fd = -1;
}

bool heartbeat_has_peer(const struct heartbeat *heartbeat)
{
	uint64_t seen = heartbeat->peer_seen;

	return seen && clock_now() < seen + PEER_TIMEOUT;
}

bool heartbeat_stays_blocked(const struct heartbeat *heartbeat)
{
	while (has_lasted(heartbeat, HEARTBEAT_PERIOD)) {
		if (has_lasted(heartbeat, LONGEST_BEAT))
			return true;
		usleep(POLL_US);
	}
	return false;
}

bool heartbeat_is_recent(int state_fd)
{
	struct stat status;

	return fstatat(state_fd, OF_ACTIVE, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       llabs(time(NULL) - status.st_mtime) <= SHORTER_THAN_A_SESSION;
}
