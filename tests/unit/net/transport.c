/* A connection that a protocol keeps after its call: calls to the client, and close hooks. */
#include <arpa/inet.h>
#include <event2/thread.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/net/backchannel.h"
#include "server/net/net.h"
#include "tests/support/unit/clock.h"
#include "tests/support/unit/common.h"

enum {
	PROGRAM = 400000,
	CALLBACK_PROGRAM = 400001,
	WORDS_MAX = 128,
	TICKETS = 2 * BACKCHANNEL_CALLS_MAX,
};

static struct rpc_service service;
static struct pool *pool;
static struct net *net;
static int client = -1;
static struct rpc_transport *_Atomic kept;

static struct {
	atomic_uint times;
	_Atomic enum rpc_delivery delivery;
	_Atomic uint32_t result;
} endings[TICKETS];

static enum rpc_outcome keep_transport(struct rpc_call *call, const struct nothing *args,
				       struct nothing *result)
{
	(void)args;
	(void)result;
	rpc_transport_hold(call->transport);
	kept = call->transport;
	return RPC_DONE;
}

static const struct rpc_procedure procedures[] = {
	RPC_NULL_PROCEDURE,
	{ RPC_PROCEDURE("keep", nothing, keep_transport, nothing, 0), RPC_QUICK },
};

static const struct rpc_program program = { "keep", PROGRAM, 1, procedures,
					    .procedure_count = COUNT_OF(procedures) };

#define SEND(...) \
	send_record((const uint32_t[]){ __VA_ARGS__ }, \
		    COUNT_OF(((const uint32_t[]){ __VA_ARGS__ })))

static void send_record(const uint32_t *words, size_t count)
{
	uint32_t record[WORDS_MAX] = { htonl(0x80000000U | (uint32_t)count * XDR_UNIT) };
	size_t size = (count + 1) * XDR_UNIT;

	for (size_t i = 0; i < count; i++)
		record[i + 1] = htonl(words[i]);
	ck_assert_int_eq(write(client, record, size), size);
}

struct record {
	uint32_t words[WORDS_MAX];
	size_t count;
};

static struct record receive_record(void)
{
	struct record record;
	uint32_t mark;

	ck_assert_int_eq(recv(client, &mark, sizeof(mark), MSG_WAITALL), sizeof(mark));

	size_t size = ntohl(mark) & 0x7fffffff;

	ck_assert_uint_le(size, sizeof(record.words));
	ck_assert_int_eq(recv(client, record.words, size, MSG_WAITALL), size);
	record.count = size / XDR_UNIT;
	for (size_t i = 0; i < record.count; i++)
		record.words[i] = ntohl(record.words[i]);
	return record;
}

static void ask(uint32_t xid, uint32_t procedure)
{
	SEND(xid, CALL, RPC_MSG_VERSION, PROGRAM, 1, procedure, 0, 0, 0, 0);

	struct record reply = receive_record();

	ck_assert(reply.words[0] == xid && reply.words[1] == REPLY);
}

static void start(void)
{
	struct address loopback = address_loopback(true, 0);
	struct net_port port = { &loopback, 1, .tcp = true };
	union socket_address name;

	evthread_use_pthreads();
	service.drc = drc_new(&(struct drc_config){ .max_bytes = 1 << 20 });
	service.max_transfer = 1 << 16;
	rpc_offer(&service, &program, NULL);
	pool = pool_new();
	net = net_new(pool, (struct net_limits){ 1 << 26, 16, 600, 600 });
	ck_assert(pool_resize(pool, 2) && net_listen(net, &port, &service) == 0 && net_start(net));
	loopback.port = port.number;

	socklen_t length = address_to_socket(&loopback, &name);

	client = socket(name.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	ck_assert_int_eq(connect(client, &name.any, length), 0);
	ask(1, 1);
}

static void disconnect(void)
{
	if (client >= 0)
		close(client);
	client = -1;
}

/* The transport outlasts the network that made it. */
static void stop(void)
{
	disconnect();
	net_stop(net);
	pool_free(pool);
	net_free(net);
	rpc_transport_release(kept);
	rpc_withdraw_offers(&service);
	drc_free(service.drc);
	for (int ticket = 0; ticket < TICKETS; ticket++)
		ck_assert_uint_le(endings[ticket].times, 1);
}

static void note_ending(void *context, uint64_t ticket, enum rpc_delivery delivery,
			struct span result)
{
	(void)context;
	endings[ticket].delivery = delivery;
	endings[ticket].result = result.length ? ntohl(*(const uint32_t *)result.data) : 0;
	endings[ticket].times++;
}

/* Its one argument is its ticket. */
static void call_client(uint32_t ticket)
{
	kept->send(kept, &(struct rpc_outgoing){ .program = CALLBACK_PROGRAM,
						 .version = 1,
						 .procedure = 1,
						 .encode = (xdr_codec *)xdr_word,
						 .args = &(struct word){ ticket },
						 .ended = note_ending,
						 .ticket = ticket });
}

/* Returns its xid. */
static uint32_t receive_callback(uint32_t ticket)
{
	struct record call = receive_record();

	ck_assert(call.words[1] == CALL && call.words[3] == CALLBACK_PROGRAM);
	ck_assert_uint_eq(call.words[call.count - 1], ticket);
	return call.words[0];
}

static enum rpc_delivery ending_of(uint32_t ticket)
{
	wait_until(endings[ticket].times);
	return endings[ticket].delivery;
}

START_TEST(calls_go_both_ways_and_replies_come_in_any_order)
{
	uint32_t xids[3];

	for (uint32_t ticket = 0; ticket < COUNT_OF(xids); ticket++) {
		call_client(ticket);
		xids[ticket] = receive_callback(ticket);
	}
	ask(xids[0], 0);
	SEND(xids[2], REPLY, MSG_ACCEPTED, 0, 0, SUCCESS, 72);
	SEND(xids[2], REPLY, MSG_ACCEPTED, 0, 0, SUCCESS, 99);
	SEND(xids[1], REPLY, MSG_ACCEPTED, 0, 0, PROG_UNAVAIL);
	SEND(xids[0], REPLY, MSG_ACCEPTED, 0, 0, SUCCESS, 70);
	ck_assert(ending_of(0) == RPC_ANSWERED && endings[0].result == 70);
	ck_assert(ending_of(1) == RPC_UNDELIVERED);
	ck_assert(ending_of(2) == RPC_ANSWERED && endings[2].result == 72);
	ask(2, 0);
}
END_TEST

START_TEST(unanswered_calls_are_limited_in_number_and_time)
{
	uint64_t began = clock_now();
	uint32_t xid = 0;

	set_clock(began);
	for (uint32_t ticket = 0; ticket < BACKCHANNEL_CALLS_MAX; ticket++) {
		call_client(ticket);
		xid = receive_callback(ticket);
	}
	call_client(BACKCHANNEL_CALLS_MAX);
	ck_assert(ending_of(BACKCHANNEL_CALLS_MAX) == RPC_UNDELIVERED && !endings[0].times);
	set_clock(began + BACKCHANNEL_TIMEOUT_SECONDS * NS_PER_SECOND);
	ck_assert(ending_of(BACKCHANNEL_CALLS_MAX - 1) == RPC_UNANSWERED);

	/* A late reply does no harm. */
	SEND(xid, REPLY, MSG_ACCEPTED, 0, 0, SUCCESS, 70);
	ask(2, 0);
	call_client(TICKETS - 1);
	receive_callback(TICKETS - 1);
}
END_TEST

static atomic_uint hooks_run;

static void count_hook(struct rpc_close_hook *hook)
{
	(void)hook;
	hooks_run++;
}

START_TEST(closing_runs_the_hooks_and_ends_the_calls)
{
	static struct rpc_close_hook hooks[4];

	for (size_t i = 0; i < COUNT_OF(hooks); i++)
		hooks[i].closed = count_hook;
	for (size_t i = 0; i < 3; i++)
		ck_assert(rpc_transport_add_hook(kept, &hooks[i]));
	ck_assert(rpc_transport_remove_hook(kept, &hooks[1]));
	call_client(0);
	receive_callback(0);
	disconnect();
	ck_assert(ending_of(0) == RPC_UNANSWERED);
	wait_until(kept->references == 1);
	ck_assert_uint_eq(hooks_run, 2);
	ck_assert(!rpc_transport_add_hook(kept, &hooks[3]));
	ck_assert(!rpc_transport_remove_hook(kept, &hooks[0]));
	call_client(1);
	ck_assert(ending_of(1) == RPC_UNDELIVERED);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("transport");
	TCase *tests = test_case(suite, "transport");

	tcase_add_checked_fixture(tests, start, stop);
	tcase_add_test(tests, calls_go_both_ways_and_replies_come_in_any_order);
	tcase_add_test(tests, unanswered_calls_are_limited_in_number_and_time);
	tcase_add_test(tests, closing_runs_the_hooks_and_ends_the_calls);
	return suite;
}
