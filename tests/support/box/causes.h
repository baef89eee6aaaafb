/* What the daemon tells its owner about a client that it has turned away. */
#pragma once

#include "tests/support/wire/program.h"

/* What `shardnfsctl why HOST /run/srv` prints. */
const char *why_for(const char *host);

/* Asserts that the cause gets into the log, and among the host's recent failures in `why`. */
#define expect_cause(host, cause) expect_cause_at(host, cause, __LINE__)
void expect_cause_at(const char *host, const char *cause, int line);

/* Runs `shardnfsd --check`, and gives all that it has printed as `output`. `flags` may be NULL. */
struct outcome check_setup(const char *const *flags);
