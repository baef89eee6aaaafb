/* The receiving half of a TCP connection: it reads calls as fast as the memory quota allows. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/timeval.h"
#include "server/net/connection.h"

enum {
	/* Clients keep their transfer size across a restart, so --max-xfer does not lower this. */
	RECORD_MAX = 1024 * 1024 + 8192,
	/* How far to read past a large record. It covers the next header, and is little to copy. */
	LOOKAHEAD = 2048,
	CALLS_BETWEEN_PROBES = 16,
	RETRY_WAITERS_MS = 5,
	CERTIFICATE_CHECK_SECONDS = 60,
};

static void keep_unread(struct connection *connection, struct iovec unread)
{
	void *memory = NULL;

	if (unread.iov_len)
		memory = memcpy(must_malloc(unread.iov_len), unread.iov_base, unread.iov_len);
	quota_overdraw(connection->quota, unread.iov_len);
	quota_give(connection->quota, connection->unread_memory.iov_len);
	free(connection->unread_memory.iov_base);
	connection->unread = connection->unread_memory = (struct iovec){ memory, unread.iov_len };
}

static void join_waiters(struct connection *connection)
{
	struct timeval soon = timeval_for_library(RETRY_WAITERS_MS);
	struct loop *loop = connection->loop;

	if (TAILQ_EMPTY(&loop->waiters))
		evtimer_add(loop->retry_waiters, &soon);
	TAILQ_INSERT_TAIL(&loop->waiters, connection, in_waiters);
	connection->was_served = connection->calls_taken && !connection->outbox.calls;
	connection->quota.own->served_waiters += connection->was_served;
	connection->quota.own->waiters++;
	connection->quota.quotas->all.waiters++;
}

static void leave_waiters(struct connection *connection)
{
	TAILQ_REMOVE(&connection->loop->waiters, connection, in_waiters);
	connection->quota.own->served_waiters -= connection->was_served;
	connection->quota.own->waiters--;
	connection->quota.quotas->all.waiters--;
}

static void leave_readable(struct connection *connection)
{
	if (connection->is_readable)
		TAILQ_REMOVE(&connection->loop->readable, connection, in_readable);
	connection->is_readable = false;
}

static void give_back_reserved(struct connection *connection)
{
	quota_give(connection->quota, connection->reserved);
	connection->reserved = 0;
}

/* A call that waits for memory is dropped. It has not run, so the client may safely resend it. */
void intake_stop(struct connection *connection)
{
	if (connection->phase >= DRAINING)
		return;
	if (connection->phase == WAITING)
		leave_waiters(connection);
	leave_readable(connection);
	event_del(connection->readable);
	if (connection->held)
		incoming_free(connection->held);
	connection->held = NULL;
	record_discard(&connection->reader);
	give_back_reserved(connection);
	keep_unread(connection, (struct iovec){ 0 });
	backchannel_close(&connection->backchannel);
	connection->phase = DRAINING;
	event_active(connection->wakeup, 0, 0);
}

/* Calls that were taken before are still answered. */
static void close_for(struct connection *connection, const char *reason)
{
	log_limited("closing a connection from %s: %s", address_show(&connection->peer).text,
		    reason);
	intake_stop(connection);
}

void intake_reset_for(struct connection *connection, const char *reason)
{
	const struct linger at_once = { .l_onoff = true };

	setsockopt(connection->outbox.fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	close_for(connection, reason);
	outbox_break(&connection->outbox);
}

bool intake_check_certificate(struct connection *connection, uint64_t now)
{
	struct keyring *keyring = &connection->loop->net->keyring;
	unsigned serial = keyring->serial;

	if (!connection->source.transport.certificate || connection->phase >= DRAINING ||
	    (serial == connection->keys_serial &&
	     now < connection->certificate_checked_at + CERTIFICATE_CHECK_SECONDS * NS_PER_SECOND))
		return false;

	struct tls_keys *keys = keyring_get(keyring);

	connection->keys_serial = serial;
	connection->certificate_checked_at = now;
	if (!tls_peer_is_valid(connection->outbox.tls, keys)) {
		counter_add(COUNT_CLOSED_FOR_CERTIFICATE);
		intake_reset_for(connection, "its certificate is no longer valid");
	}
	tls_keys_release(keys);
	return true;
}

static bool reserve(struct connection *connection, size_t bytes, bool regardless)
{
	if (regardless)
		quota_overdraw(connection->quota, bytes);
	else if (!quota_take(connection->quota, bytes, connection->phase == WAITING))
		return false;
	connection->reserved += bytes;
	return true;
}

static bool reserve_for_record(struct record_reader *reader, size_t more)
{
	struct connection *connection = CONTAINER_OF(reader, struct connection, reader);

	return reserve(connection, more,
		       connection->reserved + more <= SMALL_RECORD && !connection->outbox.calls);
}

static bool reserve_for_reply(struct connection *connection)
{
	size_t bytes = connection->held->call.reply_capacity;

	if (!connection->reply_is_reserved)
		connection->reply_is_reserved = reserve(connection, bytes, bytes <= SMALL_SIZE);
	return connection->reply_is_reserved;
}

static void hold_record(struct connection *connection)
{
	size_t length;
	struct incoming *incoming = record_take(&connection->reader, &length);

	if (backchannel_take_reply(&connection->backchannel, incoming->record, length)) {
		free(incoming);
		give_back_reserved(connection);
		return;
	}
	*incoming = (struct incoming){
		.net = connection->loop->net,
		.quota = connection->quota,
		.call = { connection->service, connection->peer, connection->local,
			  &connection->source.transport, connection->traffic },
	};
	connection->held = incoming;
	connection->reply_is_reserved = false;
	incoming->step = rpc_accept(&incoming->call, incoming->record, length);
	if (incoming->step == RPC_STEP_SEND && !incoming->call.reply_length &&
	    !connection->discarded_at)
		connection->discarded_at = clock_now();
	if (incoming->step == RPC_STEP_UNREADABLE) {
		counter_add(COUNT_BAD_RECORDS);
		close_for(connection, "it sent a record that is not an RPC call");
	}
}

/* Returns the phase in which the connection goes on. */
static enum phase dispatch_held(struct connection *connection)
{
	struct incoming *incoming = connection->held;
	const struct rpc_call *call = &incoming->call;

	if (!reserve_for_reply(connection))
		return WAITING;
	incoming->reply.charge = connection->reserved;
	connection->reserved = 0;
	connection->held = NULL;
	connection->calls_taken++;
	if (rpc_changes(call))
		connection->calls_since_probe++;

	bool room = outbox_expect(&connection->outbox, incoming->reply.charge);

	incoming_add(connection->loop, incoming);
	if (incoming->step == RPC_STEP_ENTER && rpc_starts_tls(call))
		return HANDSHAKING;
	return room || outbox_await(&connection->outbox, OUTBOX_HAS_ROOM) ? READING : PAUSED;
}

static void suspend(struct connection *connection, enum phase phase, struct iovec unread)
{
	keep_unread(connection, unread);
	connection->phase = phase;
	event_del(connection->readable);
	if (phase == WAITING)
		join_waiters(connection);
	counter_add(phase == WAITING ? COUNT_MEMORY_WAITS : COUNT_CONNECTIONS_PAUSED);
}

/*
 * Anyone could have added bytes behind the call that asks for TLS, and they must not pass for
 * TLS's.
 */
static void await_handshake(struct connection *connection, struct iovec unread)
{
	if (unread.iov_len) {
		close_for(connection,
			  "it asked for TLS, and went on without waiting for the answer");
		return;
	}
	keep_unread(connection, unread);
	backchannel_close(&connection->backchannel);
	connection->phase = HANDSHAKING;
	event_del(connection->readable);
	event_active(connection->wakeup, 0, 0);
}

static void consume(struct connection *connection, struct iovec input)
{
	while (connection->phase == READING) {
		if (connection->held) {
			enum phase next = dispatch_held(connection);

			if (next == HANDSHAKING)
				await_handshake(connection, input);
			else if (next != READING)
				suspend(connection, next, input);
			continue;
		}

		enum record_state state = record_feed(&connection->reader, &input);

		if (state == RECORD_PARTIAL)
			break;
		if (state == RECORD_WHOLE) {
			hold_record(connection);
		} else if (state == RECORD_NO_ROOM) {
			suspend(connection, WAITING, input);
		} else {
			counter_add(COUNT_BAD_RECORDS);
			close_for(connection, "it announced a record longer than any call can be");
		}
	}
	if (connection->calls_since_probe >= CALLS_BETWEEN_PROBES) {
		connection->calls_since_probe = 0;
		drc_link_refresh(connection->source.transport.link);
	}
}

static void on_end_of_input(struct connection *connection, int error)
{
	if (error)
		outbox_break(&connection->outbox);
	else if (record_is_begun(&connection->reader))
		close_for(connection, "it ended in the middle of a record");
	else
		connection->closed_by_client =
			!connection->outbox.tls || tls_is_closed_by_peer(connection->outbox.tls);
	intake_stop(connection);
}

/* The scratch memory keeps room for a record of which the session already has the start. */
static ssize_t read_encrypted(struct connection *connection, struct iovec gap, bool little)
{
	struct loop *loop = connection->loop;
	const struct iovec pieces[] = { gap, { loop->scratch, SCRATCH_SIZE } };

	if (!loop->ciphertext)
		loop->ciphertext = must_malloc(TLS_RECEIVE_MAX);

	ssize_t got =
		tls_receive(connection->outbox.tls, pieces,
			    gap.iov_len + (little ? LOOKAHEAD : SCRATCH_SIZE - TLS_RECORD_MAX),
			    loop->ciphertext);

	/* The socket need not become readable again after the client's last record. */
	if (tls_has_ended(connection->outbox.tls))
		shutdown(connection->source.fd, SHUT_RD);
	return got;
}

static ssize_t read_plain(const struct connection *connection, struct iovec gap, bool little)
{
	struct iovec pieces[] = {
		gap,
		{ connection->loop->scratch, little ? LOOKAHEAD : SCRATCH_SIZE },
	};

	return recvmsg(connection->source.fd,
		       &(struct msghdr){ .msg_iov = pieces, .msg_iovlen = COUNT_OF(pieces) }, 0);
}

/* Reads once for each iteration of the loop, so that a busy connection cannot starve the others. */
static void receive(struct connection *connection)
{
	struct iovec gap = record_gap(&connection->reader);
	bool little = gap.iov_len > SCRATCH_SIZE || quota_is_tight(connection->quota);
	ssize_t got = connection->outbox.tls ? read_encrypted(connection, gap, little)
					     : read_plain(connection, gap, little);

	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (got <= 0) {
		on_end_of_input(connection, got < 0 ? errno : 0);
		return;
	}

	size_t in_gap = (size_t)got < gap.iov_len ? (size_t)got : gap.iov_len;

	record_gap_filled(&connection->reader, in_gap);
	consume(connection, (struct iovec){ connection->loop->scratch, (size_t)got - in_gap });
}

/* The loop reads one connection and runs its calls before it reads the next. */
static void on_readable(evutil_socket_t fd, short events, void *argument)
{
	struct connection *connection = argument;

	(void)fd;
	(void)events;
	if (!connection->is_readable)
		TAILQ_INSERT_TAIL(&connection->loop->readable, connection, in_readable);
	connection->is_readable = true;
}

/* Linux cannot change a connection's keys. It connects again, and repeats what is unanswered. */
static void check_tls(struct connection *connection)
{
	intake_check_certificate(connection, clock_now());
	if (tls_is_worn_out(connection->outbox.tls))
		intake_stop(connection);
}

/* Returns false if no connection is left to read in this iteration of the loop. */
bool intake_read_next(struct loop *loop)
{
	struct connection *connection = TAILQ_FIRST(&loop->readable);

	if (!connection)
		return false;
	leave_readable(connection);
	if (connection->outbox.tls)
		check_tls(connection);
	if (connection->phase == READING)
		receive(connection);
	return true;
}

void intake_init(struct connection *connection, int fd)
{
	connection->reader = (struct record_reader){ offsetof(struct incoming, record), RECORD_MAX,
						     .may_grow = reserve_for_record };
	connection->readable = must(event_new(connection->loop->base, fd, EV_READ | EV_PERSIST,
					      on_readable, connection));
	event_add(connection->readable, NULL);
}

void intake_resume(struct connection *connection)
{
	connection->phase = READING;
	event_add(connection->readable, NULL);
	consume(connection, connection->unread);
	if (connection->phase == READING)
		keep_unread(connection, (struct iovec){ 0 });
}

/* When an address is over its buffer limit, prefer its connections that have completed a call. */
static bool has_lower_priority(const struct connection *connection)
{
	return !connection->was_served && connection->quota.own->served_waiters &&
	       quota_holds_much(connection->quota);
}

/* Tries to reserve the memory that the connection is waiting for. */
static bool can_go_on(struct connection *connection)
{
	if (has_lower_priority(connection))
		return false;
	if (connection->held)
		return reserve_for_reply(connection);
	return record_feed(&connection->reader, &(struct iovec){ 0 }) != RECORD_NO_ROOM;
}

/* Any thread may free memory at any time, so waiting connections poll rather than being woken. */
void intake_retry_waiters(evutil_socket_t unused, short events, void *argument)
{
	struct timeval soon = timeval_for_library(RETRY_WAITERS_MS);
	struct loop *loop = argument;
	const struct connection *last = TAILQ_LAST(&loop->waiters, connection_list);

	(void)unused;
	(void)events;
	for (struct connection *each = TAILQ_FIRST(&loop->waiters), *next; each; each = next) {
		next = each == last ? NULL : TAILQ_NEXT(each, in_waiters);
		if (can_go_on(each)) {
			leave_waiters(each);
			intake_resume(each);
		}
	}
	if (!TAILQ_EMPTY(&loop->waiters))
		evtimer_add(loop->retry_waiters, &soon);
}
