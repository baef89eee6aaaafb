/* Running the calls that the last daemon left unfinished. Their connections have ended with it. */
#include <stdlib.h>

#include "server/base/counters.h"
#include "server/base/disks.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/wait.h"
#include "server/net/internal.h"

/* The source of one such call. */
struct unfinished {
	struct source source;
	struct net *net;
	struct drc *drc;
	struct incoming *incoming;
	struct intent intent;
	void *memory;
};

struct settling {
	struct net *net;
	const struct rpc_service *service;
	unsigned running;
};

static struct drc_link_report report_broken(void *unused)
{
	(void)unused;
	return (struct drc_link_report){ .broken = true, .closed = true };
}

static void free_source(struct rpc_transport *transport)
{
	free(CONTAINER_OF(transport, struct unfinished, source.transport));
}

/* A session that the call has made may keep the transport. */
static void free_unfinished(struct unfinished *unfinished)
{
	struct drc_link *link = unfinished->source.transport.link;

	if (link) {
		drc_link_end(link);
		drc_link_free(unfinished->drc, link, clock_now());
	}
	rpc_release(&unfinished->incoming->call);
	free(unfinished->incoming);
	free(unfinished->memory);
	rpc_transport_release(&unfinished->source.transport);
}

/* The reply is in the cache or in its slot, where the client's retry finds it. */
static void end_call(struct incoming *incoming, bool flush_later)
{
	struct unfinished *unfinished =
		CONTAINER_OF(source_of(incoming), struct unfinished, source);
	struct net *net = unfinished->net;

	(void)flush_later;
	counter_add(unfinished->intent.has_begun ? COUNT_FINISHED_CALLS : COUNT_UNSTARTED_CALLS);
	free_unfinished(unfinished);
	sem_post(&net->call_settled);
}

static bool start_call(void *context, struct store_record *record)
{
	struct settling *settling = context;
	const struct rpc_service *service = settling->service;
	struct unfinished *unfinished = must_calloc(1, sizeof(*unfinished));
	struct incoming *incoming = must_calloc(1, sizeof(*incoming));
	struct rpc_call *call = &incoming->call;

	unfinished->source = (struct source){ .transport = { .free = free_source, .closed = true },
					      .send_reply = end_call };
	rpc_transport_init(&unfinished->source.transport);
	unfinished->net = incoming->net = settling->net;
	unfinished->drc = service->drc;
	unfinished->incoming = incoming;
	unfinished->memory = intent_restore(&unfinished->intent, service->store, record);
	call->service = service;
	call->transport = &unfinished->source.transport;
	if (unfinished->memory && rpc_unfinished_is_stream(&unfinished->intent))
		call->transport->link = must(drc_link_new(service->drc, report_broken, NULL));
	if (!unfinished->memory || !rpc_accept_unfinished(call, &unfinished->intent)) {
		free_unfinished(unfinished);
		return false;
	}
	incoming->quota = quota_of(&settling->net->quotas, &call->peer);
	settling->running++;
	rpc_allocate_reply(call);
	if (rpc_enter(call) == RPC_STEP_RUN)
		incoming_run_alone(incoming);
	return true;
}

void net_settle(struct net *net, const struct rpc_service *service)
{
	struct timespec until = wait_deadline(CLOCK_MONOTONIC, DISK_SILENT_SECONDS * NS_PER_SECOND);
	struct settling settling = { net, service, 0 };

	store_restore(service->store, STORE_CALL, start_call, &settling);
	while (settling.running && sem_clockwait(&net->call_settled, CLOCK_MONOTONIC, &until) == 0)
		settling.running--;

	uint64_t finished = counter_read(COUNT_FINISHED_CALLS);

	if (finished)
		log_info("finished %ju %s that the last daemon had begun", (uintmax_t)finished,
			 finished == 1 ? "call" : "calls");
	if (settling.running)
		log_warning("%u calls from before the restart still wait for their disk",
			    settling.running);
}
