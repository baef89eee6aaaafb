/* What the proxy does to the changing calls of NFS and their replies. All else passes untouched. */
#pragma once

#include "tests/retry/proxy/relay.h"

/* What a client does about a missing reply. */
enum client_habit {
	CLIENT_WAITS, /* makes one call at a time, and copes with only one reply to each */
	CLIENT_RECONNECTS, /* sends again only on a new connection, as version 4 demands */
	CLIENT_RETRANSMITS, /* also on the same one, so a reply may be dropped with no reset */
};

void faults_begin(unsigned seed, enum client_habit habit);

/* These return false if the relay is to be reset. `now` is in milliseconds. */
bool faults_pass_call(struct relay *relay, const struct record *call, uint64_t now);
bool faults_pass_reply(struct relay *relay, const struct record *reply);

/* Prints "NAME COUNT" for the distinct changing calls, and for each kind of fault in use. */
void faults_report(void);
