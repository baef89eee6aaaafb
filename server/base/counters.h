/* The server's event counters. They are exact: each CPU has a copy, and reading sums them. */
#pragma once

#include <stdint.h>

/* X(constant, group, name, help): the last three appear in the statistics. */
/* clang-format off */
#define COUNTERS(X) \
	X(COUNT_CALLS, "rpc", "calls", "Calls that have come.") \
	X(COUNT_CALLS_ON_LOOP, "rpc", "calls_on_loop", "Calls that needed no worker.") \
	X(COUNT_LOOP_TAKEOVERS, "rpc", "loop_takeovers", "Calls that blocked an event loop, which another thread then took over.") \
	X(COUNT_BAD_CALLS, "rpc", "bad_calls", "Calls that got an RPC error.") \
	X(COUNT_BAD_RECORDS, "rpc", "bad_records", "Records that were no call, or too long.") \
	X(COUNT_REFUSALS, "rpc", "refusals", "Calls that the exports refused.") \
	X(COUNT_CALLBACKS, "rpc", "callbacks", "Calls to clients.") \
	X(COUNT_CALLBACKS_FAILED, "rpc", "callbacks_failed", "Those not delivered or not answered.") \
	X(COUNT_SLOT_RETRIES, "nfs4", "slot_retries", "Calls that a session's slot knew as retries.") \
	X(COUNT_FINISHED_CALLS, "recovery", "finished_calls", "Calls that the last daemon had begun, and this one finished.") \
	X(COUNT_UNSTARTED_CALLS, "recovery", "unstarted_calls", "Calls that it had not begun, and were left to their retry.") \
	X(COUNT_SETTLING_CONFLICTS, "recovery", "conflicts", "Calls whose names or files someone else had changed meanwhile.") \
	X(COUNT_LOST_LOCKS, "recovery", "lost_locks", "Holders whose locks could not be taken again.") \
	X(COUNT_UNSAVED_CALLS, "recovery", "unsaved_calls", "Changes that could not be saved before they were made.") \
	X(COUNT_CONNECTIONS_ACCEPTED, "tcp", "accepted", "Connections that were accepted.") \
	X(COUNT_CONNECTIONS_CLOSED, "tcp", "closed", "Connections that have ended.") \
	X(COUNT_CONNECTIONS_PAUSED, "tcp", "paused", "Times that one had too much unanswered.") \
	X(COUNT_MEMORY_WAITS, "tcp", "memory_waits", "Times that one waited for others' memory.") \
	X(COUNT_CLOSED_IDLE, "tcp", "closed_idle", "Those closed after --idle-seconds.") \
	X(COUNT_CLOSED_STALLED, "tcp", "closed_stalled", "Those closed after --stall-seconds.") \
	X(COUNT_CLOSED_FOR_MEMORY, "tcp", "closed_for_memory", "Stalled ones whose memory others needed.") \
	X(COUNT_CLOSED_FOR_ROOM, "tcp", "closed_for_room", "Those that gave way to a new one.") \
	X(COUNT_CONNECTIONS_REFUSED, "tcp", "refused", "New ones for which none could give way.") \
	X(COUNT_ACCEPT_FAILURES, "tcp", "accept_failures", "Times that none could be accepted.") \
	X(COUNT_STREAM_RETRANSMISSIONS, "tcp", "retransmissions", "Calls that the cache knew as retries.") \
	X(COUNT_HANDSHAKES, "tls", "handshakes", "Handshakes that succeeded.") \
	X(COUNT_FAILED_HANDSHAKES, "tls", "failed_handshakes", "Those that either side refused.") \
	X(COUNT_TIMED_OUT_HANDSHAKES, "tls", "timed_out_handshakes", "Those that took too long.") \
	X(COUNT_DISPLACED_HANDSHAKES, "tls", "displaced_handshakes", "Those that gave way to a new one.") \
	X(COUNT_CLOSED_FOR_CERTIFICATE, "tls", "closed_for_certificate", "Connections whose certificate was no longer valid.") \
	X(COUNT_GSS_CONTEXTS, "gss", "established", "Kerberos contexts that were established.") \
	X(COUNT_GSS_FAILED_CONTEXTS, "gss", "failed", "Tickets that were refused.") \
	X(COUNT_GSS_EVICTIONS, "gss", "evicted", "Contexts that gave way to a new one.") \
	X(COUNT_GSS_UNMAPPED, "gss", "unmapped", "Contexts whose principal is no local user.") \
	X(COUNT_GSS_BAD_CHECKSUMS, "gss", "bad_checksums", "Calls that were damaged or forged.") \
	X(COUNT_GSS_REPEATS, "gss", "repeats", "Calls that came again on the same connection.") \
	X(COUNT_GSS_DISCARDED, "gss", "discarded", "Calls whose sequence number was used or too old.") \
	X(COUNT_DATAGRAMS, "udp", "received", "Datagrams that were read.") \
	X(COUNT_DATAGRAMS_DROPPED, "udp", "dropped", "Calls and replies that the daemon dropped.") \
	X(COUNT_DATAGRAM_RETRANSMISSIONS, "udp", "retransmissions", "Calls that the cache knew as retries.")
/* clang-format on */

#define COUNTER_CONSTANT(constant, group, name, help) constant,

enum counter {
	COUNTERS(COUNTER_CONSTANT) COUNTER_COUNT
};

void counter_add(enum counter counter);
uint64_t counter_read(enum counter counter);
