#include "server/net/outbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "server/base/fence.h"
#include "server/base/memory.h"
#include "server/net/pool.h"
#include "server/rpc/record.h"

enum {
	CALLS_MAX = 2 * POOL_THREADS_MAX,
	BYTES_WHEN_TIGHT = 8 * 1024,
	MESSAGES_AT_ONCE = 64,
	SHORT_REPLY = 1024,
	BUSY_CALLS = 4,
};

static size_t wire_length(const struct outbox_message *message)
{
	return RECORD_MARK_SIZE + (size_t)message->length;
}

static bool has_room(const struct outbox *outbox)
{
	return outbox->calls < CALLS_MAX &&
	       (outbox->bytes < BYTES_WHEN_TIGHT || !quota_is_tight(outbox->quota));
}

static bool awaited_holds(const struct outbox *outbox)
{
	if (outbox->awaited == OUTBOX_HAS_ROOM)
		return outbox->broken || has_room(outbox);
	return outbox->awaited == OUTBOX_IS_EMPTY && !outbox->calls && !outbox->sending;
}

/* The loop may free the outbox as soon as this has unlocked it. */
static void unlock_and_tell(struct outbox *outbox)
{
	if (awaited_holds(outbox)) {
		outbox->awaited = OUTBOX_NOTHING;
		event_active(outbox->wakeup, 0, 0);
	}
	pthread_mutex_unlock(&outbox->lock);
}

static void retire(struct outbox *outbox, struct outbox_message *message)
{
	outbox->calls--;
	outbox->bytes -= message->charge;
	message->free(message);
}

/* Frees the messages that `bytes` more sent bytes complete. SIZE_MAX frees them all. */
static void retire_sent(struct outbox *outbox, size_t bytes)
{
	while (!STAILQ_EMPTY(&outbox->messages)) {
		struct outbox_message *first = STAILQ_FIRST(&outbox->messages);
		size_t left = wire_length(first) - outbox->first_sent;

		if (bytes < left) {
			outbox->first_sent += bytes;
			return;
		}
		bytes -= left;
		outbox->first_sent = 0;
		STAILQ_REMOVE_HEAD(&outbox->messages, queue);
		retire(outbox, first);
	}
}

/* Returns the offset of the message's spliced part, or its end if no such part is left to send. */
static size_t end_of_memory(const struct outbox_message *message, size_t sent)
{
	const struct rpc_splice *splice = message->call ? &message->call->splice : NULL;

	if (!splice || !splice->length)
		return wire_length(message);

	size_t start = RECORD_MARK_SIZE + (size_t)splice->start;

	return sent < start + splice->length ? start : wire_length(message);
}

/* What one system call can send: memory up to the first spliced part, or the rest of that part. */
struct batch {
	struct iovec pieces[MESSAGES_AT_ONCE];
	size_t count;
	bool more_follows;
	int pipe;
	size_t piped;
};

static void gather(const struct outbox *outbox, struct batch *batch)
{
	size_t skip = outbox->first_sent;

	batch->count = batch->piped = 0;
	batch->more_follows = false;
	for (const struct outbox_message *message = STAILQ_FIRST(&outbox->messages);
	     message && batch->count < MESSAGES_AT_ONCE && !batch->more_follows;
	     message = STAILQ_NEXT(message, queue)) {
		size_t end = end_of_memory(message, skip);

		if (message->call && skip >= end) {
			batch->pipe = message->call->splice.from;
			batch->piped = end + message->call->splice.length - skip;
			return;
		}
		batch->pieces[batch->count++] =
			(struct iovec){ message->data - RECORD_MARK_SIZE + skip, end - skip };
		batch->more_follows = end < wire_length(message);
		skip = 0;
	}
}

/* splice() cannot be told to raise no SIGPIPE, so the daemon ignores that signal. */
static ssize_t transmit(const struct outbox *outbox, struct batch *batch)
{
	int fd = outbox->fd;
	struct msghdr message = { .msg_iov = batch->pieces, .msg_iovlen = batch->count };

	fence_await();
	if (outbox->tls)
		return tls_send(outbox->tls, batch->pieces, batch->count);
	if (batch->piped)
		return splice(batch->pipe, NULL, fd, NULL, batch->piped, SPLICE_F_NONBLOCK);
	return sendmsg(fd, &message, MSG_NOSIGNAL | (batch->more_follows ? MSG_MORE : 0));
}

/* Called and returns with the lock held. */
static void send_some(struct outbox *outbox)
{
	struct batch batch;

	gather(outbox, &batch);
	outbox->sending = true;
	pthread_mutex_unlock(&outbox->lock);

	ssize_t sent = transmit(outbox, &batch);
	int error = errno;

	if (sent > 0)
		outbox->sent += (uint64_t)sent;
	pthread_mutex_lock(&outbox->lock);
	outbox->sending = false;

	if (sent >= 0) {
		retire_sent(outbox, (size_t)sent);
	} else if (error == EAGAIN) {
		outbox->blocked = true;
		event_add(outbox->writable, NULL);
	} else if (error != EINTR) {
		outbox->broken = true;
		event_active(outbox->wakeup, 0, 0);
	}
}

static void flush_and_unlock(struct outbox *outbox)
{
	if (!outbox->sending) {
		while (!outbox->broken && !outbox->blocked && !STAILQ_EMPTY(&outbox->messages))
			send_some(outbox);
		if (outbox->broken)
			retire_sent(outbox, SIZE_MAX);
	}
	unlock_and_tell(outbox);
}

void outbox_flush(struct outbox *outbox)
{
	pthread_mutex_lock(&outbox->lock);
	flush_and_unlock(outbox);
}

static void on_writable(evutil_socket_t fd, short events, void *argument)
{
	struct outbox *outbox = argument;

	(void)fd;
	(void)events;
	pthread_mutex_lock(&outbox->lock);
	outbox->blocked = false;
	flush_and_unlock(outbox);
}

/* A send costs more than most calls, so the loop batches a busy connection's short replies. */
static bool leave_to_loop(struct outbox *outbox, const struct outbox_message *added)
{
	if (outbox->calls < BUSY_CALLS || added->length > SHORT_REPLY)
		return false;
	if (STAILQ_FIRST(&outbox->messages) == added)
		event_active(outbox->writable, EV_WRITE, 0);
	return true;
}

void outbox_add(struct outbox *outbox, struct outbox_message *message, bool flush)
{
	record_mark(message->data - RECORD_MARK_SIZE, message->length);
	pthread_mutex_lock(&outbox->lock);
	if (message->length) {
		outbox->queued += wire_length(message);
		if (message->call)
			rpc_sending(message->call, outbox->queued);
		STAILQ_INSERT_TAIL(&outbox->messages, message, queue);
		flush = flush && !leave_to_loop(outbox, message);
	} else {
		retire(outbox, message);
	}
	if (flush)
		flush_and_unlock(outbox);
	else
		pthread_mutex_unlock(&outbox->lock);
}

bool outbox_expect(struct outbox *outbox, size_t charge)
{
	pthread_mutex_lock(&outbox->lock);
	outbox->calls++;
	outbox->bytes += charge;

	bool room = has_room(outbox);

	pthread_mutex_unlock(&outbox->lock);
	return room;
}

bool outbox_await(struct outbox *outbox, enum outbox_condition condition)
{
	pthread_mutex_lock(&outbox->lock);
	outbox->awaited = condition;

	bool holds = awaited_holds(outbox);

	if (holds)
		outbox->awaited = OUTBOX_NOTHING;
	pthread_mutex_unlock(&outbox->lock);
	return holds;
}

void outbox_break(struct outbox *outbox)
{
	outbox->broken = true;
	outbox_flush(outbox);
}

bool outbox_is_blocked(struct outbox *outbox)
{
	pthread_mutex_lock(&outbox->lock);
	bool blocked = outbox->blocked;
	pthread_mutex_unlock(&outbox->lock);
	return blocked;
}

/* `sent` is read first, so a send in between makes the answer too low, and never too high. */
struct drc_link_report outbox_probe(void *context)
{
	const struct outbox *outbox = context;
	struct pollfd ending = { .fd = outbox->fd, .events = POLLRDHUP };
	uint64_t sent = outbox->sent;
	const struct tls_session *tls = outbox->tls;
	int unacknowledged;

	if (ioctl(outbox->fd, SIOCOUTQ, &unacknowledged) != 0)
		return (struct drc_link_report){ .broken = true };
	poll(&ending, 1, 0);

	/* A client can decrypt nothing of a TLS record until it has all of it. */
	if (tls && unacknowledged)
		unacknowledged += TLS_RECORD_MAX;
	return (struct drc_link_report){
		.acknowledged =
			sent > (uint64_t)unacknowledged ? sent - (uint64_t)unacknowledged : 0,
		.broken = outbox->broken || ending.revents & ~POLLRDHUP,
		.closed = ending.revents & POLLRDHUP && (!tls || tls_is_closed_by_peer(tls)),
	};
}

void outbox_init(struct outbox *outbox, int fd, struct event *wakeup, struct quota quota)
{
	*outbox = (struct outbox){
		.fd = fd,
		.writable =
			must(event_new(event_get_base(wakeup), fd, EV_WRITE, on_writable, outbox)),
		.wakeup = wakeup,
		.quota = quota,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	STAILQ_INIT(&outbox->messages);
}

void outbox_destroy(struct outbox *outbox)
{
	tls_session_free(outbox->tls, !outbox->first_sent);
	event_free(outbox->writable);
	pthread_mutex_destroy(&outbox->lock);
}
