/*
 * One thread keeps calls in flight on many connections.
 *
 * Each operation becomes a task, whose steps run one after another. A step that reads or writes is
 * split into calls of at most rsize or wsize, which may be in flight together.
 */
#include "tools/bench/client/engine.h"

#include <poll.h>
#include <stdlib.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "tools/bench/common/fail.h"
#include "tools/bench/workloads/pattern.h"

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
	struct task *next; /* in the idle list or the ready list */
	struct operation operation;
	const enum step *step;
	const struct remote_file *file;
	struct remote_file created;
	struct remote_file directory; /* that it has made, once `is_in_tree` is set */
	bool is_in_tree;
	unsigned tree_names; /* that it has made or removed there */
	char tree_name[NAME_SIZE];
	uint64_t began;
	uint32_t requested; /* bytes of this step that calls have been made for */
	unsigned calls; /* in flight */
	unsigned names;
	uint64_t cookie;
	uint64_t verifier;
};

struct call {
	struct call *next; /* in the idle list */
	struct task *task; /* NULL while it is idle */
	struct request request;
	uint32_t xid;
	unsigned transmissions;
	uint64_t due;
};

/* The calls in flight on one connection. A call's index in `calls` is the low bits of its xid, and
 * in version 4 also its slot. */
struct pipeline {
	struct builtin *client;
	struct connection *connection;
	struct generator *generator;
	struct iostats *stats;
	unsigned depth;
	unsigned in_flight;
	uint64_t now;
	uint64_t last_reply;
	uint64_t down_since;
	uint64_t random;
	struct task *tasks;
	struct task *idle_tasks;
	struct task *ready; /* tasks with calls still to send, the latest first */
	struct call *calls;
	struct call *idle_calls;
};

static const struct trial *trial_of(const struct pipeline *pipeline)
{
	return pipeline->client->client.trial;
}

static void transmit(struct pipeline *pipeline, struct call *call)
{
	const struct trial *trial = trial_of(pipeline);
	uint64_t ms = trial->timeout_ms != AUTO ? trial->timeout_ms
		      : trial->udp              ? UDP_TIMEOUT_MS
						: TCP_TIMEOUT_MS;
	struct message message;

	nfs_encode_call(pipeline->client->version, call->xid, &call->request, &message);
	rpc_socket_queue(&pipeline->connection->sock, &message);
	call->due = pipeline->now +
		    (ms * NS_PER_MS
		     << (call->transmissions < BACKOFF_MAX ? call->transmissions : BACKOFF_MAX));
	pipeline->stats->retransmissions += call->transmissions++ > 0;
}

static void assign_xid(struct pipeline *pipeline, struct call *call)
{
	pipeline->connection->next_xid += IN_FLIGHT_MAX;
	call->xid = pipeline->connection->next_xid + (uint32_t)(call - pipeline->calls);
	call->transmissions = 0;
}

static void send_with_new_xid(struct pipeline *pipeline, struct call *call)
{
	uint64_t share = trial_of(pipeline)->retransmit;

	assign_xid(pipeline, call);
	transmit(pipeline, call);
	if (share && pattern_random(&pipeline->random) % 100000 < share)
		transmit(pipeline, call);
}

static bool moves_data(const struct task *task)
{
	return *task->step == STEP_READ || *task->step == STEP_WRITE;
}

static bool lists(const struct task *task)
{
	return *task->step == STEP_LIST || *task->step == STEP_LIST_LONG;
}

static bool takes_name(const struct task *task)
{
	enum step step = *task->step;

	return step == STEP_LOOKUP || step == STEP_CREATE || step == STEP_REMOVE ||
	       step == STEP_MKDIR || step == STEP_RMDIR;
}

static struct request next_request(const struct pipeline *pipeline, struct task *task)
{
	static const enum request_kind kinds[] = {
		[STEP_GETATTR] = REQUEST_GETATTR, [STEP_READ] = REQUEST_READ,
		[STEP_WRITE] = REQUEST_WRITE,     [STEP_LOOKUP] = REQUEST_LOOKUP,
		[STEP_CREATE] = REQUEST_CREATE,   [STEP_REMOVE] = REQUEST_REMOVE,
		[STEP_LIST] = REQUEST_READDIR,    [STEP_CLOSE] = REQUEST_CLOSE,
		[STEP_SETATTR] = REQUEST_SETATTR, [STEP_MKDIR] = REQUEST_MKDIR,
		[STEP_RMDIR] = REQUEST_RMDIR,     [STEP_LIST_LONG] = REQUEST_READDIRPLUS,
		[STEP_COMMIT] = REQUEST_COMMIT,
	};
	const struct builtin *client = pipeline->client;
	const struct operation *operation = &task->operation;
	struct request request = { kinds[*task->step], .file = task->file };

	if (moves_data(task)) {
		uint32_t max = *task->step == STEP_READ ? client->rsize : client->wsize;

		request.offset = operation->offset + task->requested;
		request.length = operation->length - task->requested < max
					 ? operation->length - task->requested
					 : max;
		request.data = pattern_at(pipeline->generator->file, request.offset);
		request.stable = operation->stable;
		task->requested += request.length;
	} else if (lists(task)) {
		request = (struct request){
			request.kind,   &client->directory,
			NULL,           task->cookie,
			task->verifier, .length = client->rsize < 32768 ? client->rsize : 32768
		};
	} else if (takes_name(task) && task->is_in_tree && *task->step != STEP_RMDIR) {
		workload_tree_name(task->tree_names++, task->tree_name);
		request.file = &task->directory;
		request.name = task->tree_name;
	} else if (takes_name(task)) {
		request.file = &client->directory;
		request.name = operation->name;
	}
	return request;
}

static void make_ready(struct pipeline *pipeline, struct task *task)
{
	task->requested = 0;
	task->next = pipeline->ready;
	pipeline->ready = task;
}

static bool begin_task(struct pipeline *pipeline)
{
	struct task *task = pipeline->idle_tasks;

	if (!task || !workload_next(pipeline->generator, pipeline->now, &task->operation))
		return false;
	pipeline->idle_tasks = task->next;
	task->step = task->operation.steps;
	task->file = &pipeline->connection->file;
	task->began = pipeline->now;
	task->names = task->tree_names = 0;
	task->is_in_tree = false;
	task->cookie = task->verifier = 0;
	make_ready(pipeline, task);
	return true;
}

static void fill(struct pipeline *pipeline)
{
	while (pipeline->idle_calls && (pipeline->ready || begin_task(pipeline))) {
		struct call *call = pipeline->idle_calls;
		struct task *task = pipeline->ready;

		pipeline->idle_calls = call->next;
		pipeline->in_flight++;
		call->task = task;
		call->request = next_request(pipeline, task);
		call->request.session = &pipeline->connection->session;
		call->request.slot = (uint32_t)(call - pipeline->calls);
		task->calls++;
		if (!moves_data(task) || task->requested == task->operation.length)
			pipeline->ready = task->next;
		send_with_new_xid(pipeline, call);
	}
}

static void end_call(struct pipeline *pipeline, struct call *call, bool step_goes_on)
{
	struct task *task = call->task;

	call->task = NULL;
	call->next = pipeline->idle_calls;
	pipeline->idle_calls = call;
	pipeline->in_flight--;
	if (--task->calls || (moves_data(task) && task->requested < task->operation.length))
		return;
	if (step_goes_on || *++task->step != STEP_END) {
		make_ready(pipeline, task);
		return;
	}
	if (task->operation.is_counted) {
		iostats_add(pipeline->stats, pipeline->now - task->began);
		pipeline->stats->last_ended = pipeline->now;
	}
	task->next = pipeline->idle_tasks;
	pipeline->idle_tasks = task;
}

/* Returns how many bytes were moved. */
static uint32_t handle_data(struct pipeline *pipeline, const struct call *call,
			    const struct response *response)
{
	const struct request *request = &call->request;
	struct connection *connection = pipeline->connection;
	uint32_t moved = request->kind == REQUEST_READ ? response->data.length : response->written;
	size_t right = moved;

	if (!moved || moved > request->length)
		fail("the server moved %u bytes where %u were asked, at offset %llu: its file has "
		     "changed",
		     moved, request->length, (unsigned long long)request->offset);
	if (request->kind == REQUEST_READ) {
		right = pattern_matches(pipeline->generator->file, request->offset,
					response->data.data, moved);
	} else if (!request->stable && pipeline->client->version != NFS_2) {
		engine_check_verifier(connection, response->verifier);
		connection->has_unstable_data = true;
		connection->verifier = response->verifier;
	}
	if (right < moved)
		pattern_fail_mismatch(pipeline->generator->file, request->offset + right);
	if (call->task->operation.is_counted)
		pipeline->stats->bytes += moved;
	return moved;
}

/* Returns true if the directory has more entries. */
static bool handle_readdir(const struct trial *trial, struct task *task,
			   const struct response *response)
{
	task->names += response->names;
	task->cookie = response->cookie;
	task->verifier = response->verifier;
	if (response->at_end ? task->names < trial->names : !response->names)
		fail("the server listed %u names of at least %u", task->names,
		     (unsigned)trial->names);
	return !response->at_end;
}

static void handle_response(struct pipeline *pipeline, struct call *call,
			    const struct response *response)
{
	struct request *request = &call->request;
	struct task *task = call->task;
	/* A server without a duplicate-request cache answers a retransmitted REMOVE so. */
	bool removed_twice = response->status == NFS3ERR_NOENT &&
			     (request->kind == REQUEST_REMOVE || request->kind == REQUEST_RMDIR) &&
			     call->transmissions > 1;

	/* The call was sent twice, and the slot has not kept its reply, so it may run again. */
	if (response->status == NFS4ERR_RETRY_UNCACHED_REP) {
		assign_xid(pipeline, call);
		transmit(pipeline, call);
		return;
	}
	if (nfs_says_try_later(response->status)) {
		assign_xid(pipeline, call);
		call->due = pipeline->now + JUKEBOX_MS * NS_PER_MS;
		return;
	}
	if (response->status && !removed_twice)
		nfs_fail_status(request, response->status);
	if (request->kind == REQUEST_CREATE) {
		task->created = response->file;
		task->file = &task->created;
	}
	if (request->kind == REQUEST_MKDIR) {
		task->directory = response->file;
		task->is_in_tree = true;
	}

	uint32_t moved = moves_data(task) ? handle_data(pipeline, call, response) : request->length;

	if (moved == request->length) {
		end_call(pipeline, call,
			 lists(task) && handle_readdir(trial_of(pipeline), task, response));
		return;
	}
	request->offset += moved;
	request->length -= moved;
	request->data = pattern_at(pipeline->generator->file, request->offset);
	send_with_new_xid(pipeline, call);
}

/* The second reply to a call that was sent twice matches no call, and is dropped. */
static bool receive(struct pipeline *pipeline)
{
	struct rpc_socket *sock = &pipeline->connection->sock;
	struct reply_header header;
	bool got = true;
	XDR results;

	for (unsigned reads = sock->tcp ? 1 : pipeline->depth; reads && got; reads--) {
		if (!rpc_socket_receive(sock, &got))
			return false;
		pipeline->now = clock_now();
		while (rpc_socket_next_reply(sock, &header, &results)) {
			struct call *call =
				&pipeline->calls[header.xid % IN_FLIGHT_MAX % pipeline->depth];
			struct response response = { 0 };

			pipeline->last_reply = pipeline->now;
			pipeline->down_since = 0;
			if (!call->task || call->xid != header.xid)
				continue;
			nfs_decode_reply(pipeline->client->version, &call->request, &header,
					 &results, &response);
			handle_response(pipeline, call, &response);
		}
	}
	return true;
}

static void reconnect(struct pipeline *pipeline)
{
	rpc_socket_reconnect(&pipeline->connection->sock, trial_of(pipeline)->soft,
			     &pipeline->down_since);
	pipeline->now = clock_now();
	for (struct call *call = pipeline->calls; call < pipeline->calls + pipeline->depth; call++)
		if (call->task)
			transmit(pipeline, call);
}

static void retransmit_overdue(struct pipeline *pipeline)
{
	const struct rpc_socket *sock = &pipeline->connection->sock;

	pipeline->now = clock_now();
	if (pipeline->in_flight && pipeline->now - pipeline->last_reply >= SILENCE_MAX)
		fail("the server at %s has not answered for 3 minutes",
		     address_show(&sock->server).text);
	for (struct call *call = pipeline->calls; call < pipeline->calls + pipeline->depth;
	     call++) {
		if (!call->task || pipeline->now < call->due)
			continue;
		if (trial_of(pipeline)->soft && call->transmissions > SOFT_RETRANSMISSIONS)
			fail("the server at %s did not answer a call that was sent %u times: raise "
			     "--timeout, or use --retry hard",
			     address_show(&sock->server).text, call->transmissions);
		transmit(pipeline, call);
	}
}

static void advance(struct pipeline *pipeline, struct pollfd *polled)
{
	struct rpc_socket *sock = &pipeline->connection->sock;
	bool ok = !(polled->revents & ~POLLOUT) || receive(pipeline);

	fill(pipeline);
	while (!ok || !rpc_socket_flush(sock, trial_of(pipeline)->batch)) {
		reconnect(pipeline);
		ok = true;
	}
	*polled =
		(struct pollfd){ .fd = pipeline->in_flight || rpc_socket_has_unsent(sock) ? sock->fd
											  : -1,
				 .events = POLLIN | (rpc_socket_has_unsent(sock) ? POLLOUT : 0) };
}

static void pipeline_init(struct pipeline *pipeline, struct builtin *client,
			  struct generator *generator, struct iostats *stats)
{
	const struct trial *trial = client->client.trial;
	bool ahead = workload_reads_in_order(trial) && trial->read_ahead < trial->in_flight;

	*pipeline = (struct pipeline){ client,
				       &client->connections[generator->connection],
				       generator,
				       stats,
				       .depth = (unsigned)(ahead ? trial->read_ahead + 1
								 : trial->in_flight),
				       .random = generator->connection };
	pipeline->now = pipeline->last_reply = clock_now();
	pipeline->idle_tasks = pipeline->tasks = must_calloc(pipeline->depth, sizeof(struct task));
	pipeline->idle_calls = pipeline->calls = must_calloc(pipeline->depth, sizeof(struct call));
	for (unsigned i = 1; i < pipeline->depth; i++) {
		pipeline->tasks[i - 1].next = &pipeline->tasks[i];
		pipeline->calls[i - 1].next = &pipeline->calls[i];
	}
}

void engine_run(struct client *client, struct generator *generators, struct iostats *stats)
{
	size_t count = client->trial->connections;
	struct pipeline *pipelines = must_calloc(count, sizeof(*pipelines));
	struct pollfd *sockets = must_calloc(count, sizeof(*sockets));
	uint64_t next_tick = 0;

	for (size_t i = 0; i < count; i++)
		pipeline_init(&pipelines[i], (struct builtin *)client, &generators[i], stats);
	for (bool busy = true; busy;) {
		bool ticks = clock_now() >= next_tick;

		busy = false;
		fail_if_interrupted();
		for (size_t i = 0; i < count; i++) {
			if (ticks)
				retransmit_overdue(&pipelines[i]);
			if (ticks || sockets[i].revents)
				advance(&pipelines[i], &sockets[i]);
			busy |= sockets[i].fd >= 0;
		}
		if (ticks)
			next_tick = clock_now() + TICK_MS * NS_PER_MS;
		if (busy)
			poll(sockets, count, TICK_MS);
	}
	for (size_t i = 0; i < count; i++) {
		free(pipelines[i].tasks);
		free(pipelines[i].calls);
	}
	free(sockets);
	free(pipelines);
}

void engine_check_verifier(const struct connection *connection, uint64_t verifier)
{
	if (connection->has_unstable_data && verifier != connection->verifier)
		fail("the server has restarted, or lost data that was not committed yet");
}
