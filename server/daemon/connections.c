#include "server/daemon/connections.h"

#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/base/state_file.h"

#define FILE_NAME "connections"

/* The service address may come late, and a client may learn even later where that now is. */
#define RESETTING_TIME (60 * NS_PER_SECOND)
#define RESET_PAUSE NS_PER_SECOND

enum {
	FILE_VERSION = 1,
	RESETS = 3,
};

struct former {
	struct address local;
	struct address peer;
	unsigned resets;
	uint64_t next_reset;
};

struct connections {
	const struct state_dir *state_dir;
	char *stored;
	struct former *former;
	size_t former_count;
	uint64_t resetting_end;
};

static void add_former(struct connections *connections, char *line)
{
	struct former former = { 0 };
	const char *local = state_file_take_field(&line);

	if (!line || !address_parse_with_port(local, &former.local) ||
	    !address_parse_with_port(line, &former.peer))
		return;
	connections->former =
		must_resize(connections->former, connections->former_count + 1, sizeof(former));
	connections->former[connections->former_count++] = former;
}

struct connections *connections_load(const struct state_dir *state_dir, bool has_failed)
{
	struct connections *connections = must_malloc(sizeof(*connections));
	char *body = has_failed && state_dir_has(state_dir, FILE_NAME)
			     ? state_file_read_advising(state_dir, FILE_NAME, FILE_VERSION,
							"clients may take longer to connect again")
			     : NULL;

	*connections =
		(struct connections){ state_dir, .resetting_end = clock_now() + RESETTING_TIME };
	for (char *rest = body; rest;)
		add_former(connections, strsep(&rest, "\n"));
	free(body);
	return connections;
}

void connections_free(struct connections *connections)
{
	free(connections->stored);
	free(connections->former);
	free(connections);
}

bool connections_reset_former(struct connections *connections, struct net *net)
{
	uint64_t now = clock_now();
	size_t left = 0;

	for (size_t i = 0; i < connections->former_count && now < connections->resetting_end; i++) {
		struct former former = connections->former[i];

		if (now >= former.next_reset) {
			enum net_reset outcome =
				net_reset_half_open(net, &former.local, &former.peer);

			former.resets += outcome == NET_RESET_SENT;
			former.next_reset =
				outcome == NET_RESET_LACKS_ADDRESS ? 0 : now + RESET_PAUSE;
		}
		if (former.resets < RESETS)
			connections->former[left++] = former;
	}
	connections->former_count = left;
	return left > 0;
}

/* The kernel writes ADDRESS:PORT in hex, with the address as 32-bit words in the host's order. */
static struct address address_in(const char *field)
{
	struct address address = address_any(true, 0);
	size_t words = strcspn(field, ":") / 8;
	const char *port = strchr(field, ':');

	for (size_t i = 0; i < words && words <= 4; i++) {
		char word[9] = "";

		memcpy(word, field + 8 * i, 8);
		address.ip.s6_addr32[4 - words + i] = (uint32_t)strtoul(word, NULL, 16);
	}
	address.port = port ? (uint16_t)strtoul(port + 1, NULL, 16) : 0;
	return address;
}

static void put_address(FILE *out, const struct address *address, char end)
{
	fprintf(out, address_is_v4(address) ? "%s:%u%c" : "[%s]:%u%c", address_show(address).text,
		address->port, end);
}

/* See proc_net(5). */
static void list_from(const char *table, uint16_t port, FILE *out)
{
	FILE *in = fopen(table, "re");
	char fields[3][40];

	if (!in)
		return;
	while (fscanf(in, "%*s %39s %39s %39s %*[^\n]", fields[0], fields[1], fields[2]) == 3) {
		struct address local = address_in(fields[0]);
		struct address peer = address_in(fields[1]);

		if (local.port != port || strtoul(fields[2], NULL, 16) != TCP_ESTABLISHED ||
		    address_is_loopback(&peer))
			continue;
		put_address(out, &local, ' ');
		put_address(out, &peer, '\n');
	}
	fclose(in);
}

void connections_store(struct connections *connections, uint16_t port)
{
	char *body;
	size_t size;
	FILE *out = must(open_memstream(&body, &size));

	list_from("/proc/self/net/tcp", port, out);
	list_from("/proc/self/net/tcp6", port, out);
	fclose(out);
	if ((connections->stored && strcmp(connections->stored, must(body)) == 0) ||
	    !state_file_write(connections->state_dir, FILE_NAME, FILE_VERSION, body)) {
		free(body);
		return;
	}
	free(connections->stored);
	connections->stored = body;
}
