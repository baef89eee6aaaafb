/*
 * Keeping calls in flight on many connections, from one thread.
 *
 * An operation becomes a task, whose steps come one after another. A step that reads or writes is
 * cut into calls of at most rsize or wsize, which may be in flight together.
 */
#include <poll.h>
#include <stdlib.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "tools/bench/builtin.h"
#include "tools/bench/fail.h"
#include "tools/bench/pattern.h"

enum {
	TICK_MS = 10,
	SOFT_RETRANSMISSIONS = 3,
	TCP_TIMEOUT_MS = 60000,
	UDP_TIMEOUT_MS = 1100,
	BACKOFF_MAX = 5,
	JUKEBOX_MS = 100,
};

/* Even a hard mount must not hang a script for ever. */
#define SILENCE_MAX (180 * NS_PER_SECOND)

struct task {
	struct task *next; /* among the idle or the ready */
	struct operation operation;
	const enum step *step;
	const struct nfs_fh3 *file;
	struct nfs_fh3 created;
	uint64_t began;
	uint32_t asked; /* bytes of this step */
	unsigned calls; /* in flight */
	unsigned names;
	uint64_t cookie;
	uint64_t verifier;
};

struct call {
	struct call *next; /* among the idle */
	struct task *task; /* NULL while it is idle */
	struct request request;
	uint32_t xid;
	unsigned sendings;
	uint64_t due;
};

/* One connection at work. An xid's lowest bits are its call's place. */
struct lane {
	struct builtin *client;
	struct connection *connection;
	struct stream *stream;
	struct tally *tally;
	unsigned width;
	unsigned in_flight;
	uint64_t now;
	uint64_t last_reply;
	uint64_t down_since;
	uint64_t random;
	struct task *tasks;
	struct task *idle_tasks;
	struct task *ready; /* those that have more to ask, the latest first */
	struct call *calls;
	struct call *idle_calls;
};

static const struct trial *trial_of(const struct lane *lane)
{
	return lane->client->client.trial;
}

static void transmit(struct lane *lane, struct call *call)
{
	const struct trial *trial = trial_of(lane);
	uint64_t ms = trial->timeout_ms != AUTO ? trial->timeout_ms
		      : trial->udp              ? UDP_TIMEOUT_MS
						: TCP_TIMEOUT_MS;
	struct message message;

	request_encode(lane->client->version, call->xid, &call->request, &message);
	link_queue(&lane->connection->link, &message);
	call->due = lane->now + (ms * NS_PER_MS
				 << (call->sendings < BACKOFF_MAX ? call->sendings : BACKOFF_MAX));
	lane->tally->retransmissions += call->sendings++ > 0;
}

static void renumber(struct lane *lane, struct call *call)
{
	lane->connection->next_xid += IN_FLIGHT_MAX;
	call->xid = lane->connection->next_xid + (uint32_t)(call - lane->calls);
	call->sendings = 0;
}

static void send_anew(struct lane *lane, struct call *call)
{
	uint64_t share = trial_of(lane)->retransmit;

	renumber(lane, call);
	transmit(lane, call);
	if (share && next_random(&lane->random) % 100000 < share)
		transmit(lane, call);
}

static bool moves_data(const struct task *task)
{
	return *task->step == STEP_READ || *task->step == STEP_WRITE;
}

static struct request next_request(const struct lane *lane, struct task *task)
{
	static const enum request_kind kinds[] = {
		[STEP_GETATTR] = ASK_GETATTR, [STEP_READ] = ASK_READ,
		[STEP_WRITE] = ASK_WRITE,     [STEP_LOOKUP] = ASK_LOOKUP,
		[STEP_CREATE] = ASK_CREATE,   [STEP_REMOVE] = ASK_REMOVE,
		[STEP_LIST] = ASK_READDIR,
	};
	const struct builtin *client = lane->client;
	const struct operation *operation = &task->operation;
	struct request request = { kinds[*task->step], .handle = task->file };

	if (moves_data(task)) {
		uint32_t most = *task->step == STEP_READ ? client->rsize : client->wsize;

		request.offset = operation->offset + task->asked;
		request.length = operation->length - task->asked < most
					 ? operation->length - task->asked
					 : most;
		request.data = pattern_at(lane->stream->file, request.offset);
		request.stable = trial_of(lane)->stable;
		task->asked += request.length;
	} else if (*task->step == STEP_LIST) {
		request = (struct request){
			ASK_READDIR,    &client->directory,
			NULL,           task->cookie,
			task->verifier, .length = client->rsize < 32768 ? client->rsize : 32768
		};
	} else if (*task->step != STEP_GETATTR) {
		request.handle = &client->directory;
		request.name = operation->name;
	}
	return request;
}

static void make_ready(struct lane *lane, struct task *task)
{
	task->asked = 0;
	task->next = lane->ready;
	lane->ready = task;
}

static bool begin_task(struct lane *lane)
{
	struct task *task = lane->idle_tasks;

	if (!task || !stream_next(lane->stream, lane->now, &task->operation))
		return false;
	lane->idle_tasks = task->next;
	task->step = task->operation.steps;
	task->file = &lane->connection->file;
	task->began = lane->now;
	task->names = 0;
	task->cookie = task->verifier = 0;
	make_ready(lane, task);
	return true;
}

static void fill(struct lane *lane)
{
	while (lane->idle_calls && (lane->ready || begin_task(lane))) {
		struct call *call = lane->idle_calls;
		struct task *task = lane->ready;

		lane->idle_calls = call->next;
		lane->in_flight++;
		call->task = task;
		call->request = next_request(lane, task);
		task->calls++;
		if (!moves_data(task) || task->asked == task->operation.length)
			lane->ready = task->next;
		send_anew(lane, call);
	}
}

static void end_call(struct lane *lane, struct call *call, bool step_goes_on)
{
	struct task *task = call->task;

	call->task = NULL;
	call->next = lane->idle_calls;
	lane->idle_calls = call;
	lane->in_flight--;
	if (--task->calls || (moves_data(task) && task->asked < task->operation.length))
		return;
	if (step_goes_on || *++task->step != STEP_END) {
		make_ready(lane, task);
		return;
	}
	tally_operation(lane->tally, lane->now - task->began);
	task->next = lane->idle_tasks;
	lane->idle_tasks = task;
}

/* Returns how many bytes were moved. */
static uint32_t take_data(struct lane *lane, const struct call *call, const struct answer *answer)
{
	const struct request *request = &call->request;
	struct connection *connection = lane->connection;
	uint32_t moved = request->kind == ASK_READ ? answer->data.length : answer->written;
	size_t right = moved;

	if (!moved || moved > request->length)
		fail("the server moved %u bytes where %u were asked, at offset %llu: its file has "
		     "changed",
		     moved, request->length, (unsigned long long)request->offset);
	if (request->kind == ASK_READ) {
		right = pattern_matches(lane->stream->file, request->offset, answer->data.data,
					moved);
	} else if (!request->stable && lane->client->version == 3) {
		check_verifier(connection, answer->verifier);
		connection->has_unstable_data = true;
		connection->verifier = answer->verifier;
	}
	if (right < moved)
		fail_with_mismatch(lane->stream->file, request->offset + right);
	lane->tally->bytes += moved;
	return moved;
}

/* True if the listing goes on. */
static bool take_page(const struct trial *trial, struct task *task, const struct answer *answer)
{
	task->names += answer->names;
	task->cookie = answer->cookie;
	task->verifier = answer->verifier;
	if (answer->at_end ? task->names < trial->names : !answer->names)
		fail("the server listed %u names of at least %u", task->names,
		     (unsigned)trial->names);
	return !answer->at_end;
}

static void take_answer(struct lane *lane, struct call *call, const struct answer *answer)
{
	struct request *request = &call->request;
	struct task *task = call->task;
	/* So a server without a cache answers a retransmission. */
	bool removed_twice = answer->status == NFS3ERR_NOENT && request->kind == ASK_REMOVE &&
			     call->sendings > 1;

	if (answer->status == NFS3ERR_JUKEBOX) {
		renumber(lane, call);
		call->due = lane->now + JUKEBOX_MS * NS_PER_MS;
		return;
	}
	if (answer->status && !removed_twice)
		fail_with_status(request, answer->status);
	if (request->kind == ASK_CREATE) {
		task->created = answer->handle;
		task->file = &task->created;
	}

	uint32_t moved = moves_data(task) ? take_data(lane, call, answer) : request->length;

	if (moved == request->length) {
		end_call(lane, call,
			 request->kind == ASK_READDIR && take_page(trial_of(lane), task, answer));
		return;
	}
	request->offset += moved;
	request->length -= moved;
	request->data = pattern_at(lane->stream->file, request->offset);
	send_anew(lane, call);
}

/* A second reply to a call that was sent twice finds no call. */
static bool receive(struct lane *lane)
{
	struct link *link = &lane->connection->link;
	struct reply_header header;
	bool got = true;
	XDR results;

	for (unsigned reads = link->stream ? 1 : lane->width; reads && got; reads--) {
		if (!link_receive(link, &got))
			return false;
		lane->now = clock_now();
		while (link_take(link, &header, &results)) {
			struct call *call = &lane->calls[header.xid % IN_FLIGHT_MAX % lane->width];
			struct answer answer = { 0 };

			lane->last_reply = lane->now;
			lane->down_since = 0;
			if (!call->task || call->xid != header.xid)
				continue;
			answer_decode(lane->client->version, &call->request, &header, &results,
				      &answer);
			take_answer(lane, call, &answer);
		}
	}
	return true;
}

static void reconnect(struct lane *lane)
{
	link_reopen(&lane->connection->link, trial_of(lane)->soft, &lane->down_since);
	lane->now = clock_now();
	for (struct call *call = lane->calls; call < lane->calls + lane->width; call++)
		if (call->task)
			transmit(lane, call);
}

static void retransmit_overdue(struct lane *lane)
{
	const struct link *link = &lane->connection->link;

	lane->now = clock_now();
	if (lane->in_flight && lane->now - lane->last_reply >= SILENCE_MAX)
		fail("the server at %s has not answered for 3 minutes",
		     address_show(&link->server).text);
	for (struct call *call = lane->calls; call < lane->calls + lane->width; call++) {
		if (!call->task || lane->now < call->due)
			continue;
		if (trial_of(lane)->soft && call->sendings > SOFT_RETRANSMISSIONS)
			fail("the server at %s did not answer a call that was sent %u times: raise "
			     "--timeout, or use --retry hard",
			     address_show(&link->server).text, call->sendings);
		transmit(lane, call);
	}
}

static void advance(struct lane *lane, struct pollfd *socket)
{
	struct link *link = &lane->connection->link;
	bool sound = !(socket->revents & ~POLLOUT) || receive(lane);

	fill(lane);
	while (!sound || !link_flush(link, trial_of(lane)->batch)) {
		reconnect(lane);
		sound = true;
	}
	*socket = (struct pollfd){ .fd = lane->in_flight || link_has_unsent(link) ? link->fd : -1,
				   .events = POLLIN | (link_has_unsent(link) ? POLLOUT : 0) };
}

static void lane_init(struct lane *lane, struct builtin *client, struct stream *stream,
		      struct tally *tally)
{
	const struct trial *trial = client->client.trial;
	bool ahead = reads_in_order(trial) && trial->read_ahead < trial->in_flight;

	*lane = (struct lane){ client,
			       &client->connections[stream->connection],
			       stream,
			       tally,
			       .width =
				       (unsigned)(ahead ? trial->read_ahead + 1 : trial->in_flight),
			       .random = stream->connection };
	lane->now = lane->last_reply = clock_now();
	lane->idle_tasks = lane->tasks = must_calloc(lane->width, sizeof(struct task));
	lane->idle_calls = lane->calls = must_calloc(lane->width, sizeof(struct call));
	for (unsigned i = 1; i < lane->width; i++) {
		lane->tasks[i - 1].next = &lane->tasks[i];
		lane->calls[i - 1].next = &lane->calls[i];
	}
}

void engine_run(struct client *client, struct stream *streams, struct tally *tally)
{
	size_t count = client->trial->connections;
	struct lane *lanes = must_calloc(count, sizeof(*lanes));
	struct pollfd *sockets = must_calloc(count, sizeof(*sockets));
	uint64_t next_tick = 0;

	for (size_t i = 0; i < count; i++)
		lane_init(&lanes[i], (struct builtin *)client, &streams[i], tally);
	for (bool busy = true; busy;) {
		bool ticks = clock_now() >= next_tick;

		busy = false;
		check_interrupt();
		for (size_t i = 0; i < count; i++) {
			if (ticks)
				retransmit_overdue(&lanes[i]);
			if (ticks || sockets[i].revents)
				advance(&lanes[i], &sockets[i]);
			busy |= sockets[i].fd >= 0;
		}
		if (ticks)
			next_tick = clock_now() + TICK_MS * NS_PER_MS;
		if (busy)
			poll(sockets, count, TICK_MS);
	}
	for (size_t i = 0; i < count; i++) {
		free(lanes[i].tasks);
		free(lanes[i].calls);
	}
	free(sockets);
	free(lanes);
}
