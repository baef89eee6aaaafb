/*
 * proxy ADDRESS DAEMON-PORT SEED waits|reconnects|retransmits
 *
 * A bad network between NFS clients and a daemon on loopback. The last word says what the clients
 * do about a missing reply. It prints "port N" once it listens, and its report on SIGTERM.
 */
#include <arpa/inet.h>
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <time.h>

#include "tests/retry/proxy/faults.h"

#define USAGE "usage: proxy ADDRESS DAEMON-PORT SEED waits|reconnects|retransmits"

enum {
	RELAYS_MAX = 16,
	EXIT_USAGE = 2,
};

/* Places in the list for poll(). Each relay has two: its client's, then its server's. */
enum {
	STOP,
	LISTENER,
	FIRST_RELAY,
	WATCHED = FIRST_RELAY + 2 * RELAYS_MAX,
};

static struct relay *relays[RELAYS_MAX];
static struct pollfd watched[WATCHED];

static uint64_t milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static unsigned number_in(const char *text, unsigned long most)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (end == text || *end || number > most)
		errx(EXIT_USAGE, "\"%s\" is not a number up to %lu", text, most);
	return (unsigned)number;
}

static enum client_habit habit_in(const char *text)
{
	if (strcmp(text, "waits") == 0)
		return CLIENT_WAITS;
	if (strcmp(text, "reconnects") == 0)
		return CLIENT_RECONNECTS;
	if (strcmp(text, "retransmits") != 0)
		errx(EXIT_USAGE, USAGE);
	return CLIENT_RETRANSMITS;
}

static int listen_on(const char *text)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	struct sockaddr *name = (struct sockaddr *)&address;
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	if (inet_pton(AF_INET, text, &address.sin_addr) != 1)
		errx(EXIT_USAGE, "\"%s\" is not an IPv4 address", text);
	if (bind(listener, name, sizeof(address)) != 0 || listen(listener, RELAYS_MAX) != 0 ||
	    getsockname(listener, name, &(socklen_t){ sizeof(address) }) != 0)
		err(EXIT_FAILURE, "cannot listen on %s", text);
	printf("port %u\n", ntohs(address.sin_port));
	fflush(stdout);
	return listener;
}

static int catch_sigterm(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, 0);
}

static struct pollfd *sockets_of(size_t place)
{
	return &watched[FIRST_RELAY + 2 * place];
}

static void take_client(uint16_t server_port)
{
	int client = accept(watched[LISTENER].fd, NULL, NULL);
	size_t place = 0;

	while (place < RELAYS_MAX && relays[place])
		place++;
	if (client < 0 || place == RELAYS_MAX)
		errx(EXIT_FAILURE, "cannot take another client");
	relays[place] = relay_open(client, server_port);
	sockets_of(place)[0].fd = client;
	sockets_of(place)[1].fd = relays[place]->server.socket;
}

/* False if the relay is to be reset. */
static bool pass_records(struct relay *relay, const struct pollfd sockets[2])
{
	struct record *call = NULL;
	struct record *reply = NULL;

	if ((sockets[0].revents && !side_read(&relay->client, &call)) ||
	    (sockets[1].revents && !side_read(&relay->server, &reply)))
		return false;
	return (!reply || faults_pass_reply(relay, reply)) &&
	       (!call || faults_pass_call(relay, call, milliseconds()));
}

/* Returns whether the relay still has delayed calls to send. */
static bool tend_relay(size_t place)
{
	if (pass_records(relays[place], sockets_of(place)))
		return relay_release(relays[place], milliseconds());
	relay_reset(relays[place]);
	relays[place] = NULL;
	sockets_of(place)[0].fd = sockets_of(place)[1].fd = -1;
	return false;
}

int main(int argc, char **argv)
{
	bool holding = false;

	if (argc != 5)
		errx(EXIT_USAGE, USAGE);

	uint16_t server_port = (uint16_t)number_in(argv[2], UINT16_MAX);

	faults_begin(number_in(argv[3], UINT32_MAX), habit_in(argv[4]));
	for (int i = 0; i < WATCHED; i++)
		watched[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	watched[STOP].fd = catch_sigterm();
	watched[LISTENER].fd = listen_on(argv[1]);

	while (poll(watched, WATCHED, holding ? 1 : -1) >= 0 && !watched[STOP].revents) {
		holding = false;
		for (size_t place = 0; place < RELAYS_MAX; place++)
			holding |= relays[place] && tend_relay(place);
		if (watched[LISTENER].revents)
			take_client(server_port);
	}
	if (!watched[STOP].revents)
		err(EXIT_FAILURE, "cannot wait for the sockets");
	faults_report();
	return EXIT_SUCCESS;
}
