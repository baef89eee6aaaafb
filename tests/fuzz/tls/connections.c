/*
 * From a connection's bytes to the replies, through the daemon's own loops and its TLS. The first
 * byte of each part of an input holds an enum step in its low three bits, and then a number.
 */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/un.h>
#include <unistd.h>

#include "server/base/tls_files.h"
#include "server/net/tls/library.h"
#include "server/rpc/record.h"
#include "tests/fuzz/placeholders.h"
#include "tests/fuzz/server.h"
#include "tests/fuzz/tree.h"
#include "tests/support/secure/certificates.h"

#define SOCKET_PATH "/socket"
#define DATUM(text) (&(gnutls_datum_t){ (unsigned char *)(text), (unsigned)strlen(text) })

enum step {
	CONNECT, /* as far as the number says, which is an enum stage */
	ON_THE_WIRE, /* past TLS */
	STREAM_BYTES, /* repeated as often as the number's square */
	RECORD, /* behind a mark that fits, and with as many KiB of zeros as the number's square */
	IN_PIECES, /* a record, with the number's bytes and one more in each TLS record */
	KEY_UPDATE, /* an odd number asks for the server's too */
	CLOSE_NOTIFY,
	STEP_MASK = 7,
};

enum stage {
	IN_THE_CLEAR,
	PROBED,
	UNDER_TLS,
	WITH_CERTIFICATE,
	WITH_FOREIGN_CERTIFICATE,
	STAGES,
};

enum {
	NUMBER_SHIFT = 3,
	STEPS_MAX = 32,
	USES_MAX = 200,
	PROBE_REPLY_SIZE = 36,
	THREADS = 4,
};

static const struct certificate *authority;
static const struct certificate *own;
static gnutls_certificate_credentials_t credentials[STAGES];

static unsigned uses; /* of the running server */
static int connection = -1;
static gnutls_session_t session;
static bool answered[STAGES];
static enum stage stage;
static bool refused;

static void show(enum stage at, const struct certificate *certificate)
{
	ensure(gnutls_certificate_allocate_credentials(&credentials[at]) == 0);
	ensure(!certificate || gnutls_certificate_set_x509_key_mem(
				       credentials[at], DATUM(certificate->pem),
				       DATUM(certificate->key), GNUTLS_X509_FMT_PEM) == 0);
}

static void prepare(void)
{
	authority = CERTIFY(NULL, "Home", .purpose = FOR_SIGNING);
	own = CERTIFY(authority, "server", .purpose = FOR_SERVERS);
	show(UNDER_TLS, NULL);
	show(WITH_CERTIFICATE, CERTIFY(authority, "ash"));
	show(WITH_FOREIGN_CERTIFICATE, CERTIFY(NULL, "ash"));
}

static void keep_listening(void)
{
	if (uses++)
		return;
	ensure(mkdir(TREE_STATE "/" TLS_DIRECTORY, 0700) == 0);
	put_file(TREE_STATE "/" TLS_CA_FILE, TEXT(authority->pem));
	put_file(TREE_STATE "/" TLS_CERT_FILE, TEXT(own->pem));
	put_file(TREE_STATE "/" TLS_KEY_FILE, TEXT(own->key));
	ensure(server_start(SERVER_FEW_DESCRIPTORS));
	ensure(net_listen_locally(server.net, SOCKET_PATH, &server.service) == 0);
	ensure(pool_resize(server.pool, THREADS) && net_start(server.net));
}

/* libFuzzer's timer interrupts system calls. */
static ssize_t pull(gnutls_transport_ptr_t unused, void *bytes, size_t size)
{
	(void)unused;
	return TEMP_FAILURE_RETRY(recv(connection, bytes, size, 0));
}

/* Takes what has come, or with `waits` all up to the end. Whatever the server sends must decrypt.
 */
static void take_replies(bool waits)
{
	static char bytes[64 * 1024];
	struct pollfd readable = { .fd = connection, .events = POLLIN };

	while (waits || poll(&readable, 1, 0) > 0) {
		ssize_t got = session ? gnutls_record_recv(session, bytes, sizeof(bytes))
				      : pull(NULL, bytes, sizeof(bytes));

		ensure(!session ||
		       (got != GNUTLS_E_DECRYPTION_FAILED && got != GNUTLS_E_UNEXPECTED_PACKET &&
			got != GNUTLS_E_RECORD_OVERFLOW));
		refused |= got == GNUTLS_E_FATAL_ALERT_RECEIVED;
		answered[stage] |= got > 0;
		if (got <= 0 && !(session && got == GNUTLS_E_AGAIN))
			return;
	}
}

/* The server must end its side too, or libFuzzer reports a timeout. */
static void disconnect(void)
{
	if (connection < 0)
		return;
	shutdown(connection, SHUT_WR);
	take_replies(true);
	if (session)
		gnutls_deinit(session);
	close(connection);
	session = NULL;
	connection = -1;
}

static void probe(void)
{
	const uint32_t words[] = { 0x80000028, 1, CALL, RPC_MSG_VERSION, 100003, 3, 0, RPC_AUTH_TLS,
				   0,          0, 0 };
	uint32_t call[COUNT_OF(words)];
	char reply[PROBE_REPLY_SIZE];

	for (size_t i = 0; i < COUNT_OF(words); i++)
		call[i] = htonl(words[i]);
	ensure(send(connection, call, sizeof(call), MSG_NOSIGNAL) == sizeof(call));
	ensure(pull(NULL, reply, sizeof(reply)) == sizeof(reply) &&
	       memmem(reply, sizeof(reply), "STARTTLS", strlen("STARTTLS")));
}

static void connect_as_far_as(enum stage wanted)
{
	struct sockaddr_un address = { AF_UNIX, SOCKET_PATH };

	disconnect();
	stage = wanted;
	connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	ensure(connect(connection, (struct sockaddr *)&address, sizeof(address)) == 0);
	if (stage >= PROBED)
		probe();
	if (stage < UNDER_TLS)
		return;
	ensure(gnutls_init(&session, GNUTLS_CLIENT | GNUTLS_NO_SIGNAL) == 0 &&
	       gnutls_set_default_priority(session) == 0 &&
	       gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials[stage]) == 0);
	gnutls_transport_set_int(session, connection);
	gnutls_transport_set_pull_function(session, pull);
	gnutls_handshake_set_timeout(session, 0);
	ensure(gnutls_handshake(session) == 0 || stage == WITH_FOREIGN_CERTIFICATE);
}

/* The server stops reading while its replies are not taken, so this takes them as it waits. */
static void send_in_pieces(gnutls_session_t through, const uint8_t *bytes, size_t size, size_t most)
{
	struct pollfd ready = { .fd = connection, .events = POLLIN | POLLOUT };

	while (size && TEMP_FAILURE_RETRY(poll(&ready, 1, -1)) > 0 &&
	       !(ready.revents & (POLLHUP | POLLERR))) {
		size_t length = size < most ? size : most;

		if (!(ready.revents & POLLOUT)) {
			take_replies(false);
			continue;
		}

		ssize_t sent = through ? gnutls_record_send(through, bytes, length)
				       : send(connection, bytes, length, MSG_NOSIGNAL);

		if (sent <= 0)
			return;
		bytes += sent;
		size -= (size_t)sent;
	}
}

static void send_record(struct input part, size_t zeros, size_t most)
{
	size_t size = part.size + zeros;
	uint8_t *record = must_calloc(1, RECORD_MARK_SIZE + size);

	record_mark(record, (uint32_t)size);
	memcpy(record + RECORD_MARK_SIZE, part.bytes, part.size);
	placeholders_fill(record + RECORD_MARK_SIZE, part.size);
	send_in_pieces(session, record, RECORD_MARK_SIZE + size, most);
	free(record);
}

static void send_repeated(struct input part, size_t times)
{
	uint8_t *bytes = must_calloc(times, part.size + 1);

	memcpy(bytes, part.bytes, part.size);
	placeholders_fill(bytes, part.size);
	for (size_t i = 1; i < times; i++)
		memcpy(bytes + i * part.size, bytes, part.size);
	send_in_pieces(session, bytes, times * part.size, TLS_RECORD_MAX);
	free(bytes);
}

static void take_step(struct input part)
{
	unsigned route = take_byte(&part);
	size_t number = route >> NUMBER_SHIFT;

	if ((route & STEP_MASK) == CONNECT)
		connect_as_far_as(number % STAGES);
	else if (connection < 0)
		connect_as_far_as(WITH_CERTIFICATE);
	switch (route & STEP_MASK) {
	case ON_THE_WIRE:
		send_in_pieces(NULL, part.bytes, part.size, TLS_RECORD_MAX);
		break;
	case STREAM_BYTES:
		send_repeated(part, number ? number * number : 1);
		break;
	case RECORD:
		send_record(part, number * number * 1024, TLS_RECORD_MAX);
		break;
	case IN_PIECES:
		send_record(part, 0, number + 1);
		break;
	case KEY_UPDATE:
		if (session)
			gnutls_session_key_update(session, number % 2 ? GNUTLS_KU_PEER : 0);
		break;
	case CLOSE_NOTIFY:
		if (session)
			gnutls_bye(session, GNUTLS_SHUT_WR);
		break;
	}
}

/* A removed file keeps its room while the server has it open. */
static bool is_disk_half_full(void)
{
	struct statvfs disk;

	ensure(statvfs("/disk", &disk) == 0);
	return disk.f_bfree < disk.f_blocks / 2 || disk.f_ffree < disk.f_files / 2;
}

static void run(struct input input)
{
	struct input part;

	keep_listening();
	for (int i = 0; i < STEPS_MAX && take_part(&input, &part); i++)
		take_step(part);
	disconnect();

	/* Calls of a connection that was reset may still be running. */
	while (net_buffered(server.net))
		usleep(100);
	placeholders_forget();
	fsal_act_as_self(server.backend);
	if (uses == USES_MAX || is_disk_half_full()) {
		server_discard();
		uses = 0;
	}
	tree_reset();
	ensure(!answered[WITH_FOREIGN_CERTIFICATE]);
}

static const char *unreached(void)
{
	return !answered[IN_THE_CLEAR]       ? "a reply in the clear"
	       : !answered[PROBED]           ? "an answer to a ClientHello"
	       : !answered[UNDER_TLS]        ? "a reply under TLS"
	       : !answered[WITH_CERTIFICATE] ? "a reply to a certificate"
	       : !refused                    ? "a refused certificate"
					     : NULL;
}

const struct fuzz_target tls_target = { "tls", prepare, run, unreached };
