#include "tests/watch/support/watch.h"

#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

char *control_with(const char *const *words)
{
	struct outcome outcome = daemon_control(&server, words);

	require(outcome.status == 0, "`%s` ended with %d: %.1000s", words[0], outcome.status,
		outcome.errors);
	return outcome.output;
}

json_t *keep_json(const char *text)
{
	json_t **kept = keep(sizeof(json_t *));
	json_error_t error;

	*kept = json_loads(text, JSON_REJECT_DUPLICATES, &error);
	require(*kept, "%s in: %.1000s", error.text, text);
	return *kept;
}

json_t *read_stats(void)
{
	return keep_json(control("stats", "--json"));
}

json_t *part_under(json_t *object, const char *const *keys)
{
	for (; *keys; keys++) {
		object = json_object_get(object, *keys);
		require(object, "there is no \"%s\"", *keys);
	}
	return object;
}

int64_t figure_under(json_t *object, const char *const *keys)
{
	const json_t *value = part_under(object, keys);

	require(json_is_integer(value), "there is no whole number under \"%s\"", keys[0]);
	return json_integer_value(value);
}

int64_t sum_under(json_t *table, const char *const *keys)
{
	const char *name;
	json_t *row;
	int64_t sum = 0;

	json_object_foreach (table, name, row) {
		sum += figure_under(row, keys);
	}
	return sum;
}

bool matches(const char *text, const char *pattern)
{
	regex_t compiled;

	require(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB) == 0,
		"%s is no pattern", pattern);

	bool found = regexec(&compiled, text, 0, NULL, 0) == 0;

	regfree(&compiled);
	return found;
}

void expect_match_at(const char *text, const char *pattern, int line)
{
	require(matches(text, pattern), "line %d: nothing matches %s in:\n%.2500s", line, pattern,
		text);
}

char *read_to_end(int socket)
{
	struct xdr all = { 0 };
	char piece[8192];
	ssize_t count;

	while ((count = recv(socket, piece, sizeof(piece), 0)) > 0)
		put_bytes(&all, piece, (size_t)count);
	require(count == 0 || errno == ECONNRESET, "the connection stays open: %s", last_error());
	put_bytes(&all, "", 1);
	return (char *)all.bytes;
}

char *http_ask(uint16_t port, const char *request)
{
	struct client peer = dial((struct route){ .port = port });

	/* The server may hang up on a long one. */
	send(peer.socket, request, strlen(request), MSG_NOSIGNAL);

	char *answer = read_to_end(peer.socket);

	rpc_close(&peer);
	return answer;
}

char *http_get(uint16_t port, const char *path)
{
	char *answer = http_ask(port, keep_text("GET %s HTTP/1.0\r\n\r\n", path));
	char *gap = strstr(answer, "\r\n\r\n");

	require(gap && strncmp(answer, "HTTP/1.0 200 ", strlen("HTTP/1.0 200 ")) == 0,
		"%s gave: %.1000s", path, answer);
	return gap + strlen("\r\n\r\n");
}

void serve_every_kind_of_series(void)
{
	local_directory("/run/" ODD_NAME, 0755);
	serve_from_memory(WORDS("--metrics", PAGE_ADDRESS, "/run/" ODD_NAME));

	struct client by_ipv6 = dial((struct route){ .to = "::1", .udp = true });

	succeeds(nfs3_getattr(mount3(&client, "/run/" ODD_NAME)));
	fails(nfs3_lookup(root, "missing"), NFS3ERR_NOENT);
	ck_assert(is_replayed(&by_ipv6, make_change(&by_ipv6)));
}

json_t *read_page(void)
{
	json_t *series = keep_json("{}");

	for (char *rest = http_get(PAGE_PORT, "/metrics"); rest && *rest;) {
		char *line = strsep(&rest, "\n");
		char *value = strrchr(line, ' ');

		if (line[0] == '#')
			continue;
		require(value, "a line has no value: %s", line);
		*value++ = '\0';
		require(!json_object_get(series, line), "%s comes twice", line);
		require(json_object_set_new(series, line, json_real(strtod(value, NULL))) == 0,
			"%s is not UTF-8", line);
	}
	return series;
}
