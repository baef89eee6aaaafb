#include "server/net/outbox.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "server/base/memory.h"
#include "server/rpc/record.h"

enum {
	CALLS_MAX = 2 * POOL_THREADS_MAX,
	BYTES_WHEN_TIGHT = 8 * 1024,
	REPLIES_AT_ONCE = 64,
	SHORT_REPLY = 1024,
	BUSY_CALLS = 4,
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
	return outbox->calls < CALLS_MAX &&
	       (outbox->bytes < BYTES_WHEN_TIGHT || !quota_is_tight(outbox->quota));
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

/* Where a reply's bypass begins on the wire, unless there is none beyond `sent`. */
static size_t end_of_memory(const struct incoming *incoming, size_t sent)
{
	const struct bypass *bypass = &incoming->call.bypass;
	size_t start = RECORD_MARK_SIZE + (size_t)bypass->start;

	return bypass->length && sent < start + bypass->length ? start : wire_length(incoming);
}

/* What one system call can send: memory, up to the first bypass, or else what is left of that. */
struct load {
	struct iovec pieces[REPLIES_AT_ONCE];
	size_t count;
	bool more_follows;
	int pipe;
	size_t piped;
};

static void gather(const struct outbox *outbox, struct load *load)
{
	size_t skip = outbox->first_sent;

	load->count = load->piped = 0;
	load->more_follows = false;
	for (struct job *job = STAILQ_FIRST(&outbox->replies);
	     job && load->count < REPLIES_AT_ONCE && !load->more_follows;
	     job = STAILQ_NEXT(job, queue)) {
		const struct rpc_call *call = &incoming_of(job)->call;
		size_t end = end_of_memory(incoming_of(job), skip);

		if (skip >= end) {
			load->pipe = call->bypass.from;
			load->piped = end + call->bypass.length - skip;
			return;
		}
		load->pieces[load->count++] =
			(struct iovec){ call->reply - RECORD_MARK_SIZE + skip, end - skip };
		load->more_follows = end < wire_length(incoming_of(job));
		skip = 0;
	}
}

/* splice() cannot be told to raise no SIGPIPE, so the daemon ignores that signal. */
static ssize_t transmit(int fd, struct load *load)
{
	struct msghdr message = { .msg_iov = load->pieces, .msg_iovlen = load->count };

	if (load->piped)
		return splice(load->pipe, NULL, fd, NULL, load->piped, SPLICE_F_NONBLOCK);
	return sendmsg(fd, &message, MSG_NOSIGNAL | (load->more_follows ? MSG_MORE : 0));
}

/* Called and returns with the lock held. */
static void send_some(struct outbox *outbox)
{
	struct load load;

	gather(outbox, &load);
	outbox->sending = true;
	pthread_mutex_unlock(&outbox->lock);

	ssize_t sent = transmit(outbox->fd, &load);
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

/* Sending costs more than most calls, so when many are running the loop sends several at once. */
static bool leave_to_loop(struct outbox *outbox, const struct incoming *added)
{
	if (outbox->calls < BUSY_CALLS || added->call.reply_length > SHORT_REPLY)
		return false;
	if (STAILQ_FIRST(&outbox->replies) == &added->job)
		event_active(outbox->writable, EV_WRITE, 0);
	return true;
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
		flush = flush && !leave_to_loop(outbox, incoming);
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

void outbox_init(struct outbox *outbox, int fd, struct event *attention, struct quota quota)
{
	*outbox = (struct outbox){
		.fd = fd,
		.writable = must(
			event_new(event_get_base(attention), fd, EV_WRITE, on_writable, outbox)),
		.attention = attention,
		.quota = quota,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	STAILQ_INIT(&outbox->replies);
}

void outbox_destroy(struct outbox *outbox)
{
	event_free(outbox->writable);
	pthread_mutex_destroy(&outbox->lock);
}
