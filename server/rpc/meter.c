#include "server/rpc/meter.h"

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/base/memory.h"
#include "server/base/stripe.h"

struct timer {
	_Atomic uint64_t sum_ns;
	_Atomic uint64_t bins[LATENCY_BINS];
};

struct meter_stripe {
	_Atomic uint64_t errors;
	struct timer queued;
	struct timer running;
};

/* Each stripe has a contiguous row, so the pages of unused stripes are never touched. */
struct meter {
	size_t count;
	struct meter_stripe rows[];
};

struct meter *meter_new(uint32_t count)
{
	struct meter *meters =
		must_calloc(1, sizeof(*meters) + (size_t)STRIPES * count * sizeof(meters->rows[0]));

	meters->count = count;
	return meters;
}

static struct meter_stripe *own_stripe(struct meter *meters, uint32_t number)
{
	return &meters->rows[stripe_index() * meters->count + number];
}

void meter_arrival(struct rpc_call *call, size_t length)
{
	call->length = (uint32_t)length;
	call->arrived = clock_now();
}

void meter_start(struct rpc_call *call)
{
	call->started = clock_now();
	if (tracing_is_on() && !call->traced)
		call->traced = must_calloc(1, sizeof(*call->traced));
}

static void timer_add(struct timer *timer, uint64_t ns)
{
	stripe_add(&timer->bins[latency_bin(ns)], 1);
	if (ns)
		stripe_add(&timer->sum_ns, ns);
}

static void add_run(struct meter_stripe *meter, uint64_t running_ns, bool failed)
{
	timer_add(&meter->running, running_ns);
	if (failed)
		stripe_add(&meter->errors, 1);
}

void meter_add(struct meter *meters, uint32_t number, uint64_t running_ns, bool failed)
{
	add_run(own_stripe(meters, number), running_ns, failed);
}

static void report(const struct rpc_call *call, uint64_t now)
{
	struct traced_call *traced = call->traced;

	if (!traced->protocol)
		traced->protocol = call->offer->program->name;
	if (!traced->operation)
		traced->operation = call->procedure->name;
	if (!traced->error && call->failed)
		traced->error = "FAILED";
	traced->client = call->peer;
	traced->has_uid = call->flavor->number == AUTH_SYS ||
			  (call->principal && call->caller.uid != UINT32_MAX);
	traced->uid = call->caller.uid;
	traced->is_retry |= call->replaying;
	traced->duration_ns = now - call->arrived;
	tracing_report(traced);
}

void meter_finish(const struct rpc_call *call)
{
	if (call->client_traffic)
		traffic_add(call->client_traffic, call->length, call->reply_length,
			    call->replaying);
	if (call->export_traffic)
		traffic_add(call->export_traffic, call->length, call->reply_length,
			    call->replaying);
	if (call->replaying)
		counter_add(rpc_is_stream(call) ? COUNT_STREAM_RETRANSMISSIONS
						: COUNT_DATAGRAM_RETRANSMISSIONS);
	if (!call->procedure)
		return;

	struct meter_stripe *meter = own_stripe(call->offer->meters, call->header.procedure);
	uint64_t now = clock_now();

	timer_add(&meter->queued, call->started - call->arrived);
	add_run(meter, now - call->started, call->failed);
	if (call->traced)
		report(call, now);
}

static uint64_t add_up(const struct timer *timer, struct latency *total)
{
	uint64_t count = 0;

	total->sum_ns += timer->sum_ns;
	for (unsigned bin = 0; bin < LATENCY_BINS; bin++) {
		uint64_t in_bin = timer->bins[bin];

		total->bins[bin] += in_bin;
		count += in_bin;
	}
	return count;
}

struct procedure_stats meter_read(const struct meter *meters, uint32_t number)
{
	struct procedure_stats stats = { 0 };

	for (unsigned stripe = 0; stripe < STRIPES; stripe++) {
		const struct meter_stripe *meter = &meters->rows[stripe * meters->count + number];

		stats.errors += meter->errors;
		stats.calls += add_up(&meter->running, &stats.running);
		add_up(&meter->queued, &stats.queued);
	}
	return stats;
}
