/*
 * Starting TLS on a connection. The loop waits for the client, and a worker does the arithmetic.
 * While a worker has the session, the outbox expects a message from it, so the connection is not
 * freed.
 */
#include <stdlib.h>

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/base/disks.h"
#include "server/base/failures.h"
#include "server/base/memory.h"
#include "server/net/connection.h"

enum {
	HANDSHAKES_MAX = 512,
	HANDSHAKES_OF_ONE_ADDRESS = 64,
	HANDSHAKE_SECONDS = 20, /* as long as Linux waits */
};

struct handshake {
	TAILQ_ENTRY(handshake) neighbours;
	struct connection *connection;
	struct tls_session *session;
	uint64_t deadline;
	struct event *ready; /* NULL unless it is waiting for the client */
	bool is_counted;
	struct job job;

	/* The worker sets the first, and then adds the second, which is empty, to the outbox. */
	enum tls_progress progress;
	struct outbox_message step_ended;
	uint8_t record_mark[RECORD_MARK_SIZE];
};

bool handshake_may_start(struct connection *connection)
{
	struct tls_keys *keys = keyring_get(&connection->loop->net->keyring);

	tls_keys_release(keys);
	if (!keys)
		failure_log(&connection->peer,
			    "it asks for TLS, which is not set up: run `shardnfsctl tls init`, "
			    "or give --tls-cert and --tls-key");
	return keys != NULL;
}

static void stop_counting(struct handshake *handshake)
{
	struct connection *connection = handshake->connection;

	if (!handshake->is_counted)
		return;
	handshake->is_counted = false;
	TAILQ_REMOVE(&connection->loop->handshakes, handshake, neighbours);
	connection->quota.own->handshakes--;
	connection->quota.quotas->all.handshakes--;
}

static void give_up(struct handshake *handshake, enum counter counter, const char *reason)
{
	counter_add(counter);
	stop_counting(handshake);
	failure_note(&handshake->connection->peer, NULL, reason);
	intake_reset_for(handshake->connection, reason);
}

/* At a limit, the oldest handshake of the address with the most gives way, if this loop has one. */
static void make_room(const struct connection *arriving)
{
	const struct usage *own = arriving->quota.own;
	bool own_is_full = own->handshakes >= HANDSHAKES_OF_ONE_ADDRESS;
	struct handshake *victim = NULL;

	if (!own_is_full && arriving->quota.quotas->all.handshakes < HANDSHAKES_MAX)
		return;
	for (struct handshake *each = TAILQ_FIRST(&arriving->loop->handshakes); each;
	     each = TAILQ_NEXT(each, neighbours)) {
		const struct usage *other = each->connection->quota.own;

		if ((!own_is_full || other == own) &&
		    (!victim || other->handshakes > victim->connection->quota.own->handshakes))
			victim = each;
	}
	if (victim)
		give_up(victim, COUNT_DISPLACED_HANDSHAKES,
			"it has too many TLS handshakes under way");
}

static void keep_message(struct outbox_message *message)
{
	(void)message;
}

static void run_step(struct job *job)
{
	struct handshake *handshake = CONTAINER_OF(job, struct handshake, job);

	handshake->progress = tls_handshake(handshake->session);
	outbox_add(&handshake->connection->outbox, &handshake->step_ended, true);
}

static void on_ready(evutil_socket_t fd, short events, void *argument)
{
	struct handshake *handshake = argument;
	struct connection *connection = handshake->connection;

	(void)fd;
	(void)events;
	event_free(handshake->ready);
	handshake->ready = NULL;
	if (connection->phase != HANDSHAKING)
		return;
	outbox_expect(&connection->outbox, 0);
	outbox_await(&connection->outbox, OUTBOX_IS_EMPTY);
	pool_submit(connection->loop->net->pool, &handshake->job);
}

static struct handshake *begin(struct connection *connection, struct tls_keys *keys)
{
	const struct quotas *quotas = connection->quota.quotas;
	unsigned seconds = quotas->limits.stall_seconds < HANDSHAKE_SECONDS
				   ? quotas->limits.stall_seconds
				   : HANDSHAKE_SECONDS;
	struct handshake *handshake = must_malloc(sizeof(*handshake));

	make_room(connection);
	*handshake = (struct handshake){
		.connection = connection,
		.session = tls_session_new(keys, connection->source.fd, &connection->peer),
		.deadline = clock_now() + seconds * NS_PER_SECOND,
		.is_counted = true,
		.job = { .run = run_step,
			 .filesystem = DISK_OF_HANDSHAKES,
			 .lane = (unsigned)(connection->quota.own - quotas->by_address) },
		.progress = TLS_WANTS_TO_READ,
		.step_ended = { .data = handshake->record_mark + RECORD_MARK_SIZE,
				.free = keep_message },
	};
	TAILQ_INSERT_TAIL(&connection->loop->handshakes, handshake, neighbours);
	connection->quota.own->handshakes++;
	connection->quota.quotas->all.handshakes++;
	return handshake;
}

static void establish(struct connection *connection)
{
	struct rpc_transport *transport = &connection->source.transport;
	struct tls_session *session = connection->handshake->session;
	const char *names = tls_peer_names(session);

	counter_add(COUNT_HANDSHAKES);
	connection->handshake->session = NULL;
	handshake_free(connection);
	connection->outbox.tls = session;
	transport->protection = names ? RPC_ENCRYPTED_AND_CERTIFIED : RPC_ENCRYPTED;
	if (names)
		rpc_transport_set_certificate(transport, names);
	backchannel_reopen(&connection->backchannel);
	intake_resume(connection);
}

void handshake_go_on(struct connection *connection)
{
	struct keyring *keyring = &connection->loop->net->keyring;

	if (!connection->handshake) {
		connection->keys_serial = keyring->serial;

		struct tls_keys *keys = keyring_get(keyring);

		connection->handshake = keys ? begin(connection, keys) : NULL;
		tls_keys_release(keys);
	}

	struct handshake *handshake = connection->handshake;

	if (!handshake || handshake->progress == TLS_FAILED) {
		counter_add(COUNT_FAILED_HANDSHAKES);
		intake_stop(connection);
	} else if (handshake->progress == TLS_ESTABLISHED) {
		establish(connection);
	} else if (!handshake->ready) {
		handshake->ready = must(
			event_new(connection->loop->base, connection->source.fd,
				  handshake->progress == TLS_WANTS_TO_READ ? EV_READ : EV_WRITE,
				  on_ready, handshake));
		event_add(handshake->ready, NULL);
	}
}

void handshake_check_timeout(struct connection *connection, uint64_t now)
{
	if (connection->phase == HANDSHAKING && connection->handshake &&
	    now >= connection->handshake->deadline)
		give_up(connection->handshake, COUNT_TIMED_OUT_HANDSHAKES,
			"it has not finished its TLS handshake in time: on Linux, check that tlshd "
			"runs there");
}

void handshake_free(struct connection *connection)
{
	struct handshake *handshake = connection->handshake;

	if (!handshake)
		return;
	stop_counting(handshake);
	if (handshake->ready)
		event_free(handshake->ready);
	tls_session_free(handshake->session, false);
	free(handshake);
	connection->handshake = NULL;
}
