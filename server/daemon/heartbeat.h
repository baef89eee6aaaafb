/*
 * The active daemon and its standby each write a file in the shared state directory, and look at
 * the other's. That tells each of the other, and decides nothing.
 *
 * It also makes Ceph act. Ceph frees a dead machine's locks when it evicts that machine, and does
 * so at the session timeout only if someone is waiting for a file that the machine may write.
 * Otherwise it waits for five minutes.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "server/base/clock.h"

#define HEARTBEAT_PERIOD NS_PER_SECOND

struct heartbeat {
	const char *own_name;
	const char *peer_name;
	int own_fd;
	int peer_fd;
	struct statx_timestamp peer_time;
	_Atomic uint64_t peer_seen; /* when its file was last found changed */
	_Atomic uint64_t beat_began; /* 0 between beats */
};

void heartbeat_init(struct heartbeat *heartbeat, bool is_standby);

/* Call it once a period. After the peer's death, it blocks until Ceph's session timeout. */
void heartbeat_beat(struct heartbeat *heartbeat, int state_fd);

/*
 * For another thread to call often. After the eviction, a blocked beat also waits until Ceph has
 * written its journal, which by itself it does every 5 seconds. This makes it do so now.
 */
void heartbeat_hasten(const struct heartbeat *heartbeat, const char *state_dir);

/* Closes the files. The next beat opens them again. */
void heartbeat_close(struct heartbeat *heartbeat);

/* Any thread may call these two. The second waits some seconds for a beat that is late. */
bool heartbeat_has_peer(const struct heartbeat *heartbeat);
bool heartbeat_stays_blocked(const struct heartbeat *heartbeat);

/* Whether the active daemon has written its file so lately that it cannot have timed out since. */
bool heartbeat_is_recent(int state_fd);
