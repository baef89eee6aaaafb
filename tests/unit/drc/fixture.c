#include "tests/unit/drc/fixture.h"

#include <stdlib.h>
#include <string.h>

struct drc *cache;
_Atomic uint64_t now = 1000 * SECOND;

static _Atomic uint64_t last_run;
static _Atomic uint64_t last_link;
static struct fake_link *_Atomic newest_link;

TCase *cache_case(Suite *suite, const char *name)
{
	TCase *tests = test_case(suite, name);

	tcase_add_checked_fixture(tests, NULL, close_cache);
	return tests;
}

void open_cache(enum drc_mode mode, uint32_t hash_size, uint64_t max_bytes)
{
	cache = drc_new(&(struct drc_config){ mode, hash_size, max_bytes });
	ck_assert_ptr_nonnull(cache);
}

void reconfigure(enum drc_mode mode, uint32_t hash_size, uint64_t max_bytes)
{
	require(drc_configure(cache, &(struct drc_config){ mode, hash_size, max_bytes }),
		"the cache was not reconfigured");
}

void close_cache(void)
{
	while (newest_link) {
		struct fake_link *link = newest_link;

		newest_link = link->older;
		if (link->link)
			link_reset(link);
		free(link);
	}
	drc_free(cache);
	cache = NULL;
}

static struct drc_link_report probe(void *context)
{
	const struct fake_link *link = context;

	require(link->link, "a link was probed after its end");
	return (struct drc_link_report){ link->acknowledged, link->broken, link->closed };
}

struct fake_link *link_open(void)
{
	struct fake_link *link = calloc(1, sizeof(*link));

	if (!link)
		abort();
	link->number = ++last_link;
	link->link = drc_link_new(cache, probe, link);
	link->older = atomic_exchange(&newest_link, link);
	return link;
}

void link_acknowledge(struct fake_link *link)
{
	link->acknowledged = link->sent;
}

void link_close(struct fake_link *link)
{
	drc_link_end(link->link);
	drc_link_free(cache, link->link, now);
	link->link = NULL;
}

void link_reset(struct fake_link *link)
{
	link->broken = true;
	link_close(link);
}

struct request datagram(uint8_t client, uint32_t xid)
{
	return (struct request){ .client = client, .xid = xid, .port = PORT };
}

struct request via(struct request request, uint16_t port, struct fake_link *link)
{
	request.port = port;
	request.link = link;
	return request;
}

struct request with_long_bound(struct request request, uint32_t length)
{
	request.reply_max = LONGEST_REPLY;
	request.reply_length = length;
	return request;
}

struct reply {
	uint64_t run;
	uint32_t client;
	uint32_t xid;
	uint8_t filler[LONGEST_REPLY];
};

/* These are too large for the stack. */
static _Thread_local struct reply actual;
static _Thread_local struct reply expected;

/* Returns its length, which differs from run to run and at times fills the room. */
static uint32_t make_reply(struct reply *reply, const struct pending *pending)
{
	const uint32_t head = offsetof(struct reply, filler);
	const struct request *request = &pending->request;
	uint32_t room = request->reply_max ? request->reply_max : REPLY_ROOM;
	uint32_t longest = request->reply_length ? request->reply_length : room;
	uint32_t filled = longest - head - (uint32_t)(pending->run % 8);

	reply->run = pending->run;
	reply->client = request->client;
	reply->xid = request->xid;
	memset(reply->filler, (int)(pending->run % 255 + 1), filled);
	return head + filled;
}

static void send_reply(struct pending *pending, uint32_t length)
{
	struct fake_link *link = pending->request.link;

	if (!link)
		return;
	pending->position = atomic_fetch_add(&link->sent, length) + length;
	drc_sending(cache, &pending->call, pending->position);
}

static void accept_reply(struct pending *pending, const struct reply *reply, uint32_t length)
{
	pending->run = reply->run;
	require(make_reply(&expected, pending) == length && memcmp(reply, &expected, length) == 0,
		"call %u of client %u got a damaged reply, or another's", pending->request.xid,
		pending->request.client);
	send_reply(pending, length);
}

enum drc_verdict begin(struct pending *pending, struct request request)
{
	const uint8_t address[16] = { [15] = request.client };
	const struct drc_bytes header = { "remove", 6 };
	const struct drc_bytes arguments = { "a name", 6 };

	*pending = (struct pending){
		.call = { drc_identify(cache, address, request.xid, header, arguments),
			  request.link ? request.link->link : NULL, request.port,
			  request.reply_max ? request.reply_max : REPLY_ROOM,
			  .is_plentiful = request.is_plentiful },
		.request = request,
	};

	enum drc_verdict verdict = drc_begin(cache, &pending->call, &actual, ++now);

	if (verdict == DRC_REPLAY)
		accept_reply(pending, &actual, pending->call.reply_length);
	return verdict;
}

struct pending *next_joined(const struct pending *pending)
{
	return (struct pending *)pending->call.next_joined;
}

struct pending *finish(struct pending *pending)
{
	pending->run = ++last_run;

	uint32_t length = make_reply(&actual, pending);
	struct drc_bytes bytes = { &actual, length };

	drc_save(cache, &pending->call, bytes, now);

	struct pending *joined = (struct pending *)drc_finish(cache, &pending->call, bytes, now);

	for (struct pending *each = joined; each; each = next_joined(each))
		accept_reply(each, &actual, length);
	send_reply(pending, length);
	return joined;
}

uint64_t ask(struct request request)
{
	struct pending pending;
	enum drc_verdict verdict = begin(&pending, request);

	require(verdict == DRC_RUN || verdict == DRC_REPLAY, "call %u %s", request.xid,
		verdict == DRC_WAIT ? "has to wait" : "joined another");
	if (verdict == DRC_RUN)
		require(!finish(&pending), "call %u was joined, but nobody retried it",
			request.xid);
	return pending.run;
}

bool runs(struct request request)
{
	uint64_t before = last_run;

	return ask(request) > before;
}

void run_all(struct request first, uint32_t count)
{
	for (; count > 0; count--, first.xid++)
		require(runs(first), "call %u was replayed", first.xid);
}

void replay_all(struct request first, uint32_t count)
{
	for (; count > 0; count--, first.xid++)
		require(!runs(first), "call %u of client %u ran again", first.xid, first.client);
}

uint32_t count_remembered(struct request first, uint32_t count)
{
	uint32_t remembered = 0;

	for (; count > 0; count--, first.xid++) {
		struct pending pending;
		enum drc_verdict verdict = begin(&pending, first);

		remembered += verdict == DRC_REPLAY;
		pending.call.reply_max = 0;
		if (verdict == DRC_RUN)
			drc_finish(cache, &pending.call, (struct drc_bytes){ "", 0 }, now);
	}
	return remembered;
}

uint32_t random_below(uint64_t *seed, uint32_t limit)
{
	*seed = *seed * UINT64_C(6364136223846793005) + 1;
	return (uint32_t)(*seed >> 33) % limit;
}

struct worker {
	pthread_t thread;
	void (*work)(int number);
	int number;
};

static void *run_worker(void *argument)
{
	const struct worker *worker = argument;

	worker->work(worker->number);
	return NULL;
}

void on_threads(int count, void (*work)(int number))
{
	struct worker workers[16];

	ck_assert_int_le(count, COUNT_OF(workers));
	for (int i = 0; i < count; i++) {
		workers[i] = (struct worker){ .work = work, .number = i };
		require(pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]) == 0,
			"cannot start a thread");
	}
	for (int i = 0; i < count; i++)
		pthread_join(workers[i].thread, NULL);
}
