/* The format of the stored list of monitored hosts: docs/formats.md. One thread at a time. */
#pragma once

#include "server/state/state.h"

struct hosts_file {
	uint32_t nsm_number; /* of the server, as clients were last told */
	struct state_client_id *clients;
	size_t count;
};

/*
 * Those who may have held a lock when the last daemon ended. The caller frees the clients. False,
 * with the reason logged, if it is damaged or a newer release wrote it.
 */
bool hosts_file_read(const struct state_config *config, struct hosts_file *file);

/* An odd number that no client has been told, even if later ones than `last` were not stored. */
uint32_t hosts_file_next_nsm_number(uint32_t last);

/* On stable storage. Logs why not. */
bool hosts_file_write(const struct state_config *config, const struct hosts_file *file);

/*
 * Says that nobody on the list holds anything, or takes that back. It costs no sync, so it counts
 * only until the machine restarts. Logs why it cannot be taken back.
 */
bool hosts_file_mark_idle(const struct state_config *config, bool idle);
