/* What the proxy does to NFSv3's changing calls and their replies. All else passes untouched. */
#pragma once

#include "tests/retry/proxy/relay.h"

/*
 * A reply is dropped with no reset only if the client retransmits on the same connection. Any other
 * client has to make one call at a time, and gets one reply to each.
 */
void faults_begin(unsigned seed, bool client_retransmits);

/* These return false if the relay is to be reset. `now` is in milliseconds. */
bool faults_pass_call(struct relay *relay, const struct record *call, uint64_t now);
bool faults_pass_reply(struct relay *relay, const struct record *reply);

/* Prints "NAME COUNT" for the distinct changing calls, and for each kind of fault in use. */
void faults_report(void);
