/*
 * The clients that hold locks, as the state directory knows them: whom to tell after a restart, and
 * who may then reclaim. Any thread may call anything here.
 */
#pragma once

#include "server/state/locks.h"

struct host;
struct hosts;

/* What the hosts at one address have together. */
struct tally {
	_Atomic unsigned holders;
	_Atomic unsigned ranges;
	_Atomic unsigned waiters;
	unsigned hosts; /* guarded by the hosts' mutex */
};

/* NULL, with the reason logged. */
struct hosts *hosts_load(const struct locks_config *config);

/* Stores just who has anything now, and nothing after that. */
void hosts_close(struct hosts *hosts);
void hosts_free(struct hosts *hosts);

/* For each holder. NULL, with the reason logged, at a limit. */
struct host *hosts_hold(struct hosts *hosts, const struct lock_client *client);

/* For a holder that may reclaim. False, with the reason logged, if that cannot be stored. */
bool hosts_monitor(struct hosts *hosts, struct host *host);
void hosts_release(struct hosts *hosts, struct host *host, bool monitored);

/* Takes all that hold nothing off the roster now, rather than after a while. */
void hosts_prune(struct hosts *hosts);

/* Each stays the same one while the host is held. */
struct tally *host_tally(const struct host *host);
const struct lock_client *host_client(const struct host *host);
bool same_client(const struct lock_client *a, const struct lock_client *b);

bool hosts_know(struct hosts *hosts, const struct address *address);
unsigned hosts_count(const struct hosts *hosts);
uint32_t hosts_state(const struct hosts *hosts);

void hosts_begin_grace(struct hosts *hosts);

/* In nanoseconds. Above 0 until those who have not reclaimed have lost the right for good. */
uint64_t hosts_grace_left(const struct hosts *hosts);

/* With `prolong`, a yes keeps the grace period open until the client has had time to ask again. */
bool hosts_may_reclaim(struct hosts *hosts, const struct lock_client *client, bool prolong);
void hosts_notice_answered(struct hosts *hosts, uint64_t ticket);

/* About once a second: sends notices, ends the grace period, and forgets idle hosts. */
void hosts_tend(struct hosts *hosts);
