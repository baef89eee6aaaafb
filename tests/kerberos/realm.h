/*
 * One real KDC for the whole suite. It listens in the suite's network namespace, so no test's
 * daemon can reach it.
 */
#pragma once

#include <time.h>

#include "tests/support/secure/gss.h"

#define REALM "EXAMPLE.TEST"
#define SERVICE "nfs/server.test"

/* Its keytab has key version 2. The KDC has gone on to 3, which is in keytab_of("newer"). */
#define REKEYED_SERVICE "nfs/rekeyed.test"

enum {
	CROWD = 17 /* the principals "user0" and so on */
};

/* An unchecked fixture. */
void realm_start(void);
void realm_stop(void);

const char *keytab_of(const char *principal);

struct ticket_request {
	const char *principal;
	const char *service; /* NULL for SERVICE */
	int seconds; /* 0 for an hour */
	int clock_offset; /* how far the client's clock seems to be ahead */
};

/* Takes the fields of a struct ticket_request. */
#define TICKET(...) get_ticket((struct ticket_request){ .principal = __VA_ARGS__ })
struct ticket get_ticket(struct ticket_request request);
