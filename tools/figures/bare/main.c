/*
 * bare-responder DIRECTORY: serves that on a free port of loopback, which it prints. Each
 * connection has a thread. Calls that were read together are answered together, after one sync if
 * they need it.
 */
#include <err.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "server/base/address.h"
#include "server/base/memory.h"
#include "server/rpc/record.h"
#include "server/xdr/mount.h"
#include "server/xdr/rpc.h"
#include "tools/figures/bare/bare.h"

enum {
	RECORD_MAX = BARE_TRANSFER_MAX + 4096,
	READ_AHEAD = 512 * 1024,
	LOOKAHEAD = 256, /* past a long call, so that little has to be moved */
	OUTPUT_SIZE = 4 * BARE_RESULT_MAX,
};

struct connection {
	int fd;
	struct bare_files files;
	size_t received;
	size_t unsent;
	uint32_t input[(RECORD_MAX + READ_AHEAD) / XDR_UNIT];
	uint32_t output[OUTPUT_SIZE / XDR_UNIT];
};

static bool flush(struct connection *connection)
{
	struct bare_files *files = &connection->files;
	off_t offset = (off_t)files->data_offset;
	size_t length = connection->unsent;

	bare_sync_if_needed(files);
	connection->unsent = 0;
	if (length && send(connection->fd, connection->output, length,
			   files->data_length ? MSG_MORE : 0) != (ssize_t)length)
		return false;
	for (ssize_t sent; files->data_length; files->data_length -= (uint32_t)sent)
		if ((sent = sendfile(connection->fd, files->fd, &offset, files->data_length)) <= 0)
			return false;
	return true;
}

static bool answer_mount(uint32_t procedure, XDR *result)
{
	return procedure != MOUNT_MNT ||
	       xdr_mountres3(result, &(struct mountres3){ MNT3_OK, { 1, "." }, 1, { AUTH_SYS } });
}

static bool answer(struct connection *connection, void *record, uint32_t length)
{
	uint8_t *mark = (uint8_t *)connection->output + connection->unsent;
	struct call_header call;
	XDR args;
	XDR result;

	xdrmem_create(&args, record, length, XDR_DECODE);
	xdrmem_create(&result, (char *)mark + RECORD_MARK_SIZE, BARE_RESULT_MAX - RECORD_MARK_SIZE,
		      XDR_ENCODE);
	if (!xdr_call_start(&args, &call) || call.rpc_version != RPC_MSG_VERSION ||
	    !xdr_rpc_auth(&args, &call.credential) || !xdr_rpc_auth(&args, &call.verifier) ||
	    !xdr_reply_header(&result,
			      &(struct reply_header){ call.xid, MSG_ACCEPTED, .stat = SUCCESS }) ||
	    !(call.program == MOUNT_PROGRAM
		      ? answer_mount(call.procedure, &result)
		      : bare_answer(&connection->files, call.procedure, &args, &result)))
		return false;
	record_mark(mark, xdr_getpos(&result) + connection->files.data_length);
	connection->unsent += RECORD_MARK_SIZE + xdr_getpos(&result);
	return (!connection->files.data_length &&
		connection->unsent <= OUTPUT_SIZE - BARE_RESULT_MAX) ||
	       flush(connection);
}

/* With its mark, or 0 if not even that has come. The benchmark sends each call as one fragment. */
static size_t record_size(const struct connection *connection, size_t start)
{
	if (connection->received - start < RECORD_MARK_SIZE)
		return 0;
	return RECORD_MARK_SIZE +
	       (ntohl(connection->input[start / XDR_UNIT]) & ~RECORD_LAST_FRAGMENT);
}

static bool serve_some(struct connection *connection)
{
	uint8_t *input = (uint8_t *)connection->input;
	size_t size = record_size(connection, 0);
	size_t wanted = size > READ_AHEAD ? size - connection->received + LOOKAHEAD : READ_AHEAD;
	ssize_t got = size <= RECORD_MAX && size % XDR_UNIT == 0
			      ? recv(connection->fd, input + connection->received, wanted, 0)
			      : 0;
	size_t start = 0;

	if (got <= 0)
		return false;
	connection->received += (size_t)got;
	for (; (size = record_size(connection, start)) && size % XDR_UNIT == 0 &&
	       size <= connection->received - start;
	     start += size)
		if (!answer(connection, input + start + RECORD_MARK_SIZE,
			    (uint32_t)(size - RECORD_MARK_SIZE)))
			return false;
	connection->received -= start;
	if (start)
		memmove(input, input + start, connection->received);
	return flush(connection);
}

static void *serve(void *argument)
{
	struct connection *connection = argument;

	pthread_detach(pthread_self());
	setsockopt(connection->fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	while (serve_some(connection))
		continue;
	if (connection->files.fd >= 0)
		close(connection->files.fd);
	close(connection->fd);
	free(connection);
	return NULL;
}

static int listen_on_loopback(void)
{
	struct address loopback = address_loopback(true, 0);
	union socket_address name;
	socklen_t length = address_to_socket(&loopback, &name);
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (fd < 0 || bind(fd, &name.any, length) != 0 || listen(fd, SOMAXCONN) != 0 ||
	    getsockname(fd, &name.any, &length) != 0)
		err(EXIT_FAILURE, "cannot listen");
	printf("%u\n", address_from_socket(&name.any).port);
	fflush(stdout);
	return fd;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "name one directory");
	if (chdir(argv[1]) != 0)
		err(EXIT_FAILURE, "%s", argv[1]);
	signal(SIGPIPE, SIG_IGN);

	/* It serves any local user, so it must not outlive the benchmark. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);

	int listener = listen_on_loopback();

	for (int fd; (fd = accept(listener, NULL, NULL)) >= 0;) {
		struct connection *connection = must_calloc(1, sizeof(*connection));
		pthread_t thread;

		connection->fd = fd;
		connection->files.fd = -1;
		if (pthread_create(&thread, NULL, serve, connection) != 0)
			errx(EXIT_FAILURE, "cannot start a thread");
	}
	err(EXIT_FAILURE, "cannot accept a connection");
}
