#include "server/rpc/meter.h"

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/base/memory.h"
#include "server/base/stripe.h"

struct timer {
	_Atomic uint64_t sum_ns;
	_Atomic uint64_t bins[LATENCY_BINS];
};

/* Each stripe has a contiguous row of these, so the pages of unused stripes are never touched. */
struct meter {
	_Atomic uint64_t errors;
	struct timer queued;
	struct timer running;
};

struct meter *meter_new_for(const struct rpc_program *program)
{
	return must_calloc((size_t)STRIPES * program->procedure_count, sizeof(struct meter));
}

static struct meter *meter_of(const struct rpc_offer *offer, uint32_t procedure, unsigned stripe)
{
	return &offer->meters[(size_t)stripe * offer->program->procedure_count + procedure];
}

void meter_arrival(struct rpc_call *call, size_t length)
{
	call->length = (uint32_t)length;
	call->arrived = clock_now();
}

void meter_start(struct rpc_call *call)
{
	call->started = clock_now();
}

static void timer_add(struct timer *timer, uint64_t ns)
{
	stripe_add(&timer->bins[latency_bin(ns)], 1);
	if (ns)
		stripe_add(&timer->sum_ns, ns);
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

	struct meter *meter = meter_of(call->offer, call->header.procedure, stripe_index());

	timer_add(&meter->queued, call->started - call->arrived);
	timer_add(&meter->running, clock_now() - call->started);
	if (call->failed)
		stripe_add(&meter->errors, 1);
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

struct procedure_stats meter_read(const struct rpc_offer *offer, uint32_t procedure)
{
	struct procedure_stats stats = { 0 };

	for (unsigned stripe = 0; stripe < STRIPES; stripe++) {
		const struct meter *meter = meter_of(offer, procedure, stripe);

		stats.errors += meter->errors;
		stats.calls += add_up(&meter->running, &stats.running);
		add_up(&meter->queued, &stats.queued);
	}
	return stats;
}
