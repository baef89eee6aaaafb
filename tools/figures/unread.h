/* READs under TLS for a client that does not decrypt, and so leaves the processors to the daemon.
 */
#pragma once

#include "tools/bench/testbed/testbed.h"

/* In MiB a second. The trial must have run before, and the TLS layer must be in use. */
double unread_rate(struct testbed *testbed, const struct trial *trial);
