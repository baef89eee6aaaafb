/* The daemon's memory and descriptors, sampled while the clients pause, over one long run. */
#pragma once

enum {
	READINGS_MAX = 12
};

/* Before any client has called. */
void gauges_begin(const char *directory);

/* Fails the test if the daemon has died, or has ever had more memory than the cap. */
void gauges_expect_within_cap(void);

void gauges_read(void);

/*
 * Once the clients have gone. Fails the test if all of a gauge's last third of readings are above
 * all of its first third, or if the daemon holds on to one of the clients' files.
 */
void gauges_expect_flat(void);
