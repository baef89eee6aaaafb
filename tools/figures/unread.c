#include "tools/figures/unread.h"

#include <poll.h>

#include "server/base/clock.h"
#include "server/net/tls/tls.h"
#include "tools/bench/client/builtin.h"
#include "tools/bench/common/fail.h"
#include "tools/bench/testbed/measure.h"

enum {
	MIB = 1024 * 1024,
	RECORD_OVERHEAD = 22,
	MIB_ON_THE_WIRE = MIB + MIB / TLS_RECORD_MAX * RECORD_OVERHEAD,
	PATIENCE_MS = 10000,
};

static void ask(struct builtin *client, uint64_t number)
{
	struct connection *connection = client->connections;
	struct request request = { REQUEST_READ, &connection->file,
				   .offset = number * MIB % client->client.trial->file_size,
				   .length = MIB };
	struct message message;

	nfs_encode_call(NFS_3, (uint32_t)number, &request, &message);
	rpc_socket_queue(&connection->sock, &message);
	rpc_socket_flush(&connection->sock, false);
}

/* A reply that is an error is short, so the bytes stop coming and the run fails. */
static size_t discard_some(int fd)
{
	bool is_ready = poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, PATIENCE_MS) > 0;
	/* cppcheck-suppress nullPointer ; with MSG_TRUNC, TCP copies nothing */
	ssize_t got = is_ready ? recv(fd, NULL, MIB, MSG_TRUNC) : 0;

	if (got <= 0)
		fail("the daemon has stopped sending data");
	return (size_t)got;
}

double unread_rate(struct testbed *testbed, const struct trial *trial)
{
	char why[REASON_SIZE];
	struct client *client = testbed_mount(testbed, trial, why);

	if (!client)
		fail("%s", why);
	client->operations->enter_directory(client, false);
	measure_open_data(client);

	struct builtin *builtin = (struct builtin *)client;
	uint64_t start = clock_now();
	uint64_t received = 0;
	uint64_t elapsed;

	for (uint64_t asked = 0;
	     (elapsed = clock_now() - start) < trial->duration_ms * NS_PER_MS;) {
		while (asked < received / MIB_ON_THE_WIRE + trial->in_flight)
			ask(builtin, asked++);
		received += discard_some(builtin->connections->sock.fd);
	}
	client->operations->unmount(client);
	return (double)received / MIB_ON_THE_WIRE * NS_PER_SECOND / (double)elapsed;
}
