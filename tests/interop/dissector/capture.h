/* Records loopback's IPv4 traffic, and has tshark read it. */
#pragma once

void capture_start(void);

/* Saves all that was sent until now. Asserts that nothing was lost. */
void capture_stop(void);

/* A line for each packet that passes the display filter, of these fields with a space between. */
const char *capture_read(const char *filter, const char *const *fields);
