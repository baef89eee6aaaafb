/* Calls to clients: encoding one on any thread, and finding it a channel on the first loop. */
#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/counters.h"
#include "server/base/memory.h"
#include "server/net/channel.h"

enum {
	CHANNELS_MAX = 256,
	CHANNELS_KEPT = 64, /* for calls whose end is awaited, such as grants */
	ERRANDS_PER_CHANNEL = 1024,
	QUEUED_MAX = 8192,
};

/* As root, like the kernel's lock manager. */
static bool encode(XDR *xdr, uint32_t xid, const struct rpc_outgoing *call)
{
	alignas(uint32_t) char body[MAX_AUTH_BYTES];
	char name[HOST_NAME_MAX + 1] = "";
	XDR credential;

	gethostname(name, sizeof(name) - 1);
	xdrmem_create(&credential, body, sizeof(body), XDR_ENCODE);
	xdr_authsys(&credential, &(struct authsys){ .machine = span_of(name) });

	struct call_header header = {
		xid,
		RPC_MSG_VERSION,
		call->program,
		call->version,
		call->procedure,
		.credential = { AUTH_SYS, { body, xdr_getpos(&credential) } },
	};

	return xdr_call_start(xdr, &header) && xdr_rpc_auth(xdr, &header.credential) &&
	       xdr_rpc_auth(xdr, &header.verifier) && call->encode(xdr, (void *)call->args);
}

struct errand *errand_new(struct pool *pool, const struct rpc_outgoing *call)
{
	alignas(uint32_t) char message[RPC_OUTGOING_MAX];
	uint32_t xid = randombytes_random();
	XDR xdr;

	xdrmem_create(&xdr, message, sizeof(message), XDR_ENCODE);
	if (!encode(&xdr, xid, call))
		return NULL;

	uint32_t length = xdr_getpos(&xdr);
	struct errand *errand = must_malloc(sizeof(*errand) + RECORD_MARK_SIZE + length);

	*errand = (struct errand){ .pool = pool, .call = *call, .xid = xid, .length = length };
	errand->call.args = NULL;
	record_mark(errand->record, length);
	memcpy(errand->record + RECORD_MARK_SIZE, message, length);
	return errand;
}

static void errand_free(struct errand *errand)
{
	free(errand->result);
	free(errand);
}

void errands_free(struct job_list *list)
{
	for (struct job *job = STAILQ_FIRST(list), *next; job; job = next) {
		next = STAILQ_NEXT(job, queue);
		errand_free(CONTAINER_OF(job, struct errand, job));
	}
}

static void report(struct job *job)
{
	struct errand *errand = CONTAINER_OF(job, struct errand, job);

	errand->call.ended(errand->call.context, errand->call.ticket, errand->delivery,
			   (struct span){ errand->result, errand->result_length });
	errand_free(errand);
}

void errand_end(struct errand *errand, enum rpc_delivery delivery)
{
	if (delivery != (errand->call.one_way ? RPC_UNANSWERED : RPC_ANSWERED))
		counter_add(COUNT_CALLBACKS_FAILED);
	errand->delivery = delivery;
	errand->job.run = report;
	if (errand->call.ended)
		pool_submit(errand->pool, &errand->job);
	else
		errand_free(errand);
}

static void route(struct loop *loop, struct errand *errand)
{
	struct channel *channel = LIST_FIRST(&loop->channels);
	unsigned passed = 0;

	for (; channel && !channel_serves(channel, &errand->call); passed++)
		channel = LIST_NEXT(channel, neighbours);
	if (channel && channel->errand_count < ERRANDS_PER_CHANNEL)
		channel_add(channel, errand);
	else if (!channel && passed < CHANNELS_MAX - (errand->call.ended ? 0 : CHANNELS_KEPT))
		channel_open(loop, errand);
	else
		errand_end(errand, RPC_UNDELIVERED);
}

static void on_posted(evutil_socket_t unused, short events, void *argument)
{
	struct job_list taken = STAILQ_HEAD_INITIALIZER(taken);
	struct post *post = argument;

	(void)unused;
	(void)events;
	pthread_mutex_lock(&post->lock);
	STAILQ_CONCAT(&taken, &post->errands);
	post->count = 0;
	pthread_mutex_unlock(&post->lock);
	for (struct job *job = STAILQ_FIRST(&taken), *next; job; job = next) {
		next = STAILQ_NEXT(job, queue);
		route(post->loop, CONTAINER_OF(job, struct errand, job));
	}
}

static void send_call(struct rpc_sender *sender, const struct rpc_outgoing *call)
{
	struct post *post = CONTAINER_OF(sender, struct post, sender);
	struct errand *errand = errand_new(post->loop->net->pool, call);

	counter_add(COUNT_CALLBACKS);
	if (!errand)
		return;
	pthread_mutex_lock(&post->lock);
	bool room = post->count < QUEUED_MAX;

	if (room) {
		STAILQ_INSERT_TAIL(&post->errands, &errand->job, queue);
		post->count++;
	}
	pthread_mutex_unlock(&post->lock);
	if (room)
		event_active(post->posted, 0, 0);
	else
		errand_end(errand, RPC_UNDELIVERED);
}

void post_init(struct post *post, struct loop *loop)
{
	*post = (struct post){ .sender.send = send_call,
			       .loop = loop,
			       .posted = must(evtimer_new(loop->base, on_posted, post)),
			       .lock = PTHREAD_MUTEX_INITIALIZER };
	STAILQ_INIT(&post->errands);
}

void post_destroy(struct post *post)
{
	for (struct channel *channel = LIST_FIRST(&post->loop->channels), *next; channel;
	     channel = next) {
		next = LIST_NEXT(channel, neighbours);
		channel_free(channel);
	}
	errands_free(&post->errands);
	event_free(post->posted);
}

struct rpc_sender *net_sender(struct net *net)
{
	return &net->post.sender;
}
