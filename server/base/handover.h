/*
 * Descriptors that pass from one daemon to the next: all of them at `shardnfsctl restart`, and
 * after a crash those in systemd's descriptor store. Each has a key, by which the next daemon asks
 * for it. Any thread may call anything here. Until handover_init(), nothing is kept.
 */
#pragma once

#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>

enum handover_use {
	HANDOVER_CONTROL, /* of no use after a crash */
	HANDOVER_SOCKET,
	HANDOVER_LOCKS, /* goes to the store at once */
	HANDOVER_OPEN_FILE, /* goes there after a second if there is room, or when it is removed */
};

/* Takes in what this process has inherited. Call it before any thread starts. */
void handover_init(void);

/* The key for something that has a name. It is part of the format, as is the name. */
uint64_t handover_key(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Both return the newest inherited descriptor with this key, or -1. Once taken, it counts as kept.
 */
int handover_peek(uint64_t key);
int handover_take(uint64_t key);

/* Whether a socket of this type and port has been inherited. Ask before the unclaimed are closed.
 */
bool handover_has_port(uint16_t port, int type);

/* The caller still owns `fd`, and calls handover_forget() before it closes that. */
void handover_keep(int fd, uint64_t key, enum handover_use use);

/* The store, and FUSE, close a file only later, so this frees its locks. Accepts -1. */
void handover_forget(int fd);

/* Whether there is a descriptor store. */
bool handover_has_store(void);

/* Puts an open file into the store now, because it cannot be opened again. */
void handover_store_now(int fd);

/* Closes the inherited files, or the other descriptors, that nobody has taken. It may block. */
void handover_close_unclaimed(bool files);

/* Sends what is due to the store. Call it once the daemon is ready, and then once a second. */
void handover_tick(void);

/* Takes the sockets out of the store, before they are shut down. */
void handover_withdraw_sockets(void);

/* From now on, files stay in the store when they are forgotten, as the daemon is stopping. */
void handover_freeze(void);

/*
 * Lets a child that is spawned with these actions inherit all but the files. Returns the entry for
 * its environment, which the caller frees. *list is a descriptor to close after the spawn.
 */
char *handover_to_child(posix_spawn_file_actions_t *actions, int *list);

/*
 * Lets all descriptors pass through exec, and returns the entry for the environment. From then on,
 * any other thread that keeps or forgets one waits for ever. It may be called again.
 */
char *handover_to_exec(void);
