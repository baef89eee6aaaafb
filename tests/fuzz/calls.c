/*
 * From a stream's bytes or a datagram to the reply, for every program. The first byte of each part
 * of an input holds an enum step in its low three bits, then a peer in two, and then the flags.
 */
#include "tests/fuzz/calls.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/protocols/mount/list.h"
#include "server/protocols/nfs4/nfs4.h"
#include "server/rpc/record.h"
#include "server/xdr/rquota.h"
#include "tests/fuzz/nfs4_ids.h"
#include "tests/fuzz/nfs4_reach.h"
#include "tests/fuzz/placeholders.h"
#include "tests/fuzz/sender.h"
#include "tests/fuzz/server.h"
#include "tests/fuzz/tree.h"

enum step {
	DATAGRAM,
	RECORD, /* on the peer's stream, behind a mark that fits */
	STREAM_BYTES,
	ANSWER, /* to the oldest callback: a byte of enum rpc_delivery, and the result */
	RECONNECT,
	RESTART, /* with a byte of enum server_option */
	STEP_MASK = 7,
};

enum {
	PEER_SHIFT = 3,
	FROM_HIGH_PORT = 1 << 5,
	LOSE_REPLY = 1 << 6, /* or, with RECONNECT, end with a reset */

	RECORD_MAX = 1024 * 1024,
	RESTARTS_MAX = 2,
	PROCEDURES_MAX = 32,
	ACCEPT_STAT_WORD = 5,
};

/* Two that are trusted more or less, one that is squashed, and a stranger. */
static const char *const addresses[PEERS] = { "203.0.113.1", "127.0.0.1", "2001:db8::5",
					      "198.51.100.6" };

static struct stream {
	struct record_reader reader;
	struct rpc_transport *transport; /* a session may keep it after the stream has ended */
	struct drc_link_report report;
	uint64_t sent;
} streams[PEERS];

static const struct call_wrapping *wrapper; /* or NULL */
static bool succeeded[RPC_OFFERS_MAX][PROCEDURES_MAX];
static bool replayed;
static bool restored;
static bool called_back;
static bool recalled;
static bool used_nfs4; /* since the server's operations were last noted */

static struct drc_link_report probe(void *stream)
{
	return ((const struct stream *)stream)->report;
}

static unsigned peer_of(unsigned route)
{
	return (route >> PEER_SHIFT) % PEERS;
}

static void free_transport(struct rpc_transport *transport)
{
	free(transport);
}

static void send_on(struct rpc_transport *transport, const struct rpc_outgoing *call)
{
	(void)transport;
	stub_sender.send(&stub_sender, call);
}

static struct rpc_transport *new_transport(struct stream *stream)
{
	struct rpc_transport *transport = must_calloc(1, sizeof(*transport));

	transport->link = must(drc_link_new(server.drc, probe, stream));
	transport->free = free_transport;
	transport->send = send_on;
	rpc_transport_init(transport);
	return transport;
}

static struct stream *stream_of(unsigned route)
{
	struct stream *stream = &streams[peer_of(route)];

	if (!stream->transport)
		*stream = (struct stream){ .reader.limit = RECORD_MAX,
					   .transport = new_transport(stream) };
	return stream;
}

static void disconnect(struct stream *stream, bool reset)
{
	if (!stream->transport)
		return;
	stream->report.broken = reset;
	stream->report.closed = true;
	record_discard(&stream->reader);
	drc_link_end(stream->transport->link);
	drc_link_free(server.drc, stream->transport->link, clock_now());
	rpc_transport_close(stream->transport);
	stream->transport = NULL;
}

static uint32_t reply_word(const struct rpc_call *call, size_t index)
{
	return be32toh(((const uint32_t *)call->reply)[index]);
}

static void check_reply(const struct rpc_call *call)
{
	ensure(call->reply_length <= call->reply_capacity && call->reply_length % XDR_UNIT == 0);
	ensure(!call->reply_length || reply_word(call, 0) == call->header.xid);
}

static void never_resumed(struct rpc_call *joined)
{
	ensure(!joined);
}

static bool is_always_refused(const struct rpc_call *call)
{
	return call->header.program == RQUOTA_PROGRAM && call->header.procedure >= RQUOTA_SETQUOTA;
}

/* As the loops do, and then the workers. */
static void run_call(struct rpc_call *call)
{
	rpc_allocate_reply(call);
	call->not_before = 0; /* nothing here waits for the clock */
	if (rpc_enter(call) != RPC_STEP_RUN)
		return;
	ensure(rpc_run(call, true, never_resumed) || rpc_run(call, false, never_resumed));
	if (wrapper)
		wrapper->unwrap(call);

	/* Except from these two, SYSTEM_ERR means that a result has outgrown its bound. */
	ensure(!call->reply_length || reply_word(call, ACCEPT_STAT_WORD) == SUCCESS ||
	       call->header.program == PMAPPROG || call->header.program == RQUOTA_PROGRAM);
	succeeded[call->offer - server.service.offers][call->header.procedure] |=
		!call->failed || is_always_refused(call);
	replayed |= call->replaying;
	restored |= call->replaying && call->cached.restored;
}

static void learn_from_nfs4(unsigned peer, const struct rpc_call *call)
{
	used_nfs4 = true;
	recalled |= leases_stats(server.state).recalls > 0;
	if (call->reply_length > RPC_REPLY_HEADER_SIZE)
		nfs4_ids_learn(peer,
			       (struct input){ (const uint8_t *)call->reply + RPC_REPLY_HEADER_SIZE,
					       call->reply_length - RPC_REPLY_HEADER_SIZE });
}

/* Takes the record over. False if it is no call. */
static bool serve(unsigned route, struct stream *stream, void *record, size_t length)
{
	struct rpc_transport datagrams = { 0 };
	struct rpc_call call = { .service = &server.service,
				 .transport = stream ? stream->transport : &datagrams };

	address_parse(addresses[peer_of(route)], &call.peer);
	call.peer.port = route & FROM_HIGH_PORT ? 40000 : 700;
	call.local = address_loopback(address_is_v4(&call.peer), 2049);
	nfs4_ids_fill(record, length);
	placeholders_fill(record, length);
	if (wrapper)
		record = wrapper->wrap(record, &length);

	enum rpc_step step = rpc_accept(&call, record, length);

	if (step == RPC_STEP_ENTER)
		run_call(&call);
	else if (wrapper)
		wrapper->unwrap(&call);
	check_reply(&call);
	if (step == RPC_STEP_ENTER && call.offer->program == &nfs4_program)
		learn_from_nfs4(peer_of(route), &call);
	if (stream && call.reply_length) {
		stream->sent += RECORD_MARK_SIZE + call.reply_length;
		rpc_sending(&call, stream->sent);
		if (!(route & LOSE_REPLY))
			stream->report.acknowledged = stream->sent;
	}
	rpc_release(&call);
	free(record);
	return step != RPC_STEP_UNREADABLE;
}

static void feed(unsigned route, struct input bytes)
{
	struct iovec rest = { (void *)bytes.bytes, bytes.size };
	struct stream *stream = stream_of(route);
	enum record_state state;

	while ((state = record_feed(&stream->reader, &rest)) == RECORD_WHOLE) {
		size_t length;
		void *record = record_take(&stream->reader, &length);

		if (!serve(route, stream, record, length))
			break;
	}
	if (state != RECORD_PARTIAL)
		disconnect(stream, false);
}

/* Aligned, and of exactly its size, so that a sanitizer sees any read past the end. */
static void *copy_of(struct input part)
{
	return memcpy(must_malloc(part.size), part.bytes, part.size);
}

static void answer_callback(struct input part)
{
	enum rpc_delivery delivery = take_byte(&part) % (RPC_UNDELIVERED + 1);
	void *result = copy_of(part);

	called_back |= sender_end_call(
		delivery,
		(struct span){ result, delivery == RPC_ANSWERED ? (uint32_t)part.size : 0 });
	free(result);
}

static void end_all_calls(void)
{
	if (used_nfs4)
		nfs4_reach_note();
	used_nfs4 = false;
	for (int i = 0; i < PEERS; i++)
		disconnect(&streams[i], true);
}

static void take_step(struct input part, unsigned *restarts)
{
	unsigned route = take_byte(&part);
	uint8_t mark[RECORD_MARK_SIZE];

	switch (route & STEP_MASK) {
	case RECORD:
		record_mark(mark, (uint32_t)part.size);
		feed(route, (struct input){ mark, sizeof(mark) });
		feed(route, part);
		break;
	case STREAM_BYTES:
		feed(route, part);
		break;
	case ANSWER:
		answer_callback(part);
		break;
	case RECONNECT:
		disconnect(stream_of(route), route & LOSE_REPLY);
		break;
	case RESTART:
		if (++*restarts <= RESTARTS_MAX) {
			end_all_calls();
			server_stop();
			ensure(server_start(take_byte(&part)));
		}
		break;
	default:
		serve(route, NULL, copy_of(part), part.size);
	}
}

/* So that the next input does the same as it would alone. */
static void forget_clients(void)
{
	static struct registrations registered;
	struct settings without_cache = server.settings;

	for (int i = 0; i < PEERS; i++) {
		struct address peer;

		address_parse(addresses[i], &peer);
		locks_release(server.state, &peer, NULL, 0);
		mount_list_remove(server.mountd.mounts, &peer, NULL);
	}
	ensure(locks_stats(server.state).holders == 0);
	sender_forget();
	registry_copy(server.registry, &registered);
	for (size_t i = 0; i < registered.count; i++)
		if (registered.items[i].owner != BY_DAEMON)
			registry_unset(server.registry, &registered.items[i]);
	without_cache.drc = CHOOSE_OFF;
	ensure(daemon_tune_cache(&server, &without_cache) &&
	       daemon_tune_cache(&server, &server.settings));
	ensure(drc_stats(server.drc).entries == 0);
	fsal_act_as_self(server.backend);
}

void calls_run(struct input input, const struct call_wrapping *wrapping)
{
	unsigned restarts = 0;

	wrapper = wrapping;
	server_keep_running();
	for (struct input part; take_part(&input, &part);)
		take_step(part, &restarts);
	end_all_calls();
	placeholders_forget();
	nfs4_ids_forget();

	/* Leases leave traces, such as which files have been recalled lately. */
	if (restarts || leases_stats(server.state).resources[RESOURCE_CLIENTS].used)
		server_discard();
	else
		forget_clients();
	tree_reset();
}

static void run(struct input input)
{
	calls_run(input, NULL);
}

static const char *unreached(void)
{
	static char text[64];

	server_keep_running();
	for (size_t i = 0; i < server.service.offer_count; i++) {
		const struct rpc_program *program = server.service.offers[i].program;

		for (uint32_t number = 0; number < program->procedure_count; number++)
			if (program->procedures[number].name && !succeeded[i][number])
				snprintf(text, sizeof(text), "a successful %s %s", program->name,
					 program->procedures[number].name);
	}
	if (nfs4_unreached())
		snprintf(text, sizeof(text), "nfs4 %s", nfs4_unreached());
	return text[0]        ? text
	       : !replayed    ? "a replay"
	       : !restored    ? "a replay after a restart"
	       : !called_back ? "a callback"
	       : !recalled    ? "a recall"
			      : NULL;
}

const struct fuzz_target calls_target = { "calls", NULL, run, unreached };
