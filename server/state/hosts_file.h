/* The format of the stored list of monitored hosts: docs/formats.md. One thread at a time. */
#pragma once

#include "server/state/state.h"

struct hosts_file {
	uint32_t nsm_number; /* of the server, as clients were last told */
	struct state_client_id *clients;
	size_t count;
};

/*
 * Reads the clients that may have held a lock when the last daemon ended. The caller frees
 * file->clients. If the file is damaged or from a newer release, logs that and returns false.
 */
bool hosts_file_read(const struct state_config *config, struct hosts_file *file);

bool hosts_file_exists(const struct state_config *config);

/* Returns a new, odd NSM state number, even if numbers after `last` were used but not stored. */
uint32_t hosts_file_next_nsm_number(uint32_t last);

/* On success the file is on stable storage. On failure, logs why. */
bool hosts_file_write(const struct state_config *config, const struct hosts_file *file);

/*
 * Sets or clears the mark that no client on the list holds a lock. The mark is not synced, so it is
 * trusted only until the machine restarts. A failure to clear it is logged.
 */
bool hosts_file_mark_idle(const struct state_config *config, bool idle);
