#include "server/net/outbox.h"

#include <errno.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "server/base/memory.h"
#include "server/rpc/record.h"

enum {
	CALLS_MAX = 2 * POOL_THREADS_MAX,
	BYTES_MAX = 64 * 1024 * 1024,
	REPLIES_AT_ONCE = 64,
};

static struct incoming *incoming_of(struct job *job)
{
	return CONTAINER_OF(job, struct incoming, job);
}

static size_t wire_length(const struct incoming *incoming)
{
	return RECORD_MARK_SIZE + (size_t)incoming->call.reply_length;
}

static bool has_room(const struct outbox *outbox)
{
	return outbox->calls < CALLS_MAX && outbox->bytes < BYTES_MAX;
}

static bool wish_holds(const struct outbox *outbox)
{
	if (outbox->wish == WISH_ROOM)
		return outbox->broken || has_room(outbox);
	return outbox->wish == WISH_EMPTY && !outbox->calls && !outbox->sending;
}

/* The loop may free the outbox as soon as this has unlocked it. */
static void unlock_and_tell(struct outbox *outbox)
{
	if (wish_holds(outbox)) {
		outbox->wish = WISH_NOTHING;
		event_active(outbox->attention, 0, 0);
	}
	pthread_mutex_unlock(&outbox->lock);
}

static void retire(struct outbox *outbox, struct incoming *incoming)
{
	outbox->calls--;
	outbox->bytes -= incoming->charge;
	incoming_free(incoming);
}

/* Everything, if `bytes` is SIZE_MAX. */
static void retire_sent(struct outbox *outbox, size_t bytes)
{
	while (!STAILQ_EMPTY(&outbox->replies)) {
		struct incoming *first = incoming_of(STAILQ_FIRST(&outbox->replies));
		size_t left = wire_length(first) - outbox->first_sent;

		if (bytes < left) {
			outbox->first_sent += bytes;
			return;
		}
		bytes -= left;
		outbox->first_sent = 0;
		STAILQ_REMOVE_HEAD(&outbox->replies, queue);
		retire(outbox, first);
	}
}

static size_t gather(const struct outbox *outbox, struct iovec pieces[REPLIES_AT_ONCE])
{
	size_t skip = outbox->first_sent;
	size_t count = 0;

	for (struct job *job = STAILQ_FIRST(&outbox->replies); job && count < REPLIES_AT_ONCE;
	     job = STAILQ_NEXT(job, queue)) {
		const struct incoming *incoming = incoming_of(job);

		pieces[count++] = (struct iovec){ incoming->call.reply - RECORD_MARK_SIZE + skip,
						  wire_length(incoming) - skip };
		skip = 0;
	}
	return count;
}

/* Called and returns with the lock held. */
static void send_some(struct outbox *outbox)
{
	struct iovec pieces[REPLIES_AT_ONCE];
	struct msghdr message = { .msg_iov = pieces, .msg_iovlen = gather(outbox, pieces) };

	outbox->sending = true;
	pthread_mutex_unlock(&outbox->lock);

	ssize_t sent = sendmsg(outbox->fd, &message, MSG_NOSIGNAL);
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
		event_active(outbox->attention, 0, 0);
	}
}

static void flush_and_unlock(struct outbox *outbox)
{
	if (!outbox->sending) {
		while (!outbox->broken && !outbox->blocked && !STAILQ_EMPTY(&outbox->replies))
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

void outbox_add(struct outbox *outbox, struct incoming *incoming, bool flush)
{
	struct rpc_call *call = &incoming->call;

	record_mark(call->reply - RECORD_MARK_SIZE, call->reply_length);
	pthread_mutex_lock(&outbox->lock);
	if (call->reply_length) {
		outbox->queued += wire_length(incoming);
		rpc_sending(call, outbox->queued);
		STAILQ_INSERT_TAIL(&outbox->replies, &incoming->job, queue);
	} else {
		retire(outbox, incoming);
	}
	if (flush)
		flush_and_unlock(outbox);
	else
		pthread_mutex_unlock(&outbox->lock);
}

bool outbox_expect(struct outbox *outbox, const struct incoming *incoming)
{
	pthread_mutex_lock(&outbox->lock);
	outbox->calls++;
	outbox->bytes += incoming->charge;

	bool room = has_room(outbox);

	pthread_mutex_unlock(&outbox->lock);
	return room;
}

bool outbox_wish(struct outbox *outbox, enum outbox_wish wish)
{
	pthread_mutex_lock(&outbox->lock);
	outbox->wish = wish;

	bool holds = wish_holds(outbox);

	if (holds)
		outbox->wish = WISH_NOTHING;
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
	int unacknowledged;

	if (ioctl(outbox->fd, SIOCOUTQ, &unacknowledged) != 0)
		return (struct drc_link_report){ .broken = true };
	poll(&ending, 1, 0);
	return (struct drc_link_report){
		.acknowledged =
			sent > (uint64_t)unacknowledged ? sent - (uint64_t)unacknowledged : 0,
		.broken = outbox->broken || ending.revents & ~POLLRDHUP,
		.closed = ending.revents & POLLRDHUP,
	};
}

void outbox_init(struct outbox *outbox, int fd, struct event *attention)
{
	*outbox = (struct outbox){
		.fd = fd,
		.writable = must(
			event_new(event_get_base(attention), fd, EV_WRITE, on_writable, outbox)),
		.attention = attention,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	STAILQ_INIT(&outbox->replies);
}

void outbox_destroy(struct outbox *outbox)
{
	event_free(outbox->writable);
	pthread_mutex_destroy(&outbox->lock);
}
