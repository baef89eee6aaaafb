#include "tests/retry/proxy/relay.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LAST_FRAGMENT 0x80000000U

static void prepare(int socket)
{
	const struct linger reset_on_close = { .l_onoff = 1 };
	const int on = 1;

	if (setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) != 0 ||
	    setsockopt(socket, SOL_SOCKET, SO_LINGER, &reset_on_close, sizeof(reset_on_close)) != 0)
		err(EXIT_FAILURE, "cannot set up a socket");
}

struct relay *relay_open(int client, uint16_t server_port)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(server_port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct relay *relay = calloc(1, sizeof(*relay));
	int server = socket(AF_INET, SOCK_STREAM, 0);

	if (!relay || connect(server, (struct sockaddr *)&address, sizeof(address)) != 0)
		err(EXIT_FAILURE, "cannot reach the daemon on port %u", server_port);
	prepare(client);
	prepare(server);
	relay->client.socket = client;
	relay->server.socket = server;
	return relay;
}

/* Delayed calls are sent first, so that they race the client's retries. */
void relay_reset(struct relay *relay)
{
	relay_release(relay, UINT64_MAX);
	close(relay->server.socket);
	close(relay->client.socket);
	free(relay);
}

static uint32_t word_at(const uint8_t *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return ntohl(word);
}

uint32_t record_word(const struct record *record, size_t offset)
{
	offset += MARK_SIZE;
	return offset + sizeof(uint32_t) <= record->length ? word_at(record->bytes + offset) : 0;
}

static size_t missing_bytes(const struct record *record)
{
	if (record->length < MARK_SIZE)
		return MARK_SIZE - record->length;

	uint32_t mark = word_at(record->bytes);
	size_t length = MARK_SIZE + (size_t)(mark & ~LAST_FRAGMENT);

	if (!(mark & LAST_FRAGMENT) || length > RECORD_MAX)
		errx(EXIT_FAILURE, "a record is too long, or comes in fragments");
	return length - record->length;
}

bool side_read(struct side *side, struct record **whole)
{
	struct record *record = &side->partial;

	if (missing_bytes(record) == 0)
		record->length = 0;

	ssize_t got = read(side->socket, record->bytes + record->length, missing_bytes(record));

	if (got <= 0)
		return false;
	record->length += (size_t)got;
	*whole = missing_bytes(record) == 0 ? record : NULL;
	return true;
}

void side_write(const struct side *side, const struct record *record)
{
	send(side->socket, record->bytes, record->length, MSG_NOSIGNAL);
}

bool relay_hold(struct relay *relay, const struct record *call, uint64_t due)
{
	for (struct held_call *held = relay->held; held < relay->held + HELD_MAX; held++) {
		if (held->record)
			continue;
		*held = (struct held_call){ malloc(sizeof(*call)), due };
		if (!held->record)
			err(EXIT_FAILURE, "cannot hold a call");
		*held->record = *call;
		return true;
	}
	return false;
}

bool relay_release(struct relay *relay, uint64_t now)
{
	bool left = false;

	for (struct held_call *held = relay->held; held < relay->held + HELD_MAX; held++) {
		if (held->record && held->due <= now) {
			side_write(&relay->server, held->record);
			free(held->record);
			held->record = NULL;
		}
		left |= held->record != NULL;
	}
	return left;
}
